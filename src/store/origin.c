/*
 * origin.c
 *		Tells the runs that were restored or copied from those that were started here.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/installation.h"
#include "store/mapping.h"
#include "store/origin.h"
#include "util/invalidation.h"

static Oid seed_relation;
static uint64 read_for; /* the installation's generation, or 0 */

/* mark_as_copy() replaces the seed. */
static void
forget_seed(Oid relation)
{
	if (relation == seed_relation || !OidIsValid(relation))
		read_for = 0;
}

/* Not a statement, so that it works in a parallel query and under any snapshot. */
static int64
read_seed(void)
{
	Relation table = installation_open_table("origin", AccessShareLock);
	TupleTableSlot *slot = table_slot_create(table, NULL);
	TableScanDesc scan = table_beginscan(table, SnapshotSelf, 0, NULL);
	bool isnull;
	int64 seed;

	invalidation_listen(forget_seed);
	seed_relation = RelationGetRelid(table);
	if (!table_scan_getnextslot(scan, ForwardScanDirection, slot))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("table \"harness.origin\" is empty"),
				errhint("Insert a random number, and resume the runs that then show as restored."));
	seed = DatumGetInt64(slot_getattr(slot, 1, &isnull));
	ExecDropSingleTupleTableSlot(slot);
	table_endscan(scan);
	table_close(table, AccessShareLock);
	return seed;
}

int64
origin_current(void)
{
	static int64 origin;
	uint64 generation = installation_get()->generation;

	if (read_for != generation)
		origin = read_seed() ^ MyDatabaseId;
	read_for = generation;
	return origin;
}

bool
origin_is_foreign(const Run *run)
{
	return run->origin != origin_current();
}

bool
origin_show_restored(Run *run)
{
	if (run_has_ended(run) || !(run->restored || origin_is_foreign(run)))
		return false;
	if (run_is_paused(run))
		return true;
	run->status = RUN_PAUSED;
	run->reason_code = RESTORED_CODE;
	run->reason = RESTORED_REASON;
	return true;
}

void
origin_dequeue(int64 run_id)
{
	static Statement statement = {"DELETE FROM harness.queue WHERE run_id = $1", {INT8OID}};

	STATEMENT_RUN(&statement, PARAM_INT(run_id));
}

Call *
origin_foreign_call(int64 call_id)
{
	static Statement statement = {
		"SELECT * FROM harness.call c WHERE id = $1 AND finished_at IS NULL "
		"AND (SELECT origin FROM harness.run WHERE id = c.run_id) <> $2",
		{INT8OID, INT8OID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(call_id), PARAM_INT(origin_current()));
	Call *call;

	if (rows.count == 0)
		return NULL;
	call = palloc0(sizeof(Call));
	mapping_read(&call_mapping, &rows, 0, call);
	return call;
}
