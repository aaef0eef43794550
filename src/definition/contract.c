/*
 * contract.c
 *		The keys of a contract: how each is checked, merged and read.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"

#include "definition/contract_parts.h"
#include "json/datetime.h"
#include "util/amount.h"
#include "util/spelling.h"
#include "util/text.h"

#define MSECS_PER_MINUTE 60000
#define MAX_RUNTIME_MINUTES 50000000 /* about a century */

static const struct
{
	const char *key;
	int64 value;
} default_limits[] = {
	{"max_tokens", 2000000},	 {"max_tool_calls", 200}, {"max_model_calls", 100},
	{"max_runtime_minutes", 60}, {"max_retries", 5},	  {"max_repairs", 2},
	{"max_replans", 3},
};

/* In the order of their enums. */
static const char *const critique_names[] = {"none", "answer", "actions", NULL};
static const char *const on_budget_names[] = {"fail", "pause", "wait", NULL};
static const char *const on_failure_names[] = {"compensate", "keep", "keep_confirmed", NULL};
static const char *const on_stuck_names[] = {"fail", "ask", NULL};

static Json *
check_minutes(Checker *checker, const Json *value, const char *path)
{
	Json *minutes = check_amount(checker, value, path);
	double length = minutes ? strtod(minutes->text, NULL) : 0;

	if (minutes != NULL && (length <= 0 || length > MAX_RUNTIME_MINUTES))
		return check_mismatch(checker, value, path,
							  psprintf("more than 0 and at most %d", MAX_RUNTIME_MINUTES));
	return minutes;
}

static Json *
check_constraints(Checker *checker, const Json *value, const char *path)
{
	return check_sentences(checker, value, path, check_text);
}

static Json *
check_format(Checker *checker, const Json *value, const char *path)
{
	return check_text(checker, value, path) ? json_new_string(spelling_trim(value->text)) : NULL;
}

static Json *
check_critique(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, critique_names);
}

static Json *
check_on_budget(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, on_budget_names);
}

static Json *
check_on_stuck(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, on_stuck_names);
}

static Json *
check_on_failure(Checker *checker, const Json *value, const char *path)
{
	return check_choice(checker, value, path, on_failure_names);
}

/* Drivers for JavaScript hand out a bigint as a string. */
static Json *
check_record_id(Checker *checker, const Json *value, const char *path)
{
	const char *quoted = json_as_string(value);
	const Json *number = quoted ? json_parse(quoted, strlen(quoted), NULL) : NULL;

	return check_integer(checker, json_is(number, JSON_KIND_NUMBER) ? number : value, path, 1,
						 PG_INT64_MAX);
}

/* A lone id stands for an array of one. */
static Json *
check_attachments(Checker *checker, const Json *value, const char *path)
{
	return check_array(checker,
					   json_is(value, JSON_KIND_ARRAY) ? value : json_push(json_new_array(), value),
					   path, check_record_id);
}

static Json *
check_speaker(Checker *checker, const Json *value, const char *path)
{
	static const char *const speakers[] = {"user", "assistant", NULL};

	return check_choice(checker, value, path, speakers);
}

/* Providers' own formats also write a text as an array of parts. */
static Json *
check_content(Checker *checker, const Json *value, const char *path)
{
	List *texts = NIL;

	if (!json_is(value, JSON_KIND_ARRAY))
		return check_text(checker, value, path);
	json_foreach(part, value)
	{
		if (json_get_string(part, "text") == NULL)
			return check_mismatch(checker, part, path_to_item(path, list_length(texts)),
								  "a part with \"text\"");
		texts = lappend(texts, pstrdup(json_get_string(part, "text")));
	}
	return check_text(checker, json_new_string(names_join(texts, "\n")), path);
}

static Json *
check_turn(Checker *checker, const Json *value, const char *path)
{
	static const Key keys[] = {
		{"role", check_speaker, KEY_REQUIRED}, {"content", check_content, KEY_REQUIRED}, {NULL}};

	return check_object(checker, value, path, keys);
}

static Json *
check_history(Checker *checker, const Json *value, const char *path)
{
	return check_array(checker, value, path, check_turn);
}

static Json *
check_priority(Checker *checker, const Json *value, const char *path)
{
	return check_integer(checker, value, path, -PG_INT32_MAX, PG_INT32_MAX);
}

