/*
 * rowdiff.h
 *		The rows that a SQL tool changes, read from the WAL that it writes.
 *
 * The caller is in a subtransaction, has an active snapshot, and is already
 * the role whose privileges decide what may be shown.
 */
#ifndef HARNESS_ROWDIFF_H
#define HARNESS_ROWDIFF_H

#include "json/json.h"

/* Runs the tool, and fires its deferred triggers before it returns. */
typedef void (*RowDiffWork)(void *argument);

typedef struct RowDiff
{
	Json *shown;	   /* an array, with no value that the current role cannot read */
	Json *fingerprint; /* covers hidden changes too, so users must not read it */
	const struct Execution *execution; /* for row_diff_matches() */
} RowDiff;

/*
 * Runs the work more than once, each time in a subtransaction that is rolled
 * back.  Its errors propagate.
 */
extern RowDiff *row_diff_dry_run(RowDiffWork work, void *argument);

/* Runs the work once, for real, in the caller's memory context. */
extern RowDiff *row_diff_capture(RowDiffWork work, void *argument);

/* Did an execution do what the dry run with this fingerprint showed? */
extern bool row_diff_matches(const Json *approved_fingerprint, const RowDiff *actual);

#endif /* HARNESS_ROWDIFF_H */
