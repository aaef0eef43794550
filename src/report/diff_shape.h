/*
 * diff_shape.h
 *		Tells a diff of rows from a tool's own preview, which can be any JSON.
 */
#ifndef HARNESS_REPORT_DIFF_SHAPE_H
#define HARNESS_REPORT_DIFF_SHAPE_H

#include "json/json.h"

/* An empty array is one too. */
extern bool is_row_diff(const Json *diff);

#endif /* HARNESS_REPORT_DIFF_SHAPE_H */
