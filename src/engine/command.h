/*
 * command.h
 *		What people and other runs tell a run.
 *
 * A command is JSON, so that it can wait in the run's inbox for its owner.  One
 * that no longer makes sense when it is carried out does nothing.
 */
#ifndef HARNESS_ENGINE_COMMAND_H
#define HARNESS_ENGINE_COMMAND_H

#include "apply/batch.h"

/*
 * The verbs are "pause", "resume", "retry", "cancel", "send", "decide",
 * "redeliver", "child", "hear", "withdraw", "hook_time", and "wake", which only has the run
 * advanced.
 */
extern Json *command_new(const char *verb);

extern bool command_is(const Json *command, const char *verb);

/* Leaves a command in a run's inbox.  A cancellation also interrupts the run's tool. */
extern void command_deliver(int64 run_id, const Json *command);

extern void command_pause(Batch *batch, Run *run, const char *reason_code, const char *reason);

/* Tells each child that the run is waiting for. */
extern void command_children(Batch *batch, const Run *run, const Json *command);

/* Tells a run's parent how it stands. */
extern void command_report_to_parent(Batch *batch, const Run *run);

#endif /* HARNESS_ENGINE_COMMAND_H */
