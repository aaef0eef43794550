/*
 * watchdog.h
 *		Bounds the time that users' code may take.
 */
#ifndef HARNESS_SHMEM_WATCHDOG_H
#define HARNESS_SHMEM_WATCHDOG_H

#include "shmem/slowness.h"

/* Why the watchdog cancelled the code that it watched. */
typedef enum WatchdogAlarm
{
	ALARM_NONE,
	ALARM_TIMEOUT,
	ALARM_CANCELLED, /* its run was */
	ALARM_CROWDED	 /* it has not begun, and has no place in which to wait for its locks */
} WatchdogAlarm;

/* Starts to watch a call, or goes on to the next one.  With 0, a job's wait for its locks. */
extern void watchdog_watch(int64 call_id, int64 timeout_ms);

/* Stops cancelling, and says whether it had begun to. */
extern WatchdogAlarm watchdog_relax(void);

/* Did the call that it watched last spend most of its time waiting for locks? */
extern bool watchdog_was_blocked(void);

/* The same for those of store/key_lock.h, which the application's own call would not have met. */
extern bool watchdog_was_blocked_by_keys(void);

/* Stops altogether. */
extern void watchdog_stop(void);

/* In an executor: how the time until watchdog_stop() was spent. */
extern Exertion watchdog_exertion(void);

/* In an executor that is exiting: the call that it had to end for, or 0. */
extern int64 watchdog_overdue_call(void);

#endif /* HARNESS_SHMEM_WATCHDOG_H */
