/*
 * budget.c
 *		Which budgets a call counts toward, and whether they have room.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "base/amount.h"
#include "base/ids.h"
#include "base/text.h"
#include "definition/contract.h"
#include "gate/budget.h"
#include "gate/usage.h"
#include "model/model.h"

/* Below this no useful reply fits, so the budget counts as spent. */
#define LEAST_OUTPUT_TOKENS 16

typedef enum Quantity
{
	QUANTITY_TOKENS,
	QUANTITY_COST,
	QUANTITY_MODEL_CALLS,
	QUANTITY_TOOL_CALLS,
	QUANTITY_OTHER
} Quantity;

static const char *const limit_names[] = {"max_tokens", "max_cost", "max_model_calls",
										  "max_tool_calls"};

/* One account that a call counts toward. */
typedef struct Meter
{
	Account account;
	Quantity quantity;
	const BudgetDef *budget; /* NULL for a run's or step's own */
	TimestampTz resets_at;
	bool is_derived; /* the account has no row: its amounts are read off the record */
} Meter;

static bool
is_of_step(const Account *account)
{
	return account->run_id != 0 && strncmp(account->budget, "step.", strlen("step.")) == 0;
}

static Json *
meter_to_json(const Meter *meter)
{
	Json *json = json_new_object();

	json_set_string(json, "budget", meter->account.budget);
	json_set_string(json, "key", meter->account.key);
	json_set_int(json, "quantity", meter->quantity);
	if (!TIMESTAMP_IS_NOBEGIN(meter->account.period_start))
		json_set_int(json, "period", meter->account.period_start);
	if (meter->account.run_id != 0)
		json_set_int(json, "run", meter->account.run_id);

	/* A step's ceiling never changes, and its run may never open the account. */
	if (is_of_step(&meter->account))
		json_set(json, "max", json_new_numeric(meter->account.max));
	return json;
}

static Meter *
meter_from_json(const Json *json)
{
	Meter *meter = palloc0(sizeof(Meter));

	meter->account.budget = json_get_string(json, "budget");
	meter->account.key = json_get_string(json, "key");
	meter->account.period_start = json_get_int(json, "period", DT_NOBEGIN);
	meter->account.run_id = json_get_int(json, "run", 0);
	meter->account.max = json_as_numeric(json_get(json, "max"));
	meter->quantity = (Quantity) json_get_int(json, "quantity", QUANTITY_OTHER);
	return meter;
}

static Numeric
limit_or_null(int64 limit)
{
	return limit == NO_LIMIT ? NULL : int64_to_numeric(limit);
}

static Meter *
limit_meter(const Run *run, const char *budget, const char *key, Quantity quantity, Numeric max)
{
	Meter *meter = palloc0(sizeof(Meter));

	meter->quantity = quantity;
	meter->account = (Account){.budget = budget,
							   .key = key,
							   .period_start = DT_NOBEGIN,
							   .tenant_id = run->tenant_id,
							   .run_id = run->id,
							   .max = max};
	return meter;
}

static List *
step_meters(const Run *run, const Step *step)
{
	const Limits *limits = &step->plan->limits;
	Numeric ceilings[] = {limit_or_null(limits->max_tokens), limits->max_cost,
						  limit_or_null(limits->max_model_calls),
						  limit_or_null(limits->max_tool_calls)};
	List *meters = NIL;

	for (size_t i = 0; i < lengthof(ceilings); i++)
	{
		if (ceilings[i])
			meters = lappend(meters, limit_meter(run, psprintf("step.%s", limit_names[i]),
												 psprintf(INT64_FORMAT, step->id), (Quantity) i,
												 ceilings[i]));
	}
	return meters;
}

/*
 * The three limits that every run has.  Until it has a child nobody else counts
 * toward them, and keeping rows would double what a turn writes.
 */
