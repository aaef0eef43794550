/*
 * report.h
 *		The handoff report: one JSON document, and its rendering.
 *
 * docs/reference/report.md lists the document's members.
 */
#ifndef HARNESS_REPORT_H
#define HARNESS_REPORT_H

#include "store/family.h"

extern Json *report_build(const Family *family, TimestampTz now);

/* Shows nothing that is not in the document, and shortens its long lists. */
extern char *report_as_markdown(const Json *report);

/* A page by itself.  The family must have been read with its history. */
extern char *report_as_html(const Json *report, const Family *family, TimestampTz now);

/* The same for the thread of "run".  "families" has a Family for each of its runs. */
extern Json *thread_report_build(const Run *run, const List *families, const Json *conversation,
								 TimestampTz now);
extern char *thread_report_as_markdown(const Json *report);
extern char *thread_report_as_html(const Json *report, TimestampTz now);

#endif /* HARNESS_REPORT_H */
