/*
 * event.c
 *		Ids of events, and reading events in their order without missing one.
 *
 * Transactions do not commit in the order of their ids.  So before it draws its
 * first, a transaction takes a lock whose tag is an id below all of its own.
 * Nobody waits for that lock: the lock table serves as the list of who may still
 * commit which ids, also for prepared transactions and after a restart.
 *
 * A reader looks at the sequence, then at the locks, and then takes a snapshot.
 * Whoever drew an id that the sequence showed had the lock by then.  Either the
 * reader sees the lock, or that transaction ended before the snapshot.
 *
 * This needs a sequence that hands out its values in order: one with CACHE 1.
 */
#include "postgres.h"

#include "commands/sequence.h"
#include "executor/spi.h"
#include "executor/tstoreReceiver.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "utils/fmgrprotos.h"
#include "utils/resowner.h"

#include "store/event.h"
#include "store/installation.h"
#include "util/compat.h"

/* pg_locks.objsubid.  The advisory locks of SQL have 1 and 2, so users cannot touch these. */
#define EVENT_LOCK_KIND 18501

/* The function is called directly, since this is the hot path; it wants the owner's rights. */
static int64
last_value(Oid sequence)
{
	LOCAL_FCINFO(fcinfo, 1);
	Oid user;
	int context;
	Datum value;

	InitFunctionCallInfoData(*fcinfo, NULL, 1, InvalidOid, NULL, NULL);
	fcinfo->args[0] = (NullableDatum){.value = ObjectIdGetDatum(sequence)};

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(installation_get()->owner, context | SECURITY_LOCAL_USERID_CHANGE);
	value = pg_sequence_last_value(fcinfo);
	SetUserIdAndSecContext(user, context);

	return fcinfo->isnull ? 0 : DatumGetInt64(value);
}

/* The lock is the top transaction's, so that it outlasts a subtransaction that is rolled back. */
static void
announce_ids_above(int64 id)
{
	ResourceOwner caller = CurrentResourceOwner;
	LOCKTAG tag;

	SET_LOCKTAG_ADVISORY(tag, MyDatabaseId, (uint32) (id >> 32), (uint32) id, EVENT_LOCK_KIND);
	CurrentResourceOwner = TopTransactionResourceOwner;
	(void) LockAcquire(&tag, ShareLock, false, false);
	CurrentResourceOwner = caller;
}

int64
event_next_id(void)
{
	static LocalTransactionId announced_in = InvalidLocalTransactionId;
	Oid sequence = installation_relation("event_id");

	if (announced_in != my_local_transaction())
	{
		announce_ids_above(last_value(sequence));
		announced_in = my_local_transaction();
	}
	return nextval_internal(sequence, false);
}

int64
event_last_id(void)
{
	return last_value(installation_relation("event_id"));
}

int64
event_horizon(void)
{
	int64 horizon = event_last_id();
	const LockData *locks = GetLockStatusData();

	for (int i = 0; i < locks->nelements; i++)
	{
		const LOCKTAG *tag = &locks->locks[i].locktag;

		if (tag->locktag_type == LOCKTAG_ADVISORY && tag->locktag_field1 == MyDatabaseId &&
			tag->locktag_field4 == EVENT_LOCK_KIND)
			horizon = Min(horizon, (int64) tag->locktag_field2 << 32 | tag->locktag_field3);
	}
	return horizon;
}

/* Programs act on the events that they follow, so like hooks they get none of a dry run. */
#define NOT_OF_DRY_RUN                                                                             \
	" AND NOT EXISTS (SELECT FROM harness.run r WHERE r.id OPERATOR(pg_catalog.=) e.run_id AND r.dry_root_id IS NOT NULL OFFSET 0)"

/* Not a Statement, which would run as the owner, and with one plan for ranges of any size. */
void
events_read(int64 after, int64 horizon, int64 limit, Tuplestorestate *rows)
{
	const char *sql = psprintf(
		"SELECT * FROM harness.events e"
		" WHERE id OPERATOR(pg_catalog.>) " INT64_FORMAT
		" AND id OPERATOR(pg_catalog.<=) " INT64_FORMAT "%s ORDER BY id LIMIT " INT64_FORMAT,
		after, horizon, installation_awaits_update() ? "" : NOT_OF_DRY_RUN, limit);
	SPIExecuteOptions options = {.dest = CreateDestReceiver(DestTuplestore)};
	int status;

	SetTuplestoreDestReceiverParams(options.dest, rows, CurrentMemoryContext, true, NULL, NULL);
	SPI_connect();
	status = SPI_execute_extended(sql, &options);
	if (status < 0)
		elog(ERROR, "could not execute \"%s\": %s", sql, SPI_result_code_string(status));
	SPI_finish();
	options.dest->rDestroy(options.dest);
}
