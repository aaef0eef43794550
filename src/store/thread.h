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

/* The reason code of a run that waits for another of its thread. */
#define WAITS_FOR_THREAD "thread"

extern int64 thread_lock_key(const Run *run);

/* A hash that no other thread has. */
extern char *thread_key(const Run *run);

/* A run that this one must wait for, or 0. */
extern int64 thread_run_ahead(const Run *run);

/* The first run that may be waiting for this one, or 0. */
extern int64 thread_next_run(const Run *run);

/* A run that began before this one, and has not ended. */
typedef struct EarlierTurn
{
	int64 id;
	bool awaits_person;
	bool has_heard; /* it has been told this run's goal */
} EarlierTurn;

extern List *thread_earlier_turns(const Run *run);

/* The ids of all other runs that have begun and not ended, later ones too. */
extern List *thread_open_turns(const Run *run);

/* A later run that has yet to tell this one its goal, or 0. */
extern int64 thread_unheard_turn(const Run *run);

/* Has another run of the thread reached its model, or may one still? */
extern bool thread_has_begun(const Run *run);

/* All the thread's runs in order, this one too.  A run without a thread_id is a thread of one. */
extern List *thread_run_ids(const Run *run);

#endif /* HARNESS_THREAD_H */