static List *
standard_meters(const Run *run)
{
	const Limits *limits = &run->contract->limits;
	const char *key = psprintf(INT64_FORMAT, run->id);
	Meter *tokens = limit_meter(run, "run.max_tokens", key, QUANTITY_TOKENS,
								int64_to_numeric(limits->max_tokens));
	Meter *model_calls = limit_meter(run, "run.max_model_calls", key, QUANTITY_MODEL_CALLS,
									 int64_to_numeric(limits->max_model_calls));
	Meter *tool_calls = limit_meter(run, "run.max_tool_calls", key, QUANTITY_TOOL_CALLS,
									int64_to_numeric(limits->max_tool_calls));
	RunUsage usage = run_usage(run);

	if (!usage.has_children)
	{
		tokens->is_derived = model_calls->is_derived = tool_calls->is_derived = true;
		tokens->account.used = int64_to_numeric(usage.tokens);
		tokens->account.held = int64_to_numeric(usage.tokens_held);
		model_calls->account.used = int64_to_numeric(usage.model_calls);
		model_calls->account.held = int64_to_numeric(usage.model_calls_held);
		tool_calls->account.used = int64_to_numeric(usage.tool_calls);
	}
	return list_make3(tokens, model_calls, tool_calls);
}

/* The other budgets of the run, and those of the step and of all that are above them. */
static List *
further_meters(const Run *run, int64 step_id)
{
	const Step *step = run_step(run, step_id);
	List *meters = step ? step_meters(run, step) : NIL;

	if (run->contract->limits.max_cost)
		meters = lcons(limit_meter(run, "run.max_cost", psprintf(INT64_FORMAT, run->id),
								   QUANTITY_COST, run->contract->limits.max_cost),
					   meters);
	json_foreach(outer, run->outer_accounts)
		meters = lappend(meters, meter_from_json(outer));
	return meters;
}

static List *
own_meters(const Run *run, int64 step_id)
{
	return list_concat(standard_meters(run), further_meters(run, step_id));
}

static Account *
account_of(Ledger *ledger, Meter *meter)
{
	return meter->is_derived ? &meter->account : ledger_account(ledger, &meter->account);
}

void
budget_share(Ledger *ledger, const Run *run)
{
	foreach_ptr(Meter, meter, standard_meters(run))
	{
		if (meter->is_derived)
			ledger_open(ledger, list_make1(&meter->account), NIL);
	}
}

static bool
budget_applies(const BudgetDef *budget, const Run *run, const ToolDef *tool)
{
	if (budget->agent && !text_equal(budget->agent, run->agent))
		return false;
	if (budget->tools != NIL)
		return tool && names_contain(budget->tools, tool->name);
	switch (budget->measure)
	{
		case MEASURE_TOKENS:
			return tool == NULL;
		case MEASURE_COST:
			return tool == NULL || tool->price != NULL;
		case MEASURE_CALLS:
		case MEASURE_PATH:
			return tool != NULL && tool->kind != TOOL_BUILTIN;
	}
	pg_unreachable();
}

const char *
budget_key(const List *parts)
{
	List *keys = NIL;

	foreach_ptr(const Json, part, parts)
	{
		const char *key = value_as_key(part);

		if (key == NULL)
			return NULL;
		keys = lappend(keys, unconstify(char *, key));
	}
	return list_length(keys) > 1 ? json_write(json_new_names(keys)) : names_join(keys, "");
}

static Shortfall *
unmeasurable(const char *budget, const char *reason)
{
	Shortfall *shortfall = palloc0(sizeof(Shortfall));

	shortfall->kind = SHORT_UNMEASURABLE;
	shortfall->budget = budget;
	shortfall->reason = psprintf("Budget \"%s\" %s.", budget, reason);
	return shortfall;
}

