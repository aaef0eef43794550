/*
 * thread.h
 *		The runs of one role, tenant, user and thread_id, which form one conversation.
 *
 * Whoever advances such a run holds the thread's lock, so the ids of a thread's
 * messages are in the order of their commits.
 */
#ifndef HARNESS_THREAD_H
#define HARNESS_THREAD_H

#include "store/record.h"

extern int64 thread_lock_key(const Run *run);

/* A run that this one must wait for, or 0. */
extern int64 thread_run_ahead(const Run *run);

/* The first run that has not begun, or 0. */
extern int64 thread_next_run(const Run *run);

/* The other runs' actions whose results no model has seen yet, as a JSON array. */
extern Json *thread_unanswered_actions(const Run *run);

/* Sets run->history to what the thread had said before the run's first message. */
extern void thread_load_history(Run *run);

#endif /* HARNESS_THREAD_H */
