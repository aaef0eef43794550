/*
 * run.c
 *		Loads and saves the records of runs, many at a time.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/sequence.h"
#include "utils/builtins.h"
#include "utils/ruleutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/installation.h"
#include "store/mapping.h"
#include "store/queue.h"
#include "store/run.h"
#include "store/table.h"
#include "store/table_sql.h"
#include "util/ids.h"
#include "util/text.h"

/* OFFSET keeps the planner from reading the whole table, which it may have last seen empty. */
#define CHANGED_ROWS(table, condition)                                                             \
	"SELECT t.* FROM unnest($1, $2) AS wanted (id, since), "                                       \
	"LATERAL (SELECT * FROM harness." table " WHERE " condition " OFFSET 0) t"
#define CHANGED_PARTS(table)                                                                       \
	CHANGED_ROWS(table, "run_id = wanted.id AND version > wanted.since ORDER BY id")

int64
store_next_id(const char *sequence)
{
	return nextval_internal(installation_relation(sequence), false);
}

static Run *
owner_of_row(const List *runs, const Rows *rows, int row, const char *column)
{
	int64 id = rows_int(rows, row, column);

	foreach_ptr(Run, run, runs)
	{
		if (run->id == id)
			return run;
	}
	elog(ERROR, "run " INT64_FORMAT " was not asked for", id);
}

static Rows
changed_rows(Statement *statement, const List *runs)
{
	List *ids = NIL;
	List *versions = NIL;

	foreach_ptr(Run, run, runs)
	{
		ids = ids_append(ids, run->id);
		versions = ids_append(versions, run->loaded_version);
	}
	return STATEMENT_RUN(statement, PARAM(ids_to_array(ids)), PARAM(ids_to_array(versions)));
}

static void *
append_record(List **records, size_t size)
{
	*records = lappend(*records, palloc0(size));
	return llast(*records);
}

static void
read_run(Run *run, const Rows *rows, int row)
{
	mapping_read(&run_mapping, rows, row, run);
	run->contract = NULL;
	run->as_written = NULL;
}

static void
read_step(Run *run, const Rows *rows, int row)
{
	Step *step = run_step(run, rows_int(rows, row, "id"));

	mapping_read(&step_mapping, rows, row, step ? step : append_record(&run->steps, sizeof(Step)));
}

static void
read_call(Run *run, const Rows *rows, int row)
{
	Call fresh = {0};
	bool delivers;
	Call *call;

	mapping_read(&call_mapping, rows, row, &fresh);
	delivers = fresh.purpose == PURPOSE_DELIVER;
	call = delivers ? run_delivery(run, fresh.id) : run_call(run, fresh.id);
	if (call == NULL)
		call = append_record(delivers ? &run->deliveries : &run->calls, sizeof(Call));
	*call = fresh;
	if (delivers)
		run_note_delivery(run, call);
	else if (call_is_open(call))
		run->open_calls = list_append_unique_ptr(run->open_calls, call);
	else
		run->open_calls = list_delete_ptr(run->open_calls, call);
}

static void
read_message(Run *run, const Rows *rows, int row)
{
	Message *message = append_record(&run->messages, sizeof(Message));

	mapping_read(&message_mapping, rows, row, message);
	message->text = run_message_text(run, message);
}

static void
load_table(Statement *statement, const List *runs, const char *run_column,
		   void (*read)(Run *, const Rows *, int))
{
	Rows rows = changed_rows(statement, runs);

	for (int i = 0; i < rows.count; i++)
	{
		Run *run = owner_of_row(runs, &rows, i, run_column);
		MemoryContext caller = MemoryContextSwitchTo(run->memory);

		read(run, &rows, i);
		MemoryContextSwitchTo(caller);
	}
}

/*
 * A running run's spending changes at every turn.  To spare those writes, its row is left out
 * of date, and readers add up its calls.
 */
static bool
spend_is_derived(const Run *run)
{
	return run->status == RUN_RUNNING;
}

static void
note_as_written(Run *run)
{
	if (run->as_written == NULL)
		run->as_written = MemoryContextAlloc(run->memory, sizeof(Run));
	*run->as_written = *run;
}

/*
 * The version in the run's own row may be out of date, and a restored run has no queue entry
 * with the true one.  So its steps and messages are consulted too.
 */
