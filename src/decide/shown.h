/*
 * shown.h
 *		What the model is shown in a step: its messages and its tools.
 */
#ifndef HARNESS_DECIDE_SHOWN_H
#define HARNESS_DECIDE_SHOWN_H

#include "store/record.h"

/* The messages that the model now sees in a step, or as planner if that is NULL. */
extern List *shown_messages(const Run *run, const Step *step);

extern bool shown_tool(const Run *run, const Step *step, const char *tool);

/* A message as a fork keeps it, and the reading of those into run->prelude. */
extern Json *shown_message_to_json(const Message *message);
extern void shown_read_prelude(Run *run);

#endif /* HARNESS_DECIDE_SHOWN_H */
