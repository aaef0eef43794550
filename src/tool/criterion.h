/*
 * criterion.h
 *		Evaluates the criteria that need neither a model nor a person.
 */
#ifndef HARNESS_TOOL_CRITERION_H
#define HARNESS_TOOL_CRITERION_H

#include "definition/contract.h"
#include "store/record.h"

/* "subject" has what a check's function can declare: answer, output, plan, input, run_id. */
extern Outcome criterion_evaluate(CriterionKind kind, const Json *value, const Json *subject);

/* What a tool's result says, when the tool is a criterion. */
extern Verdict criterion_read_tool_result(const Json *result);

/* What a reconciling tool says of an effect: PASS if it is there, FAIL if not, else UNSURE. */
extern Verdict criterion_read_reconciliation(const Json *effect, const Json *result);

#endif /* HARNESS_TOOL_CRITERION_H */
