/*
 * remote_call.c
 *		The attempts of an HTTP or MCP call, once it has passed the gate.
 *
 * Every attempt carries the same key.  A write that may have arrived is sent
 * again only if its receiver takes that for the same call; and from then on
 * only a clear answer ends it, since a later failure to connect proves nothing.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "decide/effect.h"
#include "engine/attempt.h"
#include "engine/remote_call.h"
#include "gate/gate.h"
#include "gate/room.h"
#include "remote/remote.h"
#include "trace/context.h"
#include "util/text.h"

#define HTTP_NOT_FOUND 404
#define HTTP_GONE 410
#define HTTP_PRECONDITION_FAILED 412

bool
remote_call_may_have_acted(const Call *call)
{
	return call_is_remote(call) && call->detail.writes &&
		   (call->ticket != 0 || call->detail.maybe_done);
}

static void
confirm(Batch *batch, Run *run, Call *call, const RemoteReply *reply)
{
	bool writes = call->detail.writes;

	/* A write has happened even if its reply is useless; a read has not. */
	Outcome outcome = outcome_of(reply->result || writes ? CALL_CONFIRMED : CALL_FAILED,
								 reply->reason_code, reply->reason);

	outcome.result = reply->result || !writes ? reply->result : json_new_null();
	outcome.files = reply->result ? reply->files : NIL;
	outcome.wrote = writes;
	apply_outcome(batch, run, call, &outcome);
}

static bool
says_not_found(const Call *call, const RemoteReply *reply)
{
	int64 status = json_get_int(reply->response, "status", 0);

	return call->kind == CALL_HTTP && (status == HTTP_NOT_FOUND || status == HTTP_GONE);
}

/*
 * A resend can be refused because the first attempt worked: what it deleted is
 * gone, or what it made exists.  Where the receiver can be asked, that is surer.
 */
static bool
refusal_ends_doubt(const Call *call, const RemoteReply *reply)
{
	return call->kind == CALL_HTTP && !reply->inconclusive && !says_not_found(call, reply) &&
		   json_get_int(reply->response, "status", 0) != HTTP_PRECONDITION_FAILED &&
		   !call->detail.reconcile && !json_get(call->detail.effect, "reconcile");
}

static void
take_reply(Batch *batch, Run *run, Call *call, const RemoteReply *reply, bool lost)
{
	bool writes = call->detail.writes;
	bool maybe_done = writes && (reply->outcome == REMOTE_UNKNOWN || call->detail.maybe_done);
	bool is_settled = reply->outcome == REMOTE_REFUSED && refusal_ends_doubt(call, reply);
	bool may_repeat =
		!maybe_done || gate_passed_tool(call)->idempotent ||
		(call->purpose == PURPOSE_COMPENSATE && !gate_passed_tool(call)->never_repeats);
	CallDetail notes = {.maybe_done = maybe_done};
	Outcome outcome = outcome_of(maybe_done && !is_settled ? CALL_UNKNOWN : CALL_FAILED,
								 reply->reason_code, reply->reason);

	if (says_not_found(call, reply) ||
		(reply->outcome == REMOTE_CONFIRMED && reply->reason == NULL))
		notes.response = reply->response;
	apply_notes(run, call, NULL, &notes);
	apply_ticket(run, call, 0);
	batch->must_last |= writes;

	if (reply->outcome == REMOTE_CONFIRMED)
		confirm(batch, run, call, reply);
	else if (!may_repeat || !reply->retryable ||
			 !attempt_again(
				 batch, run, call,
				 &(Setback){reply->reason_code, reply->reason, reply->retry_after_ms, lost}))
		apply_outcome(batch, run, call, &outcome);
}

void
remote_call_receive(Batch *batch, Run *run, Call *call, const HttpReply *reply)
{
	RemoteReply *read = remote_read_reply(gate_passed_tool(call), reply);

	if (text_equal(read->reason_code, "result_too_large") && room_is_shared(run, call))
	{
		read->reason = psprintf("%s Alone, the call would have more room.", read->reason);
		read->retryable = false;
	}
	take_reply(batch, run, call, read, reply->outcome == HTTP_LOST);
}

void
remote_call_send(Batch *batch, Run *run, Call *call)
{
	const char *problem = NULL;
	HttpRequest *request;

	Assert(call_phase(call) == PHASE_TO_SEND);
	if (batch->offline)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot drive a run whose tool \"%s\" is behind a server", call->name),
				errdetail("No transaction may stay open across a network call."),
				errhint("Commit, and let the workers run it."));

	request = remote_request(gate_passed_tool(call), effect_role(run, call, NULL), call->args,
							 call->idempotency_key, &problem);
	if (request)
	{
		request->max_reply_bytes = room_for_reply(run, call);
		request->is_unrepeatable = call->detail.writes && (!gate_passed_tool(call)->idempotent ||
														   run->contract->limits.max_retries == 0);
		trace_propagate(run, call, request);
		apply_ticket(run, call, attempt_send(batch, run, request));
	}
	else
		take_reply(batch, run, call,
				   &(RemoteReply){REMOTE_NOT_SENT, .reason_code = "not_sent", .reason = problem},
				   false);
}
