/*
 * undo.h
 *		The built-in tool that takes calls back.
 */
#ifndef HARNESS_TOOL_UNDO_H
#define HARNESS_TOOL_UNDO_H

#include "store/record.h"

/*
 * As a compensation, restores the rows of one action. As the first call of an
 * undo, takes back all that the database can of the actions that the run lists.
 */
extern Json *undo_tool_run(const Run *run, const Call *call);

/* Is this the first call of an undo? */
extern bool undo_is_opened_by(const Run *run, const Call *call);

/*
 * Is it a first call that is made only to be shown and approved?  That is so if the undo has
 * compensations, which then follow one by one.
 */
extern bool undo_is_rehearsed_by(const Run *run, const Call *call);

/* The effects that the call takes back, if it is confirmed; NULL if none. */
extern const Json *undo_effects_of(const Run *run, const Call *call);

extern bool undo_is_by_rows(const Json *effect);

#endif /* HARNESS_TOOL_UNDO_H */
