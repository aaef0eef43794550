/*
 * exclusion.h
 *		Lets a job that keeps failing to serialize go alone.
 *
 * A serializable transaction can never change a row that an application keeps busy,
 * since the row is always newer than its snapshot.  READ COMMITTED can, but detects no
 * conflicts.  So such a job runs at READ COMMITTED, and keeps other runs' jobs away from
 * the tables that it touches.  The locks are on keys of our own, which the
 * application's statements never meet.
 */
#ifndef HARNESS_ISOLATION_EXCLUSION_H
#define HARNESS_ISOLATION_EXCLUSION_H

#include "nodes/pg_list.h"

/* For the rest of the transaction, which is a worker's at READ COMMITTED. */
extern void exclusion_go_alone(void);

/* Call these before reading or writing.  They may wait, or raise a serialization failure. */
extern void exclusion_touch_tables(const List *range_table);
extern void exclusion_touch_calls_of(const char *tool);

#endif /* HARNESS_ISOLATION_EXCLUSION_H */
