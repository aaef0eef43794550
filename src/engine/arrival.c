/*
 * arrival.c
 *		Hands the reply to a request to the call or delivery that sent it.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "engine/arrival.h"
#include "engine/deliver.h"
#include "engine/model_call.h"
#include "engine/remote_call.h"
#include "util/ids.h"

static void
withdraw(Batch *batch, Run *run, Call *call)
{
	if (call->kind == CALL_MODEL)
	{
		batch->unsent = ids_append(batch->unsent, call->ticket);
		model_call_abandon(batch, run, call);
		apply_wait(batch, run, call, 0, NULL, NULL);
	}
	apply_withdrawal(run, call);
}

void
arrival_take(Batch *batch, Run *run, int64 ticket, const HttpReply *reply)
{
	static const HttpReply lost = {
		.outcome = HTTP_LOST, .error = "the server was restarted", .body = ""};

	reply = reply ? reply : &lost;
	foreach_ptr(Call, call, run->open_calls)
	{
		if (call->ticket != ticket)
			continue;
		apply_queueing(run, reply->queued_ms);
		if (http_was_returned(reply))
			withdraw(batch, run, call);
		else if (call->kind == CALL_MODEL)
			model_call_arrive(batch, run, call, reply);
		else
			remote_call_receive(batch, run, call, reply);
		return;
	}
	deliver_receive(batch, run, ticket, reply);
}
