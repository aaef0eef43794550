/*
 * watchdog.h
 *		Bounds the time that users' code may take.
 */
#ifndef HARNESS_SHMEM_WATCHDOG_H
#define HARNESS_SHMEM_WATCHDOG_H

/* Why the watchdog cancelled the code that it watched. */
typedef enum WatchdogAlarm
{
	ALARM_NONE,
	ALARM_TIMEOUT,
	ALARM_CANCELLED, /* its run was */
	ALARM_CROWDED	 /* it is slow, and slow calls hold all the other executors */
} WatchdogAlarm;

/* Starts to watch a call, or goes on to the next one. */
extern void watchdog_watch(int64 call_id, int64 timeout_ms);

/* Stops cancelling, and says whether it had begun to. */
extern WatchdogAlarm watchdog_relax(void);

/* Stops altogether. */
extern void watchdog_stop(void);

/* Until watchdog_stop(), the code is a hook's.  Only one hook at a time may be slow. */
extern void watchdog_expect_hook(void);

/* In an executor: takes the right to be slow, which of several executors one is always denied. */
extern bool watchdog_admit_slow_call(void);

/* In an executor that is exiting: the call that it had to end for, or 0. */
extern int64 watchdog_overdue_call(void);

#endif /* HARNESS_SHMEM_WATCHDOG_H */
