/*
 * model_call.c
 *		The attempts of a model call: reserve, send, settle, retry, fall back.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "budget/budget.h"
#include "decide/decide.h"
#include "decide/prompt.h"
#include "decide/status.h"
#include "decide/wording.h"
#include "engine/attachment.h"
#include "engine/attempt.h"
#include "engine/command.h"
#include "engine/fork.h"
#include "engine/model_call.h"
#include "engine/request.h"
#include "engine/server_wait.h"
#include "engine/shortfall.h"
#include "function/function.h"
#include "model/attachment.h"
#include "model/trouble.h"
#include "tool/tool.h"
#include "trace/context.h"
#include "util/fault.h"
#include "util/ids.h"
#include "util/text.h"

/* With retries alone, a provider that asks for a longer wait than this is left for the fallback. */
#define LONGEST_WAIT_BEFORE_FALLBACK_MS 60000

/*
 * An address that has never answered is probably wrong, so it is not tried again after a failure
 * to connect that took this long.
 */
#define SLOW_FAILURE_MS 10000

/* The estimate errs high, so a window that seems to leave less may well leave more. */
#define LEAST_WINDOW_LEFT 256

/*
 * A batch keeps its requests in memory until it commits.  Once their files reach this size,
 * further calls with files wait for a later batch.
 */
#define MOST_ATTACHMENT_BYTES_PER_BATCH (INT64CONST(32) * 1024 * 1024)
#define WAIT_FOR_LATER_BATCH_MS 10

static const Finish finishes[] = {[MODEL_FINISH_STOP] = FINISH_STOP,
								  [MODEL_FINISH_TOOL_CALLS] = FINISH_TOOL_CALLS,
								  [MODEL_FINISH_LENGTH] = FINISH_LENGTH,
								  [MODEL_FINISH_PAUSED] = FINISH_PAUSED};

static const char *
fallback_of(const Call *call)
{
	const ModelDef *model = definition_model(call->name);

	return model && !call->detail.waits_alone ? model->fallback : NULL;
}

/* Ends the call and asks its question again in a new one, so that each keeps its own cost. */
static void
ask_anew(Batch *batch, Run *run, Call *call, Outcome outcome, const char *model, CallDetail detail)
{
	Call successor = {.step_id = call->step_id,
					  .parent_id = call->parent_id,
					  .message_id = call->message_id,
					  .ordinal = call->ordinal,
					  .kind = CALL_MODEL,
					  .purpose = call->purpose,
					  .name = model,
					  .args = call->args,
					  .detail = detail};

	successor.detail.estimated = false;
	successor.detail.refused_at = successor.detail.excused = 0;
	successor.detail.request_id = NULL;
	apply_outcome(batch, run, call, &outcome);
	apply_call(batch, run, &successor);
}

/*
 * Turns to the model's fallback.  After the last fallback, returns to the first model that was
 * left only because its server was in trouble, since that may have recovered.
 */
static void
turn_to_another(Batch *batch, Run *run, Call *call, Outcome outcome, bool is_for_good)
{
	const char *next = fallback_of(call);
	CallDetail detail = call->detail;

	if (next == NULL)
	{
		next = detail.stands_in_for;
		detail.stands_in_for = NULL;
		detail.waits_alone = is_for_good;
	}
	else if (!is_for_good && detail.stands_in_for == NULL)
		detail.stands_in_for = call->name;

	outcome.detail.fallback = next;
	if (next != NULL)
		ask_anew(batch, run, call, outcome, next, detail);
	else
		apply_outcome(batch, run, call, &outcome);
}

static void
give_up(Batch *batch, Run *run, Call *call, const char *reason_code, const char *reason)
{
	Outcome outcome = outcome_of(CALL_FAILED, reason_code, reason);

	if (strcmp(reason_code, "context_overflow") == 0 && call->purpose != PURPOSE_CHECK)
		apply_outcome(batch, run, call, &outcome);
	else
		turn_to_another(batch, run, call, outcome, true);
}

/*
 * A child cannot be retried, and a new one would make its writes again.  So it
 * is paused instead, with a call that has not waited yet.
 */