static Meter *
defined_meter(const BudgetDef *budget, const CallValues *values, TimestampTz now,
			  Shortfall **shortfall)
{
	Meter *meter = palloc0(sizeof(Meter));
	List *parts = NIL;

	foreach_ptr(const ValuePath, path, budget->per)
	{
		parts = lappend(parts, unconstify(Json *, value_at(path, values)));
		if (value_as_key(llast(parts)) == NULL)
		{
			*shortfall = unmeasurable(
				budget->name, psprintf("needs %s, as a short string or a number", path->text));
			return NULL;
		}
		if (path->root == PATH_TENANT_ID)
			meter->account.tenant_id = values->run->tenant_id;
	}
	meter->budget = budget;
	meter->quantity = budget->measure == MEASURE_TOKENS ? QUANTITY_TOKENS
					  : budget->measure == MEASURE_COST ? QUANTITY_COST
														: QUANTITY_OTHER;
	meter->account.budget = budget->name;
	meter->account.key = budget_key(parts);
	meter->account.max = budget->max;
	budget_window(budget, now, &meter->account.period_start, &meter->resets_at);
	return meter;
}

/* Leaves out a budget whose key is missing, and reports that in *shortfall. */
static List *
defined_meters(const CallValues *values, TimestampTz now, Shortfall **shortfall)
{
	List *meters = NIL;

	foreach_ptr(const BudgetDef, budget, definition_budgets())
	{
		Meter *meter = budget_applies(budget, values->run, values->tool)
						   ? defined_meter(budget, values, now, shortfall)
						   : NULL;

		if (meter)
			meters = lappend(meters, meter);
	}
	return meters;
}

static List *
accounts_of(const List *meters)
{
	List *accounts = NIL;

	foreach_ptr(Meter, meter, meters)
	{
		if (!meter->is_derived)
			accounts = lappend(accounts, &meter->account);
	}
	return accounts;
}

List *
budget_accounts(const Run *run, TimestampTz now)
{
	Shortfall *ignored = NULL;
	List *meters = own_meters(run, 0);

	/* call_tool() asks no model, and should not queue behind those that do. */
	if (run->agent)
		meters = list_concat(meters, defined_meters(&(CallValues){.run = run}, now, &ignored));
	foreach_ptr(const Call, call, run->open_calls)
	{
		json_foreach(held, json_get(call->hold, "accounts"))
			meters = lappend(meters, meter_from_json(held));
	}
	return accounts_of(meters);
}

Json *
budget_accounts_for_child(const Run *run, const Call *call)
{
	Json *accounts = json_new_array();

	foreach_ptr(const Meter, meter, own_meters(run, call->step_id))
		json_push(accounts, meter_to_json(meter));
	return accounts;
}

