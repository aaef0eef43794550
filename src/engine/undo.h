/*
 * undo.h
 *		Starts a run that takes another back.
 */
#ifndef HARNESS_ENGINE_UNDO_H
#define HARNESS_ENGINE_UNDO_H

#include "store/record.h"

/* The target is locked, and has ended. "actions" are ids, or NIL for all that stand. */
extern int64 undo_start(const Run *target, const List *actions, const char *actor);

#endif /* HARNESS_ENGINE_UNDO_H */