static void
stop_waiting(Batch *batch, Run *run, Call *call, const ModelReply *reply)
{
	Outcome outcome = outcome_of(
		CALL_FAILED, reply->error_code,
		psprintf("The server's trouble outlasts harness.max_server_wait: %s", reply->error));
	CallDetail detail = call->detail;

	FAULT_AT_COMMIT("server_wait.%s", "in_vain");
	if (run->parent_call_id == 0 || run_is_stopping(run))
	{
		apply_outcome(batch, run, call, &outcome);
		return;
	}
	detail.waiting_since = 0;
	outcome.detail.fallback = call->name;
	ask_anew(batch, run, call, outcome, call->name, detail);
	command_pause(batch, run, outcome.reason_code, outcome.reason);
}

/*
 * Servers refuse reasoning that they cannot verify, or do not know, in too many
 * wordings to list.  A refused request is not billed, so any that had reasoning
 * in it is tried without.
 */
static bool
ask_without_reasoning(Batch *batch, Run *run, Call *call, const ModelReply *reply)
{
	Situation situation = batch_situation(batch, run);
	const ModelDef *model = definition_model(call->name);
	Outcome outcome = outcome_of(CALL_FAILED, REPLAY_REFUSED, reply->error);
	int64 prefix;

	if (strcmp(reply->error_code, "invalid_request") != 0 || model == NULL ||
		!call_converses(call) ||
		!model_replays_reasoning(prompt_build(&situation, call, model, &prefix)))
		return false;
	ask_anew(batch, run, call, outcome, call->name, call->detail);
	return true;
}

/* False if the request had no file that the failure could be due to. */
static bool
deal_with_attachments(Batch *batch, Run *run, Call *call, const ModelReply *reply)
{
	Situation situation = batch_situation(batch, run);
	const ModelDef *model = definition_model(call->name);
	int64 prefix;
	const ModelRequest *request =
		model && model->server ? prompt_build(&situation, call, model, &prefix) : NULL;

	if (request == NULL || attachments_size(request) == 0)
		return false;
	if (request->can_spare_attachments)
		ask_anew(batch, run, call, outcome_of(CALL_FAILED, ATTACHMENT_REFUSED, reply->error),
				 call->name, call->detail);
	else if (model_blames_attachment(reply))
		give_up(batch, run, call, ATTACHMENT_REFUSED, reply->error);
	else
		return false;
	return true;
}

/*
 * A refusal that names no cause is put down to reasoning first, which is the
 * smaller loss.  An overflow is left to a summary, while one can help.
 */
static bool
deal_with_refusal(Batch *batch, Run *run, Call *call, const ModelReply *reply)
{
	Situation situation;

	if (strcmp(reply->error_code, "context_overflow") == 0)
	{
		situation = batch_situation(batch, run);
		return !(call_converses(call) &&
				 prompt_can_shrink(&situation, run_step(run, call->step_id))) &&
			   deal_with_attachments(batch, run, call, reply);
	}
	return (model_blames_attachment(reply) && deal_with_attachments(batch, run, call, reply)) ||
		   ask_without_reasoning(batch, run, call, reply) ||
		   (strcmp(reply->error_code, "invalid_request") == 0 &&
			deal_with_attachments(batch, run, call, reply));
}

static void
retry_or_give_up(Batch *batch, Run *run, Call *call, const ModelReply *reply)
{
	Setback setback = {reply->error_code, reply->error, reply->retry_after_ms,
					   strcmp(reply->error_code, "lost") == 0};

	if (!reply->retryable ||
		(fallback_of(call) && reply->retry_after_ms > LONGEST_WAIT_BEFORE_FALLBACK_MS) ||
		!attempt_again(batch, run, call, &setback))
		give_up(batch, run, call, reply->error_code, reply->error);
}

