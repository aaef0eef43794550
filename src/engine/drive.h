/*
 * drive.h
 *		Changes and advances runs in a user's own transaction, without workers.
 */
#ifndef HARNESS_ENGINE_DRIVE_H
#define HARNESS_ENGINE_DRIVE_H

#include "store/record.h"

/* Carries a command out on a locked run, or leaves it in the inbox of one that is busy. */
extern void drive_command(Run *run, const Json *command);

/* The same for the command "redeliver". */
extern void drive_redelivery(Run *run, const Json *command);

/* Advances a run and its children until each has ended or must wait. */
extern void drive_family(int64 run_id);

/* The same for a run that has just been made, and has no children.  It reads no table. */
extern void drive_new_run(Run *run);

#endif /* HARNESS_ENGINE_DRIVE_H */
