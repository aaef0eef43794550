/*
 * horizon.c
 *		Bounds the runs that a turn looks at.
 */
#include "postgres.h"

#include "store/horizon.h"
#include "store/key_lock.h"
#include "store/thread.h"
#include "store/thread_sql.h"
#include "util/ids.h"

static void
forget_summary_unless_before(const Run *run, int64 run_id)
{
	static Statement statement = {
		"UPDATE harness.horizon SET summary_id = 0, first_run = 0, kept = '{}' "
		"WHERE thread = $1 AND first_run > $2",
		{TEXTOID, INT8OID},
		.latest = true};

	Assert(key_is_locked(thread_lock_key(run)));
	STATEMENT_RUN(&statement, param_text(thread_key(run)), PARAM_INT(run_id));
}

void
horizon_admit(const Run *run)
{
	forget_summary_unless_before(run, run->id);
}

void
horizon_reset(const Run *run)
{
	forget_summary_unless_before(run, 0);
}

void
horizon_note_begun(const Run *run)
{
	static Statement update = {
		"UPDATE harness.horizon SET last_begun = greatest(last_begun, $2) WHERE thread = $1",
		{TEXTOID, INT8OID},
		.latest = true};
	static Statement insert = {
		"INSERT INTO harness.horizon (thread, run_id, last_begun) "
		"SELECT $7, $5, greatest($5, max(id)) FROM harness.run r WHERE " OTHERS_IN_THREAD
		"AND id > $5 AND started_at IS NOT NULL",
		{THREAD_TYPES},
		.latest = true};

	Assert(key_is_locked(thread_lock_key(run)));
	if (STATEMENT_RUN(&update, param_text(thread_key(run)), PARAM_INT(run->id)).count == 0)
		STATEMENT_RUN(&insert, THREAD_OF(run));
}

/*
 * The caller computed the horizon from a history, which lacks the runs that have no message
 * yet.  So first_run is lowered to include any unfinished run.
 */
void
horizon_advance(const Run *run, const Horizon *horizon)
{
	static Statement statement = {
		"UPDATE harness.horizon h SET summary_id = $8, kept = $10, first_run = least($9,"
		"  (SELECT min(id) FROM harness.run r WHERE " OTHERS_IN_THREAD
		"  AND id >= h.first_run AND id < $9 AND finished_at IS NULL)) "
		"WHERE thread = $7 AND summary_id < $8",
		{THREAD_TYPES, INT8OID, INT8OID, INT8ARRAYOID}};

	Assert(key_is_locked(thread_lock_key(run)));
	STATEMENT_RUN(&statement, THREAD_OF(run), PARAM_INT(horizon->summary_id),
				  PARAM_INT(horizon->first_run), PARAM(ids_to_array(horizon->kept)));
}

/* A child's write is told as that of the turn above it. */
void
horizon_note_undone(int64 action_id)
{
	static Statement statement = {
		"WITH RECURSIVE line (id, thread_id, above) AS ("
		"  SELECT 0::bigint, NULL::text, run_id FROM harness.call WHERE id = $1"
		"  UNION ALL SELECT r.* FROM line l, LATERAL ("
		"    SELECT id, thread_id, CASE WHEN parent_call_id IS NOT NULL THEN parent_id END"
		"    FROM harness.run WHERE id = l.above OFFSET 0) r) "
		"INSERT INTO harness.revised_turn (run_id, thread_id) "
		"SELECT id, thread_id FROM line WHERE thread_id IS NOT NULL ON CONFLICT DO NOTHING",
		{INT8OID},
		.latest = true};

	STATEMENT_RUN(&statement, PARAM_INT(action_id));
}
