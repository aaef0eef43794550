/*
 * thread.c
 *		The runs of one role, tenant, user and thread_id, which form one conversation.
 */
#include "postgres.h"

#include "store/thread_sql.h"

#include "store/key_lock.h"
#include "store/thread.h"
#include "util/ids.h"
#include "util/text.h"

int64
thread_lock_key(const Run *run)
{
	return key_for("thread",
				   psprintf("%u %s %s %s", run->started_by_id, run->tenant_id ? run->tenant_id : "",
							run->user_id ? run->user_id : "", run->thread_id));
}

char *
thread_key(const Run *run)
{
	return text_sha256(psprintf("%u %s", run->started_by_id,
								json_write(json_new_names(list_make4(
									unconstify(char *, run->started_by),
									unconstify(char *, run->tenant_id ? run->tenant_id : ""),
									unconstify(char *, run->user_id ? run->user_id : ""),
									unconstify(char *, run->thread_id))))));
}

/* A run with a higher id may have begun first, if its start committed first. */
int64
thread_run_ahead(const Run *run)
{
	static Statement statement = {
		"SELECT max(id) AS id FROM harness.run r WHERE " OTHERS_IN_THREAD
		"AND finished_at IS NULL AND NOT " AWAITS_PERSON "AND (id < $5 OR started_at IS NOT NULL) "
		"AND id >= " FIRST_UNFINISHED "AND id <= greatest($5, " LAST_BEGUN ")",
		{THREAD_TYPES}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run));

	return rows_int(&rows, 0, "id");
}

int64
thread_next_run(const Run *run)
{
	static Statement statement = {
		"SELECT min(id) AS id FROM harness.run r WHERE " OTHERS_IN_THREAD
		"AND id >= " FIRST_UNFINISHED
		"AND finished_at IS NULL AND (started_at IS NULL OR reason_code = '" WAITS_FOR_THREAD "')",
		{THREAD_TYPES}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run));

	return rows_int(&rows, 0, "id");
}

/* A run that was restored takes no command until it is resumed, so it is not waited for. */
List *
thread_earlier_turns(const Run *run)
{
	static Statement statement = {"SELECT id, heard_turn, " AWAITS_PERSON
								  "AS awaits_person FROM harness.run r WHERE " OTHERS_IN_THREAD
								  "AND id >= " FIRST_UNFINISHED
								  "AND id < $5 AND started_at IS NOT NULL AND finished_at IS NULL "
								  "AND origin = $8 AND NOT restored ORDER BY id",
								  {THREAD_TYPES, INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_INT(run->origin));
	List *turns = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		EarlierTurn *turn = palloc(sizeof(EarlierTurn));

		*turn = (EarlierTurn){rows_int(&rows, i, "id"), rows_bool(&rows, i, "awaits_person"),
							  rows_int(&rows, i, "heard_turn") >= run->id};
		turns = lappend(turns, turn);
	}
	return turns;
}

List *
thread_open_turns(const Run *run)
{
	static Statement statement = {"SELECT id FROM harness.run r WHERE " OTHERS_IN_THREAD
								  "AND id BETWEEN " FIRST_UNFINISHED "AND " LAST_BEGUN
								  "AND started_at IS NOT NULL AND finished_at IS NULL "
								  "AND origin = $8 AND NOT restored ORDER BY id",
								  {THREAD_TYPES, INT8OID}};

	return rows_ids(STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_INT(run->origin)), "id");
}

int64
thread_unheard_turn(const Run *run)
{
	static Statement statement = {
		"SELECT min(id) AS id FROM harness.run r WHERE " OTHERS_IN_THREAD
		"AND id > $8 AND agent IS NOT NULL AND finished_at IS NULL AND NOT " AWAITS_PERSON
		"AND ((contract ->> 'start_at')::timestamptz > clock_timestamp()) IS NOT TRUE "
		"AND NOT EXISTS (SELECT FROM harness.message m WHERE m.run_id = r.id OFFSET 0)",
		{THREAD_TYPES, INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_INT(Max(run->id, run->heard_turn)));

	return rows_int(&rows, 0, "id");
}

bool
thread_has_begun(const Run *run)
{
	static Statement statement = {
		"SELECT FROM harness.run r WHERE " OTHERS_IN_THREAD
		"AND agent IS NOT NULL AND (finished_at IS NULL "
		"OR EXISTS (SELECT FROM harness.message m WHERE m.run_id = r.id OFFSET 0)) LIMIT 1",
		{THREAD_TYPES}};

	return STATEMENT_RUN(&statement, THREAD_OF(run)).count > 0;
}

List *
thread_run_ids(const Run *run)
{
	static Statement statement = {
		"SELECT id FROM harness.run r WHERE " OTHERS_IN_THREAD, {THREAD_TYPES}, .latest = true};
	List *ids = run->thread_id ? rows_ids(STATEMENT_RUN(&statement, THREAD_OF(run)), "id") : NIL;

	ids = ids_append(ids, run->id);
	ids_sort(ids);
	return ids;
}
