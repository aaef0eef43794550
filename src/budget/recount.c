/*
 * recount.c
 *		Fills a new or changed budget's accounts with what the record shows for its period.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "budget/internal.h"
#include "budget/recount.h"
#include "budget/usage.h"
#include "definition/contract.h"
#include "definition/spec.h"
#include "model/model.h"
#include "store/definition.h"
#include "store/key_lock.h"
#include "store/run.h"
#include "tool/tool.h"
#include "util/amount.h"
#include "util/ids.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define RUNS_AT_A_TIME 100

typedef struct Total
{
	uint64 hash; /* of the account's key */
	Account account;
} Total;

typedef struct Recount
{
	const BudgetDef *budget;
	TimestampTz now;
	TimestampTz since;
	bool skips_held;	  /* a call in flight is left to settle with the accounts that it holds */
	MemoryContext memory; /* of the totals */
	HTAB *totals;
} Recount;

static int64
recount_key(const char *tool)
{
	return key_for("recount", tool);
}

void
budget_await_recount(const char *tool)
{
	keys_lock_shared(ids_append(NIL, recount_key(tool)));
}

void
budget_hold_back_calls(const List *tools)
{
	List *keys = NIL;

	foreach_ptr(const char, tool, tools)
		keys = ids_append(keys, recount_key(tool));
	keys_lock(keys);
}

static void
add(Recount *recount, const Account *name, Numeric amount)
{
	uint64 hash = text_hash(name->key, 0);
	MemoryContext caller = MemoryContextSwitchTo(recount->memory);
	bool found;
	Total *total = hash_search(recount->totals, &hash, HASH_ENTER, &found);
	Numeric before;

	if (!found)
		total->account =
			(Account){.key = pstrdup(name->key), .tenant_id = text_copy(name->tenant_id)};
	before = total->account.used;
	MemoryContextSwitchTo(caller);
	amount = amount_add(before, amount);

	MemoryContextSwitchTo(recount->memory);
	total->account.used = amount_copy(amount);
	if (before)
		pfree(before);
	MemoryContextSwitchTo(caller);
}

/* A call in flight settles with the accounts that it holds.  Any other must count it now. */
static bool
holds(const Call *call, const Account *account)
{
	json_foreach(entry, json_get(call->hold, "accounts"))
	{
		if (entry_is_of_account(entry, account))
			return true;
	}
	return false;
}

static void
count_model_call(Recount *recount, const Run *run, const Call *call)
{
	Shortfall *unmeasurable = NULL;
	const Meter *meter =
		meter_of_budget(recount->budget, &(CallValues){.run = run}, recount->now, &unmeasurable);
	const ModelDef *model = definition_model(call->name);
	const Json *hold = meter && !holds(call, &meter->account) ? call->hold : NULL;

	if (meter == NULL)
		return;
	if (meter->quantity == QUANTITY_TOKENS)
		add(recount, &meter->account,
			int64_to_numeric(call->input_tokens + call->output_tokens + hold_tokens(hold)));
	else if (hold && model && model->price)
		add(recount, &meter->account,
			amount_add(call->cost, model_worst_cost(model, json_get_int(hold, "input_tokens", 0),
													json_get_int(hold, "output_tokens", 0))));
	else
		add(recount, &meter->account, call->cost);
}

static void
normalise(void *argument)
{
	CallValues *values = argument;

	values->args = tool_normal_arguments(values->tool, values->args);
}

static Numeric
recovered_of(const Recount *recount, const Run *run, const Call *action, Numeric amount)
{
	if (text_equal(action->detail.compensate, UNDO_TOOL))
		return budget_recovered(recount->budget, NULL, amount);
	foreach_newest(const Call, call, run->calls)
	{
		const Call *resolution;

		if (call->detail.settled != RESOLUTION_COMPENSATED ||
			call_recovered_action(call) != action->id)
			continue;
		resolution = run_last_child(run, call, PURPOSE_RESOLVE);
		return budget_recovered(
			recount->budget,
			&(CallValues){run, NULL, call->args, resolution ? resolution->result : call->result},
			amount);
	}
	return NULL;
}

static void
count_action(Recount *recount, const Run *run, const Call *call, const ToolDef *tool)
{
	CallValues values = {run, tool, call->args, call->result};
	Shortfall *unmeasurable = NULL;
	const Meter *meter;
	Numeric amount;

	/* If the tool has changed so that the arguments no longer convert, they count as they are. */
	ErrorData *error = subtransaction_try(normalise, &values);

	if (error && subtransaction_error_is_transient(error))
		ReThrowError(error);
	meter = meter_of_budget(recount->budget, &values, recount->now, &unmeasurable);
	if (meter == NULL || holds(call, &meter->account))
		return;

	amount = budget_tool_amount(meter, &values, &unmeasurable);
	if (unmeasurable && recount->budget->settle)
	{
		values.result = NULL;
		amount = budget_tool_amount(meter, &values, &unmeasurable);
	}
	if (amount && call->status == CALL_COMPENSATED)
		amount = amount_subtract(amount, recovered_of(recount, run, call, amount));
	if (amount_compare(amount, NULL) > 0)
		add(recount, &meter->account, amount);
}

