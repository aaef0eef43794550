/*
 * deliver.h
 *		Takes a run's events to the hooks that want them.
 *
 * A delivery to a server is a request of a batch, and one to a function or a
 * channel is a job.  Either goes on whatever the run's status is.
 */
#ifndef HARNESS_ENGINE_DELIVER_H
#define HARNESS_ENGINE_DELIVER_H

#include "apply/batch.h"
#include "definition/hook.h"

/* Ends the deliveries that can no longer be made, and sends those that are due. */
extern void deliver_advance(Batch *batch, Run *run);

/* When one can next be attempted, which is batch->now at the earliest; or 0. */
extern TimestampTz deliver_next_time(const Batch *batch, const Run *run, bool with_functions);

/* The reply to a ticket.  An unknown ticket is passed over. */
extern void deliver_receive(Batch *batch, Run *run, int64 ticket, const HttpReply *reply);

/* The calls of a job, or NIL: all that wait for one channel, or one for a function. */
extern List *deliver_due_notifications(const Batch *batch, const Run *run);
extern List *deliver_due_function(const Batch *batch, const Run *run);

/* Whether a hook's function is about to be called for the run, and has not been put off. */
extern bool deliver_has_untried_function(const Run *run);

/* The current definition of its hook, or NULL if that is gone or no longer wants the event. */
extern const HookDef *deliver_hook(const Run *run, const Call *delivery);

/* In a job.  The function is called between role_enter() and role_leave(). */
extern void deliver_notify(const HookDef *hook, const Run *run, const Call *delivery);
extern void deliver_to_function(const HookDef *hook, const Run *run, const Call *delivery);

/* Raises an error if a hook's function is calling, and would hear a new run of that agent. */
extern void deliver_check_start(const char *agent);

/* Records an attempt that needed no request. */
extern void deliver_record(Batch *batch, Run *run, Call *delivery, Outcome outcome);

/* For redeliver(): "ids" is an array.  Those in flight or delivered meanwhile are passed over. */
extern void deliver_again(Batch *batch, Run *run, const Json *ids);

#endif /* HARNESS_ENGINE_DELIVER_H */
