/*
 * budget.c
 *		set_budget().
 */
#include "postgres.h"

#include "api/access.h"
#include "api/arguments.h"
#include "budget/budget.h"
#include "util/amount.h"

PG_FUNCTION_INFO_V1(harness_set_budget);

/* A key is written as harness.budget_usage shows it. */
static const char *
read_key(const BudgetDef *budget, const char *written)
{
	int count = list_length(budget->per);
	const Json *parts = count > 1 ? json_parse(written, strlen(written), NULL) : json_new_array();
	const char *key = NULL;

	if (count <= 1 && *written)
		parts = json_push(json_new_array(), json_new_string(written));
	if (json_is(parts, JSON_KIND_ARRAY) && json_length(parts) == count)
		key = budget_key(json_items(parts));
	if (key == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("\"%s\" is not a key of budget \"%s\"", written, budget->name),
				count > 1
					? errhint("Write a JSON array of %d values, in the order of \"per\".", count)
				: count == 0 ? errhint("The budget has no \"per\", so its one key is ''.")
							 : 0);
	return key;
}

Datum
harness_set_budget(PG_FUNCTION_ARGS)
{
	Numeric max = PG_ARGISNULL(2) ? NULL : PG_GETARG_NUMERIC(2);
	const BudgetDef *budget;

	access_require_admin_command("set a budget");
	budget = definition_require_budget(required_name(fcinfo, 0, "name"));
	if (max && (numeric_is_nan(max) || numeric_is_inf(max) || amount_compare(max, NULL) < 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"max\" must be a finite number, 0 or more"));
	ledger_set_ceiling(budget->name, read_key(budget, required_text(fcinfo, 1, "key")), max);
	PG_RETURN_VOID();
}
