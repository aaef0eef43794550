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

/* When a call's wait for a row or a table is broken off, as if the call had timed out. */
typedef enum PatienceKind
{
	PATIENCE_FULL, /* never */
	PATIENCE_LONG, /* when its place is wanted */
	PATIENCE_SHORT /* that too, and soon in any case, so that its run can say what it waits for */
} PatienceKind;

typedef struct Patience
{
	PatienceKind kind;
	int64 extension_ms; /* by up to so much, its waits for locks put its timeout off */
} Patience;

typedef struct JobTime
{
	int64 worked_ms;
	int64 locked_ms; /* in waits for locks, other than advisory ones */
} JobTime;

/* Starts to watch a call, or goes on to the next one.  With 0, a job's wait for its locks. */
extern void watchdog_watch(int64 call_id, int64 timeout_ms);

/* For the call that it watches, if that is in an executor.  The kind holds for its commit too. */
extern void watchdog_set_patience(Patience patience);

/* Stops cancelling, and says whether it had begun to. */
extern WatchdogAlarm watchdog_relax(void);

/* Did the call that it watched last spend most of its time waiting for locks? */
extern bool watchdog_was_blocked(void);

/* The same for those of store/key_lock.h, which the application's own call would not have met. */
extern bool watchdog_was_blocked_by_keys(void);

/* Did that call time out early, for lack of patience? */
extern bool watchdog_broke_off_wait(void);

/* In an executor: the present job's time so far. */
extern JobTime watchdog_job_time(void);

/* Stops altogether. */
extern void watchdog_stop(void);

/* In an executor: how the time until watchdog_stop() was spent. */
extern Exertion watchdog_exertion(void);

/* In an executor that is exiting: the call that it had to end for, or 0. */
extern int64 watchdog_overdue_call(void);

#endif /* HARNESS_SHMEM_WATCHDOG_H */
