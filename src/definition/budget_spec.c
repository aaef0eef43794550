/*
 * budget_spec.c
 *		Checks and reads the definition of a budget.
 */
#include "postgres.h"

#include "pgtime.h"
#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "definition/spec.h"
#include "json/datetime.h"
#include "util/text.h"

#define MAX_PERIOD_YEARS 100

/* In the order of the enum. */
static const char *const measure_names[] = {"tokens", "cost", "calls", NULL};

/* MEASURE_PATH for anything that is not one of the names. */
static Measure
find_measure(const char *word)
{
	Measure measure = 0;

	while (measure_names[measure] && pg_strcasecmp(measure_names[measure], word) != 0)
		measure++;
	return measure;
}

static Json *
check_measure(Checker *checker, const Json *value, const char *path)
{
	const Json *word = check_name(checker, value, path);
	Measure measure = find_measure(word->text);

	if (measure != MEASURE_PATH)
		return json_new_string(measure_names[measure]);
	if (strchr(word->text, '.') == NULL)
		return check_mismatch(checker, value, path,
							  "\"tokens\", \"cost\", \"calls\" or a path such as args.amount");
	return check_value_path(checker, value, path);
}

static Json *
check_per(Checker *checker, const Json *value, const char *path)
{
	return check_set(checker, value, path, check_value_path);
}

/* POSIX reads "+02" as two hours west, which nobody means, so only a zone's name will do. */
static Json *
check_time_zone(Checker *checker, const Json *value, const char *path)
{
	const char *name = check_name(checker, value, path)->text;
	pg_tz *zone = name[strcspn(name, "+-")] == '\0' || strchr(name, '/') ? pg_tzset(name) : NULL;

	if (zone == NULL || !pg_tz_acceptable(zone))
		return check_refuse(checker, path,
							"Give a name from pg_timezone_names, such as \"Europe/Paris\".",
							"time zone \"%s\" is not recognized", name);
	return json_new_string(pg_get_timezone_name(zone));
}

static Json *
check_period(Checker *checker, const Json *value, const char *path)
{
	const Interval *period = interval_from_json(value);
	double seconds = interval_seconds(period);

	if (seconds < 1 || seconds > (double) MAX_PERIOD_YEARS * SECS_PER_YEAR)
		return check_refuse(checker, path, NULL, "expected between 1 second and %d years",
							MAX_PERIOD_YEARS);
	if (period->month != 0 && (period->day != 0 || period->time != 0))
		return check_refuse(checker, path, "Months differ in length.",
							"a period is either whole months or a fixed length");
	return unconstify(Json *, value);
}

static const Key budget_keys[] = {
	{"max", check_amount, KEY_REQUIRED},
	{"measure", check_measure, KEY_REQUIRED},
	{"per", check_per},
	{"period", check_period},
	{"tools", check_tool_scope},
	{"agent", check_agent_name},
	{"settle", check_value_path},
	{"time_zone", check_time_zone},
	{"shared", check_boolean},
	{NULL},
};

static bool
counts_model_calls(const BudgetDef *budget)
{
	return budget->measure == MEASURE_TOKENS ||
		   (budget->measure == MEASURE_COST && budget->tools == NIL);
}

/*
 * A call that has no value at a budget's path is refused.  A path that can never have a value
 * would refuse every call, so it is an error here.
 */
static void
check_path_has_value(Checker *checker, const BudgetDef *budget, const List *tools,
					 const ValuePath *source, const char *path)
{
	if (source->root == PATH_RESULT && source != budget->settle)
		check_refuse(checker, path, "Only \"settle\" can read the result.",
					 "a call has no result before it runs");
	if (source->root != PATH_ARGS)
		return;
	if (counts_model_calls(budget))
		check_refuse(checker, path, NULL, "the budget counts model calls, which have no \"%s\"",
					 source->text);
	foreach_ptr(const ToolDef, tool, tools)
	{
		List *arguments = tool_argument_names(tool);
		const char *name = linitial(source->keys);

		if (!names_contain(arguments, name))
			check_refuse(checker, path, hint_nearest(arguments, name),
						 "tool \"%s\" has no argument \"%s\"", tool->name, name);
	}
}

