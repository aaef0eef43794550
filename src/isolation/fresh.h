/*
 * fresh.h
 *		Shows each statement of users' code all that has been committed so far.
 *
 * Applications are written for READ COMMITTED, where a function can take a lock and
 * then check: the check sees what the lock's last holder did.  Under a transaction's
 * snapshot it would not, and the function would be less safe as a tool.  So a tool's
 * and a guard's statements get fresh snapshots at every isolation level.  The
 * transaction stays serializable among runs; isolation/serial.h says how.
 */
#ifndef HARNESS_ISOLATION_FRESH_H
#define HARNESS_ISOLATION_FRESH_H

#include "utils/snapshot.h"

/* Which transactions had committed at one instant.  It lasts until this one ends. */
typedef SnapshotData Instant;

typedef struct Sight
{
	const Instant *instant; /* NULL: whenever each statement begins */

	/*
	 * If set, the code repeats a check that it has made, and does not see this
	 * transaction's writes from this command on.  Its result may only refuse a call.
	 */
	CommandId hides_from;

	/* Set by the code's statements. */
	const Instant *first_instant;
	bool has_written;
} Sight;

/* Two calls return the same pointer only if nothing was committed between them. */
extern const Instant *fresh_instant(void);

/* For Sight.hides_from: the first command that is still to come. */
extern CommandId fresh_next_command(void);

/* Runs users' code with that sight.  In nested calls, the outer sight's instant holds. */
extern void fresh_run(Sight *sight, void (*work)(void *), void *argument);

#endif /* HARNESS_ISOLATION_FRESH_H */
