/*
 * pool.h
 *		The workers' shared memory: which database has work, and who serves it.
 *
 * Nothing here is needed after a crash: the launcher then probes every database.
 */
#ifndef HARNESS_SHMEM_POOL_H
#define HARNESS_SHMEM_POOL_H

#include "datatype/timestamp.h"
#include "port/atomics.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "storage/proc.h"

#include "util/settings.h"

#define MAX_WAITING_DATABASES 1024
#define WATCH_CHANNELS 64
#define SLOWNESS_BUCKETS 512
#define SLOWNESS_BUCKET_SIZE 8

/* How long a reply is kept for the executor that sent its request, and has its run in memory. */
#define REPLY_RESERVED_MS 25

/* Runs that wait for a place are looked at this often, in case no word comes of a free one. */
#define SLOW_LINE_POLL_MS 1000

/* What an executor should look for. */
#define WORK_QUEUE 0x01	   /* ready runs, due times and commands */
#define WORK_REPLIES 0x02  /* in the exchange */
#define WORK_ORPHANS 0x04  /* runs whose owner has gone */
#define WORK_RECOVERY 0x08 /* runs that were active when the server stopped */
#define WORK_BACKLOG 0x10  /* more than the present executors keep up with */
#define WORK_READY 0x20	   /* ready runs alone */
#define WORK_SLOW 0x40	   /* runs that wait for a place; see places.h */

/* There is an entry only while there is work or a time to wake at. */
typedef struct WaitingDatabase
{
	Oid database;
	int work;
	TimestampTz waiting_since;
	TimestampTz wake_at;
	TimestampTz not_before; /* throttles executors that keep failing */
	TimestampTz prune_at;	/* for harness.retention: the next portion, and the id it follows */
	int64 pruned_through;
	TimestampTz slow_line_at; /* like wake_at, for WORK_SLOW */
	TimestampTz wants_place_since;
	TimestampTz asked_for_place_at;
} WaitingDatabase;

typedef enum SlotState
{
	SLOT_FREE,
	SLOT_STARTING,
	SLOT_BUSY,
	SLOT_IDLE
} SlotState;

typedef struct ExecutorSlot
{
	SlotState state;
	uint32 generation;
	Oid database;
	Latch *latch;
	PGPROC *process;
	TimestampTz launched_at;
	bool should_leave;
	bool has_replies; /* to its own requests, since it last looked for work */

	/* Written without the lock, some of them by a signal handler. */
	pg_atomic_uint64 token;		 /* names this executor as the owner of runs */
	pg_atomic_uint64 kept_token; /* a token given up for all runs except current_run */
	pg_atomic_uint64 current_run;
	pg_atomic_uint64 cancelled_run;
	pg_atomic_uint64 code;			/* of the job that it is in, or has a place for */
	pg_atomic_uint32 stalled;		/* it has a place, or its job has turned slow */
	pg_atomic_uint64 blocked_since; /* that job waits for a row or a table; or 0 */
	pg_atomic_uint32 lacks_lock;	/* for the launcher to note as a shortage */
	pg_atomic_uint32 left_orphans;
	pg_atomic_uint32 has_mail; /* a run of its database was cancelled since its batch began */
} ExecutorSlot;

/* A call that ignored its cancellation, so that its executor had to end. */
typedef struct OverdueCall
{
	Oid database;
	int64 call_id;
} OverdueCall;

typedef struct Pool
{
	LWLock *lock;
	Latch *launcher_latch;
	pg_atomic_uint64 next_token;
	pg_atomic_uint32 commit_usecs; /* a moving average, of the commits that wait for a flush */
	int processors;
	int executor_limit; /* as the launcher last found it */
	int slot_count;		/* no more can be in use on this server */
	ExecutorSlot slots[MAX_EXECUTORS];
	pg_atomic_uint64 slowness[SLOWNESS_BUCKETS][SLOWNESS_BUCKET_SIZE];
	bool paused;	 /* harness.paused, as the launcher has it */
	bool overflowed; /* some database found no entry, so all must be probed */
	int database_count;
	WaitingDatabase databases[MAX_WAITING_DATABASES];
	uint32 overdue_count;
	OverdueCall overdue[MAX_EXECUTORS];
	ConditionVariable watchers[WATCH_CHANNELS];

	/*
	 * For follow().  A backend can sleep on only one variable, so those that follow several
	 * channels use the last.
	 */
	ConditionVariable followers[WATCH_CHANNELS + 1];
	pg_atomic_uint32 record_changes[WATCH_CHANNELS];
} Pool;

/* NULL unless the library was preloaded. */
extern Pool *pool;

/* NULL except in an executor. */
extern ExecutorSlot *my_slot;

extern void pool_request_shmem(void);
extern void pool_init_shmem(void);

/* A positive number, not used before: for owners of runs and tickets of requests. */
extern int64 pool_new_token(void);

/* Does the executor that had this token still own that run? */
extern bool pool_owner_lives(int64 token, int64 run_id);

/* Gives up all of this executor's runs but the current one.  Safe in a signal handler. */
extern void pool_yield_runs(void);

extern void pool_poke_launcher(void);
extern void pool_note_commit(int64 usecs);

/* Will it look for that database's work soon?  Without the lock, this is only a guess. */
extern bool pool_slot_attends(ExecutorSlot *slot, Oid database);

/* These five need the lock.  The first returns NULL if there is no entry, or no room. */
extern WaitingDatabase *pool_database(Oid database, bool create);
extern void pool_tidy_database(WaitingDatabase *entry);
extern bool pool_rouse_executor(Oid database);
extern bool pool_has_enough_at_work(Oid database);
extern bool pool_can_spare_me(void);

extern void pool_note_overdue(int64 call_id);
extern bool pool_was_overdue(int64 call_id);

#endif /* HARNESS_SHMEM_POOL_H */
