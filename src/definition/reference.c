/*
 * reference.c
 *		Checks the names of definitions, roles and functions.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "foreign/foreign.h"
#include "parser/parse_coerce.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "definition/check.h"
#include "definition/spec.h"
#include "util/spelling.h"
#include "util/text.h"

typedef struct HelperArgument
{
	int flag;
	const char *name;
	Oid type;
} HelperArgument;

static const HelperArgument helper_arguments[] = {
	{BIND_ARGS, "args", JSONBOID},		   {BIND_RESULT, "result", JSONBOID},
	{BIND_INPUT, "input", JSONBOID},	   {BIND_OUTPUT, "output", JSONBOID},
	{BIND_PLAN, "plan", JSONBOID},		   {BIND_ANSWER, "answer", TEXTOID},
	{BIND_GOAL, "goal", TEXTOID},		   {BIND_RUN_ID, "run_id", INT8OID},
	{BIND_RESPONSE, "response", JSONBOID}, {BIND_EVENT, "event", JSONBOID},
};

static Json *
check_reference(Checker *checker, const Json *value, const char *path, DefinitionKind kind)
{
	const char *kind_name = definition_kind_names[kind];
	Json *name = check_name(checker, value, path);

	if (name == NULL)
		return NULL;

	/* A model gets no hint, which could name a definition outside its run's scope. */
	if (definition_find(kind, name->text) == NULL)
		return check_fail(checker, ERRCODE_UNDEFINED_OBJECT, path,
						  checker->generated ? NULL : definition_hint(kind, name->text),
						  "%s \"%s\" does not exist", kind_name, name->text);
	if (checker->uses != NULL)
	{
		Json *used = json_get(checker->uses, kind_name);

		json_set(checker->uses, kind_name, json_push(used ? used : json_new_array(), name));
	}
	return name;
}

Json *
check_model_name(Checker *checker, const Json *value, const char *path)
{
	return check_reference(checker, value, path, DEFINITION_MODEL);
}

Json *
check_tool_name(Checker *checker, const Json *value, const char *path)
{
	return check_reference(checker, value, path, DEFINITION_TOOL);
}

Json *
check_tool_names(Checker *checker, const Json *value, const char *path)
{
	return check_set(checker, value, path, check_tool_name);
}

Json *
check_agent_name(Checker *checker, const Json *value, const char *path)
{
	return check_reference(checker, value, path, DEFINITION_AGENT);
}

/* These names need not exist, so a list written as one string, "a, b", would go unnoticed. */
static Json *
check_single_name(Checker *checker, const Json *value, const char *path, const char *noun)
{
	Json *name = check_name(checker, value, path);

	if (name != NULL && !checker->generated && strchr(name->text, ','))
		return check_refuse(checker, path, psprintf("Give each %s as a string of its own.", noun),
							"\"%s\" is not one name", name->text);
	return name;
}

static Json *
check_forbidden_name(Checker *checker, const Json *value, const char *path)
{
	return check_single_name(checker, value, path, "tool");
}

/* The names that a list of forbidden tools is compared with, and its own.  Each is sorted. */
typedef struct KnownNames
{
	List *tools;
	List *agents;
	List *forbidden;
} KnownNames;

/*
 * Forbidding "refunds" would leave the tool "refund" allowed, so it is refused.
 * A list that forbids both names is accepted, since its author knows of both.
 */
static void
refuse_slip(Checker *checker, const char *name, const char *path, const KnownNames *known)
{
	/* It may be written as the tool's function is, with a schema. */
	const char *bare = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;

	foreach_ptr(const char, meant, list_concat_copy(known->tools, known->agents))
	{
		if ((spelling_is_slip(name, meant) || (bare != name && spelling_is_slip(bare, meant))) &&
			names_search(known->forbidden, meant) < 0)
			check_refuse(
				checker, path,
				psprintf(
					"Write \"%s\". If that is to stay allowed, leave \"%s\" out until it is defined.",
					meant, name),
				"\"%s\" forbids nothing, and is close to \"%s\"", name, meant);
	}
}

