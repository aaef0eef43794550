/*
 * result_note.h
 *		Tells the model what came with a tool's result.
 */
#ifndef HARNESS_DECIDE_RESULT_NOTE_H
#define HARNESS_DECIDE_RESULT_NOTE_H

#include "decide/decide.h"

/* "text", which shows the action's result, with what came beside that. */
extern const char *result_with_notes(const Run *run, const Call *action, const char *text);

/* Adds to the decision's messages, and returns it. */
extern Decision *result_notes_add(const Run *run, Decision *decision);

#endif /* HARNESS_DECIDE_RESULT_NOTE_H */
