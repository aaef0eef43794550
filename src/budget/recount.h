/*
 * recount.h
 *		Fills a new or changed budget's accounts with what the record shows for its period.
 */
#ifndef HARNESS_BUDGET_RECOUNT_H
#define HARNESS_BUDGET_RECOUNT_H

#include "definition/definition.h"

/* "old" is the definition that it has replaced, or NULL. */
extern void budget_recount(const BudgetDef *budget, const BudgetDef *old);

/*
 * Call this before a tool's call reads its budgets.  It waits for a recount that is under way, and
 * makes a later one wait for this transaction.
 */
extern void budget_await_recount(const char *tool);

/* Waits for the calls of these tools that are under way, and holds up others until the commit. */
extern void budget_hold_back_calls(const List *tools);

/* Gives each tenant what the record shows that it used before tenants were kept apart. */
extern void budget_divide(const BudgetDef *budget);

#endif /* HARNESS_BUDGET_RECOUNT_H */
