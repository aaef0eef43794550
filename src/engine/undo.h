/*
 * undo.h
 *		Starts a run that takes another back.
 *
 * Such a run has no agent.  It has one call, of the built-in tool harness.undo, and then
 * the compensations that the other run's actions declare.
 */
#ifndef HARNESS_ENGINE_UNDO_H
#define HARNESS_ENGINE_UNDO_H

#include "store/record.h"

/* The target is locked, and has ended. "actions" are ids, or NIL for all that stand. */
extern int64 undo_start(const Run *target, const List *actions, const char *actor);

#endif /* HARNESS_ENGINE_UNDO_H */
