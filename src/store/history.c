/*
 * history.c
 *		Reads what the other runs of a thread have said and done.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "store/history.h"
#include "store/mapping.h"
#include "store/thread_sql.h"
#include "util/ids.h"

static int
compare_with_run(const void *id, const void *cell)
{
	int64 wanted = *(const int64 *) id;
	int64 found = ((const Run *) lfirst((const ListCell *) cell))->id;

	return (wanted > found) - (wanted < found);
}

static Run *
run_of(const History *history, int64 id)
{
	const ListCell *cell = bsearch(&id, list_head(history->runs), list_length(history->runs),
								   sizeof(ListCell), compare_with_run);

	if (cell == NULL)
		elog(ERROR, "run " INT64_FORMAT " is not in the thread's history", id);
	return lfirst(cell);
}

static List *
read_records(const Mapping *mapping, size_t size, Rows rows, MemoryContext memory)
{
	MemoryContext caller = MemoryContextSwitchTo(memory);
	List *records = mapping_read_all(mapping, &rows, size);

	MemoryContextSwitchTo(caller);
	return records;
}

/*
 * The horizon applies only to a run whose first message came after the horizon's summary; an
 * older run reads the whole thread.  Few contracts have a "history", and looking for the word
 * is cheaper than parsing them again.
 */
static List *
read_runs(const Run *run, MemoryContext memory)
{
	static Statement statement = {
		"WITH horizon AS MATERIALIZED (SELECT first_run, kept FROM harness.horizon"
		"  WHERE thread = $7 AND summary_id < $8), "
		"span AS MATERIALIZED (SELECT coalesce((SELECT first_run FROM horizon), 0) AS low, " LAST_BEGUN
		"AS high) "
		"SELECT r.id, status, reason_code, created_at, finished_at, attachments, news, "
		"contract ->> 'user_goal' AS goal, CASE WHEN contract::text LIKE '%\"history\"%' "
		"THEN json_build_object('history', contract -> 'history') END AS contract "
		"FROM ((SELECT * FROM harness.run WHERE thread_id = $1 AND started_by = $2"
		"  AND id BETWEEN (SELECT low FROM span) AND (SELECT high FROM span) OFFSET 0)"
		"  UNION ALL SELECT r.* FROM span, (SELECT unnest(kept) FROM horizon"
		"    UNION SELECT run_id FROM harness.revised_turn WHERE thread_id = $1) w (id),"
		"  LATERAL (SELECT * FROM harness.run WHERE id = w.id OFFSET 0) r"
		"  WHERE w.id NOT BETWEEN low AND high) r "
		"WHERE " OTHERS_IN_THREAD
		"AND EXISTS (SELECT FROM harness.message m WHERE m.run_id = r.id OFFSET 0) ORDER BY r.id",
		{THREAD_TYPES, INT8OID}};
	const Message *opening = linitial(run->messages);

	return read_records(&run_mapping, sizeof(Run),
						STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_INT(opening->id)), memory);
}

/* The text of a summary is the summariser's own, without the brief that its run put around it. */
static List *
read_messages(Datum ids, MemoryContext memory)
{
	static Statement statement = {
		"SELECT run_id, id, step_id, call_id, role, purpose, tool_calls, native, origin, prefix, "
		"created_at, attachments, coalesce(CASE WHEN purpose <> 'summary' THEN content END, "
		"(SELECT c.result #>> '{}' FROM harness.call c WHERE c.id = m.call_id), 'null') AS text "
		"FROM harness.message m WHERE run_id = ANY ($1) ORDER BY id",
		{INT8ARRAYOID}};

	return read_records(&message_mapping, sizeof(Message), STATEMENT_RUN(&statement, PARAM(ids)),
						memory);
}

static List *
read_calls(Datum ids, MemoryContext memory)
{
	static Statement statement = {
		"SELECT id, run_id, parent_id, message_id, ordinal, kind, purpose, name, status, "
		"reason_code, reason, args, detail, wrote, idempotency_key, finished_at, "
		"CASE WHEN NOT EXISTS (SELECT FROM harness.message m WHERE m.run_id = c.run_id "
		"AND m.id > c.message_id AND m.call_id = c.id OFFSET 0) THEN result END AS result "
		"FROM harness.call c WHERE run_id = ANY ($1) AND kind <> 'model' "
		"AND purpose IN ('act', 'compensate', 'approve') ORDER BY id",
		{INT8ARRAYOID}};

	return read_records(&call_mapping, sizeof(Call), STATEMENT_RUN(&statement, PARAM(ids)), memory);
}

