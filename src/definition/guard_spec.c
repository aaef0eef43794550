/*
 * guard_spec.c
 *		Checks and reads the definition of a guard.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/lsyscache.h"

#include "definition/spec.h"
#include "function/reach.h"
#include "store/installation.h"
#include "util/text.h"

/* In the order of the enum. */
static const char *const stage_names[] = {"start", "before", "after", NULL};
static const char *const on_fail_names[] = {"block", "ask", "log", NULL};

static const int bindable_at[] = {
	[GUARD_START] = BIND_INPUT | BIND_GOAL | BIND_RUN_ID,
	[GUARD_BEFORE] = BIND_ARGS | BIND_INPUT | BIND_RUN_ID,
	[GUARD_AFTER] = BIND_ARGS | BIND_RESULT | BIND_RESPONSE | BIND_INPUT | BIND_RUN_ID,
};

static Json *
check_stage(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, stage_names);
}

static Json *
check_on_fail(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, on_fail_names);
}

static const Key guard_keys[] = {
	{"function", check_name, KEY_REQUIRED},
	{"tools", check_tool_scope},
	{"agent", check_agent_name},
	{"stage", check_stage},
	{"on_fail", check_on_fail},
	{"message", check_text},
	{NULL},
};

static GuardStage
read_stage(const Json *spec)
{
	const char *stage = json_get_string(spec, "stage");

	return stage ? choice_position(stage_names, stage) : GUARD_BEFORE;
}

static bool
reaches_calls_of(const Reach *reach)
{
	foreach_ptr(const Reading, visit, reach->visited)
	{
		if (text_equal(get_func_name(visit->table), "calls_of") &&
			get_func_namespace(visit->table) == installation_get()->schema)
			return true;
	}
	return false;
}

/*
 * The tools that the function may give to calls_of(): the guard's own, and those that its
 * code has in quotes.  A wrong guess costs only time; see gate/lookup.h.
 */
static List *
tools_looked_up(const Function *function, const Json *spec)
{
	Reach *reach = reach_begin();
	List *tools = json_as_names(json_get(spec, "tools"));

	reach_function(reach, function->oid);
	if (!reaches_calls_of(reach))
		return NIL;
	foreach_ptr(char, quoted, names_split(reach->text.data, '\''))
	{
		if (definition_tool(quoted) != NULL)
			tools = lappend(tools, quoted);
	}
	return names_distinct(tools);
}

Json *
guard_spec_check(Checker *checker, const Json *value, const char *path)
{
	Json *spec = check_object(checker, value, path, guard_keys);
	const Function *function =
		check_function(checker, json_get(spec, "function"), "function", NULL);
	GuardStage stage = read_stage(spec);
	List *looked_up = tools_looked_up(function, spec);

	if (stage == GUARD_START)
		spec_refuse_key(checker, spec, "tools", "a start guard checks a run, not a call");
	if (function->returns_set || function->result_type != BOOLOID)
		check_fail(checker, ERRCODE_INVALID_FUNCTION_DEFINITION, "function", NULL,
				   "function %s must return boolean", function->signature);
	check_helper_arguments(checker, function, "function", bindable_at[stage], spec_tools(spec));

	spec_set_default(spec, "stage", json_new_string(stage_names[stage]));
	spec_set_default(spec, "on_fail", json_new_string("block"));
	spec_set_function(spec, function);
	return json_set(spec, "looks_up", looked_up ? json_new_names(looked_up) : NULL);
}

void *
guard_spec_read(const char *name, int64 version, const Json *spec)
{
	GuardDef *guard = palloc(sizeof(GuardDef));

	*guard = (GuardDef){
		.version = version,
		.name = name,
		.function = json_get_string(spec, "function"),
		.search_path = json_get_string(spec, "search_path"),
		.tools = json_as_names(json_get(spec, "tools")),
		.agent = json_get_string(spec, "agent"),
		.stage = read_stage(spec),
		.asks = text_equal(json_get_string(spec, "on_fail"), "ask"),
		.logs = text_equal(json_get_string(spec, "on_fail"), "log"),
		.message = json_get_string(spec, "message"),
		.looks_up = json_as_names(json_get(spec, "looks_up")),
	};
	return guard;
}