/*
 * The value comes from somebody else's request, so a malformed one is accepted.  The run then
 * begins a new trace.
 */
static Json *
check_traceparent(Checker *checker, const Json *value, const char *path)
{
	if (!json_is(value, JSON_KIND_STRING))
		return check_mismatch(checker, value, path, "a string");
	return json_new_string(spelling_trim(value->text));
}

static Json *
merge_replace(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	return json_copy(inner);
}

static Json *
merge_same(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	if (!json_equal(outer, inner))
		return check_refuse(checker, path, "Leave it out, or give the same value.",
							"a run cannot replace the value that its agent or parent sets");
	return json_copy(outer);
}

static Json *
merge_input(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	Json *merged;

	if (!json_is(outer, JSON_KIND_OBJECT) || !json_is(inner, JSON_KIND_OBJECT))
		return merge_same(checker, outer, inner, path);
	merged = json_copy(inner);
	json_foreach(fixed, outer)
	{
		const char *key = json_key(fixed, outer);
		const Json *given = json_get(inner, key);

		json_set(merged, pstrdup(key),
				 merge_same(checker, fixed, given ? given : fixed, path_to_key(path, key)));
	}
	return merged;
}

static bool
array_contains(const Json *array, const Json *value)
{
	CHECK_FOR_INTERRUPTS();
	json_foreach(item, array)
	{
		if (json_equal(item, value))
			return true;
	}
	return false;
}

static Json *
merge_union(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	Json *merged = json_copy(outer);
	List *strings = names_sorted(json_as_names(outer));

	json_foreach(item, inner)
	{
		if (item->kind == JSON_KIND_STRING ? names_search(strings, item->text) < 0
										   : !array_contains(outer, item))
			json_push(merged, json_copy(item));
	}
	return merged;
}

static Json *
merge_intersection(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	Json *merged = json_new_array();
	List *names = names_sorted(json_as_names(inner));

	json_foreach(item, outer)
	{
		if (names_search(names, item->text) >= 0)
			json_push(merged, json_copy(item));
	}
	return merged;
}

bool
source_is_schema(const char *source)
{
	const char *dot = strrchr(source, '.');

	return dot != NULL && strcmp(dot, ".*") == 0;
}

bool
sources_cover(const List *sources, const char *name)
{
	foreach_ptr(const char, source, sources)
	{
		if (source_is_schema(source) ? strncmp(source, name, strlen(source) - 1) == 0
									 : strcmp(source, name) == 0)
			return true;
	}
	return false;
}

/*
 * Adds to "merged" those of "sources" that "others" allows.  A name without a schema is a
 * table in "public" to the query tool, but may also be a tool's label, which "public.*" must
 * not allow.  So if only "public.*" allows the name, it is added with the schema.
 */
static Json *
add_covered(Json *merged, const Json *sources, const Json *others)
{
	const List *allowed = json_as_names(others);

	json_foreach(source, sources)
	{
		const char *name = source->text;

		if (!sources_cover(allowed, name) && strchr(name, '.') == NULL &&
			names_contain(allowed, "public.*"))
			name = psprintf("public.%s", name);
		if (sources_cover(allowed, name) && !array_contains(merged, json_new_string(name)))
			json_push(merged, json_new_string(pstrdup(name)));
	}
	return merged;
}

static Json *
merge_sources(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	const List *allowed = json_as_names(outer);

	json_foreach(source, inner)
		check_source_spelling(checker, source->text, path, allowed);
	return add_covered(add_covered(json_new_array(), outer, inner), inner, outer);
}

static Json *
merge_smaller(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	int order = amount_compare(json_as_numeric(inner), json_as_numeric(outer));

	return json_copy(order < 0 ? inner : outer);
}

static Json *
merge_earlier(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	return json_copy(timestamp_from_json(inner) < timestamp_from_json(outer) ? inner : outer);
}

static Json *
merge_either(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	return json_new_bool(outer->boolean || inner->boolean);
}

static Json *
merge_critique(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	int strictest = Max(choice_position(critique_names, outer->text),
						choice_position(critique_names, inner->text));

	return json_new_string(critique_names[strictest]);
}