static int64
latest_version(const Run *run)
{
	int64 version = Max(run->version, run->queue.version);

	foreach_ptr(const Step, step, run->steps)
		version = Max(version, step->version);
	foreach_ptr(const Message, message, run->messages)
		version = Max(version, message->version);
	return version;
}

void
store_load(const List *runs)
{
	static Statement run_rows = {CHANGED_ROWS("run", "id = wanted.id"),
								 {INT8ARRAYOID, INT8ARRAYOID}};
	static Statement steps = {CHANGED_PARTS("step"), {INT8ARRAYOID, INT8ARRAYOID}};
	static Statement calls = {CHANGED_PARTS("call"), {INT8ARRAYOID, INT8ARRAYOID}};
	static Statement messages = {CHANGED_PARTS("message"), {INT8ARRAYOID, INT8ARRAYOID}};
	List *begun = NIL;

	if (runs == NIL)
		return;
	load_table(&run_rows, runs, "id", read_run);
	foreach_ptr(Run, run, runs)
	{
		/* One that was paused or cancelled before it began may have deliveries. */
		if (run->started_at != 0 || run->version > 1)
			begun = lappend(begun, run);
	}
	if (begun != NIL)
	{
		load_table(&steps, begun, "run_id", read_step);
		load_table(&calls, begun, "run_id", read_call);
		load_table(&messages, begun, "run_id", read_message);
	}
	foreach_ptr(Run, run, runs)
	{
		run->loaded_version = run->version = latest_version(run);
		if (!spend_is_derived(run))
			continue;
		run_add_up_spending(run);
		note_as_written(run);
	}
}

List *
store_load_calls_since(TimestampTz time, int64 after_id, int limit)
{
	static Statement next = {
		"SELECT * FROM harness.run WHERE id > $1 AND (finished_at < $2) IS NOT TRUE ORDER BY id LIMIT $3",
		{INT8OID, TIMESTAMPTZOID, INT8OID},
		.latest = true};
	static Statement calls = {CHANGED_PARTS("call"), {INT8ARRAYOID, INT8ARRAYOID}, .latest = true};
	Rows rows = STATEMENT_RUN(&next, PARAM_INT(after_id), PARAM_TIME(time), PARAM_INT(limit));
	List *runs = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		Run *run = append_record(&runs, sizeof(Run));

		run->memory = CurrentMemoryContext;
		mapping_read(&run_mapping, &rows, i, run);
	}
	if (runs != NIL)
		load_table(&calls, runs, "run_id", read_call);
	return runs;
}

Run *
store_peek(int64 id)
{
	Snapshot snapshot = table_register_snapshot(list_make1("run"));
	Rows rows = table_find("run", "run_pkey", "id", id, snapshot);
	Run *run = NULL;

	if (rows.count > 0)
	{
		run = palloc0(sizeof(Run));
		run->memory = CurrentMemoryContext;
		mapping_read(&run_mapping, &rows, 0, run);
	}
	UnregisterSnapshot(snapshot);
	return run;
}

bool
store_written_here(int64 id)
{
	static Statement statement = {
		"SELECT xmin FROM harness.run WHERE id = $1", {INT8OID}, .latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(id));

	return rows.count > 0 && TransactionIdIsCurrentTransactionId(
								 DatumGetTransactionId(rows_datum(&rows, 0, "xmin", XIDOID).value));
}

/* The index is asked for its columns, since an earlier release's may have others. */
static char *
unless_task_is_taken(void)
{
	return psprintf("ON CONFLICT (%s) WHERE task_id IS NOT NULL DO NOTHING",
					pg_get_indexdef_columns(installation_relation("run_task"), false));
}

/* A statement would take predicate locks, and so make serializable starts conflict. */
bool
store_task_is_known(const char *task_id)
{
	return table_has_key("run", "run_task", &(Datum){CStringGetTextDatum(task_id)}, 1);
}