/*
 * Refuses a budget that could measure nothing of its tools.  A call of an agent or of
 * ask_human is charged when it starts, long before it has a result, so "settle" cannot apply
 * to it.
 */
static void
check_tools_are_measured(Checker *checker, const BudgetDef *budget, const List *tools)
{
	bool has_price = false;
	bool can_settle = false;

	foreach_ptr(const ToolDef, tool, tools)
	{
		has_price |= tool->price != NULL;
		can_settle |= tool->kind != TOOL_AGENT && strcmp(tool->name, "ask_human") != 0;
	}
	if (budget->settle && !can_settle)
		check_refuse(checker, "settle", "Leave it out.",
					 "a call of an agent or of ask_human is charged its measure");
	if (budget->measure == MEASURE_COST && !has_price && budget->settle == NULL)
		check_refuse(checker, "tools", "Give a tool its price in harness.define_tool().",
					 "none of these tools has a price");
}

Json *
budget_spec_check(Checker *checker, const Json *value, const char *path)
{
	Json *spec = check_object(checker, value, path, budget_keys);
	const BudgetDef *budget = budget_spec_read("", 0, spec);
	List *tools = spec_tools(spec);

	if (json_get(spec, "period"))
		spec_set_default(spec, "time_zone",
						 json_new_string(pg_get_timezone_name(session_timezone)));
	else
		spec_refuse_key(checker, spec, "time_zone", "the budget has no period");
	if (budget->measure == MEASURE_TOKENS)
		spec_refuse_key(checker, spec, "tools", "tokens are spent by models, not by tools");
	if (counts_model_calls(budget))
		spec_refuse_key(checker, spec, "settle", "a model call is settled by its reported usage");
	if (budget->shared && names_contain(json_as_names(json_get(spec, "per")), "tenant_id"))
		spec_refuse_key(checker, spec, "shared", "a key that has tenant_id in it is one tenant's");
	if (tools != NIL)
		check_tools_are_measured(checker, budget, tools);
	if (budget->measure == MEASURE_PATH)
		check_path_has_value(checker, budget, tools, &budget->amount, "measure");
	for (int i = 0; i < list_length(budget->per); i++)
		check_path_has_value(checker, budget, tools, list_nth(budget->per, i),
							 path_to_item("per", i));
	if (budget->settle != NULL)
	{
		if (budget->settle->root != PATH_RESULT && budget->settle->keys == NIL)
			check_refuse(checker, "settle", NULL, "\"%s\" is not an amount", budget->settle->text);
		check_path_has_value(checker, budget, tools, budget->settle, "settle");
	}
	return spec;
}

/* The periods of 0.1.0 were in UTC, and its specs name no zone. */
static pg_tz *
zone_of(const Json *spec)
{
	const char *name = json_get_string(spec, "time_zone");
	pg_tz *zone = name ? pg_tzset(name) : pg_tzset_offset(0);

	if (zone == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("time zone \"%s\" not recognized", name));
	return zone;
}

void *
budget_spec_read(const char *name, int64 version, const Json *spec)
{
	BudgetDef *budget = palloc0(sizeof(BudgetDef));
	const char *measure = json_get_string(spec, "measure");

	budget->name = name;
	budget->max = json_as_numeric(json_get(spec, "max"));
	budget->measure = find_measure(measure);
	if (budget->measure == MEASURE_PATH)
		budget->amount = *value_path_read(measure);
	if (json_get(spec, "settle"))
		budget->settle = value_path_read(json_get_string(spec, "settle"));
	json_foreach(key, json_get(spec, "per"))
		budget->per = lappend(budget->per, value_path_read(key->text));
	if (json_get(spec, "period"))
	{
		const Interval *period = interval_from_json(json_get(spec, "period"));

		budget->period_months = period->month;
		budget->period_usecs = period->day * USECS_PER_DAY + period->time;
	}
	budget->zone = zone_of(spec);
	budget->shared = json_get_bool(spec, "shared");
	budget->tools = json_as_names(json_get(spec, "tools"));
	budget->agent = json_get_string(spec, "agent");
	return budget;
}
