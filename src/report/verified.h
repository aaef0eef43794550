/*
 * verified.h
 *		Whether a check stands behind a run's answer.
 */
#ifndef HARNESS_REPORT_VERIFIED_H
#define HARNESS_REPORT_VERIFIED_H

#include "store/record.h"

/* Does the contract or the plan say how the run's answer is to be checked? */
extern bool run_has_criteria(const Run *run);

/* Has the run completed with its answer checked, and a clear verdict from every check? */
extern bool run_is_verified(const Run *run);

#endif /* HARNESS_REPORT_VERIFIED_H */
