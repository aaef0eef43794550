/*
 * plan.c
 *		Checks and reads plans, and the calls that contracts and steps list.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "definition/contract_parts.h"
#include "definition/definition.h"
#include "jsonschema/schema.h"
#include "util/spelling.h"
#include "util/text.h"

#define MAX_STEPS 1000

typedef enum Visit
{
	VISIT_NONE,
	VISIT_OPEN,
	VISIT_DONE
} Visit;

/* A depth-first walk along "after". */
typedef struct Walk
{
	Checker *checker;
	const char *path;
	const Json *steps;
	List *ids;	   /* parallel to the steps */
	Visit *visits; /* likewise */
} Walk;

static const Key call_keys[] = {
	{"tool", check_tool_name, KEY_REQUIRED},
	{"args", check_any_object},
	{NULL},
};

static Json *
check_call(Checker *checker, const Json *value, const char *path)
{
	Json *call = check_object(checker, value, path, call_keys);
	const char *tool = json_get_string(call, "tool");
	List *violations;

	if (tool == NULL)
		return NULL;
	if (json_get(call, "args") == NULL)
		json_set(call, "args", json_new_object());
	violations = json_schema_validate(definition_require_tool(tool)->input_validator,
									  json_to_jsonb(json_get(call, "args")));
	if (violations != NIL)
		return check_refuse(checker, path_to_key(path, "args"), NULL,
							"the arguments do not fit tool \"%s\": %s", tool,
							json_schema_describe(violations));
	return call;
}

static Json *
check_calls(Checker *checker, const Json *value, const char *path)
{
	if (!check_length(checker, value, path, MAX_SHORT_LIST_ITEMS))
		return NULL;
	return check_array(checker, value, path, check_call);
}

static Json *
check_context_call(Checker *checker, const Json *value, const char *path)
{
	Json *call = check_call(checker, value, path);
	const char *tool = json_get_string(call, "tool");

	if (tool != NULL && !definition_tool_only_reads(definition_require_tool(tool)))
		return check_refuse(
			checker, path_to_key(path, "tool"),
			"Context is read by \"query\", or by a tool whose function is STABLE or IMMUTABLE.",
			"tool \"%s\" is not a read-only SQL tool", tool);
	return call;
}

Json *
check_context(Checker *checker, const Json *value, const char *path)
{
	if (!check_length(checker, value, path, MAX_SHORT_LIST_ITEMS))
		return NULL;
	return check_array(checker, value, path, check_context_call);
}

static Json *
check_after(Checker *checker, const Json *value, const char *path)
{
	return check_array(checker, value, path, check_id);
}

static const Key step_keys[] = {
	{"id", check_id},
	{"step", check_text, KEY_REQUIRED},
	{"after", check_after},
	{"done_criteria", check_criteria},
	{"allowed_tools", check_tool_names},
	{"blocked_tools", check_forbidden_tools},
	{"agent", check_agent_name},
	{"budget", check_step_budget},
	{"input", check_anything},
	{"calls", check_calls},
	{NULL},
};

/* An invalid step still leaves an object, so that the order of the others can be checked. */
static Json *
check_step(Checker *checker, const Json *value, const char *path)
{
	Json *step = check_object(checker, value, path, step_keys);

	return step ? step : json_new_object();
}

/* Gives every step its "id" and "after", and lists the ids. */
static void
fill_order(Walk *walk)
{
	json_foreach(step, walk->steps)
	{
		int position = list_length(walk->ids);
		const char *id = json_get_string(step, "id");

		if (id == NULL)
			id = psprintf("%d", position + 1);
		if (names_contain(walk->ids, id))
			check_refuse(walk->checker, path_to_key(path_to_item(walk->path, position), "id"),
						 "A step without an id has its position, counted from 1.",
						 "an earlier step has the id \"%s\" too", id);
		json_set_string(step, "id", id);
		if (json_get(step, "after") == NULL)
			json_set(step, "after", json_new_names(position ? list_make1(llast(walk->ids)) : NIL));
		walk->ids = lappend(walk->ids, unconstify(char *, id));
	}
}

static int
find_step(const Walk *walk, const char *id)
{
	for (int i = 0; i < list_length(walk->ids); i++)
	{
		if (strcmp(list_nth(walk->ids, i), id) == 0)
			return i;
	}
	return -1;
}

static void
visit_step(Walk *walk, int position)
{
	const Json *after = json_get(json_at(walk->steps, position), "after");
	const char *path = path_to_key(path_to_item(walk->path, position), "after");

	check_stack_depth();
	walk->visits[position] = VISIT_OPEN;
	for (int i = 0; i < json_length(after); i++)
	{
		const char *id = json_as_string(json_at(after, i));
		int earlier;

		CHECK_FOR_INTERRUPTS();
		if (id == NULL)
			continue; /* already reported */
		earlier = find_step(walk, id);
		if (earlier < 0)
			check_refuse(walk->checker, path_to_item(path, i), hint_nearest(walk->ids, id),
						 "no step has the id \"%s\"", id);
		else if (walk->visits[earlier] == VISIT_OPEN)
			check_refuse(walk->checker, path_to_item(path, i),
						 "A step without \"after\" follows the step before it.",
						 "waiting for step \"%s\" makes a cycle", id);
		else if (walk->visits[earlier] == VISIT_NONE)
			visit_step(walk, earlier);
	}
	walk->visits[position] = VISIT_DONE;
}

