/*
 * subject.h
 *		What a check looks at: an answer or a plan, and the call that produced it.
 */
#ifndef HARNESS_DECIDE_SUBJECT_H
#define HARNESS_DECIDE_SUBJECT_H

#include "store/record.h"

/* The name of the built-in check of a plan's form, whose result is the plan. */
#define PLAN_FORM_CHECK "plan"

extern bool subject_is_plan(const Call *subject);

/* The answer of a model call or of a child run. */
extern const char *subject_answer(const Run *run, const Call *subject);

/* The answer as JSON if it is that, else as a string. */
extern const Json *subject_output(const Run *run, const Step *step, const char *answer);

/* What a check's function can declare, by name. */
extern Json *subject_values(const Run *run, const Call *subject);

/* The steps that the contract gives, or else the one step that a run has anyway. */
extern const Json *subject_given_plan(const Run *run);

/* Checks the form and scope of the plan that a model call wrote, or of the given one. */
extern Outcome subject_check_plan(const Run *run, const Call *check);

#endif /* HARNESS_DECIDE_SUBJECT_H */
