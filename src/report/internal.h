/*
 * internal.h
 *		What the files that build the report share.
 */
#ifndef HARNESS_REPORT_INTERNAL_H
#define HARNESS_REPORT_INTERNAL_H

#include "store/record.h"

/* Appends an object with "id" (unless 0) and "run_id" to one of the report's lists. */
extern Json *report_add(Json *report, const char *list, const Run *run, int64 id);

/* Appends to "unresolved"; "id" is that of the call concerned, or 0. */
extern void report_unresolved(Json *report, const Run *run, int64 id, const char *kind,
							  const char *text);

/* Adds a run's checks, and what they leave open.  Returns its "verification". */
extern const char *report_add_checks(Json *report, const Run *run);

/* The spend of all the runs, against the limits of the first. */
extern Json *report_spend(const List *runs, TimestampTz now);

/* For a request to a person: its status, its kind, risk and approver, and who decided it. */
extern const char *report_person_status(const Call *call);
extern void report_add_terms(Json *entry, const Call *call);
extern void report_add_decision(Json *entry, const Call *call);

#endif /* HARNESS_REPORT_INTERNAL_H */
