/*
 * budget.c
 *		Sees whether budgets have room, and holds, charges and credits them.
 */
#include "postgres.h"

#include "budget/internal.h"
#include "budget/usage.h"
#include "model/model.h"
#include "util/amount.h"
#include "util/text.h"

/* Below this no useful reply fits, so the budget counts as spent. */
#define LEAST_OUTPUT_TOKENS 16

/* A call's record says only in its reason which budget had no room. */
#define BUDGET_NAMED "Budget \"%s\""

static Account *
account_of(Ledger *ledger, Meter *meter)
{
	return meter->is_derived ? &meter->account : ledger_account(ledger, &meter->account);
}

void
budget_share(Ledger *ledger, const Run *run)
{
	foreach_ptr(Meter, meter, meters_standard(run))
	{
		if (meter->is_derived)
			ledger_open(ledger, list_make1(&meter->account), NIL);
	}
}

static bool
fits(const Account *account, Numeric amount, bool beside_holds)
{
	Numeric total = amount_add(amount_add(account->used, account->undivided), amount);

	if (beside_holds)
		total = amount_add(total, account->held);
	return account->max == NULL || amount_compare(total, account->max) <= 0;
}

static Shortfall *
lack_of_room(const Meter *meter, const Account *account, Numeric amount)
{
	Shortfall *shortfall;

	if (fits(account, amount, true))
		return NULL;
	shortfall = palloc0(sizeof(Shortfall));

	/* A tool's hold is as good as spent, and may last until a person resolves it. */
	shortfall->kind = meter->quantity != QUANTITY_OTHER && fits(account, amount, false)
						  ? SHORT_FOR_NOW
						  : SHORT_SPENT;
	shortfall->budget = account->budget;
	shortfall->key = ledger_plain_key(account->key);
	shortfall->told = "A budget has no room for this call.";
	shortfall->own = meter->budget == NULL;
	shortfall->can_be_raised = !account_is_of_step(account);
	if (meter->budget && !TIMESTAMP_IS_NOEND(meter->resets_at) &&
		amount_compare(amount, account->max) <= 0)
		shortfall->resets_at = meter->resets_at;
	shortfall->reason = psprintf(
		BUDGET_NAMED "%s has no room: %s of %s is used%s, and this call needs %s.", account->budget,
		shortfall->own || !*shortfall->key ? "" : psprintf(" for %s", shortfall->key),
		amount_text(amount_add(account->used, account->undivided)), amount_text(account->max),
		amount_compare(account->held, NULL) > 0
			? psprintf(", %s is held", amount_text(account->held))
			: "",
		amount_text(amount));
	return shortfall;
}

/* The graver of two, either of which may be NULL. */
static Shortfall *
graver(Shortfall *a, Shortfall *b)
{
	return a == NULL || (b != NULL && b->kind > a->kind) ? b : a;
}

Shortfall *
budget_count_tool_call(Ledger *ledger, const Run *run, const Call *call)
{
	Numeric one = int64_to_numeric(1);
	List *accounts = NIL;

	foreach_ptr(Meter, meter, meters_own(run, call->step_id))
	{
		Shortfall *shortfall;

		if (meter->quantity != QUANTITY_TOOL_CALLS)
			continue;
		accounts = lappend(accounts, account_of(ledger, meter));
		shortfall = lack_of_room(meter, llast(accounts), one);
		if (shortfall)
			return shortfall;
	}
	foreach_ptr(Account, account, accounts)
		ledger_change(account, one, NULL);
	return NULL;
}

static Numeric
worst_case(const Meter *meter, const ModelDef *model, int64 input_tokens, int64 output_tokens)
{
	if (meter->quantity == QUANTITY_TOKENS)
		return int64_to_numeric(input_tokens + output_tokens);
	if (meter->quantity == QUANTITY_COST)
		return model_worst_cost(model, input_tokens, output_tokens);
	return int64_to_numeric(1);
}

/* The most output, from "least" to "most", that the account could pay for if nothing were held. */
static int64
affordable_output(const Meter *meter, const Account *account, const ModelDef *model,
				  int64 input_tokens, int64 least, int64 most)
{
	if (fits(account, worst_case(meter, model, input_tokens, most), false))
		return most;
	while (least < most)
	{
		int64 middle = most - (most - least) / 2;

		if (fits(account, worst_case(meter, model, input_tokens, middle), false))
			least = middle;
		else
			most = middle - 1;
	}
	return least;
}

/* What a hold, or an action that can be undone, records of one account. */
static Json *
entry_for(const Meter *meter, Numeric amount)
{
	Json *entry = json_set(meter_to_json(meter), "amount", json_new_numeric(amount));

	/* A hold of nothing does not keep its period from being pruned, and settling makes it anew. */
	if (meter->account.tenant_id && !TIMESTAMP_IS_NOBEGIN(meter->account.period_start) &&
		amount_compare(amount, NULL) == 0)
		json_set_string(entry, "tenant", meter->account.tenant_id);
	return entry;
}

