/*
 * turn.h
 *		Brings what a user writes to the approvals that are pending in their thread.
 */
#ifndef HARNESS_ENGINE_TURN_H
#define HARNESS_ENGINE_TURN_H

#include "apply/apply.h"

/* Posts what a decision has for the earlier runs of the thread. */
extern void turn_tell_thread(Batch *batch, const Situation *situation, const Decision *decision);

/* Posts what the user wrote to this run, as a message or an answer, to the thread's other runs. */
extern void turn_tell_others(Batch *batch, const Run *run, const char *text);

/* The commands "hear" and "withdraw", which those runs then get. */
extern void turn_hear(Batch *batch, Run *run, const Json *words);
extern void turn_withdraw(Batch *batch, Run *run, const Json *command);

/* The command "send". */
extern void turn_take_news(Batch *batch, Run *run, const Json *command);

/* The part of "send" that stops the work under way. */
extern void turn_interrupt(Batch *batch, Run *run, const char *message);

/* Notes in a command when its text was written, and whether by a person and not by a run's code. */
extern Json *turn_set_origin(Json *command, TimestampTz at, bool is_typed);

#endif /* HARNESS_ENGINE_TURN_H */
