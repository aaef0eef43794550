/*
 * origin.c
 *		Tells the runs that were restored or copied from those that were started here.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xlog.h"
#include "executor/spi.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "replication/syncrep.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/inval.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "store/installation.h"
#include "store/mapping.h"
#include "store/origin.h"
#include "store/server.h"
#include "util/invalidation.h"
#include "util/text.h"

/* Seeds stay small enough for JavaScript to read. */
#define SEED_MASK ((INT64CONST(1) << 48) - 1)

/*
 * The table's row, as this server must read it.  What a copy or a failover changes is
 * derived here, so that it holds from the first statement, before a worker has stored it.
 */
typedef struct Origin
{
	int64 seed;
	int64 era;
	bool is_stored;	 /* the row names this server */
	uint64 standbys; /* a hash of synchronous_standby_names, when it was read */
} Origin;

static Origin origin;
static Oid origin_relation;
static uint64 read_for; /* the installation's generation, or 0 */

static void
forget_origin(Oid relation)
{
	if (relation == origin_relation || !OidIsValid(relation))
		read_for = 0;
}

/* A table that awaits its update lacks some columns. */
static NullableDatum
column_of(TupleTableSlot *row, const char *name)
{
	int number = SPI_fnumber(row->tts_tupleDescriptor, name);
	NullableDatum datum = PARAM_NULL;

	if (number > 0)
		datum.value = slot_getattr(row, number, &datum.isnull);
	return datum;
}

static void
compare_with_server(const Json *stored)
{
	const Json *identity = server_identity();

	origin.is_stored = json_equal(stored, identity);
	origin.standbys = text_hash(SyncRepStandbyNames, 0);
	switch (server_descent(stored))
	{
		case DESCENT_WHOLE:
			break;
		case DESCENT_BEHIND:
			origin.era++;
			break;
		case DESCENT_COPY:
			origin.seed =
				(int64) text_hash(json_get_string(identity, "control_file"), origin.seed) &
				SEED_MASK;
			break;
	}
}

/* Not a statement, so that it works in a parallel query and under any snapshot. */
static void
read_origin(void)
{
	Relation table = installation_open_table("origin", AccessShareLock);
	TupleTableSlot *row = table_slot_create(table, NULL);
	TableScanDesc scan = table_beginscan(table, SnapshotSelf, 0, NULL);
	NullableDatum server;

	invalidation_listen(forget_origin);
	origin_relation = RelationGetRelid(table);
	if (!table_scan_getnextslot(scan, ForwardScanDirection, row))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("table \"harness.origin\" is empty"),
				errhint("Insert a random number, and resume the runs that then show as restored."));

	origin = (Origin){DatumGetInt64(column_of(row, "seed").value),
					  DatumGetInt64(column_of(row, "era").value)};
	server = column_of(row, "server");
	if (!RecoveryInProgress())
		compare_with_server(server.isnull ? NULL
										  : json_parse_stored(TextDatumGetCString(server.value)));

	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	table_close(table, AccessShareLock);
}

static const Origin *
get_origin(void)
{
	static bool was_standby;
	uint64 generation = installation_get()->generation;

	if (read_for != generation || was_standby != RecoveryInProgress())
	{
		was_standby = RecoveryInProgress();
		read_origin();
		read_for = generation;
	}
	return &origin;
}

int64
origin_current(void)
{
	return get_origin()->seed ^ MyDatabaseId;
}

const char *
origin_secret(void)
{
	static Statement statement = {"SELECT secret::text FROM harness.origin", .latest = true};
	Rows rows = statement_run(&statement, NULL);

	return rows_text(&rows, 0, "secret");
}

int64
origin_era(void)
{
	return get_origin()->era;
}

bool
origin_needs_storing(void)
{
	return !get_origin()->is_stored || origin.standbys != text_hash(SyncRepStandbyNames, 0);
}

void
origin_store(void)
{
	static Statement statement = {"UPDATE harness.origin SET (seed, era, server) = ($1, $2, $3)",
								  {INT8OID, INT8OID, JSONOID}};

	/* Readers use no snapshot, so they must not meet the row while it changes. */
	LockRelationOid(installation_relation("origin"), AccessExclusiveLock);
	read_origin();
	if (origin.is_stored)
		return;
	STATEMENT_RUN(&statement, PARAM_INT(origin.seed), PARAM_INT(origin.era),
				  param_text(json_write(server_identity())));
	CacheInvalidateRelcacheByRelid(origin_relation);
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
