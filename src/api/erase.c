/*
 * erase.c
 *		erase_tenant().
 *
 * It refuses while a run is unfinished.  To cancel one is to make calls, whose
 * outcomes must be recorded, and that cannot be part of one transaction.
 */
#include "postgres.h"

#include "api/access.h"
#include "api/arguments.h"
#include "store/erase.h"
#include "tool/value.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_erase_tenant);

static pg_noreturn void
report_in_use(const char *tenant_id, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
			errmsg("cannot erase tenant \"%s\" while the workers are serving it", tenant_id),
			errdetail_internal("%s", detail), errhint("Try again."));
}

static void
refuse_if_unfinished(const char *tenant_id, Census census)
{
	if (census.unfinished > 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot erase tenant \"%s\", which has unfinished runs", tenant_id),
				errdetail("It has " INT64_FORMAT ", of which the first is run " INT64_FORMAT ".",
						  census.unfinished, census.first_unfinished),
				errhint("Cancel them with harness.cancel(), settle unknown outcomes with "
						"harness.resolve(), and wait for them to end."));
}

Datum
harness_erase_tenant(PG_FUNCTION_ARGS)
{
	const char *tenant_id = required_text(fcinfo, 0, "tenant_id");
	List *run_ids;
	bool is_free;
	Census census;

	access_require_admin_command("erase a tenant");
	if (*tenant_id == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"tenant_id\" must not be empty"));
	argument_owner_id(tenant_id, "tenant_id");

	/* Check before locking, so that live runs are not held up, and again after, to be sure. */
	run_ids = erase_find_runs(tenant_id);
	refuse_if_unfinished(tenant_id, erase_census(run_ids));
	is_free = erase_lock_runs(run_ids);
	census = erase_census(run_ids);
	refuse_if_unfinished(tenant_id, census);
	if (!is_free)
		report_in_use(tenant_id, "One of its events is being delivered to a hook.");

	if (!erase_tenant_rows(tenant_id, value_as_key(json_new_string(tenant_id)), run_ids) ||
		erase_find_runs(tenant_id) != NIL)
		report_in_use(tenant_id, "A run was started for it meanwhile.");
	if (census.undelivered > 0)
		ereport(WARNING, errmsg_plural("%lld event was erased before it was delivered",
									   "%lld events were erased before they were delivered",
									   census.undelivered, (long long) census.undelivered));
	PG_RETURN_INT64(list_length(run_ids));
}
