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
	ALARM_CANCELLED, /* its run was cancelled */
	ALARM_CROWDED	 /* the job waits for its locks without a place, and none is free */
} WatchdogAlarm;

/* When a call's wait for a row or a table is broken off, as if the call had timed out. */
typedef enum PatienceKind
{
	PATIENCE_FULL, /* never */
	PATIENCE_LONG, /* when its place is wanted */
	PATIENCE_SHORT /* also after a short time, so that its run can report the wait */
} PatienceKind;

typedef struct Patience
{
	PatienceKind kind;
	int64 extension_ms; /* the most by which waits for locks may extend the timeout */
} Patience;

typedef struct JobTime
{
	int64 worked_ms;
	int64 locked_ms; /* in waits for locks, other than advisory ones */
} JobTime;

/* Starts to watch a call, or goes on to the next.  Id 0 stands for a job's wait for its locks. */
extern void watchdog_watch(int64 call_id, int64 timeout_ms);

/* Applies to the watched call, in an executor only.  The kind also holds for the job's commit. */
extern void watchdog_set_patience(Patience patience);

/* Stops cancelling, and says whether it had begun to. */
extern WatchdogAlarm watchdog_relax(void);

/* Did the call that it watched last spend most of its time waiting for locks? */
extern bool watchdog_was_blocked(void);

/* Likewise, counting only our own key locks, which the application itself would never meet. */
extern bool watchdog_was_blocked_by_keys(void);

/* In an executor: however much that call worked, did it wait long enough to report a shortage? */
extern bool watchdog_waited_long(void);

/* Was that call's wait for a lock broken off before its timeout?  See PatienceKind. */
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
