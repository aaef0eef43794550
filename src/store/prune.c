/*
 * prune.c
 *		Removes the records of runs that ended long ago.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "store/prune.h"
#include "store/statement.h"

#define OF_DOOMED " WHERE run_id = ANY (ARRAY(SELECT id FROM doomed)))"

/* A run that is kept needs its family, the earlier runs of its thread, and the one it continues. */
int64
prune_runs(TimestampTz ended_before, int64 limit)
{
	static Statement statement = {
		"WITH kept AS MATERIALIZED (SELECT root_id, thread_id, continues FROM harness.run"
		"  WHERE finished_at IS NULL OR finished_at >= $1), "
		"doomed AS MATERIALIZED (SELECT id FROM harness.run WHERE finished_at < $1"
		"  AND root_id NOT IN (SELECT root_id FROM kept)"
		"  AND root_id NOT IN (SELECT continues FROM kept WHERE continues IS NOT NULL)"
		"  AND coalesce(thread_id, '') NOT IN"
		"    (SELECT thread_id FROM kept WHERE thread_id IS NOT NULL)"
		"  ORDER BY id LIMIT $2 FOR UPDATE SKIP LOCKED), "
		"steps AS (DELETE FROM harness.step" OF_DOOMED ", "
		"calls AS (DELETE FROM harness.call" OF_DOOMED ", "
		"messages AS (DELETE FROM harness.message" OF_DOOMED ", "
		"events AS (DELETE FROM harness.event" OF_DOOMED ", "
		"commands AS (DELETE FROM harness.inbox" OF_DOOMED ", "
		/* No index leads with run_id here; IS TRUE makes it one pass with a hashed list. */
		"accounts AS (DELETE FROM harness.account WHERE run_id IN (SELECT id FROM doomed) IS TRUE) "
		"DELETE FROM harness.run WHERE id = ANY (ARRAY(SELECT id FROM doomed))",
		{TIMESTAMPTZOID, INT8OID}};

	return STATEMENT_RUN(&statement, PARAM(TimestampTzGetDatum(ended_before)), PARAM_INT(limit))
		.count;
}
