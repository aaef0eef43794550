/*
 * budget.c
 *		set_budget().
 */
#include "postgres.h"

#include "utils/guc.h"

#include "api/access.h"
#include "api/arguments.h"
#include "budget/budget.h"
#include "store/separation.h"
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

/* With no tenant, given or set, the ceiling is for that key of every tenant. */
static const char *
key_of_tenant(const BudgetDef *budget, const char *key, const char *tenant_id)
{
	if (!budget_is_divided(budget))
	{
		if (tenant_id != NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("argument \"tenant_id\" does not apply to budget \"%s\"", budget->name),
					errdetail(
						"It is shared, its key names the tenant, or tenants are not kept apart."));
		return key;
	}
	if (tenant_id == NULL)
		tenant_id = GetConfigOption(separation_tenant_setting(), true, false);
	return tenant_id && *tenant_id ? ledger_tenant_key(tenant_id, key) : key;
}

Datum
harness_set_budget(PG_FUNCTION_ARGS)
{
	Numeric max = PG_ARGISNULL(2) ? NULL : PG_GETARG_NUMERIC(2);
	const BudgetDef *budget;
	const char *key;

	access_require_admin_command("set a budget");
	budget = definition_require_budget(required_name(fcinfo, 0, "name"));
	if (max && (numeric_is_nan(max) || numeric_is_inf(max) || amount_compare(max, NULL) < 0))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"max\" must be a finite number, 0 or more"));
	key = read_key(budget, required_text(fcinfo, 1, "key"));
	ledger_set_ceiling(
		budget->name,
		key_of_tenant(budget, key, argument_owner_id(optional_text(fcinfo, 3), "tenant_id")), max);
	PG_RETURN_VOID();
}
