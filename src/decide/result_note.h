/*
 * result_note.h
 *		Tells the model what came with a tool's result.
 */
#ifndef HARNESS_DECIDE_RESULT_NOTE_H
#define HARNESS_DECIDE_RESULT_NOTE_H

#include "decide/decide.h"

/*
 * Appends to "text", which shows the action's result, the notes that came with the reply, such as
 * its Location or the address of its next page.
 */
extern const char *result_with_notes(const Run *run, const Call *action, const char *text);

/* Does that for each result among the decision's messages, and returns the decision. */
extern Decision *result_notes_add(const Run *run, Decision *decision);

#endif /* HARNESS_DECIDE_RESULT_NOTE_H */
