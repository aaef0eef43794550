/*
 * internal.h
 *		What the files that build the report share.
 */
#ifndef HARNESS_REPORT_INTERNAL_H
#define HARNESS_REPORT_INTERNAL_H

#include "store/record.h"

typedef struct Spend
{
	int64 tokens;
	Numeric cost; /* NULL if nothing had a price */
	int64 model_calls;
	int64 tool_calls;
	bool estimated;
	bool cost_estimated;
	bool unpriced; /* some tokens have no cost */
} Spend;

/* Appends an object with "id" (unless 0) and "run_id" to one of the report's lists. */
extern Json *report_add(Json *report, const char *list, const Run *run, int64 id);

/* Appends to "unresolved"; "id" is that of the call concerned, or 0. */
extern void report_unresolved(Json *report, const Run *run, int64 id, const char *kind,
							  const char *text);

/* Adds a run's checks, and what they leave open.  Returns its "verification". */
extern const char *report_add_checks(Json *report, const Run *run);

/* Adds what the runs' calls have spent. */
extern void report_count_spend(Spend *spend, const List *runs);

/* The spend of all the runs, against the limits of the first. */
extern Json *report_spend(const List *runs, TimestampTz now);

/* For a request to a person: its status, its kind, risk and approver, and who decided it. */
extern const char *report_person_status(const Call *call);
extern void report_add_terms(Json *entry, const Call *call);
extern void report_add_decision(Json *entry, const Call *call);

#endif /* HARNESS_REPORT_INTERNAL_H */