/* The output is capped by what is spent, never by what is held: a hold is waited out. */
Shortfall *
budget_hold(Ledger *ledger, const Run *run, const Call *call, const ModelDef *model,
			int64 input_tokens, int64 *output_tokens, TimestampTz now, Json **hold)
{
	Shortfall *shortfall = NULL;
	List *listed = meters_defined(&(CallValues){.run = run}, now, &shortfall);
	List *meters;
	int64 least = Min(*output_tokens, LEAST_OUTPUT_TOKENS);
	Json *held = json_new_array();

	listed = list_concat(listed, meters_for_models(meters_further(run, call->step_id)));
	meters = list_concat(meters_for_models(meters_standard(run)), listed);
	foreach_ptr(Meter, meter, meters)
	{
		if (meter->quantity == QUANTITY_COST && model->price == NULL)
			return budget_unmeasurable(
				meter->account.budget,
				psprintf("counts money, but model \"%s\" has no price", model->name));
		*output_tokens = affordable_output(meter, account_of(ledger, meter), model, input_tokens,
										   least, *output_tokens);
	}
	foreach_ptr(Meter, meter, meters)
		shortfall =
			graver(shortfall, lack_of_room(meter, account_of(ledger, meter),
										   worst_case(meter, model, input_tokens, *output_tokens)));
	if (shortfall)
		return shortfall;

	foreach_ptr(Meter, meter, meters)
	{
		Numeric amount = worst_case(meter, model, input_tokens, *output_tokens);

		ledger_change(account_of(ledger, meter), NULL, amount);
		if (list_member_ptr(listed, meter))
			json_push(held, entry_for(meter, amount));
	}
	*hold = json_set(json_new_object(), "accounts", held);
	json_set_int(*hold, "input_tokens", input_tokens);
	json_set_int(*hold, "output_tokens", *output_tokens);
	return NULL;
}

static void
settle_meter(Ledger *ledger, Meter *meter, Numeric held, int64 tokens, Numeric cost, bool answered)
{
	Numeric used = meter->quantity == QUANTITY_TOKENS ? int64_to_numeric(tokens)
				   : meter->quantity == QUANTITY_COST ? cost
													  : int64_to_numeric(answered ? 1 : 0);

	ledger_change(account_of(ledger, meter), used, amount_subtract(NULL, held));
}

/* A hold does not list the standard limits, whose rows may have been made since. */
void
budget_settle(Ledger *ledger, const Run *run, const Json *hold, int64 tokens, Numeric cost,
			  bool answered)
{
	foreach_ptr(Meter, meter, hold ? meters_for_models(meters_standard(run)) : NIL)
	{
		if (!meter->is_derived)
			settle_meter(ledger, meter, worst_case(meter, NULL, hold_tokens(hold), 0), tokens, cost,
						 answered);
	}
	json_foreach(held, json_get(hold, "accounts"))
		settle_meter(ledger, meter_from_json(held), json_as_numeric(json_get(held, "amount")),
					 tokens, cost, answered);
}

Numeric
budget_tool_amount(const Meter *meter, const CallValues *values, Shortfall **shortfall)
{
	const BudgetDef *budget = meter->budget;
	const ValuePath *path;
	Numeric amount;

	if (budget && budget->settle && values->result)
		path = budget->settle;
	else if (budget && budget->measure == MEASURE_PATH)
		path = &budget->amount;
	else
		return meter->quantity == QUANTITY_COST ? values->tool->price : int64_to_numeric(1);

	amount = value_as_amount(value_at(path, values));
	if (amount == NULL || amount_compare(amount, NULL) < 0)
		*shortfall = budget_unmeasurable(
			budget->name, psprintf("needs %s to be a number, 0 or more", path->text));
	return amount;
}

Shortfall *
budget_charge_tool(Ledger *ledger, const Call *call, const CallValues *values, TimestampTz now,
				   Charging charging, Json **entries)
{
	Shortfall *shortfall = NULL;
	List *meters = meters_for_tool(call, values, now, &shortfall);
	List *amounts = NIL;
	ListCell *meter_cell;
	ListCell *amount_cell;

	*entries = meters && charging != CHARGE_NOTHING ? json_new_array() : NULL;
	foreach_ptr(const Meter, meter, meters)
		amounts = lappend(amounts, budget_tool_amount(meter, values, &shortfall));
	if (shortfall)
		return shortfall;

	ledger_open(ledger, meters_accounts(meters), NIL);
	forboth(meter_cell, meters, amount_cell, amounts)
	{
		const Meter *meter = lfirst(meter_cell);
		Numeric amount = lfirst(amount_cell);
		Account *account = ledger_account(ledger, &meter->account);

		shortfall = graver(shortfall, lack_of_room(meter, account, amount));
		if (charging == CHARGE_NOTHING)
			continue;
		ledger_change(account, charging == CHARGE_SPEND ? amount : NULL,
					  charging == CHARGE_HOLD ? amount : NULL);
		json_push(*entries, entry_for(meter, amount));
	}
	return shortfall;
}

