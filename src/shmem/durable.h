/*
 * durable.h
 *		Waits until what has committed would outlast a crash or a failover.
 *
 * A commit's own wait proves neither.  It may be asynchronous, and a signal
 * ends its wait for a synchronous standby with no more than a warning.
 */
#ifndef HARNESS_SHMEM_DURABLE_H
#define HARNESS_SHMEM_DURABLE_H

#include "access/xlogdefs.h"

/* Returns once the WAL up to here is flushed, also on the synchronous standbys. */
extern void durable_wait_for(XLogRecPtr position);

/* The same for every transaction that has committed so far. */
extern void durable_wait_for_all(void);

#endif /* HARNESS_SHMEM_DURABLE_H */
