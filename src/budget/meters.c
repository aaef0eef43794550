/*
 * meters.c
 *		Which budgets a call counts toward, and under which keys.
 */
#include "postgres.h"

#include "budget/internal.h"
#include "budget/usage.h"
#include "definition/contract.h"
#include "store/separation.h"
#include "util/ids.h"
#include "util/text.h"

/* These are stored, and all but the last name a limit in a contract, after "max_". */
static const char *const quantity_names[] = {[QUANTITY_TOKENS] = "tokens",
											 [QUANTITY_COST] = "cost",
											 [QUANTITY_MODEL_CALLS] = "model_calls",
											 [QUANTITY_TOOL_CALLS] = "tool_calls",
											 [QUANTITY_OTHER] = "other"};

bool
account_is_of_step(const Account *account)
{
	return account->run_id != 0 && strncmp(account->budget, "step.", strlen("step.")) == 0;
}

Json *
meter_to_json(const Meter *meter)
{
	Json *json = json_new_object();

	json_set_string(json, "budget", meter->account.budget);
	json_set_string(json, "key", meter->account.key);
	json_set_string(json, "quantity", quantity_names[meter->quantity]);
	if (!TIMESTAMP_IS_NOBEGIN(meter->account.period_start))
		json_set_int(json, "period", meter->account.period_start);
	if (meter->account.run_id != 0)
		json_set_int(json, "run", meter->account.run_id);

	/* A step's ceiling never changes, and its run may never open the account. */
	if (account_is_of_step(&meter->account))
		json_set(json, "max", json_new_numeric(meter->account.max));
	return json;
}

Meter *
meter_from_json(const Json *json)
{
	Meter *meter = palloc0(sizeof(Meter));

	meter->account.budget = json_get_string(json, "budget");
	meter->account.key = json_get_string(json, "key");
	meter->account.period_start = json_get_int(json, "period", DT_NOBEGIN);
	if (!TIMESTAMP_IS_NOBEGIN(meter->account.period_start))
		meter->account.tenant_id = json_get_string(json, "tenant");
	meter->account.run_id = json_get_int(json, "run", 0);
	meter->account.max = json_as_numeric(json_get(json, "max"));
	while (meter->quantity < QUANTITY_OTHER &&
		   !text_equal(quantity_names[meter->quantity], json_get_string(json, "quantity")))
		meter->quantity++;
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
			meters = lappend(meters, limit_meter(run, psprintf("step.max_%s", quantity_names[i]),
												 psprintf(INT64_FORMAT, step->id), (Quantity) i,
												 ceilings[i]));
	}
	return meters;
}

/*
 * Until a run has a child nobody else counts toward these, and keeping
 * rows would double what a batch writes.
 */
List *
meters_standard(const Run *run)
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

List *
meters_further(const Run *run, int64 step_id)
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

List *
meters_own(const Run *run, int64 step_id)
{
	return list_concat(meters_standard(run), meters_further(run, step_id));
}

