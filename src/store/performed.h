/*
 * performed.h
 *		The calls of a tool that were made, by every run.
 */
#ifndef HARNESS_STORE_PERFORMED_H
#define HARNESS_STORE_PERFORMED_H

#include "access/htup.h"

#include "store/record.h"

typedef struct PerformedCall
{
	int64 run_id;
	int64 id;
	TimestampTz started_at;
	const char *args;		/* as JSON */
	HeapTupleHeader action; /* its row of harness.actions */
} PerformedCall;

/* What it allocates may be freed once it has returned. */
typedef void PerformedVisitor(const PerformedCall *call, void *argument);

/* The calls that stand or may, as that run's guards see them: all, or those filed under a key. */
extern void performed_scan(const Run *run, const char *tool, TimestampTz since,
						   PerformedVisitor *visit, void *argument);
extern void performed_look_up(const Run *run, const char *tool, int64 key, TimestampTz since,
							  PerformedVisitor *visit, void *argument);

/* All that have begun by the latest commit, whatever came of them.  They have no "action". */
extern void performed_scan_begun(const char *tool, PerformedVisitor *visit, void *argument);

/* A hash that is the same on any machine, so that it can be dumped. */
extern int64 performed_key(const char *text);

/* Files a call under these keys, as ids. */
extern void performed_file(const PerformedCall *call, const List *keys);

/* Has any run but that one a call under the key, by the latest commit?  Takes no predicate lock. */
extern bool performed_is_filed(int64 key, int64 except_run_id);

#endif /* HARNESS_STORE_PERFORMED_H */