/* False if the failure is not one that is waited out. */
static bool
wait_for_server(Batch *batch, Run *run, Call *call, const ModelReply *reply, const HttpReply *http)
{
	switch (server_wait_consider(batch, run, call, http, reply, fallback_of(call) != NULL))
	{
		case WAIT_NOT_CALLED_FOR:
			if (http->outcome != HTTP_NOT_SENT || http->flight_ms < SLOW_FAILURE_MS)
				return false;
			give_up(batch, run, call, reply->error_code, reply->error);
			break;
		case WAIT_GOES_ON:
			break;
		case WAIT_GIVES_WAY:
			turn_to_another(batch, run, call,
							outcome_of(CALL_FAILED, reply->error_code, reply->error), false);
			break;
		case WAIT_IN_VAIN:
			if (call->detail.stands_in_for != NULL)
				give_up(batch, run, call, reply->error_code, reply->error);
			else
				stop_waiting(batch, run, call, reply);
			break;
	}
	return true;
}

/* Without the provider's figures: a reply is measured, and a lost one is charged its hold. */
static void
settle(Batch *batch, Run *run, Call *call, const ModelReply *reply)
{
	const ModelDef *model = definition_model(call->name);
	bool answered = reply->error_code == NULL;
	/* No prompt is empty, so an answer that reports no input tokens has no usable figures. */
	bool is_counted = reply->has_usage && !(answered && reply->usage.input_tokens == 0);
	bool estimated = !is_counted && (answered || reply->maybe_billed);
	ModelUsage usage = is_counted ? reply->usage : (ModelUsage){0};
	Numeric cost;

	if (estimated)
	{
		int64 written = model_estimate_text(reply->text);

		foreach_ptr(const ModelToolCall, tool_call, reply->tool_calls)
			written +=
				model_estimate_text(tool_call->name) + model_estimate_text(tool_call->arguments);
		usage.input_tokens = json_get_int(call->hold, "input_tokens", 0);
		usage.output_tokens = json_get_int(call->hold, "output_tokens", 0);
		if (answered)
			usage.output_tokens = Min(usage.output_tokens, written);

		/* A count of the output alone still includes reasoning, which the text does not show. */
		if (reply->has_usage && reply->usage.output_tokens > 0)
			usage.output_tokens = reply->usage.output_tokens;
		apply_notes(run, call, NULL, &(CallDetail){.estimated = true});
	}
	if (model == NULL)
		cost = NULL;
	else if (estimated && !answered)
		cost = model_worst_cost(model, usage.input_tokens, usage.output_tokens);
	else
		cost = model_cost(model, &usage);
	budget_settle(&batch->ledger, run, call->hold, usage.input_tokens + usage.output_tokens, cost,
				  answered);
	apply_usage(run, call, &usage, cost);
}

static void
add_reply(Batch *batch, Run *run, const Call *call, const ModelReply *reply, const Json *hold)
{
	Json *tool_calls = reply->tool_calls ? json_new_array() : NULL;

	foreach_ptr(const ModelToolCall, tool_call, reply->tool_calls)
	{
		Json *stored = json_set_string(json_new_object(), "id", tool_call->id);

		json_set_string(stored, "name", tool_call->name);
		json_push(tool_calls, json_set_string(stored, "arguments", tool_call->arguments));
	}
	apply_message(batch, run,
				  &(Message){.step_id = call->step_id,
							 .call_id = call->id,
							 .role = MESSAGE_ASSISTANT,
							 .purpose = SAYS_REPLY,
							 .content = reply->text,
							 .tool_calls = tool_calls,
							 .native = model_abridge_native(reply),
							 .author = json_get_string(hold, "origin"),
							 .prefix = json_get_int(hold, "prefix", 0)});
}

static Outcome
read_verdict(const Call *check, const char *text)
{
	return call_checks_claim(check) ? wording_read_claim(check, text)
									: wording_read_verdict(text, verdict_names);
}

