/*
 * find.c
 *		find_runs() and to_decide().
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "api/access.h"
#include "api/arguments.h"
#include "gate/approval.h"
#include "store/conversation.h"
#include "store/family.h"
#include "store/run.h"
#include "store/search.h"
#include "util/compat.h"
#include "util/spelling.h"
#include "util/text.h"

#define MAX_FOUND_RUNS 10000

PG_FUNCTION_INFO_V1(harness_find_runs);
PG_FUNCTION_INFO_V1(harness_to_decide);

static const char *
optional_status(FunctionCallInfo fcinfo, int position)
{
	const char *name = optional_name(fcinfo, position);
	int status = name ? spelling_position(run_status_names, name) : 0;

	if (status < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unrecognized status \"%s\"", name));
	return name ? run_status_names[status] : NULL;
}

/* Narrows a search as the policy on harness.run would.  False if that leaves nothing. */
static bool
confine_to_caller(Search *search)
{
	const char *tenant = access_visible_tenant();

	if (access_has(ACCESS_MONITOR))
		return true;
	if (tenant && search->tenant_id && !text_equal(tenant, search->tenant_id))
		return false;
	search->starter = GetUserId();
	search->tenant_id = tenant ? tenant : search->tenant_id;
	return access_has(ACCESS_RUN);
}

Datum
harness_find_runs(PG_FUNCTION_ARGS)
{
	Search search = {.words = optional_label(fcinfo, 0),
					 .status = optional_status(fcinfo, 1),
					 .agent = optional_name(fcinfo, 2),
					 .tenant_id = optional_text(fcinfo, 3),
					 .user_id = optional_text(fcinfo, 4),
					 .before = PG_ARGISNULL(5) ? PG_INT64_MAX : PG_GETARG_INT64(5),
					 .max_rows = required_bigint(fcinfo, 6, "max_rows")};
	Rows rows;

	if (search.max_rows > MAX_FOUND_RUNS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot find more than %d runs at once", MAX_FOUND_RUNS),
				errhint("Ask for the next ones with the argument \"before\"."));
	rows = confine_to_caller(&search) ? search_runs(&search) : (Rows){0};
	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < rows.count; i++)
		tuplestore_puttuple(((ReturnSetInfo *) fcinfo->resultinfo)->setResult, rows.tuples[i]);
	return (Datum) 0;
}

/* A child run has no conversation of its own. */
static int64
turn_of(const Run *run)
{
	const Run *head = store_family_head(run);

	return head ? head->id : 0;
}

Datum
harness_to_decide(PG_FUNCTION_ARGS)
{
	const ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	bool approves = access_has(ACCESS_APPROVE);

	InitMaterializedSRF(fcinfo, 0);
	foreach_ptr(const Call, call, conversation_open_matters(InvalidOid))
	{
		const Run *run = store_peek(call->run_id);

		if (run && !access_is_outside_agent(run) &&
			approval_may_decide(approval_risk(call), call->detail.approver, GetUserId(),
								approves && access_in_tenant(run), access_owns(run)))
			tuplestore_putvalues(result->setResult, result->setDesc,
								 (Datum[]){Int64GetDatum(call->id), Int64GetDatum(turn_of(run))},
								 (bool[]){false, false});
	}
	return (Datum) 0;
}
