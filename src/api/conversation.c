/*
 * conversation.c
 *		The part of harness.conversation that is an approver's.
 */
#include "postgres.h"

#include "funcapi.h"
#include "miscadmin.h"

#include "api/access.h"
#include "gate/approval.h"
#include "store/conversation.h"
#include "store/family.h"
#include "store/run.h"
#include "store/thread.h"
#include "util/compat.h"
#include "util/ids.h"

PG_FUNCTION_INFO_V1(harness_conversation_to_decide);

static List *
runs_behind_open_matters(void)
{
	List *ids = NIL;

	/* A role sees its own runs' rows anyway, if it has the level for that. */
	foreach_ptr(const Call, call,
				conversation_open_matters(access_has(ACCESS_RUN) ? GetUserId() : InvalidOid))
	{
		const Run *run = store_peek(call->run_id);

		if (run == NULL || !access_in_tenant(run) ||
			!approval_may_decide(approval_risk(call), call->detail.approver, GetUserId(), true,
								 false))
			continue;
		run = store_family_head(run);
		if (run)
			ids = list_concat(ids, thread_run_ids(run));
	}
	return ids;
}

/*
 * The rows come from harness.conversation itself, read as the extension's owner.  That view
 * calls this function, but the owner is a monitor and gets no rows here, which ends the
 * recursion.
 */
Datum
harness_conversation_to_decide(PG_FUNCTION_ARGS)
{
	List *ids = access_has(ACCESS_APPROVE) && !access_has(ACCESS_MONITOR)
					? runs_behind_open_matters()
					: NIL;
	Rows rows = ids ? conversation_rows(ids) : (Rows){0};

	InitMaterializedSRF(fcinfo, 0);
	for (int i = 0; i < rows.count; i++)
		tuplestore_puttuple(((ReturnSetInfo *) fcinfo->resultinfo)->setResult, rows.tuples[i]);
	return (Datum) 0;
}
