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

#include "miscadmin.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "shmem/pool.h"
#include "shmem/watchdog.h"
#include "util/settings.h"

#define TICK_MS 50
#define STALLED_AFTER_MS 100
#define SLOW_AFTER_MS 250
#define GRACE_MS 1000

/* In pool->slow_calls, above the count: a hook has one of the places. */
#define SLOW_HOOK 0x10000

static TimeoutId timer = MAX_TIMEOUTS;

static volatile bool ticking;
static volatile bool armed;
static volatile bool is_slow;
static volatile uint32 hook_mark; /* SLOW_HOOK or 0 */
static volatile bool is_overdue;
static volatile WatchdogAlarm alarm_raised;
static volatile int64 watched_call;
static volatile TimestampTz started_at;
static volatile TimestampTz deadline;

void
watchdog_expect_hook(void)
{
	hook_mark = SLOW_HOOK;
}

bool
watchdog_admit_slow_call(void)
{
	uint32 taken = pg_atomic_read_u32(&pool->slow_calls);

	while (!is_slow && (taken & hook_mark) == 0 &&
		   taken % SLOW_HOOK < (uint32) Max(harness_max_executors - 1, 1))
		is_slow = pg_atomic_compare_exchange_u32(&pool->slow_calls, &taken, taken + 1 + hook_mark);
	return is_slow;
}

static void
tick_in_executor(TimestampTz now)
{
	uint64 run = pg_atomic_read_u64(&my_slot->current_run);

	if (TimestampDifferenceExceeds(started_at, now, STALLED_AFTER_MS) &&
		pg_atomic_exchange_u32(&my_slot->stalled, 1) == 0)
		pool_yield_runs();
	if (!armed)
		return;

	if (alarm_raised == ALARM_NONE && pg_atomic_read_u64(&my_slot->cancelled_run) == run)
	{
		alarm_raised = ALARM_CANCELLED;
		deadline = now;
	}
	if (alarm_raised == ALARM_NONE && TimestampDifferenceExceeds(started_at, now, SLOW_AFTER_MS) &&
		!watchdog_admit_slow_call())
		alarm_raised = ALARM_CROWDED;
	if (TimestampDifferenceExceeds(deadline, now, GRACE_MS))
	{
		is_overdue = true;
		ProcDiePending = true;
	}
}

static void
tick(void)
{
	TimestampTz now = GetCurrentTimestamp();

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
	deadline = TimestampTzPlusMilliseconds(now, timeout_ms);
	armed = true;

	if (timer == MAX_TIMEOUTS)
		timer = RegisterTimeout(USER_TIMEOUT, tick);
	if (!ticking)
		started_at = now;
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
	if (is_slow)
		pg_atomic_fetch_sub_u32(&pool->slow_calls, (int32) (1 + hook_mark));
	is_slow = false;
	hook_mark = 0;
	if (my_slot)
		pg_atomic_write_u32(&my_slot->stalled, 0);
}

int64
watchdog_overdue_call(void)
{
	return is_overdue ? watched_call : 0;
}