/* "http" is NULL unless a server gave the reply. */
static void
take_reply(Batch *batch, Run *run, Call *call, ModelReply *reply, const HttpReply *http)
{
	const Json *hold = call->hold;
	bool converses = call_converses(call);
	const char *text;
	Outcome outcome;

	Assert(call->kind == CALL_MODEL && call->status == CALL_ATTEMPTED);
	if (call->detail.recorded != 0)
		apply_usage(run, call, &(ModelUsage){0}, NULL);
	else
		settle(batch, run, call, reply);
	apply_notes(run, call, NULL, &(CallDetail){.request_id = reply->request_id});
	if (reply->error_code == NULL && reply->finish == MODEL_FINISH_STOP)
		model_read_text_calls(reply, prompt_offer(run, call));
	if (reply->error_code)
	{
		if (!deal_with_refusal(batch, run, call, reply) &&
			(http == NULL || !wait_for_server(batch, run, call, reply, http)))
			retry_or_give_up(batch, run, call, reply);
		return;
	}

	text = text_trim(model_final_text(reply->text, reply->native));

	outcome = call->purpose == PURPOSE_CHECK
				  ? read_verdict(call, *text == '\0' && reply->finish == MODEL_FINISH_LENGTH
										   ? wording_cap_spent
										   : text)
				  : outcome_confirmed(converses ? NULL : json_new_string(text));
	outcome.detail.finish = finishes[reply->finish];
	outcome.detail.stray_call = reply->has_stray_call;
	outcome.detail.empty = (*text == '\0' || reply->has_stray_call) &&
						   reply->finish != MODEL_FINISH_PAUSED &&
						   (reply->tool_calls == NIL || !converses);
	apply_outcome(batch, run, call, &outcome);
	if (converses)
		add_reply(batch, run, call, reply, hold);
}

void
model_call_receive(Batch *batch, Run *run, Call *call, ModelReply *reply)
{
	take_reply(batch, run, call, reply, NULL);
}

void
model_call_arrive(Batch *batch, Run *run, Call *call, const HttpReply *http)
{
	ModelReply *reply =
		model_read_http_reply((EndpointApi) json_get_int(call->hold, "api", 0), http);

	if (reply->error_code)
		reply->retry_after_ms = trouble_stated_wait_ms(http);
	server_wait_count_flight(batch, run, http);
	take_reply(batch, run, call, reply, http);
}

void
model_call_abandon(Batch *batch, Run *run, Call *call)
{
	ModelReply *none = model_failure("lost", "", false);

	none->maybe_billed = call->ticket != 0 && !ids_contain(batch->unsent, call->ticket);
	if (call->ticket != 0)
		batch->abandoned = ids_append(batch->abandoned, call->ticket);
	settle(batch, run, call, none);
}

ModelReply *
model_call_function(const Batch *batch, Run *run, const Call *call)
{
	Situation situation = batch_situation(batch, run);
	const ModelDef *model = definition_model(call->name);
	const Function *function =
		model && model->function ? function_lookup(model->function, "request") : NULL;
	const FunctionArgument *argument = function ? linitial(function->arguments) : NULL;
	ModelRequest *request;
	int64 prefix;

	if (function == NULL)
		return model_failure("not_found", "The model's function no longer exists.", false);
	request = prompt_build(&situation, call, model, &prefix);
	request->max_output_tokens = json_get_int(call->hold, "output_tokens", 0);
	(void) attachments_load(request);
	return model_read_function_reply(tool_call_function(
		model->function, model->search_path,
		json_set(json_new_object(), argument->name, model_function_request(model, request)),
		false));
}

static int
script_position(const Run *run, const char *model)
{
	int position = 0;

	foreach_ptr(const Call, call, run->calls)
		position += call->kind == CALL_MODEL && call->status == CALL_CONFIRMED &&
					strcmp(call->name, model) == 0 && !fork_reply_was_anothers(run, call);
	return position;
}

static void
send_request(Batch *batch, Run *run, Call *call, const ModelDef *model, const ModelRequest *request,
			 Json *hold, bool shows_text)
{
	const char *wait = text_equal(call->reason_code, WAITS_FOR_SERVER) ? call->reason : NULL;
	const char *problem = NULL;
	const Endpoint *endpoint = endpoint_find_for_tenant(model->server, run->tenant_id, &problem);
	MemoryContext files = attachments_load(request);
	HttpRequest *http =
		endpoint ? model_http_request(model, endpoint, run->role_id, request, &problem) : NULL;

	batch->attachment_bytes += attachments_size(request);
	if (files != NULL)
		MemoryContextDelete(files);
	if (http == NULL)
	{
		apply_attempt(batch, run, call, 0, hold);
		model_call_receive(batch, run, call, model_failure("endpoint", problem, false));
		return;
	}
	apply_notes(run, call, NULL, &(CallDetail){.sent_hash = request_checksum(http->body)});
	trace_propagate(run, call, http);
	server_wait_mark(http, endpoint, model);
	http->streaming.shows_text = http->streaming.is_on && shows_text;
	http->timeout_ms = (int) Max(Min(http->timeout_ms, attempt_runtime_left_ms(batch, run) + 1), 1);
	apply_attempt(batch, run, call, attempt_send(batch, run, http),
				  json_set_int(hold, "api", endpoint->api));

	/* Most attempts of a wait are deferred at once, so only a reply ends it. */
	if (wait != NULL)
		apply_wait(batch, run, call, 0, WAITS_FOR_SERVER, wait);
}

