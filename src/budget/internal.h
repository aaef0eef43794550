/*
 * internal.h
 *		What budget/meters.c finds out for budget.c.
 */
#ifndef HARNESS_BUDGET_INTERNAL_H
#define HARNESS_BUDGET_INTERNAL_H

#include "budget/budget.h"

/* Holds and child runs store these numbers. */
typedef enum Quantity
{
	QUANTITY_TOKENS,
	QUANTITY_COST,
	QUANTITY_MODEL_CALLS,
	QUANTITY_TOOL_CALLS,
	QUANTITY_OTHER
} Quantity;

/* One account that a call counts toward. */
typedef struct Meter
{
	Account account;
	Quantity quantity;
	const BudgetDef *budget; /* NULL for a run's or step's own */
	TimestampTz resets_at;
	bool is_derived; /* the account has no row: its amounts are read off the record */
} Meter;

/* Lists of Meter.  The three limits that every run has. */
extern List *meters_standard(const Run *run);

/* The run's other limits, and those of the step and of all that are above them. */
extern List *meters_further(const Run *run, int64 step_id);

/* Both of those. */
extern List *meters_own(const Run *run, int64 step_id);

/* A NULL tool stands for a model's call. */
extern bool budget_applies(const BudgetDef *budget, const Run *run, const ToolDef *tool);

/* NULL if the call lacks a part of the key, which *shortfall then says. */
extern Meter *meter_of_budget(const BudgetDef *budget, const CallValues *values, TimestampTz now,
							  Shortfall **shortfall);

/* budget.c: what a tool's call counts for, and what its compensation gives back of that. */
extern Numeric budget_tool_amount(const Meter *meter, const CallValues *values,
								  Shortfall **shortfall);
extern Numeric budget_recovered(const BudgetDef *budget, const CallValues *compensation,
								Numeric most);

/* From define_budget().  A budget whose key is missing is left out, and reported in *shortfall. */
extern List *meters_defined(const CallValues *values, TimestampTz now, Shortfall **shortfall);

/* The same, with the limits on cost if the tool has a price. */
extern List *meters_for_tool(const Call *call, const CallValues *values, TimestampTz now,
							 Shortfall **shortfall);

/* Those of them that a model call counts toward. */
extern List *meters_for_models(const List *meters);

/* The accounts of those that have a row in the ledger. */
extern List *meters_accounts(const List *meters);

extern Json *meter_to_json(const Meter *meter);
extern Meter *meter_from_json(const Json *json);

/* budget.c: does this entry of a hold or a charge name that account? */
extern bool entry_is_of_account(const Json *entry, const Account *account);

extern bool account_is_of_step(const Account *account);

/* "reason" goes on from the budget's name. */
extern Shortfall *budget_unmeasurable(const char *budget, const char *reason);

#endif /* HARNESS_BUDGET_INTERNAL_H */
