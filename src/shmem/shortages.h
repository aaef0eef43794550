/*
 * shortages.h
 *		What the workers have lately lacked, in shared memory.
 *
 * The tables cannot tell of a full disk, and the log should not tell of it for every run.
 */
#ifndef HARNESS_SHMEM_SHORTAGES_H
#define HARNESS_SHMEM_SHORTAGES_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "util/shortage.h"

/* A stretch of time in which one database, or the dispatcher, kept lacking one resource. */
typedef struct Spell
{
	Oid database;
	Shortage shortage; /* the latest */
	TimestampTz since;
	TimestampTz last_at;
	TimestampTz logged_at;
	TimestampTz batch_failed_at;
	int64 failures;
} Spell;

extern void shortages_request_shmem(void);
extern void shortages_init_shmem(void);

/* Notes one failure, and logs it if that is due.  Returns how long its spell has lasted, in ms. */
extern int64 shortages_note(const Shortage *shortage);

/* The same for a batch's failure.  The second says whether there has been one of late. */
extern int64 shortages_note_in_batch(const Shortage *shortage);
extern bool shortages_have_failed_batches(void);

/* For the launcher: an executor of that database is still waiting for a lock. */
extern void shortages_note_lock_wait(Oid database);

/* Copies of the spells of this database and of the dispatcher that seem not to have ended. */
extern List *shortages_present(void);

/* How long to wait before the next try, for what has waited so long already. */
extern int64 shortages_backoff_ms(int64 waited_ms);

/* A halt is a time in which this database's executors could not even put a run off. */
extern void shortages_note_halt(TimestampTz from, TimestampTz to);

/* How much of the time since then its latest halt has taken. */
extern int64 shortages_halted_ms(TimestampTz since);

#endif /* HARNESS_SHMEM_SHORTAGES_H */
