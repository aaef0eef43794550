/*
 * run.h
 *		Loads and saves the records of runs, many at a time.
 */
#ifndef HARNESS_STORE_RUN_H
#define HARNESS_STORE_RUN_H

#include "store/record.h"

/* "sequence" is a name such as "call_id". */
extern int64 store_next_id(const char *sequence);

/*
 * Reads what each run lacks since its loaded_version.  A run that does not
 * exist is left with row.stored unset.  One that is to be changed must have its
 * queue entry already, since only that is sure to have its version.
 */
extern void store_load(const List *runs);

/* The next runs by id that had not ended by then, with their calls and nothing else. */
extern List *store_load_calls_since(TimestampTz time, int64 after_id, int limit);

/* Just the run's own row, as last committed, or NULL. */
extern Run *store_peek(int64 id);

/* Has this transaction inserted or updated the run's row? */
extern bool store_written_here(int64 id);

/* Inserts the run and returns it.  If its task_id is taken, returns that run's own row instead. */
extern Run *store_create(Run *run);

/*
 * The run with the task_id, agent and owner of "like", from that table's trigger or none; or
 * NULL.
 */
extern Run *store_run_of_task(const Run *like, const char *task_table);

/* Has any run this task_id? */
extern bool store_task_is_known(const char *task_id);

/* Writes all that has changed.  The caller holds the runs' queue entries locked. */
extern void store_save(const List *runs);

/*
 * Writes only calls and events, and takes no predicate lock, which suits a serializable
 * transaction.  Raises a serialization failure if another owner came between.
 */
extern void store_save_calls(Run *run);

/* For a run whose batch failed, which may not even load: shows why, in place of its reason. */
extern void store_show_fault(int64 run_id, const char *message);

extern void store_replace_contract(const Run *run);

/* The run that a call belongs to, or 0. */
extern int64 store_run_of_call(int64 call_id);

/* When a call was created, or 0. */
extern TimestampTz store_time_of_call(int64 call_id);

/* Which run has that message: this one, or another of its thread; or 0. */
extern int64 store_run_of_message(const Run *run, int64 message_id);

/* The open call on a person to resolve that action, or its compensation; or 0. */
extern int64 store_open_resolution(int64 action_id);

/* The run that continues this one, or 0. */
extern int64 store_continuation(int64 run_id);

/* Of Event, ordered by id. */
extern List *store_events_after(int64 run_id, int64 event_id);

/* The ticket of the request in flight whose reply may be the run's answer, or 0. */
extern int64 store_acting_ticket(int64 run_id);

/* The run as a row of the view harness.runs. */
extern Datum store_run_row(const Run *run);
#endif /* HARNESS_STORE_RUN_H */
