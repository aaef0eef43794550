/*
 * share.c
 *		How many of the server's worker slots the executors may have.
 *
 * Parallel queries, logical replication and other extensions draw on the same slots,
 * and cannot take one from us.  So some are always left free, beyond those in use.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/proc.h"

#include "shmem/pool.h"
#include "util/settings.h"
#include "worker/share.h"

/* The launcher and the dispatcher. */
#define OWN_WORKERS 2

/* One slot in so many is left free. */
#define SLOTS_PER_FREE 6
#define FEWEST_LEFT_FREE 2

static int
count_foreign_workers(void)
{
	int count = 0;

	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		const PGPROC *process = &ProcGlobal->allProcs[i];
		int pid = process->pid;
		const char *type = NULL;

		if (pid != 0 && process->procgloballist == &ProcGlobal->bgworkerFreeProcs)
			type = GetBackgroundWorkerTypeByPid(pid);
		count += type && strncmp(type, "harness ", strlen("harness ")) != 0;
	}
	return count;
}

int
share_executor_limit(void)
{
	int available = max_worker_processes - OWN_WORKERS - count_foreign_workers();
	int wanted = harness_max_executors;

	if (wanted == SPARE_EXECUTORS)
		wanted = Max(available - Max(max_worker_processes / SLOTS_PER_FREE, FEWEST_LEFT_FREE),
					 FEWEST_SPARE_EXECUTORS);
	return Max(Min(Min(wanted, available), pool->slot_count), 1);
}
