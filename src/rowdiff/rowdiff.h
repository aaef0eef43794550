/*
 * rowdiff.h
 *		The rows that a SQL tool changes, read from the WAL that it writes.
 *
 * The caller is in a subtransaction, has an active snapshot, and is already
 * the role whose privileges decide what may be shown.
 *
 * A "rehearsal" is the executions of a call, all rolled back, that an approver's diff
 * comes from.
 */
#ifndef HARNESS_ROWDIFF_H
#define HARNESS_ROWDIFF_H

#include "executor/tuptable.h"
#include "utils/relcache.h"

#include "json/json.h"

/* Runs the tool, and fires its deferred triggers before it returns. */
typedef void (*RowDiffWork)(void *argument);

typedef struct RowDiff
{
	Json *shown;	   /* an array, with no value that the current role cannot read */
	Json *fingerprint; /* of a rehearsal; it covers hidden changes too, so users must not read it */
	const struct Execution *execution; /* for row_diff_matches() */
	Json *images; /* of row_diff_keep(); see undo/rows.h. Users must not read it either */
} RowDiff;

/*
 * Runs the work more than once, each time in a subtransaction that is rolled
 * back.  Its errors propagate.
 */
extern RowDiff *row_diff_rehearse(RowDiffWork work, void *argument);

/* Runs the work once, for real, in the caller's memory context. */
extern RowDiff *row_diff_capture(RowDiffWork work, void *argument);

/* The same, and copies the changed rows whole.  Set "is_compared" for row_diff_matches(). */
extern RowDiff *row_diff_keep(RowDiffWork work, void *argument, bool is_compared);
extern RowDiff *row_diff_keep_dry(RowDiffWork work, void *argument); /* for a dry run */

/* For a diff of the three functions above: an entry as in "shown" for every changed row. */
extern Json *row_diff_list(const RowDiff *diff);

extern int row_diff_count(const RowDiff *diff);

/* Runs the work once, and rolls it back.  The result is good only for comparing. */
extern RowDiff *row_diff_try(RowDiffWork work, void *argument);

/*
 * A value that is computed from now() will differ from the rehearsal's, and it must differ for
 * that reason alone.  To check that, the work is tried twice.  At the rehearsal's now() it
 * must do exactly what it did then.  At the present now() it gives the result that the real
 * execution must match.  Returns that second trial; NULL if the first differs, or if no value
 * depends on now().
 */
extern RowDiff *row_diff_foresee(const Json *fingerprint, RowDiffWork work, void *argument);

/*
 * Where the rehearsal wrote a new id or UUID, the real execution must write a new one too, but
 * no hook sees one being generated.  So the work is tried just before the real execution.  An
 * id is then new if its sequence gave it out after this trial, and a UUID if this trial did
 * not write it.  Returns NULL if the rehearsal wrote neither.
 */
extern RowDiff *row_diff_baseline(const Json *fingerprint, RowDiffWork work, void *argument);

/* Did an execution do what the rehearsal with this fingerprint showed? */
extern bool row_diff_matches(const Json *fingerprint, const RowDiff *actual,
							 const RowDiff *foreseen, const RowDiff *baseline);

/* Does it change only rows and columns that the other does, and insert no more? */
extern bool row_diff_is_within(const RowDiff *diff, const RowDiff *other);

/* Runs work that the caller will roll back, and stops it from doing what would outlast that. */
extern void row_diff_confine(RowDiffWork work, void *argument);

/* The names of the tables that the work wrote to, even if that changed no row. */
extern List *row_diff_target_tables(const RowDiff *diff);

/*
 * Runs the work and rolls it back.  Returns the names of the tables that it used, even if it
 * failed.
 */
extern List *row_diff_used_tables(RowDiffWork work, void *argument);

/* Makes the text of values independent of the session, until the caller's GUC nest level ends. */
extern void row_diff_fix_output_settings(void);

/* The same for images, whose text must also be read back.  The second function writes one value. */
extern void row_diff_fix_image_settings(void);
extern Json *row_diff_image_value(Oid type, Datum value, bool isnull);

/* With its tid, this tells a version of a row from every other, in any copy of the database. */
extern char *row_diff_version_stamp(Relation heap, TupleTableSlot *version);

#endif /* HARNESS_ROWDIFF_H */
