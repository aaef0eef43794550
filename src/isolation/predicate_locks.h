/*
 * predicate_locks.h
 *		Keeps the workers from using up the server's predicate locks.
 *
 * A serializable transaction's predicate locks are kept until all that overlapped it have
 * ended, in tables of a fixed size that all databases share.  So behind one long
 * transaction our jobs would fill them, and everybody's serializable transactions would fail.
 *
 * First, jobs lock whole tables instead of rows.  PostgreSQL merges the locks that old
 * transactions hold on one object, so their number then stops growing.  If the tables
 * fill all the same, jobs wait, and leave the rest to others.
 */
#ifndef HARNESS_ISOLATION_PREDICATE_LOCKS_H
#define HARNESS_ISOLATION_PREDICATE_LOCKS_H

#include "util/shortage.h"

/* In percent of the fullest of those tables. */
#define PREDICATE_LOCKS_COARSE_FROM 25
#define PREDICATE_LOCKS_HELD_BACK_FROM 66

extern int predicate_locks_percent_used(void);

/* The process of the oldest serializable transaction; 0 if it is prepared, -1 if there is none. */
extern int predicate_locks_keeper(void);

/* NULL if a worker may begin a serializable transaction, or else why it must wait. */
extern Shortage *predicate_locks_shortage(void);

/* Around a job's transaction: it locks whole tables if that is called for. */
extern void predicate_locks_economize(void);
extern void predicate_locks_relax(void);

#endif /* HARNESS_ISOLATION_PREDICATE_LOCKS_H */
