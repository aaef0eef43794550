/*
 * pause.c
 *		harness.paused, as the workers see it.
 *
 * Each process reads its settings in its own time.  The launcher's value is
 * shared, so that an executor stops between two jobs, and so that one process
 * decides when the pause is over and has every database looked at.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "shmem/pause.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "util/settings.h"

#define DISAGREEMENT_RETRY_MS 50

bool
pause_is_on(void)
{
	if (pool && pool->paused)
		return true;

	/*
	 * This executor may not yet have read the setting that ends the pause.  The launcher will not
	 * wake the database a second time, so it arranges that itself.
	 */
	if (harness_paused && my_slot)
		wake_at(TimestampTzPlusMilliseconds(GetCurrentTimestamp(), DISAGREEMENT_RETRY_MS));
	return harness_paused;
}

bool
pause_publish(void)
{
	if (pool->paused == harness_paused)
		return false;
	pool->paused = harness_paused;
	ereport(LOG, harness_paused ? errmsg("harness is paused, and makes no calls")
								: errmsg("harness is no longer paused"));
	return true;
}