/* The result shares nothing with its sources, one of which may be a cached definition. */
static Json *
merge_object(Checker *checker, const Json *outer, const Json *inner, const char *path,
			 const Key *keys)
{
	Json *merged = json_new_object();

	for (const Key *key = keys; key->name; key++)
	{
		const Json *first = json_get(outer, key->name);
		const Json *second = json_get(inner, key->name);

		if (first != NULL && second != NULL)
			json_set(merged, key->name,
					 key->merge(checker, first, second, path_to_key(path, key->name)));
		else
			json_set(merged, key->name, json_copy(first ? first : second));
	}
	return merged;
}

static const Key budget_keys[] = {
	{"max_tokens", check_count, 0, merge_smaller},
	{"max_cost", check_amount, 0, merge_smaller},
	{"max_tool_calls", check_count, 0, merge_smaller},
	{"max_model_calls", check_count, 0, merge_smaller},
	{"max_runtime_minutes", check_minutes, KEY_WHOLE_RUN, merge_smaller},
	{"deadline_at", check_timestamp, KEY_WHOLE_RUN, merge_earlier},
	{"max_retries", check_count, KEY_WHOLE_RUN, merge_smaller},
	{"max_repairs", check_count, 0, merge_smaller},
	{"max_replans", check_count, KEY_WHOLE_RUN, merge_smaller},
	{NULL},
};

static Json *
check_budget(Checker *checker, const Json *value, const char *path)
{
	return check_object(checker, value, path, budget_keys);
}

static Json *
merge_budget(Checker *checker, const Json *outer, const Json *inner, const char *path)
{
	return merge_object(checker, outer, inner, path, budget_keys);
}

Json *
check_step_budget(Checker *checker, const Json *value, const char *path)
{
	Json *budget = check_budget(checker, value, path);

	for (const Key *key = budget_keys; key->name; key++)
	{
		if ((key->flags & KEY_WHOLE_RUN) && json_get(budget, key->name))
			check_fail(checker, ERRCODE_FEATURE_NOT_SUPPORTED, path_to_key(path, key->name),
					   "It belongs in the run's budget.", "a step cannot have this limit");
	}
	return budget;
}

static const Key contract_keys[] = {
	{"task_id", check_id, KEY_PER_RUN, merge_replace},
	{"tenant_id", check_id, KEY_INHERITED, merge_same},
	{"user_id", check_id, KEY_INHERITED, merge_same},
	{"thread_id", check_id, KEY_PER_RUN, merge_replace},
	{"history", check_history, KEY_PER_RUN, merge_replace},
	{"user_goal", check_text, 0, merge_same},
	{"input", check_anything, 0, merge_input},
	{"attachments", check_attachments, KEY_PER_RUN, merge_replace},
	{"constraints", check_constraints, KEY_INHERITED, merge_union},
	{"allowed_tools", check_tool_names, 0, merge_intersection},
	{"forbidden_actions", check_forbidden_tools, KEY_INHERITED, merge_union},
	{"allowed_data_sources", check_allowed_sources, KEY_INHERITED, merge_sources},
	{"output_format", check_format, 0, merge_replace},
	{"output_schema", check_schema, 0, merge_same},
	{"success_criteria", check_criteria, 0, merge_union},
	{"budget", check_budget, 0, merge_budget},
	{"plan", check_plan, 0, merge_same},
	{"plan_criteria", check_plan_criteria, 0, merge_union},
	{"approve_plan", check_boolean, 0, merge_either},
	{"critique", check_critique, 0, merge_critique},
	{"context", check_context, 0, merge_union},
	{"on_budget", check_on_budget, 0, merge_replace},
	{"on_stuck", check_on_stuck, 0, merge_replace},
	{"priority", check_priority, 0, merge_replace},
	{"start_at", check_timestamp, KEY_PER_RUN, merge_replace},
	{"continues", check_record_id, KEY_PER_RUN, merge_replace},
	{"on_failure", check_on_failure, 0, merge_replace},
	{"dry_run", check_boolean, KEY_INHERITED, merge_either},
	{"traceparent", check_traceparent, KEY_PER_RUN, merge_replace},
	{NULL},
};

Json *
contract_check(const Json *written)
{
	Checker checker = {.subject = "contract"};

	if (written == NULL || written->kind == JSON_KIND_NULL)
		return json_new_object();
	return check_object(&checker, written, "", contract_keys);
}

