/*
 * function.c
 *		Finds users' SQL functions, and reads their signatures.
 *
 * A call looks its function up several times, so what was found is kept until
 * any function, type or schema changes.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "commands/comment.h"
#include "funcapi.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/regproc.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "function/function.h"
#include "util/text.h"

#define MAX_KNOWN_FUNCTIONS 256

typedef struct KnownFunction
{
	const Function *function;
	const char *sole_name;
} KnownFunction;

static MemoryContext known_memory;
static List *known;
static bool known_are_current;

pg_noreturn static void refuse(const Function *function, const char *detail, const char *hint);

static void
refuse(const Function *function, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("cannot call %s with JSON values", function->signature),
			errdetail_internal("%s", detail), errhint("%s", hint));
}

static void
check_kind(const Function *function, char kind)
{
	const char *hint = "Write a plain function that calls it.";

	if (kind == PROKIND_PROCEDURE)
		refuse(function, "It is a procedure.", hint);
	if (kind == PROKIND_AGGREGATE)
		refuse(function, "It is an aggregate function.", hint);
	if (kind == PROKIND_WINDOW)
		refuse(function, "It is a window function.", hint);
}

static void
check_result(const Function *function, bool has_columns)
{
	Oid type = function->result_type;

	if (type == TRIGGEROID || type == EVENT_TRIGGEROID)
		refuse(function, "It is a trigger function.", "Move its work into a plain function.");
	if (type == RECORDOID && function->returns_set && !has_columns)
		refuse(function, "It returns a set of records whose columns are not declared.",
			   "Declare them with RETURNS TABLE or OUT parameters.");
	if (type != RECORDOID && type != VOIDOID && get_typtype(type) == TYPTYPE_PSEUDO)
		refuse(function, psprintf("It returns the pseudo-type %s.", format_type_be(type)),
			   "Write a function with a concrete result type that calls it.");
}

static void
add_argument(Function *function, const char *name, Oid type, bool has_default)
{
	FunctionArgument *argument = palloc(sizeof(FunctionArgument));
	int position = list_length(function->arguments) + 1;

	if (get_typtype(type) == TYPTYPE_PSEUDO)
		refuse(function,
			   psprintf("Argument %d has the pseudo-type %s.", position, format_type_be(type)),
			   "Write a function with concrete argument types that calls it.");
	if (name == NULL)
		refuse(function, psprintf("Argument %d has no name.", position),
			   "Values are passed by name, so give every argument one.");

	argument->name = name;
	argument->type = type;
	argument->has_default = has_default;
	function->arguments = lappend(function->arguments, argument);
}

static void
read_parameters(Function *function, HeapTuple tuple, const char *sole_name)
{
	Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);
	int first_default = form->pronargs - form->pronargdefaults;
	const char *unnamed = form->pronargs == 1 && sole_name ? pstrdup(sole_name) : NULL;
	Oid *types;
	char **names;
	char *modes;
	int count = get_func_arg_info(tuple, &types, &names, &modes);

	for (int i = 0; i < count; i++)
	{
		const char *name = names && names[i][0] ? names[i] : unnamed;
		int mode = modes ? modes[i] : PROARGMODE_IN;

		if (mode == PROARGMODE_TABLE && count == form->pronargs + 1)
			function->sole_column = name;
		if (mode != PROARGMODE_TABLE && mode != PROARGMODE_OUT)
			add_argument(function, name, types[i],
						 list_length(function->arguments) >= first_default);
	}
	check_result(function, count > form->pronargs);
}

/* Releases the tuple. */
static Function *
describe(HeapTuple tuple, const char *signature, const char *sole_name)
{
	Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);
	Function *function = palloc0(sizeof(Function));

	function->oid = form->oid;
	function->signature = signature;
	function->result_type = form->prorettype;
	function->returns_set = form->proretset;
	function->read_only = form->provolatile != PROVOLATILE_VOLATILE;
	check_kind(function, form->prokind);
	read_parameters(function, tuple, sole_name);
	ReleaseSysCache(tuple);
	return function;
}

static bool
has_argument_list(const char *name)
{
	bool quoted = false;

	for (; *name && (quoted || *name != '('); name++)
	{
		if (*name == '"')
			quoted = !quoted;
	}
	return *name == '(';
}

static Oid
find_by_name(const char *name)
{
	List *names = textToQualifiedNameList(cstring_to_text(name));
	FuncCandidateList candidates = FuncnameGetCandidates(names, -1, NIL, false, false, false, true);

	if (candidates == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
				errmsg("function \"%s\" does not exist", name),
				errhint("As in SQL, a name is read in lower case unless it is in double quotes, "
						"and one without a schema must be on the search path."));
	if (candidates->next != NULL)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
				errmsg("function name \"%s\" is not unique", name),
				errhint("Add the argument types, as in %s.", format_procedure(candidates->oid)));
	return candidates->oid;
}

Function *
function_resolve(const char *name, const char *sole_name)
{
	Oid oid = has_argument_list(name)
				  ? DatumGetObjectId(DirectFunctionCall1(regprocedurein, CStringGetDatum(name)))
				  : find_by_name(name);
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(oid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", oid);
	if (isAnyTempNamespace(((Form_pg_proc) GETSTRUCT(tuple))->pronamespace))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot use temporary function \"%s\"", name),
				errdetail("Runs are advanced by other processes, which cannot see it."));
	return describe(tuple, format_procedure_qualified(oid), sole_name);
}

