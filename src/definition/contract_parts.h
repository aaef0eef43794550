/*
 * contract_parts.h
 *		What the files that check and read contracts share.
 */
#ifndef HARNESS_CONTRACT_PARTS_H
#define HARNESS_CONTRACT_PARTS_H

#include "definition/check.h"
#include "definition/contract.h"

/* contract.c */
extern Check check_agent_contract;
extern Check check_step_budget;
extern Limits limits_read(const Json *budget);
extern AllowList allow_list_read(const Json *names);

/* criterion.c */
extern Check check_criteria;
extern Check check_plan_criteria;
extern List *criteria_read(const Json *criteria);

/* plan.c */
extern Check check_plan;
extern Check check_context;
extern List *planned_calls_read(const Json *calls);

#endif /* HARNESS_CONTRACT_PARTS_H */