static int64
output_cap(const ModelDef *model, int64 input_tokens)
{
	int64 left = model->context_tokens - input_tokens;

	return left >= LEAST_WINDOW_LEFT ? Min(model->max_output_tokens, left)
									 : model->max_output_tokens;
}

/* Up to the point of a fork no model is asked, and nothing is charged. */
static bool
answer_from_record(Batch *batch, Run *run, Call *call)
{
	CallDetail notes = {0};
	const char *author;
	ModelReply *reply = fork_recorded_reply(run, call, &notes.recorded, &author);

	if (reply == NULL)
		return false;
	apply_notes(run, call, NULL, &notes);
	apply_attempt(batch, run, call, 0, json_set_string(json_new_object(), "origin", author));
	model_call_receive(batch, run, call, reply);
	return true;
}

/* For request().  A cap is left out while it has only ever been the model's own. */
static void
note_what_is_asked(Run *run, Call *call, const ModelDef *model, const ModelRequest *request)
{
	CallDetail notes = {.version = model->version};

	if (request->max_output_tokens != model->max_output_tokens || call->detail.output_cap != 0)
		notes.output_cap = request->max_output_tokens;
	apply_notes(run, call, NULL, &notes);
}

void
model_call_attempt(Batch *batch, Run *run, Call *call)
{
	Situation situation = batch_situation(batch, run);
	const ModelDef *model = definition_model(call->name);
	ModelRequest *request;
	const Shortfall *shortfall;
	int64 input_tokens;
	int64 prefix;
	Json *hold;

	if (answer_from_record(batch, run, call))
		return;
	if (model == NULL)
	{
		give_up(batch, run, call, "not_found",
				psprintf("The model \"%s\" is no longer defined.", call->name));
		return;
	}
	if (model->server && batch->offline)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot drive a run whose model \"%s\" is behind a server", model->name),
				errdetail("No transaction may stay open across a network call."),
				errhint("Commit and let the workers run it, or define the model with \"replies\" "
						"or \"function\"."));

	request = prompt_build(&situation, call, model, &prefix);
	if (request->refusal != NULL)
	{
		give_up(batch, run, call, ATTACHMENT_REFUSED, request->refusal);
		return;
	}
	if (batch->attachment_bytes > MOST_ATTACHMENT_BYTES_PER_BATCH && attachments_size(request) > 0)
	{
		apply_wait(batch, run, call,
				   TimestampTzPlusMilliseconds(batch->now, WAIT_FOR_LATER_BATCH_MS),
				   call->reason_code, call->reason);
		return;
	}

	input_tokens = model_estimate_prompt(request);
	request->max_output_tokens = output_cap(model, input_tokens);
	shortfall = budget_hold(&batch->ledger, run, call, model, input_tokens,
							&request->max_output_tokens, batch->now, &hold);
	if (shortfall)
	{
		shortfall_handle(batch, run, call, shortfall);
		return;
	}

	json_set_string(json_set_int(hold, "prefix", prefix), "origin", prompt_author(model));
	note_what_is_asked(run, call, model, request);

	if (model->server)
		send_request(batch, run, call, model, request, hold,
					 decide_answers_unchecked(&situation, call));
	else
		apply_attempt(batch, run, call, 0, hold);
	if (model->replies)
		model_call_receive(batch, run, call,
						   model_scripted_reply(model, script_position(run, model->name)));
}