/* A contract with a syntax error does not parse, so its keys are then searched for as text. */
bool
contract_is_meant(const char *text)
{
	const Json *json = json_parse_fenced(text, NULL);
	bool is_broken = json == NULL && *text_trim(text) == '{';

	for (const Key *key = contract_keys; key->name; key++)
	{
		if (json_member(json, key->name) ||
			(is_broken && strstr(text, psprintf("\"%s\":", key->name))))
			return true;
	}
	return false;
}

Json *
check_agent_contract(Checker *checker, const Json *value, const char *path)
{
	Json *contract = check_object(checker, value, path, contract_keys);

	for (const Key *key = contract_keys; key->name; key++)
	{
		if ((key->flags & KEY_PER_RUN) && json_get(contract, key->name))
			check_refuse(checker, path_to_key(path, key->name),
						 "Give it in the contract of harness.start().",
						 "this key belongs to one run, not to an agent");
	}
	return contract;
}

Json *
contract_merge(const Json *agents, const Json *runs)
{
	Checker checker = {.subject = "contract"};

	return merge_object(&checker, agents, runs, "", contract_keys);
}

Json *
contract_inherit(const Json *parents, const Json *childs)
{
	Json *inherited = json_new_object();

	for (const Key *key = contract_keys; key->name; key++)
	{
		if (key->flags & KEY_INHERITED)
			json_set(inherited, key->name, json_get(parents, key->name));
	}
	return contract_merge(inherited, childs);
}

Json *
contract_continue(const Json *earlier, const Json *later)
{
	static const char *const own[] = {"user_goal", "plan", "budget", "priority"};
	Json *inherited = json_copy(earlier);

	for (const Key *key = contract_keys; key->name; key++)
	{
		if (key->flags & KEY_PER_RUN)
			json_remove(inherited, key->name);
	}
	for (size_t i = 0; i < lengthof(own); i++)
		json_remove(inherited, own[i]);

	/* The later run may be there to correct the input, so its members replace the earlier ones. */
	foreach_ptr(const char, key, json_get(later, "input") ? json_get(later, "input")->keys : NIL)
		json_remove(json_get(inherited, "input"), key);
	return contract_merge(inherited, later);
}

Json *
contract_for_lone_call(const Json *agents)
{
	static const char *const dropped[] = {"user_goal",		  "plan",		   "approve_plan",
										  "context",		  "output_format", "output_schema",
										  "success_criteria", "on_stuck"};
	Json *contract = json_copy(agents);

	for (size_t i = 0; i < lengthof(dropped); i++)
		json_remove(contract, dropped[i]);
	return contract;
}

static void
remove_same_members(Json *object, const Json *other)
{
	json_foreach(
		value, json_is(object, JSON_KIND_OBJECT) && json_is(other, JSON_KIND_OBJECT) ? other : NULL)
	{
		if (json_equal(value, json_get(object, json_key(value, other))))
			json_remove(object, json_key(value, other));
	}
}

Json *
contract_unmerge(const Json *agents, const Json *merged)
{
	Json *own = json_copy(merged);
	Json *given = json_copy(agents);

	contract_fill_defaults(given);
	remove_same_members(own, given);
	remove_same_members(json_get(own, "input"), json_get(given, "input"));
	remove_same_members(json_get(own, "budget"), json_get(given, "budget"));

	/* merge_union() puts the agent's items first, so the rest are the run's own. */
	for (const Key *key = contract_keys; key->name; key++)
	{
		Json *items = json_get(own, key->name);

		if (items && key->merge == merge_union)
			items->items = list_copy_tail(items->items, json_length(json_get(given, key->name)));
	}
	return own;
}

void
contract_fill_defaults(Json *contract)
{
	Json *budget = json_get(contract, "budget");

	if (budget == NULL)
		budget = json_new_object();
	for (size_t i = 0; i < lengthof(default_limits); i++)
	{
		if (json_get(budget, default_limits[i].key) == NULL)
			json_set_int(budget, default_limits[i].key, default_limits[i].value);
	}
	json_set(contract, "budget", budget);
}

bool
contract_limits_cost(const Json *contract)
{
	json_foreach(step, json_get(contract, "plan"))
	{
		if (json_get(json_get(step, "budget"), "max_cost"))
			return true;
	}
	return json_get(json_get(contract, "budget"), "max_cost") != NULL;
}

