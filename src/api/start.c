/*
 * start.c
 *		start() and start_from_trigger().
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/partition.h"
#include "commands/trigger.h"
#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/start.h"
#include "definition/check.h"
#include "definition/contract.h"
#include "engine/start.h"
#include "json/convert.h"
#include "shmem/pool.h"
#include "store/installation.h"
#include "util/spelling.h"

#define TRIGGER_USAGE                                                                              \
	"Write harness.start_from_trigger(agent, goal, contract, columns), with '{}' for an empty contract."

PG_FUNCTION_INFO_V1(harness_start);
PG_FUNCTION_INFO_V1(harness_start_from_trigger);

void
api_report_no_workers(int level)
{
	static TimestampTz warned_in;

	/* Once a statement is enough, however many rows fire a trigger. */
	if (pool != NULL || (level < ERROR && warned_in == GetCurrentStatementStartTimestamp()))
		return;
	warned_in = GetCurrentStatementStartTimestamp();
	ereport(level, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("harness has no workers, so only harness.drive() can advance a run"),
			errhint("Add \"harness\" to shared_preload_libraries, and restart the server."));
}

int64
api_start(const char *agent, const char *goal, const Json *written, const char *table)
{
	const AgentDef *definition = definition_require_agent(spelling_trim(agent));
	Json *contract = contract_check(written);
	const char *user_goal = json_get_string(contract, "user_goal");

	access_require_primary("start a run");
	if (goal && *spelling_trim(goal) == '\0')
		goal = NULL;
	if (goal && contract_is_meant(goal))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("argument \"goal\" looks like a contract"),
			errdetail("As a goal it would be only text, and none of its limits would hold."),
			errhint(
				"Pass it as the argument \"contract\". If it is meant as text, give it as the contract's user_goal."));
	if (goal && user_goal && strcmp(goal, user_goal) != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid contract at \"user_goal\": it differs from the argument \"goal\""),
				errhint("Give the goal once."));
	return start_run(definition, json_set_string(contract, "user_goal", goal), table);
}

Datum
harness_start(PG_FUNCTION_ARGS)
{
	int64 id;

	access_require(ACCESS_RUN);
	id = api_start(required_text(fcinfo, 0, "agent"), optional_text(fcinfo, 1),
				   optional_json(fcinfo, 2, "contract"), NULL);
	api_report_no_workers(WARNING);
	PG_RETURN_INT64(id);
}

static const Json *
column_value(const Json *row, const Json *column, const char *key)
{
	const char *name = json_as_string(column);
	const char *hint = name ? hint_nearest(row->keys, name) : NULL;

	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid columns at \"%s\": expected the name of a column", key));
	if (json_member(row, name) == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("invalid columns at \"%s\": the table has no column \"%s\"", key, name),
				hint ? errhint("%s", hint) : 0);
	return json_member(row, name);
}

/* The input is the columns that are named, and the contract's own input.  "*" names all. */
static Json *
contract_for_row(Json *contract, const Json *row, const Json *columns)
{
	Checker checker = {.subject = "columns"};
	const Json *chosen = json_get(columns, "input");
	const Json *fixed = json_get(contract, "input");
	Json *input = json_new_object();

	if (!json_is(contract, JSON_KIND_OBJECT) || (columns && columns->kind != JSON_KIND_OBJECT) ||
		(fixed && fixed->kind != JSON_KIND_OBJECT))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the trigger's contract, its input and its columns must be JSON objects"),
				errhint(TRIGGER_USAGE));

	if (chosen && chosen->kind != JSON_KIND_ARRAY)
		chosen = json_push(json_new_array(), chosen);
	json_foreach(column, chosen)
	{
		const char *name = json_as_string(column);

		if (name && strcmp(spelling_trim(name), "*") == 0)
			input = json_copy(row);
		else
		{
			const Json *value = column_value(row, column, "input");

			json_set(input, name, value);
		}
	}
	foreach_ptr(const char, key, fixed ? fixed->keys : NIL)
		json_set(input, key, json_member(fixed, key));

	foreach_ptr(const char, key, columns ? columns->keys : NIL)
	{
		const Json *column = json_get(columns, key);

		check_spelling(&checker, key, key, list_make1("input"), "a key");
		if (strcmp(key, "input") == 0 || column == NULL)
			continue;
		if (json_get(contract, key))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("invalid columns at \"%s\": the trigger's contract sets it too", key));
		json_set(contract, key, column_value(row, column, key));
	}
	if (chosen == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("the trigger does not name the columns that the model may see"),
			errhint(
				"Give it a fourth argument such as '{\"input\": [\"id\", \"body\"]}', or '{\"input\": \"*\"}' for all."));
	return json_set(contract, "input", input);
}

