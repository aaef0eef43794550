/*
 * wake.h
 *		Tells the workers, through shared memory, that a database has work.
 *
 * Without shared_preload_libraries there is nobody to tell, and a watcher polls.
 */
#ifndef HARNESS_SHMEM_WAKE_H
#define HARNESS_SHMEM_WAKE_H

#include "datatype/timestamp.h"

#include "shmem/pool.h"

/* "work" is a set of WORK_* flags.  Needs no transaction; cheap to repeat. */
extern void wake_database(Oid database, int work);
extern void wake_for_replies(Oid database);

/* Likewise for the executor that sent the requests, if it still serves that database. */
extern void wake_sender(ExecutorSlot *sender, Oid database);

/* Has this database's queue looked at no later than then. */
extern void wake_at(TimestampTz time);
extern void wake_for_slow_line_at(TimestampTz time);

/* These act when the current transaction ends, since nobody could see its work before. */
extern void wake_at_commit(void);
extern void wake_for_new_run_at_commit(void);
extern void wake_after_commit_at(TimestampTz time);
extern void wake_watchers_at_commit(int64 run_id);
extern void wake_interrupt_at_commit(int64 run_id);

/* Call the first before each look at a run, the second to wait for it to change. */
extern void wake_prepare_to_watch(int64 run_id);
extern void wake_watch(int64 run_id, long timeout_ms);

/* A run's channel, as a bit.  Runs share channels, so a follower may be woken in vain. */
extern uint64 wake_channel(int64 run_id);

/* Followers hear of new live text at once, and of a change to a run's record when it commits. */
extern void wake_followers(uint64 channels);
extern void wake_followers_at_commit(int64 run_id);

/* A number that changes after each such commit. */
extern uint32 wake_record_changes(int64 run_id);

/* Call the first before each look at the runs, the second to wait for news of them. */
extern void wake_prepare_to_follow(uint64 channels);
extern void wake_follow(uint64 channels, long timeout_ms);

#endif /* HARNESS_SHMEM_WAKE_H */
