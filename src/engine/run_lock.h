/*
 * run_lock.h
 *		Locks and loads a run in a user's own transaction.
 */
#ifndef HARNESS_ENGINE_RUN_LOCK_H
#define HARNESS_ENGINE_RUN_LOCK_H

#include "store/record.h"

/* Locks a run's queue entry and loads the run. */
extern Run *run_lock(int64 run_id);

extern bool run_is_locked_here(int64 run_id);

#endif /* HARNESS_ENGINE_RUN_LOCK_H */
