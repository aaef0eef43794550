/*
 * overlay.h
 *		Lays the rows that a dry run has written over the tables, for one call.
 */
#ifndef HARNESS_ROWDIFF_OVERLAY_H
#define HARNESS_ROWDIFF_OVERLAY_H

#include "rowdiff/rowdiff.h"

/*
 * Writes each call's images from row_diff_keep_dry() again.  Privileges, triggers and
 * constraints are bypassed, since the first execution passed them.  The caller must roll this
 * back.
 */
extern void row_images_overlay(const List *calls);

#endif /* HARNESS_ROWDIFF_OVERLAY_H */
