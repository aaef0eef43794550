/*
 * check.c
 *		Parses a model's query, and refuses whatever it may not do.
 *
 * The analyzed tree decides.  It is checked before the rewriter expands views
 * and adds row policies, which are their owners' code, and before the planner
 * evaluates anything.  But analysis itself takes locks, reads literals and names
 * columns in its errors, so a pass over the raw tree and a hook guard that stage.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "parser/parsetree.h"
#include "tcop/utility.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "query/internal.h"
#include "util/text.h"

typedef struct Checker
{
	const AllowList *sources;
	List *relation_names; /* of RangeVar, in the raw tree */
	List *cte_names;
	const char *columns; /* of those relations, described */
	List *checked_types;
	List *value_types;
	bool makes_json;
	bool writes; /* it is for the modify tool */
} Checker;

static bool check_node(Node *node, void *argument);

static bool analyzing;
static object_access_hook_type next_object_access;

static void
refuse_construct(const char *construct, const Checker *checker)
{
	if (checker->writes)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s is not allowed here", construct),
				errhint("The modify tool runs one INSERT, UPDATE or DELETE, of one table."));
	ereport(ERROR, errcode(ERRCODE_READ_ONLY_SQL_TRANSACTION),
			errmsg("%s is not allowed in a query", construct),
			errhint("The query tool runs one SELECT, which may only read."));
}

/* For a type that the query makes values of. */
static void
check_type(Oid type, Checker *checker)
{
	ListCell *cell;

	foreach(cell, query_type_parts(type))
	{
		Oid part = lfirst_oid(cell);

		if (list_member_oid(checker->checked_types, part))
			continue;
		checker->checked_types = lappend_oid(checker->checked_types, part);
		query_check_type_name(part);
		if (get_typtype(part) == TYPTYPE_DOMAIN)
			check_node((Node *) query_domain_checks(part), checker);
	}
}

static bool
check_raw_node(Node *node, void *argument)
{
	Checker *checker = argument;

	if (node == NULL)
		return false;
	if (IsA(node, SelectStmt) && ((SelectStmt *) node)->intoClause)
		refuse_construct("SELECT INTO", checker);
	else if (IsA(node, SelectStmt) && ((SelectStmt *) node)->lockingClause)
		refuse_construct("FOR UPDATE or FOR SHARE", checker);
	else if (IsA(node, XmlExpr) || IsA(node, XmlSerialize) || IsA(node, RangeTableFunc))
		query_check_type_name(XMLOID);
	else if (IsA(node, TypeName))
		check_type(typenameTypeId(NULL, (TypeName *) node), checker);
	else if (IsA(node, RangeVar))
		checker->relation_names = lappend(checker->relation_names, node);
	else if (IsA(node, CommonTableExpr))
	{
		CommonTableExpr *cte = (CommonTableExpr *) node;

		if (!IsA(cte->ctequery, SelectStmt))
			refuse_construct(CreateCommandName(cte->ctequery), checker);
		checker->cte_names = lappend(checker->cte_names, cte->ctename);
	}
	return raw_expression_tree_walker(node, check_raw_node, checker);
}

/* A name that might be a CTE's is left to the analyzed tree. */
static void
check_relation_names(Checker *checker)
{
	List *relations = NIL;

	foreach_ptr(RangeVar, name, checker->relation_names)
	{
		if (name->schemaname || !names_contain(checker->cte_names, name->relname))
			relations =
				list_append_unique_oid(relations, query_find_source(name, checker->sources));
	}
	checker->columns = query_describe_columns(relations);
}

static void
note_json_use(Node *node, Checker *checker)
{
	bool is_call = IsA(node, FuncExpr) || IsA(node, Aggref) || IsA(node, WindowFunc);

	if (is_call || IsA(node, Var) || IsA(node, Const) || IsA(node, OpExpr) ||
		IsA(node, CoerceViaIO) || IsA(node, RowExpr))
		checker->value_types = list_append_unique_oid(checker->value_types, exprType(node));
	if (is_json_constructor(node) ||
		(is_call && (exprType(node) == JSONOID || exprType(node) == JSONBOID)))
		checker->makes_json = true;
}

/*
 * to_json() and its kin call a type's cast to json.  An anonymous record can
 * carry any value to them, so every type in the query counts.
 */
static void
check_json_casts(const Query *query, Checker *checker)
{
	ListCell *cell;

	foreach_ptr(TargetEntry, column, checker->writes ? query->returningList : query->targetList)
	{
		Oid type = exprType((Node *) column->expr);

		checker->makes_json |= type == RECORDOID || type == RECORDARRAYOID;
	}
	foreach(cell, checker->makes_json ? checker->value_types : NIL)
	{
		Oid cast = query_forbidden_json_cast(lfirst_oid(cell));

		if (OidIsValid(cast))
			query_check_function(cast);
	}
}

static bool
check_function(Oid function, void *argument)
{
	query_check_function(function);
	return false;
}

static void
check_operators(const List *operators)
{
	ListCell *cell;

	foreach(cell, operators)
		query_check_operator(lfirst_oid(cell));
}