/*
 * Returns 0 if the time is absent.  But 0 is also 2000-01-01 00:00 UTC, so that instant is
 * moved back by a microsecond.
 */
static TimestampTz
read_time(const Json *value)
{
	TimestampTz time;

	if (value == NULL)
		return 0;
	time = timestamp_from_json(value);
	return time == 0 ? -1 : time;
}

Limits
limits_read(const Json *budget)
{
	const Json *minutes = json_get(budget, "max_runtime_minutes");

	return (Limits){
		.max_tokens = json_get_int(budget, "max_tokens", NO_LIMIT),
		.max_cost = json_as_numeric(json_get(budget, "max_cost")),
		.max_tool_calls = json_get_int(budget, "max_tool_calls", NO_LIMIT),
		.max_model_calls = json_get_int(budget, "max_model_calls", NO_LIMIT),
		.max_runtime_ms =
			minutes ? (int64) ceil(strtod(minutes->text, NULL) * MSECS_PER_MINUTE) : NO_LIMIT,
		.deadline_at = read_time(json_get(budget, "deadline_at")),
		.max_retries = json_get_int(budget, "max_retries", NO_LIMIT),
		.max_repairs = json_get_int(budget, "max_repairs", NO_LIMIT),
		.max_replans = json_get_int(budget, "max_replans", NO_LIMIT),
	};
}

AllowList
allow_list_read(const Json *names)
{
	return (AllowList){.given = names != NULL, .names = json_as_names(names)};
}

bool
allow_list_permits(const AllowList *list, const char *name)
{
	return !list->given || names_contain(list->names, name);
}

static OnFailure
read_on_failure(const Json *contract)
{
	if (json_get(contract, "on_failure") == NULL && json_get(contract, "thread_id"))
		return ON_FAILURE_KEEP_CONFIRMED;
	return choice_position(on_failure_names, json_get_string(contract, "on_failure"));
}

Contract *
contract_read(const Json *json)
{
	Contract *contract = palloc(sizeof(Contract));
	const Json *plan = json_get(json, "plan");

	*contract = (Contract){
		.task_id = json_get_string(json, "task_id"),
		.tenant_id = json_get_string(json, "tenant_id"),
		.user_id = json_get_string(json, "user_id"),
		.thread_id = json_get_string(json, "thread_id"),
		.input = json_get(json, "input"),
		.user_goal = json_get_string(json, "user_goal"),
		.constraints = json_as_names(json_get(json, "constraints")),
		.allowed_tools = allow_list_read(json_get(json, "allowed_tools")),
		.forbidden_actions = json_as_names(json_get(json, "forbidden_actions")),
		.allowed_data_sources = allow_list_read(json_get(json, "allowed_data_sources")),
		.output_format = json_get_string(json, "output_format"),
		.output_schema = json_get(json, "output_schema"),
		.success_criteria = criteria_read(json_get(json, "success_criteria")),
		.limits = limits_read(json_get(json, "budget")),
		.auto_plan = json_is(plan, JSON_KIND_STRING),
		.plan = json_is(plan, JSON_KIND_ARRAY) ? plan : NULL,
		.plan_criteria = criteria_read(json_get(json, "plan_criteria")),
		.dry_run = json_get_bool(json, "dry_run"),
		.approve_plan = json_get_bool(json, "approve_plan"),
		.critique = choice_position(critique_names, json_get_string(json, "critique")),
		.context = planned_calls_read(json_get(json, "context")),
		.on_budget = choice_position(on_budget_names, json_get_string(json, "on_budget")),
		.ask_when_stuck = text_equal(json_get_string(json, "on_stuck"), "ask"),
		.on_failure = read_on_failure(json),
		.history = json_length(json_get(json, "history")) > 0 ? json_get(json, "history") : NULL,
		.continues = json_get_int(json, "continues", 0),
		.priority = (int) json_get_int(json, "priority", 0),
		.start_at = read_time(json_get(json, "start_at")),
	};

	/* Nobody attends to a dry run, so it ends where a real run would wait. */
	if (contract->dry_run)
	{
		contract->on_budget = ON_BUDGET_FAIL;
		contract->ask_when_stuck = false;
	}
	return contract;
}
