/*
 * serial.c
 *		Keeps a transaction serializable although its statements had fresh snapshots.
 */
#include "postgres.h"

#include "access/xact.h"
#include "storage/lwlock.h"
#include "storage/predicate.h"
#include "storage/predicate_internals.h"
#include "utils/snapmgr.h"

#include "isolation/serial.h"
#include "util/compat.h"

static const Instant *newest_sight;

static bool
has_missed_what_it_saw(void)
{
	SERIALIZABLEXACT *own = ShareSerializableXact();
	bool has_missed;

	/* A read-only transaction drops its record once it is known to be safe. */
	if (own == InvalidSerializableXact)
		return false;

	LWLockAcquire(SerializableXactHashLock, LW_SHARED);

	/* Of a transaction that has been summarised, nothing is known but that it committed. */
	has_missed = (own->flags & SXACT_FLAG_SUMMARY_CONFLICT_OUT) != 0;
	for (char *link = list_link_after(list_sentinel(own->outConflicts));
		 !has_missed && link != list_sentinel(own->outConflicts); link = list_link_after(link))
	{
		const RWConflictData *conflict =
			(RWConflictData *) (link - offsetof(RWConflictData, outLink));
		TransactionId writer = conflict->sxactIn->topXid;

		has_missed = TransactionIdIsValid(writer) &&
					 !XidInMVCCSnapshot(writer, unconstify(Instant *, newest_sight));
	}
	LWLockRelease(SerializableXactHashLock);
	return has_missed;
}

static void
at_transaction_end(XactEvent event, void *argument)
{
	if (event != XACT_EVENT_PRE_COMMIT && event != XACT_EVENT_PRE_PREPARE)
		newest_sight = NULL;
	else if (newest_sight && has_missed_what_it_saw())
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to read/write dependencies among transactions"),
			errdetail(
				"A tool or guard read both before and after another serializable transaction's commit."),
			errhint("The transaction might succeed if retried."));
}

void
serial_note_sight(const Instant *instant)
{
	static bool registered;

	if (!IsolationIsSerializable())
		return;
	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;
	newest_sight = instant;
}