static Numeric
amount_at(const ValuePath *path, const CallValues *values)
{
	Numeric amount = path ? value_as_amount(value_at(path, values)) : NULL;

	return amount && amount_compare(amount, NULL) >= 0 ? amount : NULL;
}

/* What has happened outside cannot be refused, so an amount that cannot be read is the hold's. */
Json *
budget_settle_tool(Ledger *ledger, const Json *hold, const CallValues *values)
{
	Json *spent = json_new_array();

	json_foreach(held, json_get(hold, "accounts"))
	{
		const Meter *meter = meter_from_json(held);
		const BudgetDef *budget =
			meter->account.run_id ? NULL : definition_budget(meter->account.budget);
		Numeric reserved = json_as_numeric(json_get(held, "amount"));
		Numeric settled = budget && values->result ? amount_at(budget->settle, values) : NULL;
		Numeric used = values->result == NULL ? NULL : settled ? settled : reserved;

		ledger_change(ledger_account(ledger, &meter->account), used,
					  amount_subtract(NULL, reserved));
		if (used)
			json_push(spent, entry_for(meter, used));
	}
	return json_length(spent) > 0 ? spent : NULL;
}

static Numeric
lesser(Numeric a, Numeric b)
{
	return amount_compare(a, b) < 0 ? a : b;
}

/* A call and its price stay spent.  An amount is read where the action's was, from the result. */
Numeric
budget_recovered(const BudgetDef *budget, const CallValues *compensation, Numeric most)
{
	ValuePath in_result = budget->amount;
	Numeric recovered;

	if (budget->measure != MEASURE_PATH)
		return NULL;
	if (compensation == NULL)
		return most;
	in_result.root = PATH_RESULT;
	recovered = amount_at(budget->settle ? budget->settle : &in_result, compensation);
	return recovered ? lesser(recovered, most) : NULL;
}

void
budget_credit(Ledger *ledger, const Json *spent, const CallValues *compensation, bool is_revoked)
{
	json_foreach(entry, spent)
	{
		const Meter *meter = meter_from_json(entry);
		const BudgetDef *budget =
			meter->account.run_id ? NULL : definition_budget(meter->account.budget);
		Numeric recovered = budget ? budget_recovered(budget, compensation,
													  json_as_numeric(json_get(entry, "amount")))
								   : NULL;
		Account *account = recovered ? ledger_existing_account(ledger, &meter->account) : NULL;

		if (account)
			ledger_change(account,
						  is_revoked ? recovered
									 : amount_subtract(NULL, lesser(recovered, account->used)),
						  NULL);
	}
}

bool
entry_is_of_account(const Json *entry, const Account *account)
{
	const Account *name = &meter_from_json(entry)->account;

	return strcmp(account->budget, name->budget) == 0 && strcmp(account->key, name->key) == 0 &&
		   account->period_start == name->period_start;
}

void
budget_presume_spent(Ledger *ledger, const Json *entries)
{
	json_foreach(entry, entries)
	{
		foreach_ptr(Account, account, ledger->accounts)
		{
			if (entry_is_of_account(entry, account))
				ledger_change(account, json_as_numeric(json_get(entry, "amount")), NULL);
		}
	}
}

static Numeric
sum_for(const Account *account, const List *charges)
{
	Numeric sum = NULL;

	foreach_ptr(const Json, entries, charges)
	{
		json_foreach(entry, entries)
		{
			if (entry_is_of_account(entry, account))
				sum = amount_add(sum, json_as_numeric(json_get(entry, "amount")));
		}
	}
	return sum;
}

Shortfall *
budget_judge_alone(Ledger *ledger, const List *budgets, const CallValues *values, TimestampTz now,
				   const List *earlier_charges, const Json **entries)
{
	Shortfall *shortfall = NULL;
	Json *charged = json_new_array();

	foreach_ptr(const BudgetDef, budget, budgets)
	{
		Shortfall *unmeasurable = NULL;
		const Meter *meter = meter_of_budget(budget, values, now, &unmeasurable);
		Numeric amount = meter ? budget_tool_amount(meter, values, &unmeasurable) : NULL;
		Account alone;

		shortfall = graver(shortfall, unmeasurable);
		if (meter == NULL || unmeasurable)
			continue;
		alone = *ledger_account(ledger, &meter->account);
		alone.used = sum_for(&alone, earlier_charges);
		alone.held = alone.undivided = NULL;
		shortfall = graver(shortfall, lack_of_room(meter, &alone, amount));
		json_push(charged, entry_for(meter, amount));
	}
	if (entries)
		*entries = json_length(charged) > 0 ? charged : NULL;
	return shortfall;
}

bool
budget_gave_reason(const BudgetDef *budget, const char *reason)
{
	return text_has_prefix(reason, psprintf(BUDGET_NAMED, budget->name));
}
