/*
 * restore.c
 *		Changes to a record that came from another database.
 */
#include "postgres.h"

#include "apply/internal.h"
#include "store/origin.h"

/* The last time that its record shows. */
static TimestampTz
last_seen_at(const Run *run)
{
	TimestampTz time = run->active_since;

	foreach_ptr(const Call, call, run->calls)
		time = Max(time, Max(call->created_at, call->finished_at));
	return time;
}

/* The time that it lay in a dump is not runtime. */
void
apply_adoption(Run *run)
{
	run->active_ms = run_active_ms(run, last_seen_at(run));
	run->active_since = 0;
	run->origin = origin_current();
	run->restored = !run_has_ended(run);
	run->row.dirty = true;
}

void
apply_release(Run *run)
{
	run->restored = false;
	run->era = origin_era();

	/* Without a queue entry, nothing else says that it may have leases to give up. */
	run->took_lease = run->row.dirty = true;
}

void
apply_present_era(Run *run)
{
	run->era = origin_era();
	run->row.dirty = true;
}
