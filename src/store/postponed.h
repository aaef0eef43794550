/*
 * postponed.h
 *		The row of a run that no batch can advance just now.  Its queue entry must be locked.
 */
#ifndef HARNESS_STORE_POSTPONED_H
#define HARNESS_STORE_POSTPONED_H

#include "datatype/timestamp.h"

/* Since when its clock has been running, or 0. */
extern TimestampTz store_active_since(int64 run_id);

/*
 * Shows why it waits, unless it was waiting for something else.  If its clock is running,
 * that is credited with "worked_ms" and goes on at "until".  Its next batch clears the reason.
 */
extern void store_show_wait(int64 run_id, const char *reason_code, const char *reason,
							int64 worked_ms, TimestampTz until);

#endif /* HARNESS_STORE_POSTPONED_H */
