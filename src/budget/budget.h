/*
 * budget.h
 *		Which budgets a call counts toward, and whether they have room.
 *
 * A model call reserves its worst case and settles afterwards.  A SQL tool
 * needs no hold: it is charged in the transaction of its write.
 */
#ifndef HARNESS_BUDGET_H
#define HARNESS_BUDGET_H

#include "store/ledger.h"
#include "tool/value.h"

typedef enum ShortfallKind
{
	SHORT_FOR_NOW, /* there is room, but other calls are holding it */
	SHORT_SPENT,
	SHORT_UNMEASURABLE /* the call lacks a key, an amount or a price */
} ShortfallKind;

typedef struct Shortfall
{
	ShortfallKind kind;
	const char *budget;
	const char *key;
	const char *reason;
	const char *told;	   /* the same for a model, without names, keys or amounts */
	bool own;			   /* a budget of the contract or of a step */
	bool can_be_raised;	   /* by resume() or set_budget(), as a step's cannot */
	TimestampTz resets_at; /* 0 if waiting cannot help */
} Shortfall;

/* The accounts that advancing the run is likely to touch, to be opened in one go. */
extern List *budget_accounts(const Run *run, TimestampTz now);

/* The accounts that a child of this call counts toward, for Run.outer_accounts. */
extern Json *budget_accounts_for_child(const Run *run, const Call *call);

/* Counts one call toward max_tool_calls.  These functions return NULL if there is room. */
extern Shortfall *budget_count_tool_call(Ledger *ledger, const Run *run, const Call *call);

/* Reserves a model call.  It may lower *output_tokens to what is left, and sets *hold. */
extern Shortfall *budget_hold(Ledger *ledger, const Run *run, const Call *call,
							  const ModelDef *model, int64 input_tokens, int64 *output_tokens,
							  TimestampTz now, Json **hold);

/* Releases a hold, and charges what was used; "answered" counts toward max_model_calls. */
extern void budget_settle(Ledger *ledger, const Run *run, const Json *hold, int64 tokens,
						  Numeric cost, bool answered);

/* The keys to lock before a tool's snapshot is taken. */
extern List *budget_lock_keys(const Call *call, const CallValues *values, TimestampTz now);

/* Likewise, those that budget_credit() will need. */
extern List *budget_credit_keys(const Json *spent);

typedef enum Charging
{
	CHARGE_NOTHING, /* only see that there is room */
	CHARGE_HOLD,	/* for a call through the network */
	CHARGE_SPEND	/* as values->result settles it */
} Charging;

/* Sets *entries to what was held or spent, if anything.  One call's uses need the same "now". */
extern Shortfall *budget_charge_tool(Ledger *ledger, const Call *call, const CallValues *values,
									 TimestampTz now, Charging charging, Json **entries);

/* Releases a tool's hold.  If the call was made, spends it, and returns those entries. */
extern Json *budget_settle_tool(Ledger *ledger, const Json *hold, const CallValues *values);

/* For a dry run: adds what its earlier calls were charged to those accounts that are open. */
extern void budget_presume_spent(Ledger *ledger, const Json *entries);

/*
 * For a fork: have these budgets room for the call, if nothing but "earlier_charges" has been
 * spent?  That is a list of arrays of entries.  Sets *entries, if given, to the call's own.
 */
extern Shortfall *budget_judge_alone(Ledger *ledger, const List *budgets, const CallValues *values,
									 TimestampTz now, const List *earlier_charges,
									 const Json **entries);

/* The defined budgets that a call of this tool counts toward. */
extern List *budgets_for(const Run *run, const ToolDef *tool);

/* Is this the reason of a call for which that budget had no room? */
extern bool budget_gave_reason(const BudgetDef *budget, const char *reason);

/*
 * Credits as much of an action's charges as its compensation recovered, or all of them if
 * "compensation" is NULL.  With "is_revoked", charges that amount again instead.
 */
extern void budget_credit(Ledger *ledger, const Json *spent, const CallValues *compensation,
						  bool is_revoked);

/* Does a call of this tool count toward anything but max_tool_calls? */
extern bool budget_covers_tool(const Run *run, const ToolDef *tool);

/* The ledger's form of a key, from one value for each of the budget's "per"; or NULL. */
extern const char *budget_key(const List *parts);

/* Has each tenant its own account of a key, although the key does not name the tenant? */
extern bool budget_is_divided(const BudgetDef *budget);

/* Gives the run's own limits rows in the ledger.  Call it before its first child is recorded. */
extern void budget_share(Ledger *ledger, const Run *run);

#endif /* HARNESS_BUDGET_H */
