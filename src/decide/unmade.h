/*
 * unmade.h
 *		The writes that a run tried and never made.
 */
#ifndef HARNESS_DECIDE_UNMADE_H
#define HARNESS_DECIDE_UNMADE_H

#include "store/record.h"

/*
 * An array, oldest first, with those of its child runs.  Each has "action", "tool", "args" and
 * "status".  NULL if there are none.
 */
extern Json *unmade_writes(const Run *run);

/* As "tool args (status)". */
extern char *unmade_describe(const Json *write);

#endif /* HARNESS_DECIDE_UNMADE_H */
