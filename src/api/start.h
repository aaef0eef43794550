/*
 * start.h
 *		What start(), run() and start_from_trigger() share.
 */
#ifndef HARNESS_API_START_H
#define HARNESS_API_START_H

#include "json/json.h"

/* Checks the contract as it was written, and queues the run.  The caller checks access. */
extern int64 api_start(const char *agent, const char *goal, const Json *written, const char *table);

/* Reports, at that level, that there are no workers, if there are none. */
extern void api_report_no_workers(int level);

#endif /* HARNESS_API_START_H */