Run *
store_run_of_task(const Run *like, const char *task_table)
{
	static Statement statement = {
		"SELECT * FROM harness.run WHERE task_id = $1 AND agent IS NOT DISTINCT FROM $2 "
		"AND started_by = $3 AND tenant_id IS NOT DISTINCT FROM $4 "
		"AND (user_id IS NOT DISTINCT FROM $5 OR $6)",
		{TEXTOID, TEXTOID, TEXTOID, TEXTOID, TEXTOID, BOOLOID}};

	/* The index of 0.1.0 tells neither users nor tables apart. */
	bool is_old = installation_awaits_update();
	Rows rows = STATEMENT_RUN(&statement, param_text(like->task_id), param_text(like->agent),
							  param_text(like->started_by), param_text(like->tenant_id),
							  param_text(like->user_id), PARAM(BoolGetDatum(is_old)));

	for (int i = 0; i < rows.count; i++)
	{
		Run *run = palloc0(sizeof(Run));

		run->memory = CurrentMemoryContext;
		mapping_read(&run_mapping, &rows, i, run);
		if (is_old || text_equal(run->task_table, task_table))
			return run;
	}
	return NULL;
}

Run *
store_create(Run *run)
{
	run->version = run->loaded_version = run->queue.version = 1;
	if (run->task_id == NULL)
	{
		table_write(&run_mapping, list_make1(run));
		return run;
	}

	/*
	 * The first run of the task may be pruned between the insertion and the search, but only
	 * once.
	 */
	for (int tries = 0; tries < 2; tries++)
	{
		Run *first;

		if (table_sql_insert(&run_mapping, list_make1(run), unless_task_is_taken()).count == 1)
			return run;
		first = store_run_of_task(run, run->task_table);
		if (first != NULL)
			return first;
	}
	table_sql_report_skipped("run");
}

/* Appends the run's list to that of all runs, and empties it. */
static List *
gather(List *all, List **unsaved)
{
	all = list_concat(all, *unsaved);
	list_free(*unsaved);
	*unsaved = NIL;
	return all;
}

static void
save_calls_and_events(const List *runs)
{
	List *calls = NIL;
	List *events = NIL;

	foreach_ptr(Run, run, runs)
	{
		foreach_ptr(Call, call, run->unsaved_calls)
		{
			call->version = run->version + 1;
			call->revision++;
		}
		calls = gather(calls, &run->unsaved_calls);
		events = gather(events, &run->unsaved_events);
	}
	table_write(&call_mapping, calls);
	table_write(&event_mapping, events);
}

void
store_save_calls(Run *run)
{
	save_calls_and_events(list_make1(run));
}

/*
 * Most batches change nothing in the run's own row but its version and its spend.
 * The queue entry has the one and the calls have the other, so the row is then left alone.
 */
static bool
needs_writing(const Run *run)
{
	Run *written = run->as_written;

	if (written == NULL || !run->queue.row.stored)
		return true;
	written->version = run->version;
	if (spend_is_derived(run))
	{
		written->tokens = run->tokens;
		written->cost = run->cost;
		written->tool_calls = run->tool_calls;
	}
	return !mapping_is_same(&run_mapping, run, written);
}

void
store_save(const List *runs)
{
	List *changed = NIL;
	List *steps = NIL;
	List *messages = NIL;

	save_calls_and_events(runs);
	foreach_ptr(Run, run, runs)
	{
		if (!run->row.dirty)
			continue;
		run->version++;
		run->loaded_version = run->queue.version = run->version;
		run->queue.row.dirty |= run->queue.row.stored;
		foreach_ptr(Step, step, run->unsaved_steps)
			step->version = run->version;
		foreach_ptr(Message, message, run->unsaved_messages)
			message->version = run->version;
		run->row.dirty = false;
		if (needs_writing(run))
		{
			note_as_written(run);
			changed = lappend(changed, run);
		}
		steps = gather(steps, &run->unsaved_steps);
		messages = gather(messages, &run->unsaved_messages);
	}
	table_write(&run_mapping, changed);
	table_write(&step_mapping, steps);
	table_write(&message_mapping, messages);
	queue_save(runs);
}

void
store_show_fault(int64 run_id, const char *message)
{
	static Statement statement = {
		"UPDATE harness.run SET reason_code = 'internal_error', reason = $2 "
		"WHERE id = $1 AND finished_at IS NULL",
		{INT8OID, TEXTOID}};

	STATEMENT_RUN(&statement, PARAM_INT(run_id), param_text(message));
}