bool
budget_applies(const BudgetDef *budget, const Run *run, const ToolDef *tool)
{
	if (budget->agent && !text_equal(budget->agent, run_ruling_agent(run)))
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

bool
budget_is_divided(const BudgetDef *budget)
{
	foreach_ptr(const ValuePath, path, budget->per)
	{
		if (path->root == PATH_TENANT_ID)
			return false;
	}
	return !budget->shared && separation_tenant_setting() != NULL;
}

Shortfall *
budget_unmeasurable(const char *budget, const char *reason)
{
	Shortfall *shortfall = palloc0(sizeof(Shortfall));

	shortfall->kind = SHORT_UNMEASURABLE;
	shortfall->budget = budget;
	shortfall->reason = psprintf("Budget \"%s\" %s.", budget, reason);
	shortfall->told = psprintf("A budget %s.", reason);
	return shortfall;
}

Meter *
meter_of_budget(const BudgetDef *budget, const CallValues *values, TimestampTz now,
				Shortfall **shortfall)
{
	Meter *meter = palloc0(sizeof(Meter));
	List *parts = NIL;

	foreach_ptr(const ValuePath, path, budget->per)
	{
		parts = lappend(parts, unconstify(Json *, value_at(path, values)));
		if (value_as_key(llast(parts)) == NULL)
		{
			*shortfall = budget_unmeasurable(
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
	if (values->run->tenant_id != NULL && budget_is_divided(budget))
	{
		meter->account.tenant_id = values->run->tenant_id;
		meter->account.key = ledger_tenant_key(values->run->tenant_id, meter->account.key);
	}
	meter->account.max = budget->max;
	budget_window(budget, now, &meter->account.period_start, &meter->resets_at);
	return meter;
}

List *
meters_defined(const CallValues *values, TimestampTz now, Shortfall **shortfall)
{
	List *meters = NIL;

	foreach_ptr(const BudgetDef, budget, definition_budgets())
	{
		Meter *meter = budget_applies(budget, values->run, values->tool)
						   ? meter_of_budget(budget, values, now, shortfall)
						   : NULL;

		if (meter)
			meters = lappend(meters, meter);
	}
	return meters;
}

List *
meters_for_models(const List *meters)
{
	List *kept = NIL;

	foreach_ptr(Meter, meter, meters)
	{
		if (meter->quantity != QUANTITY_TOOL_CALLS)
			kept = lappend(kept, meter);
	}
	return kept;
}

List *
meters_for_tool(const Call *call, const CallValues *values, TimestampTz now, Shortfall **shortfall)
{
	List *meters = meters_defined(values, now, shortfall);

	foreach_ptr(Meter, meter,
				values->tool->price ? meters_further(values->run, call->step_id) : NIL)
	{
		if (meter->quantity == QUANTITY_COST)
			meters = lappend(meters, meter);
	}
	return meters;
}

List *
meters_accounts(const List *meters)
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
	List *meters = meters_own(run, 0);

	/* call_tool() asks no model but a judge, and should not queue behind those that do. */
	if (run_has_model(run) || run->contract->critique == CRITIQUE_ACTIONS)
		meters = list_concat(meters, meters_defined(&(CallValues){.run = run}, now, &ignored));
	foreach_ptr(const Call, call, run->open_calls)
	{
		json_foreach(held, json_get(call->hold, "accounts"))
			meters = lappend(meters, meter_from_json(held));
	}
	return meters_accounts(meters);
}

Json *
budget_accounts_for_child(const Run *run, const Call *call)
{
	Json *accounts = json_new_array();

	foreach_ptr(const Meter, meter, meters_own(run, call->step_id))
		json_push(accounts, meter_to_json(meter));
	return accounts;
}

List *
budgets_for(const Run *run, const ToolDef *tool)
{
	List *budgets = NIL;

	foreach_ptr(BudgetDef, budget, definition_budgets())
	{
		if (budget_applies(budget, run, tool))
			budgets = lappend(budgets, budget);
	}
	return budgets;
}

bool
budget_covers_tool(const Run *run, const ToolDef *tool)
{
	return tool->price != NULL || budgets_for(run, tool) != NIL;
}

List *
budget_lock_keys(const Call *call, const CallValues *values, TimestampTz now)
{
	Shortfall *ignored = NULL;
	List *keys = NIL;

	foreach_ptr(const Meter, meter, meters_for_tool(call, values, now, &ignored))
	{
		if (meter->budget)
			keys = ids_append(keys, ledger_lock_key(&meter->account));
	}
	return keys;
}

List *
budget_credit_keys(const Json *spent)
{
	List *keys = NIL;

	json_foreach(entry, spent)
	{
		const Meter *meter = meter_from_json(entry);

		if (meter->account.run_id == 0)
			keys = ids_append(keys, ledger_lock_key(&meter->account));
	}
	return keys;
}