/* A run with a plan is told the news in its briefs, and one that ends may not be told at all. */
static List *
read_news(const List *runs, MemoryContext memory)
{
	static Statement statement = {
		"SELECT e.* FROM unnest($1) r (id), LATERAL (SELECT * FROM harness.event "
		"WHERE run_id = r.id AND type = 'run.message' ORDER BY id OFFSET (SELECT count(*) "
		"FROM harness.message WHERE run_id = r.id AND purpose = 'news')) e ORDER BY e.id",
		{INT8ARRAYOID}};
	List *ids = NIL;

	foreach_ptr(const Run, run, runs)
	{
		if (run->news)
			ids = ids_append(ids, run->id);
	}
	if (ids == NIL)
		return NIL;
	return read_records(&event_mapping, sizeof(Event),
						STATEMENT_RUN(&statement, PARAM(ids_to_array(ids))), memory);
}

/* A child run is not of the thread, and its parent's record does not change when it is undone. */
static List *
read_undone(const List *calls, MemoryContext memory)
{
	static Statement statement = {
		"SELECT id FROM harness.call WHERE id = ANY ($1) AND status = 'compensated'",
		{INT8ARRAYOID}};
	List *ids = NIL;
	MemoryContext caller;
	Rows rows;

	foreach_ptr(const Call, call, calls)
	{
		json_foreach(effect, call->detail.effects)
			ids = ids_append(ids, json_get_int(effect, "action", 0));
	}
	if (ids == NIL)
		return NIL;
	rows = STATEMENT_RUN(&statement, PARAM(ids_to_array(ids)));
	caller = MemoryContextSwitchTo(memory);
	ids = rows_ids(rows, "id");
	MemoryContextSwitchTo(caller);
	return ids;
}

static History *
read_history(const Run *run, TimestampTz now)
{
	MemoryContext memory =
		AllocSetContextCreate(run->memory, "harness history", ALLOCSET_SMALL_SIZES);
	History *history = MemoryContextAlloc(memory, sizeof(History));
	MemoryContext caller;
	List *ids = NIL;
	List *messages;
	List *calls;

	*history =
		(History){read_runs(run, memory), .memory = memory, .read_at = now, .is_final = true};
	if (history->runs == NIL)
		return history;
	foreach_ptr(const Run, other, history->runs)
	{
		ids = ids_append(ids, other->id);
		history->is_final &= run_has_ended(other);
	}
	messages = read_messages(ids_to_array(ids), memory);
	calls = read_calls(ids_to_array(ids), memory);
	history->news = read_news(history->runs, memory);
	history->undone = read_undone(calls, memory);

	caller = MemoryContextSwitchTo(memory);
	foreach_ptr(Message, message, messages)
	{
		Run *owner = run_of(history, message->run_id);

		owner->messages = lappend(owner->messages, message);
	}
	foreach_ptr(Call, call, calls)
	{
		Run *owner = run_of(history, call->run_id);

		owner->calls = lappend(owner->calls, call);
	}
	MemoryContextSwitchTo(caller);
	return history;
}

static bool
others_went_on(const Run *run)
{
	static Statement statement = {
		"SELECT FROM harness.run r WHERE " OTHERS_IN_THREAD "AND id BETWEEN " FIRST_UNFINISHED
		"AND " LAST_BEGUN "AND started_at IS NOT NULL AND (finished_at < $8) IS NOT TRUE LIMIT 1",
		{THREAD_TYPES, TIMESTAMPTZOID}};

	return !run->history->is_final ||
		   STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_TIME(run->history->read_at)).count > 0;
}

/* A wait for a person can take days, in which even a run that had ended may have been undone. */
static bool
has_waited_for_person(const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->kind == CALL_PERSON && call->finished_at > run->history->read_at)
			return true;
	}
	return false;
}

void
history_refresh(Run *run, TimestampTz now)
{
	History *old = run->history;
	int64 message_id = ((const Message *) llast(run->messages))->id;

	if (old == NULL ||
		(old->message_id != message_id && (has_waited_for_person(run) || others_went_on(run))))
	{
		run->history = read_history(run, now);
		if (old)
			MemoryContextDelete(old->memory);
	}
	run->history->message_id = message_id;
}
