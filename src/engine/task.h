/*
 * task.h
 *		A task_id stands for one request, which is run once.
 */
#ifndef HARNESS_ENGINE_TASK_H
#define HARNESS_ENGINE_TASK_H

#include "store/record.h"

/*
 * Stores the run and returns its id, or the id of an earlier run of the same
 * request.  A task_id that was used for another request is an error.  "asked" is
 * the contract before it was laid over the agent's, or NULL if there is no agent.
 */
extern int64 task_store_run(Run *run, const Json *asked);

#endif /* HARNESS_ENGINE_TASK_H */