void
store_replace_contract(const Run *run)
{
	static Statement statement = {"UPDATE harness.run SET contract = $2 WHERE id = $1",
								  {INT8OID, JSONOID}};

	STATEMENT_RUN(&statement, PARAM_INT(run->id), param_text(json_write(run->contract_json)));
}

int64
store_run_of_call(int64 call_id)
{
	static Statement statement = {"SELECT run_id FROM harness.call WHERE id = $1", {INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(call_id));

	return rows.count > 0 ? rows_int(&rows, 0, "run_id") : 0;
}

TimestampTz
store_time_of_call(int64 call_id)
{
	static Statement statement = {"SELECT created_at FROM harness.call WHERE id = $1", {INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(call_id));

	return rows.count > 0 ? rows_time(&rows, 0, "created_at") : 0;
}

int64
store_run_of_message(const Run *run, int64 message_id)
{
	static Statement statement = {
		"SELECT max(m.run_id) AS id FROM (SELECT $1 UNION SELECT id FROM harness.run"
		"  WHERE thread_id = $2 AND started_by = $3 AND started_by_id = $4"
		"  AND tenant_id IS NOT DISTINCT FROM $5 AND user_id IS NOT DISTINCT FROM $6) r (id), "
		"LATERAL (SELECT run_id FROM harness.message WHERE run_id = r.id AND id = $7 OFFSET 0) m",
		{INT8OID, TEXTOID, TEXTOID, REGROLEOID, TEXTOID, TEXTOID, INT8OID}};
	Rows rows =
		STATEMENT_RUN(&statement, PARAM_INT(run->id), param_text(run->thread_id),
					  param_text(run->started_by), PARAM(ObjectIdGetDatum(run->started_by_id)),
					  param_text(run->tenant_id), param_text(run->user_id), PARAM_INT(message_id));

	return rows_int(&rows, 0, "id");
}

int64
store_open_resolution(int64 action_id)
{
	static Statement statement = {
		"SELECT max(id) AS id FROM harness.call WHERE kind = 'person' AND purpose = 'resolve' "
		"AND id > $1 AND status = 'attempted' AND $1 IN (parent_id, (detail ->> 'undoes')::bigint)",
		{INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(action_id));

	return rows_int(&rows, 0, "id");
}

int64
store_continuation(int64 run_id)
{
	static Statement statement = {"SELECT max(id) AS id FROM harness.run WHERE continues = $1",
								  {INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run_id));

	return rows_int(&rows, 0, "id");
}

/* With "run_id = $1", a plan made while the table was empty would walk the index on id. */
List *
store_events_after(int64 run_id, int64 event_id)
{
	static Statement statement = {
		"SELECT * FROM harness.event WHERE (run_id, id) > ($1, $2) AND run_id <= $1 "
		"ORDER BY run_id, id",
		{INT8OID, INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run_id), PARAM_INT(event_id));

	return mapping_read_all(&event_mapping, &rows, sizeof(Event));
}

int64
store_acting_ticket(int64 run_id)
{
	static Statement statement = {
		"SELECT max(ticket) AS ticket FROM harness.call WHERE run_id = $1 "
		"AND kind = 'model' AND purpose = 'act' AND status = 'attempted'",
		{INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run_id));

	return rows_int(&rows, 0, "ticket");
}

static void
read_spend(Run *run)
{
	static Statement statement = {"SELECT tokens, cost, tool_calls FROM harness.runs WHERE id = $1",
								  {INT8OID},
								  .latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run->id));

	if (rows.count > 0)
		mapping_read(&run_mapping, &rows, 0, run);
}

Datum
store_run_row(const Run *run)
{
	Run shown = *run;
	bool has_its_calls = run->loaded_version != 0;

	if (spend_is_derived(run) && !has_its_calls)
		read_spend(&shown);
	shown.goal = json_get_string(run->contract_json, "user_goal");
	shown.input = json_get(run->contract_json, "input");
	shown.dry_run = run_is_dry(run);

	/* The member that fills the table's column "answer" fills the view's too. */
	shown.shown_last_answer = run->last_answer;
	shown.last_answer = run_answer(run);
	return mapping_form(&run_mapping, "runs", &shown);
}
