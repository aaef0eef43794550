/*
 * watchdog.c
 *		Bounds the time that users' code may take.
 *
 * A timer ticks while such code runs.  Its handler is the only thing that can
 * act for an executor that is stuck in a tool, and it escalates by stages: give
 * the executor's other runs away, cancel the tool, end the process.  The last
 * is for code that catches the cancellation, and spares ordinary backends.
 */
#include "postgres.h"

#include <time.h>

#include "miscadmin.h"
#include "storage/proc.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "shmem/places.h"
#include "shmem/pool.h"
#include "shmem/watchdog.h"

#define TICK_MS 50
#define GRACE_MS 1000

/* Longer than the default deadlock_timeout, at which autovacuum gives its lock up. */
#define SHORT_PATIENCE_MS 2000

#define LOCK_REPORT_INTERVAL_MS 1000

/*
 * A tick is busy if the process has used this much processor time since the last.  Code that only
 * waits uses far less, and code that computes gets more even on a crowded machine.
 */
#define BUSY_TICK_NS 2000000

static TimeoutId timer = MAX_TIMEOUTS;

static volatile bool ticking;
static volatile bool armed;
static volatile bool has_place;
static volatile bool is_counted; /* as a slow call of its code */
static volatile bool is_overdue;
static volatile WatchdogAlarm alarm_raised;
static volatile int64 watched_call;
static volatile TimestampTz started_at;
static volatile TimestampTz deadline;

/* Ticks during the watched call: in all, in waits for locks, and in waits for keys alone. */
static volatile int call_ticks;
static volatile int lock_ticks;
static volatile int key_ticks;
static volatile int64 call_locked_us;

static volatile PatienceKind patience_kind;
static volatile int64 extension_us; /* what is left of it */
static volatile bool broke_off_wait;

/* Of the whole job. */
static volatile TimestampTz ticked_at;
static volatile int64 locked_us;
static volatile int64 reported_locked_us;

static volatile int ticks;
static volatile int busy_ticks;
static volatile int64 cpu_ns; /* at the last tick */

/* The first tick only starts the count, so that a quick call pays nothing for it. */
static void
measure_exertion(void)
{
	struct timespec used;
	int64 before_ns = cpu_ns;

	if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) != 0)
		return;
	cpu_ns = (int64) used.tv_sec * 1000000000 + used.tv_nsec;
	busy_ticks += ticks > 0 && cpu_ns - before_ns >= BUSY_TICK_NS;
	ticks++;
}

Exertion
watchdog_exertion(void)
{
	if (ticks < 2)
		return EXERTION_UNKNOWN;
	return busy_ticks * 2 >= ticks ? EXERTION_COMPUTES : EXERTION_WAITS;
}

/*
 * Marks the running code as slow, so that other executors know before the call ends.  It is marked
 * a second time if it waited at first and has since begun to compute.
 */
static void
count_as_slow(void)
{
	int64 code = (int64) pg_atomic_read_u64(&my_slot->code);
	bool computes = watchdog_exertion() == EXERTION_COMPUTES;

	if (!is_counted || (computes && !slowness_computes(code)))
		slowness_note_call(code, LONGEST_COUNTED_MS,
						   computes ? EXERTION_COMPUTES : EXERTION_UNKNOWN);
	is_counted = true;
}

static void
tick_in_executor(TimestampTz now)
{
	uint64 run = pg_atomic_read_u64(&my_slot->current_run);

	measure_exertion();
	if (TimestampDifferenceExceeds(started_at, now, SLOW_MS) &&
		pg_atomic_exchange_u32(&my_slot->stalled, 1) == 0)
		pool_yield_runs();
	if (TimestampDifferenceExceeds(started_at, now, 2 * SLOW_MS))
		count_as_slow();
	if (!armed)
		return;

	if (alarm_raised == ALARM_NONE && pg_atomic_read_u64(&my_slot->cancelled_run) == run)
	{
		alarm_raised = ALARM_CANCELLED;
		deadline = now;
	}
	if (alarm_raised == ALARM_NONE && watched_call == 0 && is_counted && !has_place &&
		places_are_overfull())
		alarm_raised = ALARM_CROWDED;
	if (TimestampDifferenceExceeds(deadline, now, GRACE_MS))
	{
		is_overdue = true;
		ProcDiePending = true;
	}
}

/*
 * Extends the deadline by the time waited, as far as Patience allows.  A signal handler cannot
 * write to the log, so the launcher is asked to report a long wait.
 */
static void
count_lock_wait(int64 waited_us)
{
	int64 extended_us = Min(waited_us, extension_us);

	deadline += extended_us;
	extension_us -= extended_us;
	locked_us += waited_us;
	call_locked_us += waited_us;
	if (locked_us - reported_locked_us < LOCK_REPORT_INTERVAL_MS * 1000)
		return;
	reported_locked_us = locked_us;
	pg_atomic_write_u32(&my_slot->lacks_lock, 1);
	pool_poke_launcher();
}

