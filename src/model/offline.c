/*
 * offline.c
 *		Models that need no network: a function, or a script of replies.
 */
#include "postgres.h"

#include "model/provider.h"

Json *
model_function_request(const ModelDef *model, const ModelRequest *request)
{
	Prompt prompt = {
		.model = model,
		.request = request,
		.history = history_prepare(&openai_chat_provider, request->messages),
	};

	return openai_chat_provider.write_body(&prompt);
}

/* A function may return just the message, with its "usage" beside the content. */
static const Json *
as_completion(const Json *result)
{
	Json *choice = json_set(json_new_object(), "message", result);
	Json *completion = json_new_object();

	if (json_member(result, "content") == NULL && json_get(result, "tool_calls") == NULL)
		return result;
	json_set(completion, "choices", json_push(json_new_array(), choice));
	return json_set(completion, "usage", json_get(result, "usage"));
}

ModelReply *
model_read_function_reply(const Json *result)
{
	ModelReply *reply = reply_read(&openai_chat_provider, as_completion(result));

	/* Unlike a network, a function would only do the same again. */
	if (reply->error_code && strcmp(reply->error_code, "malformed") == 0)
		reply->retryable = false;
	return reply;
}

static void
add_scripted_call(ModelReply *reply, const Json *call, int position)
{
	reply_add_call(reply, psprintf("call_%d_%d", position + 1, list_length(reply->tool_calls) + 1),
				   json_get_string(call, "tool"), json_get(call, "args"));
	reply->finish = MODEL_FINISH_TOOL_CALLS;
}

ModelReply *
model_scripted_reply(const ModelDef *model, int position)
{
	const Json *entry = json_at(model->replies, position);
	ModelReply *reply = reply_new();

	if (entry == NULL)
		return model_failure("invalid_request",
							 psprintf("model \"%s\" has run out of replies: the run needs reply "
									  "%d, and the script has %d",
									  model->name, position + 1, json_length(model->replies)),
							 false);
	if (entry->kind == JSON_KIND_OBJECT)
		add_scripted_call(reply, entry, position);
	else if (entry->kind == JSON_KIND_ARRAY)
	{
		json_foreach(call, entry)
			add_scripted_call(reply, call, position);
	}
	else
		reply->text = pstrdup(json_display(entry));
	return reply;
}
