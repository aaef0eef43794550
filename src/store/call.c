/*
 * call.c
 *		Questions about one call.
 */
#include "postgres.h"

#include "store/call.h"
#include "util/text.h"

/* Each list is in the order of its enum, and ends with NULL. */
const char *const call_kind_names[] = {"model", "sql", "builtin", "person", "child",
									   "http",	"mcp", "hook",	  NULL};
const char *const call_purpose_names[] = {
	"act", "admit",		"context",	  "plan",	 "check",	"summarise", "approve",
	"ask", "reconcile", "compensate", "resolve", "deliver", NULL};
const char *const call_status_names[] = {"intended",	"attempted", "unknown",	 "confirmed",
										 "failed",		"blocked",	 "rejected", "cancelled",
										 "compensated", "expired",	 "stale",	 NULL};
const char *const verdict_names[] = {"none", "pass", "fail", "unsure", "unreadable", NULL};

static CallPhase
phase_when_attempted(const Call *call)
{
	switch (call->kind)
	{
		case CALL_MODEL:
			return call->ticket != 0 ? PHASE_IN_FLIGHT : PHASE_FOR_JOB;
		case CALL_HTTP:
		case CALL_MCP:
		case CALL_HOOK:
			return call->ticket != 0 ? PHASE_IN_FLIGHT : PHASE_TO_SEND;
		case CALL_PERSON:
		case CALL_CHILD:
			return PHASE_AWAITED;
		case CALL_SQL:
		case CALL_BUILTIN:
			/* These commit together with their outcomes. */
			break;
	}
	elog(ERROR, "call " INT64_FORMAT " of kind \"%s\" cannot be attempted", call->id,
		 call_kind_names[call->kind]);
}

CallPhase
call_phase(const Call *call)
{
	switch (call->status)
	{
		case CALL_INTENDED:
			/*
			 * A model's attempts are its requests.  Any other call has its first once it is
			 * counted.
			 */
			return call->kind != CALL_MODEL && call->attempts > 0 ? PHASE_FOR_JOB : PHASE_NEW;
		case CALL_ATTEMPTED:
			return phase_when_attempted(call);
		case CALL_UNKNOWN:
			return PHASE_IN_DOUBT;
		case CALL_CONFIRMED:
		case CALL_FAILED:
		case CALL_BLOCKED:
		case CALL_REJECTED:
		case CALL_CANCELLED:
		case CALL_COMPENSATED:
		case CALL_EXPIRED:
		case CALL_STALE:
			return PHASE_ENDED;
	}
	pg_unreachable();
}

bool
call_is_open(const Call *call)
{
	return call->status <= CALL_UNKNOWN;
}

bool
call_is_action(const Call *call)
{
	return call->idempotency_key != NULL;
}

bool
call_is_remote(const Call *call)
{
	switch (call->kind)
	{
		case CALL_HTTP:
		case CALL_MCP:
			return true;
		case CALL_MODEL:
		case CALL_SQL:
		case CALL_BUILTIN:
		case CALL_PERSON:
		case CALL_CHILD:
		case CALL_HOOK:
			return false;
	}
	pg_unreachable();
}

bool
call_is_recovery(const Call *call)
{
	return call->purpose == PURPOSE_COMPENSATE || call->purpose == PURPOSE_RECONCILE;
}

int64
call_recovered_action(const Call *call)
{
	return json_get_int(call->detail.effect, "action", 0);
}

bool
call_converses(const Call *call)
{
	return call->purpose == PURPOSE_ACT || call->purpose == PURPOSE_PLAN;
}

/* Passing the gate clears the reason, and only an attempt that failed leaves one again. */
bool
call_has_had_setback(const Call *call)
{
	return call->reason_code != NULL;
}

/* Only a judge who is sure can refuse an answer for what it claims. */
bool
call_did_not_pass(const Call *call)
{
	return call_checks_claim(call) ? call->verdict == VERDICT_FAIL : call->verdict > VERDICT_PASS;
}

bool
call_has_usable_result(const Call *call)
{
	return call->status == CALL_CONFIRMED && call->result && !call->reason &&
		   !call->detail.withheld;
}

bool
call_checks_claim(const Call *call)
{
	return call->purpose == PURPOSE_CHECK && text_equal(call->detail.criterion_kind, CLAIM_CHECK);
}

const Json *
call_shown_result(const Call *call)
{
	return call->detail.withheld ? json_new_string("(withheld by a guard)") : call->result;
}

const char *
call_shown_reason(const Call *call)
{
	return call->detail.told ? call->detail.told : call->reason;
}

Outcome
outcome_confirmed(const Json *result)
{
	return (Outcome){.status = CALL_CONFIRMED, .result = result};
}

Outcome
outcome_of(CallStatus status, const char *reason_code, const char *reason)
{
	return (Outcome){.status = status, .reason_code = reason_code, .reason = reason};
}

Outcome
outcome_of_internal_error(const char *message)
{
	return (Outcome){.status = CALL_FAILED,
					 .reason_code = "internal_error",
					 .reason = message,
					 .detail.ends_run = true};
}
