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

/* Code that only waits uses far less between two ticks; code that computes gets more even on a
 * crowded machine. */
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

/* The ticks of the watched call: all, those in a wait for a lock, and of those the ones for a key.
 */
static volatile int call_ticks;
static volatile int lock_ticks;
static volatile int key_ticks;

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

/* The other executors should know before the call ends.  It may yet turn to computing. */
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

/* An advisory lock means whatever the code that takes it says, so only its timeout ends that wait.
 */
static void
measure_blockage(void)
{
	uint32 event = MyProc->wait_event_info;

	call_ticks++;
	lock_ticks += event >= PG_WAIT_LOCK && event <= (PG_WAIT_LOCK | LOCKTAG_LAST_TYPE) &&
				  event != (PG_WAIT_LOCK | LOCKTAG_ADVISORY);
	key_ticks += event == (PG_WAIT_LOCK | LOCKTAG_OBJECT);
}

static void
tick(void)
{
	TimestampTz now = GetCurrentTimestamp();

	if (armed && alarm_raised == ALARM_NONE)
		measure_blockage();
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
	deadline = TimestampTzPlusMilliseconds(now, timeout_ms);
	armed = true;

	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, tick);
	if (!ticking)
	{
		started_at = now;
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
}

bool
watchdog_was_blocked(void)
{
	return 2 * lock_ticks > call_ticks;
}

bool
watchdog_was_blocked_by_keys(void)
{
	return 2 * key_ticks > call_ticks;
}

int64
watchdog_overdue_call(void)
{
	return is_overdue ? watched_call : 0;
}
