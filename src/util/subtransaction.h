/*
 * subtransaction.h
 *		Tries work in a subtransaction, and hands back its error.
 *
 * The work runs in the caller's memory context, and the error is copied there.
 * Any error is caught, a cancellation too: the caller rethrows what is not its own.
 */
#ifndef HARNESS_UTIL_SUBTRANSACTION_H
#define HARNESS_UTIL_SUBTRANSACTION_H

typedef void (*SubtransactionWork)(void *argument);

/* Keeps what the work did and returns NULL, or undoes it and returns its error. */
extern ErrorData *subtransaction_try(SubtransactionWork work, void *argument);

/* The same, but undoes the work even if it succeeds. */
extern ErrorData *subtransaction_try_and_undo(SubtransactionWork work, void *argument);

/*
 * Is it a conflict, a cancellation or a shortage?  The same work may succeed later, so such an
 * error must be rethrown, and not reported as the work's failure.
 */
extern bool subtransaction_error_is_transient(const ErrorData *error);

#endif /* HARNESS_UTIL_SUBTRANSACTION_H */
