/*
 * request.c
 *		Rebuilds the request of a past call of a model.
 *
 * A request is never stored, but the record is only added to.  So the record is
 * cut back to the time of the call, and the request is assembled again.
 */
#include "postgres.h"

#include "port/pg_crc32c.h"

#include "apply/apply.h"
#include "decide/prompt.h"
#include "engine/attachment.h"
#include "engine/request.h"
#include "store/run.h"

static void
cut_back(Run *run, const Call *call)
{
	List *calls = NIL;
	List *messages = NIL;
	Json *files = json_new_array();
	int news = 0;

	foreach_ptr(Call, earlier, run->calls)
	{
		if (earlier->id < call->id)
			calls = lappend(calls, earlier);
	}
	foreach_ptr(Message, message, run->messages)
	{
		if (call->message_id != 0
				? message->id <= call->message_id
				: message->call_id < call->id && message->created_at <= call->started_at)
			messages = lappend(messages, message);
	}
	foreach_ptr(const Event, event, store_events_after(run->id, 0))
	{
		Call *action = run_call(run, json_get_int(event->data, "action_id", 0));

		if (event->created_at <= call->started_at)
			news += strcmp(event->type, "run.message") == 0;
		else if (action && strcmp(event->type, "action.compensated") == 0)
			action->status = CALL_CONFIRMED;
	}
	run->calls = calls;
	run->messages = messages;
	json_foreach(description, run->attachments)
	{
		if (json_get_int(description, "news", 0) <= news)
			json_push(files, description);
	}
	run->attachments = files;
	if (run->news)
	{
		Json *told = json_copy(run->news);

		told->items = list_truncate(told->items, news);
		run->news = told;
	}
}

static const char *
body_for_server(const Run *run, const ModelDef *model, const ModelRequest *request)
{
	const char *problem = NULL;
	const Endpoint *endpoint = endpoint_find_for_tenant(model->server, run->tenant_id, &problem);
	const HttpRequest *http =
		endpoint ? model_http_request(model, endpoint, run->role_id, request, &problem) : NULL;

	if (http == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot rebuild a request to model \"%s\"", model->name),
				errdetail_internal("%s", problem));
	return http->body;
}

int64
request_checksum(const char *body)
{
	pg_crc32c crc;

	INIT_CRC32C(crc);
	COMP_CRC32C(crc, body, strlen(body));
	FIN_CRC32C(crc);
	return crc;
}

const char *
request_rebuild(int64 run_id, int64 call_id)
{
	Run *run = run_allocate(CurrentMemoryContext, run_id);
	Batch *batch;
	const Call *call;
	const ModelDef *model;
	Situation situation;
	ModelRequest *request;
	const char *body;
	int64 prefix;

	store_load(list_make1(run));
	batch = batch_begin(list_make1(run), true);
	call = run_call(run, call_id);
	if (call == NULL || call->kind != CALL_MODEL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("model call " INT64_FORMAT " does not exist", call_id));
	if (call->started_at == 0 || call->detail.recorded != 0)
		return NULL;

	cut_back(run, call);
	situation = batch_situation(batch, run);
	model = call->detail.version ? definition_model_version(call->detail.version)
								 : definition_require_model(call->name);
	situation.context_tokens = model->context_tokens;
	request = prompt_build(&situation, call, model, &prefix);
	request->max_output_tokens =
		call->detail.output_cap ? call->detail.output_cap : model->max_output_tokens;
	(void) attachments_load(request);
	if (model->server == NULL)
		return json_write(model_function_request(model, request));

	body = body_for_server(run, model, request);
	if (request_checksum(body) != call->detail.sent_hash)
		ereport(WARNING, errcode(ERRCODE_WARNING),
				errmsg("the request of model call " INT64_FORMAT " may differ from what was sent",
					   call_id),
				errdetail("Its server, its tools, its thread or the extension has changed since."));
	return body;
}
