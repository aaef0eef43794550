/*
 * overlay.h
 *		Lays the rows that a dry run has written over the tables, for one call.
 */
#ifndef HARNESS_ROWDIFF_OVERLAY_H
#define HARNESS_ROWDIFF_OVERLAY_H

#include "rowdiff/rowdiff.h"

/*
 * Writes each call's images from row_diff_keep_dry() again, past privileges, triggers and
 * constraints: the first execution met them all.  The caller must roll this back.
 */
extern void row_images_overlay(const List *calls);

/* Runs work that the caller will roll back, and stops it from doing what would outlast that. */
extern void row_diff_confine(RowDiffWork work, void *argument);

/* The names of the tables that the work wrote to, even if that changed no row. */
extern List *row_diff_target_tables(const RowDiff *diff);

/* Runs the work and rolls it back.  Returns the names of the tables that it used, if it fails too.
 */
extern List *row_diff_used_tables(RowDiffWork work, void *argument);

#endif /* HARNESS_ROWDIFF_OVERLAY_H */
