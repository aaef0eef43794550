/*
 * horizon.h
 *		Bounds the runs that a turn looks at, so that it costs no more in a long thread.
 *
 * A summary stands for all that came before it, and a run that has not begun has
 * said nothing.  So only the runs between those two bounds need be read, with a few
 * older ones.  A thread without a horizon is read whole, with the same result.
 *
 * All but horizon_note_undone() need the thread's lock.
 *
 * Those bounds are the thread's "horizon".  A "turn" is one run of the thread.
 */
#ifndef HARNESS_STORE_HORIZON_H
#define HARNESS_STORE_HORIZON_H

#include "store/record.h"

/* It holds for the runs whose first message comes after the summary. */
typedef struct Horizon
{
	int64 summary_id; /* a message; 0 if there is none */
	int64 first_run;  /* those before it had ended before the summary was written */
	List *kept;		  /* the ids of those earlier runs that must be read all the same */
} Horizon;

/*
 * Makes sure that the horizon includes a run that has not begun.  The run may lie before it, since
 * its start may have committed long after it drew its id.
 */
extern void horizon_admit(const Run *run);
extern void horizon_note_begun(const Run *run);

/* Forgets the horizon's summary, because a run that had ended goes on again. */
extern void horizon_reset(const Run *run);

/* Does nothing unless the summary is newer than the one that is stored. */
extern void horizon_advance(const Run *run, const Horizon *horizon);

/*
 * Notes that an action was undone, so that later turns are told even if it lies before the
 * horizon.
 */
extern void horizon_note_undone(int64 action_id);

#endif /* HARNESS_STORE_HORIZON_H */
