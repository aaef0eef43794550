/*
 * wake.h
 *		Tells the workers, through shared memory, that a database has work.
 */
#ifndef HARNESS_WAKE_H
#define HARNESS_WAKE_H

#define MAX_EXECUTORS 64

/* Replies for this database are waiting.  Needs no transaction; cheap to repeat. */
extern void wake_for_replies(Oid database);

#endif /* HARNESS_WAKE_H */
