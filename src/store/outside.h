/*
 * outside.h
 *		Finds the earlier calls of an outside agent.
 */
#ifndef HARNESS_STORE_OUTSIDE_H
#define HARNESS_STORE_OUTSIDE_H

#include "store/record.h"

/* These see every commit, whatever the isolation level. */

/* The newest run with the call_key of "like", or 0. */
extern int64 store_newest_equal_call(const Run *like);

/* Has the caller of "run" since completed a call of the same tool with other arguments? */
extern bool store_other_call_came_after(const Run *run);

/* When the newest call with that tool_key and a usable result ended, or 0. */
extern TimestampTz store_last_result_at(const char *tool_key);

#endif /* HARNESS_STORE_OUTSIDE_H */