/* A NULL in CREATE TRIGGER arrives as the word. */
static const char *
trigger_text(const Trigger *trigger, int position)
{
	static const char *const absent[] = {"", "null", NULL};
	const char *text = position < trigger->tgnargs ? trigger->tgargs[position] : "";

	return spelling_position(absent, text) >= 0 ? NULL : text;
}

static Json *
trigger_json(const Trigger *trigger, int position, const char *name)
{
	const char *text = trigger_text(trigger, position);

	return text ? argument_json(text, name) : NULL;
}

/*
 * In 0.1.0 a trigger passed all columns by default.  That holds until ALTER EXTENSION UPDATE,
 * which reports such triggers.
 */
static const Json *
trigger_columns(const TriggerData *data)
{
	Json *columns = trigger_json(data->tg_trigger, 3, "columns");

	if (!installation_awaits_update() || json_get(columns, "input") ||
		(columns && columns->kind != JSON_KIND_OBJECT))
		return columns;
	return json_set_string(columns ? columns : json_new_object(), "input", "*");
}

static bool
names_column(const Json *names, const char *column)
{
	const char *name = json_as_string(names);

	json_foreach(item, names)
	{
		if (names_column(item, column))
			return true;
	}
	return name && (strcmp(name, column) == 0 || strcmp(spelling_trim(name), "*") == 0);
}

/* A column that the trigger does not name may be of any size, so it is not read, and shows null. */
static Json *
read_row(HeapTuple tuple, TupleDesc descriptor, const Json *columns)
{
	const char *what = "a trigger's input";
	StringInfoData row;

	initStringInfo(&row);
	for (int i = 0; i < descriptor->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(descriptor, i);
		bool isnull = true;
		Datum value = 0;

		if (attribute->attisdropped)
			continue;
		if (names_column(columns, NameStr(attribute->attname)))
			value = heap_getattr(tuple, i + 1, descriptor, &isnull);
		if (!isnull)
			argument_check_size(what, row.len + json_least_size(value, attribute->atttypid));

		appendStringInfoChar(&row, row.len == 0 ? '{' : ',');
		escape_json(&row, NameStr(attribute->attname));
		appendStringInfo(&row, ":%s",
						 isnull ? "null"
								: TextDatumGetCString(
									  FunctionCall1(json_converter(attribute->atttypid), value)));
		argument_check_size(what, row.len);
	}
	return row.len == 0 ? json_new_object() : argument_json(psprintf("%s}", row.data), "row");
}

/* A row keeps its task when it moves to another partition. */
static const char *
table_name(Relation relation)
{
	Oid table = RelationGetRelid(relation);

	if (relation->rd_rel->relispartition)
		table = llast_oid(lcons_oid(table, get_partition_ancestors(table)));
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(table)),
									  get_rel_name(table));
}

Datum
harness_start_from_trigger(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (const TriggerData *) fcinfo->context;
	const Trigger *trigger;
	HeapTuple tuple;
	const Json *columns;
	const Json *row;
	Json *contract;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(data->tg_event))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("function \"%s\" must be fired FOR EACH ROW", "start_from_trigger"));
	trigger = data->tg_trigger;
	if (trigger->tgnargs < 2 || trigger->tgnargs > 4)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("trigger \"%s\" has the wrong number of arguments", trigger->tgname),
				errhint(TRIGGER_USAGE));

	/* With run_as, the run does not use the rights of whoever wrote the row. */
	if (definition_require_agent(spelling_trim(trigger->tgargs[0]))->run_as == NULL)
		access_require(ACCESS_RUN);

	tuple = TRIGGER_FIRED_BY_UPDATE(data->tg_event) ? data->tg_newtuple : data->tg_trigtuple;
	columns = trigger_columns(data);
	row = read_row(tuple, RelationGetDescr(data->tg_relation), columns);
	contract = trigger_json(trigger, 2, "contract");
	api_start(trigger->tgargs[0], trigger_text(trigger, 1),
			  contract_for_row(contract ? contract : json_new_object(), row, columns),
			  table_name(data->tg_relation));
	api_report_no_workers(WARNING);
	return PointerGetDatum(tuple);
}