/* A child run is charged when it starts, however it ends. */
static bool
was_charged(const Call *action)
{
	return action->purpose != PURPOSE_RECONCILE && !action->detail.dry_run &&
		   (action->kind == CALL_CHILD || call_is_open(action) ||
			action->status == CALL_CONFIRMED || action->status == CALL_COMPENSATED);
}

static void
count_run(Recount *recount, Run *run)
{
	run->contract = contract_read(run->contract_json);
	foreach_ptr(const Call, call, run->calls)
	{
		const ToolDef *tool = call_is_action(call) ? definition_tool(call->name) : NULL;

		if (call->started_at == 0 || call->started_at < recount->since ||
			(call->hold && recount->skips_held))
			continue;
		if (call->kind == CALL_MODEL && budget_applies(recount->budget, run, NULL))
			count_model_call(recount, run, call);
		else if (tool && was_charged(call) && budget_applies(recount->budget, run, tool))
			count_action(recount, run, call, tool);
	}
}

static List *
count_record(Recount *recount)
{
	HASHCTL control = {
		.keysize = sizeof(uint64), .entrysize = sizeof(Total), .hcxt = CurrentMemoryContext};
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness recount", ALLOCSET_DEFAULT_SIZES);
	List *accounts = NIL;
	int64 after_id = 0;
	HASH_SEQ_STATUS scan;

	recount->memory = MemoryContextSwitchTo(scratch);
	recount->totals =
		hash_create("harness recount", 64, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	for (List *runs;
		 (runs = store_load_calls_since(recount->since, after_id, RUNS_AT_A_TIME)) != NIL;
		 MemoryContextReset(scratch))
	{
		foreach_ptr(Run, run, runs)
		{
			CHECK_FOR_INTERRUPTS();
			count_run(recount, run);
			after_id = Max(after_id, run->id);
		}
	}
	MemoryContextSwitchTo(recount->memory);
	MemoryContextDelete(scratch);

	hash_seq_init(&scan, recount->totals);
	for (Total *total; (total = hash_seq_search(&scan)) != NULL;)
		accounts = lappend(accounts, &total->account);
	return accounts;
}

static char *
path_texts(const List *paths)
{
	List *texts = NIL;

	foreach_ptr(const ValuePath, path, paths)
		texts = lappend(texts, unconstify(char *, path->text));
	return names_join(texts, " ");
}

/* Does an account of one mean the same as the other's of that key? */
static bool
measure_alike(const BudgetDef *a, const BudgetDef *b)
{
	return a->measure == b->measure && budget_is_divided(a) == budget_is_divided(b) &&
		   text_equal(a->amount.text, b->amount.text) &&
		   strcmp(path_texts(a->per), path_texts(b->per)) == 0;
}

static bool
count_alike(const BudgetDef *a, const BudgetDef *b)
{
	return measure_alike(a, b) && a->period_months == b->period_months &&
		   a->period_usecs == b->period_usecs && a->zone == b->zone &&
		   text_equal(a->agent, b->agent) &&
		   strcmp(names_join(a->tools, " "), names_join(b->tools, " ")) == 0 &&
		   text_equal(a->settle ? a->settle->text : NULL, b->settle ? b->settle->text : NULL);
}

static void
await_calls_under_way(const BudgetDef *budget)
{
	if (budget->measure != MEASURE_TOKENS)
		budget_hold_back_calls(budget->tools ? budget->tools : definition_names(DEFINITION_TOOL));
	ledger_lock_budget(budget->name);
}

void
budget_recount(const BudgetDef *budget, const BudgetDef *old)
{
	Recount recount = {budget};
	Period period = {.keeps_use = old == NULL || measure_alike(budget, old)};
	TimestampTz old_start = DT_NOEND;
	TimestampTz end;

	if (old && count_alike(budget, old))
		return;
	await_calls_under_way(budget);

	recount.now = GetCurrentTimestamp();
	budget_window(budget, recount.now, &period.start, &end);
	if (old)
		budget_window(old, recount.now, &old_start, &end);

	/*
	 * Pruned runs cannot be recounted, so the old period's use is kept if that period lies within
	 * the new one.
	 */
	period.earlier_start = old && old_start >= period.start ? old_start : period.start;

	/* Without a period, a budget counts from when it was first defined. */
	recount.since = period.start;
	if (TIMESTAMP_IS_NOBEGIN(period.start))
		recount.since = Min(store_budget_first_time(budget->name),
							TIMESTAMP_IS_NOBEGIN(old_start) ? DT_NOEND : old_start);

	ledger_replace_use(budget->name, &period, count_record(&recount));
}

void
budget_divide(const BudgetDef *budget)
{
	Recount recount = {budget, GetCurrentTimestamp(), .skips_held = true};
	TimestampTz start;
	TimestampTz end;

	budget_window(budget, recount.now, &start, &end);
	if (!budget_is_divided(budget) || !ledger_has_plain_use(budget->name, start))
		return;
	await_calls_under_way(budget);
	recount.since = TIMESTAMP_IS_NOBEGIN(start) ? store_budget_first_time(budget->name) : start;
	ledger_divide_use(budget->name, start, count_record(&recount));
}
