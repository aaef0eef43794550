/*
 * obey.h
 *		Carries out the commands that a run is given.
 */
#ifndef HARNESS_ENGINE_OBEY_H
#define HARNESS_ENGINE_OBEY_H

#include "apply/batch.h"

extern void obey_command(Batch *batch, Run *run, const Json *command);

/* Carries out, in order, all that wait for the batch's runs. */
extern void obey_inboxes(Batch *batch);

#endif /* HARNESS_ENGINE_OBEY_H */
