/*
 * apply.h
 *		The code that changes a run's calls, steps, messages and status.
 *
 * A new status of a call or a step is checked against a table of transitions,
 * and appends its event.  Whatever is passed in is copied into the run's memory,
 * and reaches the tables when the batch is saved.
 */
#ifndef HARNESS_APPLY_H
#define HARNESS_APPLY_H

#include "apply/batch.h"
#include "model/model.h"

/* Reads the contract and the plan of a run that was loaded or made. */
extern void apply_loaded(Run *run);

/* All of a decision but its ending, which is stop.c's. */
extern void apply_decision(Batch *batch, Run *run, const Decision *decision);

extern Call *apply_call(Batch *batch, Run *run, const Call *draft);
extern void apply_message(Batch *batch, Run *run, const Message *draft);
extern void apply_event(Batch *batch, Run *run, const char *type, const Json *data);

/* A call's life: counted or attempted, perhaps put off, and ended once. */
extern void apply_counted(Run *run, Call *call);
extern void apply_attempt(Batch *batch, Run *run, Call *call, int64 ticket, const Json *hold);
extern void apply_wait(Batch *batch, Run *run, Call *call, TimestampTz until,
					   const char *reason_code, const char *reason);
extern void apply_outcome(Batch *batch, Run *run, Call *call, const Outcome *outcome);

/* Stores the files of an outcome's result, and returns the result that is to be recorded. */
extern const Json *apply_result_files(Run *run, Call *call, const Outcome *outcome);

/* A request of an HTTP or MCP call leaves, or with 0 has returned. */
extern void apply_ticket(Run *run, Call *call, int64 ticket);

/* The pause kept its request from leaving, so that was no attempt. */
extern void apply_withdrawal(Run *run, Call *call);

/* Sets the arguments, unless NULL, and those members of the detail that "notes" has. */
extern void apply_notes(Run *run, Call *call, const Json *args, const CallDetail *notes);
extern void apply_recovery(Run *run, Call *call);

/* Records the objections of guards that only log; see CallDetail. */
extern void apply_guard_log(Batch *batch, Run *run, Call *call, const Json *logged);

/* Ends an attempt's hold, and adds what it used to the call. */
extern void apply_usage(Run *run, Call *call, const ModelUsage *usage, Numeric cost);
extern void apply_queueing(Run *run, int64 queued_ms);

/* Corrects the time that the run has worked, whether or not its clock runs. */
extern void apply_working_time(Batch *batch, Run *run, int64 change_ms);

/* Takes "halted_ms", in which the run could not work, off its runtime, and restarts its clock. */
extern void apply_halt(Batch *batch, Run *run, int64 halted_ms);

extern void apply_status(Batch *batch, Run *run, RunStatus status, const char *reason_code,
						 const char *reason);

/* A run is first told how it will end, and ends that way when it can. */
extern void apply_stopping(Batch *batch, Run *run, const Ending *ending);
extern void apply_whether_to_compensate(Run *run, bool compensates);
extern void apply_ending(Batch *batch, Run *run);

extern void apply_news(Batch *batch, Run *run, const char *message, const Json *attachments);
extern void apply_replan(Run *run, const char *reason);
extern void apply_retry(Batch *batch, Run *run);

/* A person has written, so a write or a question that repeats an earlier one is meant anew. */
extern void apply_new_intent(Run *run);
extern void apply_heard_turn(Run *run, int64 turn);

extern void apply_contract(Run *run, const Json *contract);

/* A run from another database becomes this one's, and later stops being "restored". */
extern void apply_adoption(Run *run);
extern void apply_release(Run *run);

/* A person has said that no former primary went further with the run. */
extern void apply_present_era(Run *run);

/* Has a command delivered to another run when the batch is saved. */
extern void apply_post(Batch *batch, int64 run_id, const Json *command);

#endif /* HARNESS_APPLY_H */
