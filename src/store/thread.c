/*
 * thread.c
 *		The runs of one role, tenant, user and thread_id, which form one conversation.
 */
#include "postgres.h"

#include "store/key_lock.h"
#include "store/mapping.h"
#include "store/thread.h"

#define OTHERS_IN_THREAD                                                                           \
	"r.thread_id = $1 AND r.started_by = $2 AND r.started_by_id = $3 "                             \
	"AND r.tenant_id IS NOT DISTINCT FROM $4 AND r.id <> $5 "                                      \
	"AND r.user_id IS NOT DISTINCT FROM $6 "
#define THREAD_TYPES TEXTOID, TEXTOID, REGROLEOID, TEXTOID, INT8OID, TEXTOID
#define THREAD_OF(run)                                                                             \
	param_text((run)->thread_id), param_text((run)->started_by),                                   \
		PARAM(ObjectIdGetDatum((run)->started_by_id)), param_text((run)->tenant_id),               \
		PARAM_INT((run)->id), param_text((run)->user_id)

int64
thread_lock_key(const Run *run)
{
	return key_for("thread",
				   psprintf("%u %s %s %s", run->started_by_id, run->tenant_id ? run->tenant_id : "",
							run->user_id ? run->user_id : "", run->thread_id));
}

/* A run with a higher id may have begun first, if its start committed first. */
int64
thread_run_ahead(const Run *run)
{
	static Statement statement = {"SELECT max(id) AS id FROM harness.run r WHERE " OTHERS_IN_THREAD
								  "AND finished_at IS NULL "
								  "AND status NOT IN ('waiting_for_approval', 'waiting_for_input', "
								  "'unresolved') "
								  "AND (id < $5 OR started_at IS NOT NULL)",
								  {THREAD_TYPES}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run));

	return rows_int(&rows, 0, "id");
}

int64
thread_next_run(const Run *run)
{
	static Statement statement = {"SELECT min(id) AS id FROM harness.run r WHERE " OTHERS_IN_THREAD
								  "AND started_at IS NULL AND finished_at IS NULL",
								  {THREAD_TYPES}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run));

	return rows_int(&rows, 0, "id");
}

Json *
thread_unanswered_actions(const Run *run)
{
	static Statement statement = {
		"SELECT json_agg(json_build_object('message_id', c.message_id, 'ordinal', c.ordinal, "
		"'tool', c.name, 'args', c.args, 'status', c.status, 'reason', c.reason, "
		"'result', CASE WHEN c.detail ->> 'withheld' = 'true' THEN '(withheld by a guard)' "
		"ELSE left(c.result #>> '{}', 4000) END) ORDER BY c.id) AS actions "
		"FROM harness.run r JOIN harness.call c ON c.run_id = r.id WHERE " OTHERS_IN_THREAD
		"AND r.finished_at IS NULL AND c.idempotency_key IS NOT NULL AND c.purpose = 'act' "
		"AND NOT EXISTS (SELECT FROM harness.message m WHERE m.run_id = r.id "
		"AND m.id > c.message_id AND m.call_id = c.id)",
		{THREAD_TYPES}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run));
	const char *actions = rows_text(&rows, 0, "actions");

	return actions ? json_parse_stored(actions) : NULL;
}

void
thread_load_history(Run *run)
{
	static Statement statement = {
		"SELECT m.*, coalesce(m.content, (SELECT c.result #>> '{}' FROM harness.call c "
		"WHERE c.id = m.call_id), 'null') AS text "
		"FROM harness.run r JOIN harness.message m ON m.run_id = r.id WHERE " OTHERS_IN_THREAD
		"AND m.id < $7 AND m.step_id IS NOT NULL ORDER BY r.started_at, r.id, m.step_id, m.id",
		{THREAD_TYPES, INT8OID}};
	const Message *first = linitial(run->messages);
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_INT(first->id));
	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	for (int i = 0; i < rows.count; i++)
	{
		run->history = lappend(run->history, palloc0(sizeof(Message)));
		mapping_read(&message_mapping, &rows, i, llast(run->history));
	}
	run->history_loaded = true;
	MemoryContextSwitchTo(caller);
}