/* Puts the filled-in keys in their places, and names each awaited step once. */
static Json *
tidy_step(Checker *checker, const Json *step)
{
	Json *tidy = json_new_object();

	for (const Key *key = step_keys; key->name; key++)
		json_set(tidy, key->name, json_get(step, key->name));
	return json_set(tidy, "after", check_names(checker, json_get(step, "after"), "after"));
}

static Json *
check_steps(Checker *checker, const Json *value, const char *path)
{
	Walk walk = {.checker = checker, .path = path};
	int count = json_length(value);
	Json *plan = json_new_array();

	if (!json_is(value, JSON_KIND_ARRAY))
		return check_mismatch(checker, value, path, "an array of steps");
	if (count < 1 || count > MAX_STEPS)
		return check_refuse(checker, path, NULL, "expected 1 to %d steps, found %d", MAX_STEPS,
							count);
	walk.steps = check_array(checker, value, path, check_step);
	walk.visits = palloc0(count * sizeof(Visit));
	fill_order(&walk);
	for (int i = 0; i < count; i++)
	{
		if (walk.visits[i] == VISIT_NONE)
			visit_step(&walk, i);
	}
	if (checker->problems != NIL)
		return NULL;

	json_foreach(step, walk.steps)
		json_push(plan, tidy_step(checker, step));
	return plan;
}

Json *
check_plan(Checker *checker, const Json *value, const char *path)
{
	if (json_is(value, JSON_KIND_ARRAY))
		return check_steps(checker, value, path);
	if (pg_strcasecmp(spelling_trim(json_display(value)), "auto") != 0)
		return check_mismatch(checker, value, path, "\"auto\" or an array of steps");
	return json_new_string("auto");
}

Json *
plan_check_generated(const Json *steps, List **problems)
{
	Checker checker = {.subject = "plan", .generated = true};
	Json *plan = check_steps(&checker, steps, "steps");

	*problems = checker.problems;
	return plan;
}

List *
planned_calls_read(const Json *calls)
{
	List *list = NIL;

	json_foreach(json, calls)
	{
		PlannedCall *call = palloc(sizeof(PlannedCall));

		call->tool = json_get_string(json, "tool");
		call->args = json_get(json, "args");
		list = lappend(list, call);
	}
	return list;
}

PlanStep *
plan_read_step(const Json *json)
{
	PlanStep *step = palloc(sizeof(PlanStep));

	*step = (PlanStep){
		.json = json,
		.id = json_get_string(json, "id"),
		.title = json_get_string(json, "step"),
		.done_criteria = criteria_read(json_get(json, "done_criteria")),
		.allowed_tools = allow_list_read(json_get(json, "allowed_tools")),
		.blocked_tools = json_as_names(json_get(json, "blocked_tools")),
		.after = json_as_names(json_get(json, "after")),
		.agent = json_get_string(json, "agent"),
		.limits = limits_read(json_get(json, "budget")),
		.input = json_get(json, "input"),
		.calls = planned_calls_read(json_get(json, "calls")),
	};
	return step;
}

/* The schema has only the keys that a model has a use for; check_steps() accepts more. */
Json *
plan_schema(void)
{
	return json_parse_stored(
		"{\"type\": \"object\", \"properties\": {\"steps\": {"
		" \"type\": \"array\", \"minItems\": 1, \"items\": {\"type\": \"object\", \"properties\": {"
		"  \"id\": {\"type\": \"string\", \"description\": \"A short, unique name.\"},"
		"  \"step\": {\"type\": \"string\", \"description\": \"What to do.\"},"
		"  \"after\": {\"type\": \"array\", \"items\": {\"type\": \"string\"},"
		"   \"description\": \"Ids of the steps to wait for. Leave it out for the step before.\"},"
		"  \"allowed_tools\": {\"type\": \"array\", \"items\": {\"type\": \"string\"},"
		"   \"description\": \"The tools that the step needs. Leave it out for all.\"},"
		"  \"done_criteria\": {\"type\": \"array\", \"items\": {\"type\": \"string\"},"
		"   \"description\": \"What must be true when the step is done.\"},"
		"  \"agent\": {\"type\": \"string\","
		"   \"description\": \"Another agent that does the step.\"},"
		"  \"calls\": {\"type\": \"array\", \"items\": {\"type\": \"object\", \"properties\": {"
		"    \"tool\": {\"type\": \"string\"}, \"args\": {\"type\": \"object\"}},"
		"    \"required\": [\"tool\", \"args\"], \"additionalProperties\": false},"
		"   \"description\": \"Calls whose exact arguments are known already.\"}},"
		"  \"required\": [\"id\", \"step\"], \"additionalProperties\": false}}},"
		" \"required\": [\"steps\"], \"additionalProperties\": false}");
}