static bool
fits(const Account *account, Numeric amount, bool beside_holds)
{
	Numeric total = amount_add(account->used, amount);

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
	shortfall->key = account->key;
	shortfall->own = meter->budget == NULL;
	shortfall->can_be_raised = !is_of_step(account);
	if (meter->budget && !TIMESTAMP_IS_NOEND(meter->resets_at) &&
		amount_compare(amount, account->max) <= 0)
		shortfall->resets_at = meter->resets_at;
	shortfall->reason = psprintf(
		"Budget \"%s\"%s has no room: %s of %s is used%s, and this call needs %s.", account->budget,
		shortfall->own || !*account->key ? "" : psprintf(" for %s", account->key),
		amount_text(account->used), amount_text(account->max),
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

	foreach_ptr(Meter, meter, own_meters(run, call->step_id))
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

static List *
for_models(const List *meters)
{
	List *kept = NIL;

	foreach_ptr(Meter, meter, meters)
	{
		if (meter->quantity != QUANTITY_TOOL_CALLS)
			kept = lappend(kept, meter);
	}
	return kept;
}

/* The output is capped by what is spent, never by what is held: a hold is waited out. */
Shortfall *
budget_hold(Ledger *ledger, const Run *run, const Call *call, const ModelDef *model,
			int64 input_tokens, int64 *output_tokens, TimestampTz now, Json **hold)
{
	Shortfall *shortfall = NULL;
	List *listed = defined_meters(&(CallValues){.run = run}, now, &shortfall);
	List *meters;
	int64 least = Min(*output_tokens, LEAST_OUTPUT_TOKENS);
	Json *held = json_new_array();

	listed = list_concat(listed, for_models(further_meters(run, call->step_id)));
	meters = list_concat(for_models(standard_meters(run)), listed);
	foreach_ptr(Meter, meter, meters)
	{
		if (meter->quantity == QUANTITY_COST && model->price == NULL)
			return unmeasurable(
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
			json_push(held, json_set(meter_to_json(meter), "amount", json_new_numeric(amount)));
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
	foreach_ptr(Meter, meter, hold ? for_models(standard_meters(run)) : NIL)
	{
		if (!meter->is_derived)
			settle_meter(ledger, meter, worst_case(meter, NULL, hold_tokens(hold), 0), tokens, cost,
						 answered);
	}
	json_foreach(held, json_get(hold, "accounts"))
		settle_meter(ledger, meter_from_json(held), json_as_numeric(json_get(held, "amount")),
					 tokens, cost, answered);
}

static List *
tool_meters(const Call *call, const CallValues *values, TimestampTz now, Shortfall **shortfall)
{
	List *meters = defined_meters(values, now, shortfall);

	foreach_ptr(Meter, meter,
				values->tool->price ? further_meters(values->run, call->step_id) : NIL)
	{
		if (meter->quantity == QUANTITY_COST)
			meters = lappend(meters, meter);
	}
	return meters;
}

bool
budget_covers_tool(const Run *run, const ToolDef *tool)
{
	foreach_ptr(const BudgetDef, budget, definition_budgets())
	{
		if (budget_applies(budget, run, tool))
			return true;
	}
	return tool->price != NULL;
}

List *
budget_lock_keys(const Call *call, const CallValues *values, TimestampTz now)
{
	Shortfall *ignored = NULL;
	List *keys = NIL;

	foreach_ptr(const Meter, meter, tool_meters(call, values, now, &ignored))
	{
		if (meter->budget)
			keys = ids_append(keys, ledger_lock_key(&meter->account));
	}
	return keys;
}

static Numeric
tool_amount(const Meter *meter, const CallValues *values, Shortfall **shortfall)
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
		*shortfall =
			unmeasurable(budget->name, psprintf("needs %s to be a number, 0 or more", path->text));
	return amount;
}

Shortfall *
budget_charge_tool(Ledger *ledger, const Call *call, const CallValues *values, TimestampTz now,
				   Charging charging, Json **entries)
{
	Shortfall *shortfall = NULL;
	List *meters = tool_meters(call, values, now, &shortfall);
	List *amounts = NIL;
	ListCell *meter_cell;
	ListCell *amount_cell;

	*entries = meters && charging != CHARGE_NOTHING ? json_new_array() : NULL;
	foreach_ptr(const Meter, meter, meters)
		amounts = lappend(amounts, tool_amount(meter, values, &shortfall));
	if (shortfall)
		return shortfall;

	ledger_open(ledger, accounts_of(meters), NIL);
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
		json_push(*entries, json_set(meter_to_json(meter), "amount", json_new_numeric(amount)));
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
			json_push(spent, json_set(meter_to_json(meter), "amount", json_new_numeric(used)));
	}
	return json_length(spent) > 0 ? spent : NULL;
}

/* A call and its price stay spent.  An amount is read where the action's was, from the result. */
void
budget_credit(Ledger *ledger, const Json *spent, const CallValues *compensation)
{
	json_foreach(entry, spent)
	{
		const Meter *meter = meter_from_json(entry);
		const BudgetDef *budget = definition_budget(meter->account.budget);
		Numeric most = json_as_numeric(json_get(entry, "amount"));
		Numeric recovered;
		ValuePath in_result;

		if (meter->account.run_id != 0 || budget == NULL || budget->measure != MEASURE_PATH)
			continue;
		in_result = budget->amount;
		in_result.root = PATH_RESULT;
		recovered = amount_at(budget->settle ? budget->settle : &in_result, compensation);
		if (recovered)
			ledger_change(
				ledger_account(ledger, &meter->account),
				amount_subtract(NULL, amount_compare(recovered, most) < 0 ? recovered : most),
				NULL);
	}
}
