/*
 * activity.h
 *		What the workers show in pg_stat_activity.
 */
#ifndef HARNESS_SHMEM_ACTIVITY_H
#define HARNESS_SHMEM_ACTIVITY_H

#include "nodes/pg_list.h"
#include "utils/backend_status.h"

/* What the worker waits on when it has nothing to do. */
extern uint32 activity_wait_event;

/* Once it has connected.  Only PostgreSQL 17 and later show the wait event's name. */
extern void activity_begin(const char *wait_event_name);

/* Sets state, query and query_start. */
extern void activity_show(BackendState state, const char *query);
extern void activity_show_batch(const List *run_ids);

#endif /* HARNESS_SHMEM_ACTIVITY_H */
