/*
 * origin.h
 *		Tells the runs that were restored or copied from those that were started here.
 *
 * Each run records its "origin", the identity of the database that it belongs to.  That is a
 * random number which no dump carries, mixed with the database's OID.  The views show an
 * unfinished run of another origin as paused, and an executor takes it off the queue.
 */
#ifndef HARNESS_ORIGIN_H
#define HARNESS_ORIGIN_H

#include "store/record.h"

/* What such a run shows until it is resumed; harness.runs has the same words. */
#define RESTORED_CODE "restored"
#define RESTORED_REASON                                                                            \
	"It was restored or copied from another database, and waits for harness.resume()."

extern int64 origin_current(void);

/* Random text that no level may read and no dump carries.  Other copies have the same. */
extern const char *origin_secret(void);

/*
 * Counts the failovers that may have lost transactions.  A run of an earlier era may have gone
 * further.
 */
extern int64 origin_era(void);

/*
 * For executors: has the server changed since it was last recorded?  Storing wants a short
 * transaction.
 */
extern bool origin_needs_storing(void);
extern void origin_store(void);

/* Is its record still as it came from elsewhere? */
extern bool origin_is_foreign(const Run *run);

/* Does it wait to be resumed?  If so, shows the run, which is only being read, as paused. */
extern bool origin_show_restored(Run *run);

/* Removes the queue entry that a template's copy has. */
extern void origin_dequeue(int64 run_id);

/* The call, if it is open and its run is foreign; or NULL. */
extern Call *origin_foreign_call(int64 call_id);

#endif /* HARNESS_ORIGIN_H */