static void
check_calls(Node *node, Checker *checker)
{
	switch (nodeTag(node))
	{
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			query_check_operator(((OpExpr *) node)->opno);
			break;
		case T_ScalarArrayOpExpr:
			query_check_operator(((ScalarArrayOpExpr *) node)->opno);
			break;
		case T_RowCompareExpr:
			check_operators(((RowCompareExpr *) node)->opnos);
			break;
		case T_MinMaxExpr:
			query_check_operator(lookup_type_cache(exprType(node), TYPECACHE_LT_OPR)->lt_opr);
			break;
		case T_SortGroupClause:
			query_check_operator(((SortGroupClause *) node)->eqop);
			query_check_operator(((SortGroupClause *) node)->sortop);
			break;
		case T_SetOperationStmt:
			check_node((Node *) ((SetOperationStmt *) node)->groupClauses, checker);
			break;
		case T_TableSampleClause:
			query_check_function(((TableSampleClause *) node)->tsmhandler);
			break;
		case T_CoerceViaIO:
			/* Only a superuser can write I/O functions; check_type() knows the harmful ones. */
			break;
		default:
			check_functions_in_node(node, check_function, checker);
	}
}

static bool
makes_value_of_its_type(const Node *node)
{
	const FuncExpr *call = (const FuncExpr *) node;

	if (IsA(node, Const))
		return !((const Const *) node)->constisnull;
	if (IsA(node, FuncExpr))
		return call->funcformat == COERCE_EXPLICIT_CAST ||
			   call->funcformat == COERCE_IMPLICIT_CAST || call->funcid == F_REGCLASS ||
			   call->funcid == F_XML;
	return IsA(node, CoerceViaIO) || IsA(node, CoerceToDomain) || IsA(node, RelabelType);
}

static bool
check_node(Node *node, void *argument)
{
	Checker *checker = argument;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, check_node, checker,
								 QTW_EXAMINE_RTES_BEFORE | QTW_EXAMINE_SORTGROUP);
	if (IsA(node, RangeTblEntry))
	{
		if (((RangeTblEntry *) node)->rtekind == RTE_RELATION)
			query_check_source(((RangeTblEntry *) node)->relid, checker->sources);
		return false;
	}
	check_calls(node, checker);
	if (makes_value_of_its_type(node))
		check_type(exprType(node), checker);
	note_json_use(node, checker);
	return expression_tree_walker(node, check_node, checker);
}

/* Reading a literal array or record runs the constraints of the domains within. */
static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int sub_id, void *argument)
{
	if (next_object_access)
		next_object_access(access, catalog, object, sub_id, argument);
	if (analyzing && access == OAT_FUNCTION_EXECUTE)
		query_check_callee(object);
}

static void
list_columns(void *argument)
{
	const Checker *checker = argument;

	if (geterrcode() == ERRCODE_UNDEFINED_COLUMN && checker->columns)
		errdetail("The columns are: %s.", checker->columns);
}

static Query *
analyze(RawStmt *statement, const char *sql, Checker *checker)
{
	static bool hooked;
	ErrorContextCallback helper = {error_context_stack, list_columns, checker};
	Query *volatile query = NULL;

	if (!hooked)
	{
		next_object_access = object_access_hook;
		object_access_hook = on_object_access;
		hooked = true;
	}
	analyzing = true;
	PG_TRY();
	{
		error_context_stack = &helper;
		query = parse_analyze_fixedparams(statement, sql, NULL, 0, NULL);
	}
	PG_FINALLY();
	{
		analyzing = false;
	}
	PG_END_TRY();
	return query;
}

static RawStmt *
parse_one(const char *sql, const char *expected)
{
	List *statements = raw_parser(sql, RAW_PARSE_DEFAULT);

	if (list_length(statements) != 1)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a query must be exactly one statement, not %d", list_length(statements)),
				errhint("Send one %s in each call.", expected));
	return linitial_node(RawStmt, statements);
}

static Query *
check_statement(RawStmt *statement, const char *sql, Checker *checker)
{
	Query *query;

	check_raw_node(statement->stmt, checker);
	check_relation_names(checker);

	query = analyze(statement, sql, checker);
	check_node((Node *) query, checker);
	check_json_casts(query, checker);
	return query;
}

Query *
query_analyze(const char *sql, const AllowList *sources)
{
	RawStmt *statement = parse_one(sql, "SELECT");
	Checker checker = {.sources = sources};

	if (!IsA(statement->stmt, SelectStmt))
		refuse_construct(CreateCommandName(statement->stmt), &checker);
	return check_statement(statement, sql, &checker);
}

static const RangeVar *
target_of(Node *statement)
{
	if (IsA(statement, InsertStmt))
		return ((InsertStmt *) statement)->relation;
	if (IsA(statement, UpdateStmt))
		return ((UpdateStmt *) statement)->relation;
	return IsA(statement, DeleteStmt) ? ((DeleteStmt *) statement)->relation : NULL;
}

Query *
query_analyze_write(const char *sql, const AllowList *sources)
{
	RawStmt *statement = parse_one(sql, "INSERT, UPDATE or DELETE");
	Checker checker = {.sources = sources, .writes = true};
	Query *query;

	if (target_of(statement->stmt) == NULL)
		refuse_construct(CreateCommandName(statement->stmt), &checker);

	/* Once before analysis locks the table, and once for the one that it found. */
	query_check_target(query_find_source(target_of(statement->stmt), sources), sources);
	query = check_statement(statement, sql, &checker);
	query_check_target(rt_fetch(query->resultRelation, query->rtable)->relid, sources);
	return query;
}