/* "sendEmail" would forbid nothing, while its author believes that it forbids send_email. */
static void
refuse_near_misses(Checker *checker, const Json *names, const char *path)
{
	KnownNames known = {names_sorted(definition_names(DEFINITION_TOOL)),
						names_sorted(definition_names(DEFINITION_AGENT)),
						names_sorted(json_as_names(names))};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness spelling", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (int i = 0; i < json_length(names); i++)
	{
		const char *name = json_at(names, i)->text;

		if (names_search(known.tools, name) >= 0)
			continue;
		check_spelling(checker, name, path_to_item(path, i), known.tools, "a tool's name");
		check_spelling(checker, name, path_to_item(path, i), known.agents, "an agent's name");
		if (names_search(known.agents, name) < 0)
			refuse_slip(checker, name, path, &known);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static bool
are_all_tools(const Json *names)
{
	json_foreach(name, names)
	{
		if (definition_tool(name->text) == NULL)
			return false;
	}
	return true;
}

Json *
check_forbidden_tools(Checker *checker, const Json *value, const char *path)
{
	const Json *names = check_array(checker, value, path, check_forbidden_name);

	if (!checker->generated && !are_all_tools(names))
		refuse_near_misses(checker, names, path);
	return json_new_names(names_distinct(json_as_names(names)));
}

static Json *
check_source(Checker *checker, const Json *value, const char *path)
{
	return check_single_name(checker, value, path, "source");
}

Json *
check_sources(Checker *checker, const Json *value, const char *path)
{
	if (!check_length(checker, value, path, MAX_SHORT_LIST_ITEMS))
		return NULL;
	return check_set(checker, value, path, check_source);
}

void
check_source_spelling(Checker *checker, const char *name, const char *path, const List *sources)
{
	List *comparable = NIL;

	foreach_ptr(char, source, sources)
	{
		if ((strchr(source, '.') == NULL) == (strchr(name, '.') == NULL))
			comparable = lappend(comparable, source);
	}
	check_spelling(checker, name, path, comparable, "a data source");
	list_free(comparable);
}

/*
 * Refuses another spelling of a tool's source.  Allowing "CRM" would silently keep the run
 * from the tools that read "crm".
 */
Json *
check_allowed_sources(Checker *checker, const Json *value, const char *path)
{
	Json *allowed = check_sources(checker, value, path);
	List *known = NIL;

	foreach_ptr(const ToolDef, tool, definition_all(DEFINITION_TOOL))
		known = list_concat(known, tool->sources);
	known = names_distinct(known);
	json_foreach(source, allowed)
		check_source_spelling(checker, source->text, path, known);
	return allowed;
}

Json *
check_role_name(Checker *checker, const Json *value, const char *path)
{
	Json *name = check_name(checker, value, path);

	if (name != NULL && !OidIsValid(get_role_oid(name->text, true)))
		return check_fail(checker, ERRCODE_UNDEFINED_OBJECT, path,
						  "Give the name as pg_roles shows it, without quotes.",
						  "role \"%s\" does not exist", name->text);
	return name;
}

/* CREATE SERVER OpenAI makes the server "openai". */
static const char *
hint_server(const char *name)
{
	const char *folded = downcase_identifier(name, (int) strlen(name), false, true);

	if (strcmp(folded, name) != 0 && OidIsValid(get_foreign_server_oid(folded, true)))
		return psprintf("Perhaps you meant \"%s\".", folded);
	return "Give the name as pg_foreign_server shows it, or create it with CREATE SERVER ... "
		   "FOREIGN DATA WRAPPER harness.";
}

const Endpoint *
check_server(Checker *checker, const Json *value, const char *path)
{
	const char *problem = NULL;
	const char *name = json_as_string(check_name(checker, value, path));
	const Endpoint *endpoint;

	Assert(!checker->generated);
	endpoint = endpoint_find(name, &problem);
	if (endpoint == NULL)
		check_fail(checker, ERRCODE_UNDEFINED_OBJECT, path, hint_server(name), "%s", problem);
	return endpoint;
}

static void
show_place(void *place)
{
	errcontext("%s", (const char *) place);
}

Function *
check_function(Checker *checker, const Json *value, const char *path, const char *sole_name)
{
	const char *name = json_as_string(check_name(checker, value, path));
	ErrorContextCallback callback = {.previous = error_context_stack,
									 .callback = show_place,
									 .arg = psprintf("%s at %s", checker->subject, path)};
	Function *function;

	Assert(!checker->generated);
	error_context_stack = &callback;
	function = function_resolve(name, sole_name);
	error_context_stack = callback.previous;
	return function;
}

static const HelperArgument *
find_helper_argument(const char *name, int bindable)
{
	for (size_t i = 0; i < lengthof(helper_arguments); i++)
	{
		if ((helper_arguments[i].flag & bindable) && strcmp(helper_arguments[i].name, name) == 0)
			return &helper_arguments[i];
	}
	return NULL;
}

static bool
type_fits(Oid declared, Oid passed)
{
	if (passed == JSONBOID)
		return declared == JSONBOID || declared == JSONOID;
	return TypeCategory(declared) == TypeCategory(passed);
}

/* Do the tools' calls supply the argument?  All must, unless it has a default; then one will do. */
static bool
calls_supply(const FunctionArgument *argument, const List *tools)
{
	int having = 0;

	if (tools == NIL)
		return argument->has_default;
	foreach_ptr(const ToolDef, tool, tools)
		having += names_contain(tool_argument_names(tool), argument->name);
	return argument->has_default ? having > 0 : having == list_length(tools);
}

static const char *
hint_bindable(int bindable, const List *tools)
{
	List *names = NIL;

	for (size_t i = 0; i < lengthof(helper_arguments); i++)
	{
		if (helper_arguments[i].flag & bindable)
			names = lappend(names, unconstify(char *, helper_arguments[i].name));
	}
	if (list_length(tools) == 1)
		names = list_concat(names, tool_argument_names(linitial(tools)));
	return psprintf(
		"Arguments are bound by name, and these are available: %s.%s", names_join(names, ", "),
		(bindable & BIND_ARGS) && list_length(tools) != 1
			? " An argument of the call needs a default, unless all of the listed tools have it."
			: "");
}

void
check_helper_arguments(Checker *checker, const Function *function, const char *path, int bindable,
					   const List *tools)
{
	foreach_ptr(const FunctionArgument, argument, function->arguments)
	{
		const HelperArgument *known = find_helper_argument(argument->name, bindable);

		if (known != NULL && !type_fits(argument->type, known->type))
			check_fail(checker, ERRCODE_DATATYPE_MISMATCH, path, NULL,
					   "argument \"%s\" of function %s must be of type %s", argument->name,
					   function->signature, format_type_be(known->type));
		if (known == NULL && !((bindable & BIND_ARGS) && calls_supply(argument, tools)))
			check_fail(checker, ERRCODE_INVALID_FUNCTION_DEFINITION, path,
					   hint_bindable(bindable, tools),
					   "nothing can be bound to argument \"%s\" of function %s", argument->name,
					   function->signature);
	}
}
