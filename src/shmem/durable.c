/*
 * durable.c
 *		Waits until what has committed would outlast a crash or a failover.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "miscadmin.h"
#include "replication/syncrep.h"
#include "replication/walsender.h"
#include "replication/walsender_private.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/wait_event.h"

#include "shmem/durable.h"
#include "util/interrupts.h"

#define LONGEST_PAUSE_MS 100

static bool
standbys_lack(XLogRecPtr position)
{
	XLogRecPtr acknowledged;

	if (max_wal_senders == 0 || *SyncRepStandbyNames == '\0')
		return false;
	LWLockAcquire(SyncRepLock, LW_SHARED);
	acknowledged = WalSndCtl->lsn[SYNC_REP_WAIT_FLUSH];
	LWLockRelease(SyncRepLock);
	return acknowledged < position;
}

/* It polls, because SyncRepWaitForLSN() does not say why it has returned. */
void
durable_wait_for(XLogRecPtr position)
{
	XLogFlush(position);
	for (long pause_ms = 1; standbys_lack(position); pause_ms = Min(pause_ms * 2, LONGEST_PAUSE_MS))
	{
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, pause_ms,
						 WAIT_EVENT_SYNC_REP);

		/* Whoever gives a standby up does so by changing synchronous_standby_names. */
		interrupts_process();
	}
}

void
durable_wait_for_all(void)
{
	XLogRecPtr next = GetXLogInsertRecPtr();

	/* If the last record filled its page, the header of the next has yet to be written. */
	if (XLogSegmentOffset(next, wal_segment_size) == SizeOfXLogLongPHD)
		next -= SizeOfXLogLongPHD;
	else if (next % XLOG_BLCKSZ == SizeOfXLogShortPHD)
		next -= SizeOfXLogShortPHD;
	durable_wait_for(next);
}
