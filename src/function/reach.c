/*
 * reach.c
 *		What users' code reads, as far as the catalogs show it.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/reloptions.h"
#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_type_d.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/scansup.h"
#include "rewrite/rewriteSupport.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "function/reach.h"
#include "util/compat.h"
#include "util/text.h"

/* A place in the code. */
typedef struct Place
{
	Reach *reach;
	Oid role;	/* whose rights hold there; InvalidOid for the caller's */
	Oid caller; /* whom functions run as there, which a view does not change */
} Place;

static void visit_function(Place place, Oid function);
static bool visit_node(Node *node, void *context);

static bool
is_first_visit(const Place *place, Oid object)
{
	Reading *visit = palloc(sizeof(Reading));

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach_ptr(const Reading, earlier, place->reach->visited)
	{
		if (earlier->table == object && earlier->role == place->role)
			return false;
	}
	*visit = (Reading){object, place->role};
	place->reach->visited = lappend(place->reach->visited, visit);
	return true;
}

static char *
text_attribute(int cache, HeapTuple tuple, AttrNumber attribute)
{
	bool isnull;
	Datum value = SysCacheGetAttr(cache, tuple, attribute, &isnull);

	return isnull ? NULL : TextDatumGetCString(value);
}

static bool
is_security_invoker(HeapTuple view)
{
	bool isnull;
	Datum options = SysCacheGetAttr(RELOID, view, Anum_pg_class_reloptions, &isnull);

	foreach_ptr(DefElem, option, isnull ? NIL : untransformRelOptions(options))
	{
		bool value;

		if (strcmp(option->defname, "security_invoker") == 0 &&
			parse_bool(defGetString(option), &value))
			return value;
	}
	return false;
}

/* The catalogs are read without opening the relation, so that no lock is waited for. */
static void
visit_relation(Place place, Oid relation)
{
	HeapTuple tuple;
	HeapTuple rule;

	if (relation < FirstNormalObjectId || !is_first_visit(&place, relation))
		return;
	tuple = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(relation));
	rule = SearchSysCacheCopy2(RULERELNAME, ObjectIdGetDatum(relation),
							   CStringGetDatum(ViewSelectRuleName));
	if (tuple == NULL || rule == NULL ||
		((Form_pg_class) GETSTRUCT(tuple))->relkind != RELKIND_VIEW)
	{
		place.reach->readings = lappend(place.reach->readings, llast(place.reach->visited));
		return;
	}
	place.role =
		is_security_invoker(tuple) ? place.caller : ((Form_pg_class) GETSTRUCT(tuple))->relowner;
	visit_node(stringToNode(text_attribute(RULERELNAME, rule, Anum_pg_rewrite_ev_action)), &place);
}

static bool
visit_node(Node *node, void *context)
{
	const Place *place = context;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, visit_node, context, QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
	{
		visit_relation(*place, ((RangeTblEntry *) node)->relid);
		return false;
	}

	if (IsA(node, FuncExpr))
		visit_function(*place, ((FuncExpr *) node)->funcid);
	else if (IsA(node, OpExpr))
		visit_function(*place, ((OpExpr *) node)->opfuncid);
	else if (IsA(node, SQLValueFunction) && ((SQLValueFunction *) node)->op == SVFOP_SESSION_USER)
		appendStringInfoString(&place->reach->text, "session_user\n");
	else if (IsA(node, Const))
	{
		const Const *constant = (Const *) node;

		if (!constant->constisnull &&
			(constant->consttype == TEXTOID || constant->consttype == VARCHAROID))
			appendStringInfo(&place->reach->text, "'%s'\n",
							 TextDatumGetCString(constant->constvalue));
	}
	return expression_tree_walker(node, visit_node, context);
}

static bool
is_word_byte(char byte)
{
	return IS_HIGHBIT_SET(byte) || (byte != '\0' && strchr(ASCII_ALPHANUMERIC "_", byte));
}