/* Should the wait be broken off?  Not if the call has mostly worked: that work would be lost. */
static bool
has_lost_patience(TimestampTz since, TimestampTz now)
{
	if (patience_kind == PATIENCE_FULL || !watchdog_was_blocked())
		return false;
	return (patience_kind == PATIENCE_SHORT &&
			TimestampDifferenceExceeds(since, now, SHORT_PATIENCE_MS)) ||
		   place_should_make_way(now);
}

/*
 * Accounts for a tick spent waiting for a lock, and breaks the wait off if that is due.  A wait
 * for a key is never broken off.  A wait for an advisory lock counts as work, since only the code
 * that takes such a lock knows what it means.
 */
static void
attend_to_locks(TimestampTz now)
{
	uint32 event = MyProc->wait_event_info;
	bool is_for_key = event == (PG_WAIT_LOCK | LOCKTAG_OBJECT);
	bool is_blocked = event >= PG_WAIT_LOCK && event <= (PG_WAIT_LOCK | LOCKTAG_LAST_TYPE) &&
					  event != (PG_WAIT_LOCK | LOCKTAG_ADVISORY);
	TimestampTz since;

	call_ticks++;
	lock_ticks += is_blocked;
	key_ticks += is_for_key;
	if (my_slot == NULL)
		return;

	if (is_blocked)
		count_lock_wait(now - ticked_at);
	since = place_note_blockage(is_blocked && !is_for_key, now);
	if (since != 0 && now < deadline && has_lost_patience(since, now))
	{
		broke_off_wait = true;
		deadline = now;
	}
}

static void
tick(void)
{
	TimestampTz now = GetCurrentTimestamp();

	if (armed && alarm_raised == ALARM_NONE)
		attend_to_locks(now);
	ticked_at = now;
	if (armed && now >= deadline && alarm_raised != ALARM_CANCELLED)
		alarm_raised = ALARM_TIMEOUT;
	if (my_slot)
		tick_in_executor(now);
	if (armed && alarm_raised != ALARM_NONE)
	{
		QueryCancelPending = true;
		InterruptPending = true;
	}
}

void
watchdog_watch(int64 call_id, int64 timeout_ms)
{
	TimestampTz now = GetCurrentTimestamp();

	watchdog_relax();
	watched_call = call_id;
	call_ticks = lock_ticks = key_ticks = 0;
	call_locked_us = extension_us = 0;
	broke_off_wait = false;
	deadline = TimestampTzPlusMilliseconds(now, timeout_ms);
	armed = true;

	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, tick);
	if (!ticking)
	{
		started_at = ticked_at = now;
		locked_us = reported_locked_us = 0;
		has_place = my_slot && place_held() != 0;
		is_counted = false;
		ticks = busy_ticks = 0;
	}
	ticking = true;

	/* An error's clean-up may have disabled all timers. */
	if (!get_timeout_active(timer))
		enable_timeout_every(timer, TimestampTzPlusMilliseconds(now, Min(timeout_ms, TICK_MS)),
							 TICK_MS);
}

void
watchdog_set_patience(Patience patience)
{
	patience_kind = patience.kind;
	extension_us = patience.extension_ms * 1000;
}

WatchdogAlarm
watchdog_relax(void)
{
	WatchdogAlarm raised;

	armed = false;
	raised = alarm_raised;
	alarm_raised = ALARM_NONE;
	if (raised != ALARM_NONE)
		QueryCancelPending = false;
	return raised;
}

void
watchdog_stop(void)
{
	watchdog_relax();
	if (ticking)
		disable_timeout(timer, false);
	ticking = false;
	patience_kind = PATIENCE_FULL;
	if (my_slot)
		place_note_blockage(false, 0);
}

bool
watchdog_was_blocked(void)
{
	return 2 * lock_ticks > call_ticks;
}

bool
watchdog_waited_long(void)
{
	return call_locked_us / 1000 >= SHORT_PATIENCE_MS;
}

bool
watchdog_was_blocked_by_keys(void)
{
	return 2 * key_ticks > call_ticks;
}

bool
watchdog_broke_off_wait(void)
{
	return broke_off_wait;
}

JobTime
watchdog_job_time(void)
{
	int64 locked_ms = locked_us / 1000;

	if (!ticking)
		return (JobTime){0};
	return (JobTime){TimestampDifferenceMilliseconds(started_at, GetCurrentTimestamp()) - locked_ms,
					 locked_ms};
}

int64
watchdog_overdue_call(void)
{
	return is_overdue ? watched_call : 0;
}
