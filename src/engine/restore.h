/*
 * restore.h
 *		Runs that came with a dump or a template, and wait to be resumed.
 */
#ifndef HARNESS_ENGINE_RESTORE_H
#define HARNESS_ENGINE_RESTORE_H

#include "store/record.h"

/* Is it a cancel without compensation?  A restored run obeys that even if it was compensating. */
extern bool restore_keeps_effects(const Json *command);

/* drive_command() for a run that is still "restored".  Only "resume" lets anything be made. */
extern void restore_command(Run *run, const Json *command);

/* For a worker's batch: takes the foreign runs off the queue, and returns the others. */
extern List *restore_pass_over(List *runs);

#endif /* HARNESS_ENGINE_RESTORE_H */
