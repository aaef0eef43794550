/*
 * postponed.h
 *		The row of a run that no batch can advance just now.  Its queue entry must be locked.
 */
#ifndef HARNESS_STORE_POSTPONED_H
#define HARNESS_STORE_POSTPONED_H

#include "datatype/timestamp.h"

/* Since when the run's working time has been counting, or 0 if it is not counting. */
extern TimestampTz store_active_since(int64 run_id);

/*
 * Shows why the run waits, unless it was waiting for something else.  If its working time is
 * counting, "worked_ms" is added, and counting resumes at "until".  The run's next batch clears
 * the reason.
 */
extern void store_show_wait(int64 run_id, const char *reason_code, const char *reason,
							int64 worked_ms, TimestampTz until);

#endif /* HARNESS_STORE_POSTPONED_H */