/* Reads an identifier, and the spaces after it; NULL if none begins there. */
static char *
read_word(const char **cursor)
{
	const char *start = *cursor;
	const char *end = *start == '"' ? strchr(start + 1, '"') : NULL;
	char *word;

	if (end != NULL)
		word = pnstrdup(start + 1, end++ - start - 1);
	else
	{
		for (end = start; is_word_byte(*end);)
			end++;
		if (end == start)
			return NULL;
		word = downcase_truncate_identifier(start, (int) (end - start), false);
	}
	*cursor = end + strspn(end, " \t\r\n");
	return strlen(word) < NAMEDATALEN ? word : NULL;
}

/* The types of the arguments are not known, so each function of that name counts. */
static void
visit_functions_named(Place place, const char *schema, const char *name)
{
	CatCList *found = SearchSysCacheList1(PROCNAMEARGSNSP, CStringGetDatum(name));

	for (int i = 0; i < found->n_members; i++)
	{
		Form_pg_proc function = (Form_pg_proc) GETSTRUCT(&found->members[i]->tuple);

		if (schema == NULL || function->pronamespace == get_namespace_oid(schema, true))
			visit_function(place, function->oid);
	}
	ReleaseSysCacheList(found);
}

static Oid
relation_named(const char *schema, const char *name, Oid own_schema)
{
	Oid relation =
		schema ? get_relname_relid(name, get_namespace_oid(schema, true)) : RelnameGetRelid(name);

	return OidIsValid(relation) || schema ? relation : get_relname_relid(name, own_schema);
}

/* Where the comment that begins here ends, or else the next byte. */
static const char *
skip_other(const char *cursor)
{
	const char *end = NULL;

	if (strncmp(cursor, "--", 2) == 0)
		end = strchr(cursor, '\n');
	else if (strncmp(cursor, "/*", 2) == 0)
		end = strstr(cursor, "*/");
	return end ? end : cursor + 1;
}

/* A body may be in any language, so PostgreSQL's scanner, which raises errors, will not do. */
static void
visit_body(Place place, const char *body, Oid own_schema)
{
	List *before_table = names_split("from join update into using only", ' ');
	List *after_tables = names_split("select where group order set returning", ' ');
	bool is_table_next = false;
	bool is_among_tables = false;

	appendStringInfo(&place.reach->text, "%s\n", body);
	for (const char *cursor = body; *cursor;)
	{
		const char *start = cursor;
		const char *schema = NULL;
		const char *name = read_word(&cursor);

		if (name != NULL && *cursor == '.')
		{
			cursor++;
			schema = name;
			name = read_word(&cursor);
		}
		if (cursor == start)
		{
			is_among_tables &= *cursor != ';';
			is_table_next |= is_among_tables && *cursor == ',';
			cursor = skip_other(cursor);
		}
		if (name == NULL)
			continue;

		if (*cursor == '(')
			visit_functions_named(place, schema, name);
		if (is_table_next)
			visit_relation(place, relation_named(schema, name, own_schema));
		is_table_next = names_contain(before_table, name);
		is_among_tables =
			strcmp(name, "from") == 0 || (is_among_tables && !names_contain(after_tables, name));
	}
}

static void
visit_function(Place place, Oid function)
{
	HeapTuple tuple;
	Form_pg_proc form;
	const char *tree;

	place.role = place.caller;
	if (function < FirstNormalObjectId || !is_first_visit(&place, function))
		return;
	tuple = SearchSysCacheCopy1(PROCOID, ObjectIdGetDatum(function));
	if (tuple == NULL)
		return;
	form = (Form_pg_proc) GETSTRUCT(tuple);
	if (form->prosecdef)
		place.role = place.caller = form->proowner;

	tree = text_attribute(PROCOID, tuple, Anum_pg_proc_prosqlbody);
	if (tree != NULL)
		visit_node(stringToNode(tree), &place);
	else
		visit_body(place, text_attribute(PROCOID, tuple, Anum_pg_proc_prosrc), form->pronamespace);
}

Reach *
reach_begin(void)
{
	Reach *reach = palloc0(sizeof(Reach));

	initStringInfo(&reach->text);
	return reach;
}

void
reach_tree(Reach *reach, const char *tree)
{
	visit_node(stringToNode(tree), &(Place){reach});
}

void
reach_function(Reach *reach, Oid function)
{
	visit_function((Place){reach}, function);
}