/* The grammar has no entry point for a signature alone.  The statement is never run. */
static ObjectWithArgs *
parse_signature(const char *signature)
{
	List *statements = raw_parser(psprintf("DROP FUNCTION %s", signature), RAW_PARSE_DEFAULT);
	DropStmt *drop = castNode(DropStmt, linitial_node(RawStmt, statements)->stmt);
	ObjectWithArgs *parsed = linitial_node(ObjectWithArgs, drop->objects);

	if (list_length(statements) > 1 || list_length(drop->objects) > 1 ||
		list_length(parsed->objargs) > FUNC_MAX_ARGS)
		ereport(ERROR, errcode(ERRCODE_INVALID_NAME),
				errmsg("invalid function signature \"%s\"", signature));
	return parsed;
}

/* Unlike the usual lookups, this asks for no privilege and never searches the path. */
static Oid
schema_of(List *qualified_name, char **name)
{
	char *schema;

	DeconstructQualifiedName(qualified_name, &schema, name);
	return schema ? get_namespace_oid(schema, true) : PG_CATALOG_NAMESPACE;
}

static Oid
find_type(const TypeName *type_name)
{
	char *name;
	Oid schema = schema_of(type_name->names, &name);
	Oid type = GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(name),
							   ObjectIdGetDatum(schema));

	return type_name->arrayBounds ? get_array_type(type) : type;
}

static Function *
find_by_signature(const char *signature, const char *sole_name)
{
	const ObjectWithArgs *parsed = parse_signature(signature);
	char *name;
	Oid schema = schema_of(parsed->objname, &name);
	Oid types[FUNC_MAX_ARGS];
	int count = 0;
	HeapTuple tuple;

	foreach_ptr(TypeName, type_name, parsed->objargs)
		types[count++] = find_type(type_name);
	tuple =
		SearchSysCache3(PROCNAMEARGSNSP, CStringGetDatum(name),
						PointerGetDatum(buildoidvector(types, count)), ObjectIdGetDatum(schema));
	return HeapTupleIsValid(tuple) ? describe(tuple, pstrdup(signature), sole_name) : NULL;
}

static Function *
copy_function(const Function *function)
{
	Function *copy = palloc(sizeof(Function));

	*copy = *function;
	copy->signature = pstrdup(function->signature);
	copy->sole_column = text_copy(function->sole_column);
	copy->arguments = NIL;
	foreach_ptr(const FunctionArgument, argument, function->arguments)
	{
		FunctionArgument *twin = palloc(sizeof(FunctionArgument));

		*twin = (FunctionArgument){pstrdup(argument->name), argument->type, argument->has_default};
		copy->arguments = lappend(copy->arguments, twin);
	}
	return copy;
}

static void
distrust_known(Datum argument, int cache, uint32 hash)
{
	known_are_current = false;
}

static void
refresh_known(void)
{
	if (known_memory == NULL)
	{
		known_memory =
			AllocSetContextCreate(TopMemoryContext, "harness functions", ALLOCSET_SMALL_SIZES);
		CacheRegisterSyscacheCallback(PROCOID, distrust_known, 0);
		CacheRegisterSyscacheCallback(TYPEOID, distrust_known, 0);
		CacheRegisterSyscacheCallback(NAMESPACEOID, distrust_known, 0);
	}
	if (known_are_current && list_length(known) < MAX_KNOWN_FUNCTIONS)
		return;
	known = NIL;
	MemoryContextReset(known_memory);
	known_are_current = true;
}

Function *
function_lookup(const char *signature, const char *sole_name)
{
	Function *function;
	KnownFunction *entry;
	MemoryContext caller;

	refresh_known();
	foreach_ptr(const KnownFunction, candidate, known)
	{
		if (strcmp(candidate->function->signature, signature) == 0 &&
			text_equal(candidate->sole_name, sole_name))
			return copy_function(candidate->function);
	}

	function = find_by_signature(signature, sole_name);
	if (function == NULL)
		return NULL;
	caller = MemoryContextSwitchTo(known_memory);
	entry = palloc(sizeof(KnownFunction));
	*entry = (KnownFunction){copy_function(function), text_copy(sole_name)};
	known = lappend(known, entry);
	MemoryContextSwitchTo(caller);
	return function;
}

const char *
function_comment(const Function *function)
{
	return GetComment(function->oid, ProcedureRelationId, 0);
}

Expr *
function_default(const Function *function, int position)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function->oid));
	bool isnull;
	Datum stored;
	List *defaults;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function->oid);
	stored = SysCacheGetAttr(PROCOID, tuple, Anum_pg_proc_proargdefaults, &isnull);
	if (isnull)
		elog(ERROR, "function %u has no defaults", function->oid);
	defaults = stringToNode(TextDatumGetCString(stored));
	ReleaseSysCache(tuple);

	/* The defaults belong to the last arguments. */
	return list_nth(defaults, list_length(defaults) - list_length(function->arguments) + position);
}
