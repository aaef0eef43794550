/*
 * reply.c
 *		The parts of reading a reply that are the same for every API.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "model/provider.h"

/* No model reads or writes so many tokens in one call. */
#define MAX_PLAUSIBLE_TOKENS INT64CONST(100000000)

/* Stays negative when plausible counts are added to it. */
#define NO_COUNT (-MAX_PLAUSIBLE_TOKENS * 100)

/* Each call becomes a row, and each id is compared with the others. */
#define MAX_CALLS_IN_REPLY 1000

ModelReply *
reply_new(void)
{
	ModelReply *reply = palloc0(sizeof(ModelReply));

	reply->retry_after_ms = -1;
	reply->maybe_billed = true;
	reply->text = "";
	return reply;
}

/* Reads the body of a reply whose status was a success. */
ModelReply *
reply_read(const Provider *provider, const Json *body)
{
	ModelReply *reply = reply_new();
	Json *turn = provider->read_body(body, reply);
	bool paused = reply->finish == MODEL_FINISH_PAUSED;

	if (reports_error(body))
		reply_fail_with_error(reply, body);
	else if (turn == NULL && reply->error_code == NULL)
		reply_fail(reply, "malformed", psprintf("the reply is not a model's: %s", json_write(body)),
				   true);
	if (reply->error_code)
	{
		reply->text = "";
		reply->tool_calls = NIL;
		return reply;
	}

	if (reply->tool_calls != NIL && reply->finish != MODEL_FINISH_LENGTH)
		reply->finish = MODEL_FINISH_TOOL_CALLS;

	/* No provider takes back a turn that is empty, or all reasoning. */
	if (reply->tool_calls != NIL || !is_blank(reply->text) || (paused && json_length(turn) > 0))
		reply->native = native_wrap(provider, turn, paused);
	return reply;
}

static bool
id_is_taken(const ModelReply *reply, const char *id)
{
	foreach_ptr(const ModelToolCall, call, reply->tool_calls)
	{
		if (strcmp(call->id, id) == 0)
			return true;
	}
	return false;
}

/* A digest of the call, so that ids differ between turns and yet can be reproduced. */
static const char *
make_up_id(const ModelReply *reply, const ModelToolCall *call)
{
	uint32 digest = (uint32) reply->usage.input_tokens;
	const char *id;

	digest = hash_combine(digest, string_hash(call->name, NAMEDATALEN));
	digest = hash_combine(
		digest, hash_bytes((const unsigned char *) call->arguments, (int) strlen(call->arguments)));
	digest += list_length(reply->tool_calls);
	do
		id = psprintf("c%08x", digest++);
	while (id_is_taken(reply, id));
	return id;
}

/* Any of the three may be NULL.  Returns NULL once the reply has failed for its size. */
ModelToolCall *
reply_add_call(ModelReply *reply, const char *id, const char *name, const Json *arguments)
{
	ModelToolCall *call;

	if (list_length(reply->tool_calls) >= MAX_CALLS_IN_REPLY)
	{
		reply_fail(reply, "reply_too_large",
				   psprintf("the reply has more than %d tool calls", MAX_CALLS_IN_REPLY), false);
		return NULL;
	}
	call = palloc(sizeof(ModelToolCall));
	call->name = name ? name : "";
	call->arguments = arguments ? json_display(arguments) : "";
	if (is_blank(call->arguments))
		call->arguments = "{}";
	call->id = is_blank(id) || id_is_taken(reply, id) ? make_up_id(reply, call) : id;
	reply->tool_calls = lappend(reply->tool_calls, call);
	return call;
}

/* Negative if the counter is missing or cannot be true. */
int64
usage_count(const Json *usage, const char *key)
{
	int64 count = json_get_int(usage, key, NO_COUNT);

	return count < 0 || count > MAX_PLAUSIBLE_TOKENS ? NO_COUNT : count;
}

int64
usage_optional_count(const Json *usage, const char *key)
{
	return json_get(usage, key) ? usage_count(usage, key) : 0;
}

/* Figures that cannot be true are not used at all: the caller charges an estimate. */
void
reply_set_usage(ModelReply *reply, ModelUsage usage)
{
	if (usage.input_tokens < 0 || usage.output_tokens < 0 || usage.cached_tokens < 0 ||
		usage.cache_write_tokens < 0)
		return;
	usage.cached_tokens = Min(usage.cached_tokens, usage.input_tokens);
	usage.cache_write_tokens =
		Min(usage.cache_write_tokens, usage.input_tokens - usage.cached_tokens);
	reply->usage = usage;
	reply->has_usage = true;
}

void
reply_read_openai_usage(ModelReply *reply, const Json *counters, const char *input_key,
						const char *output_key)
{
	/* DeepSeek's, Mistral's and Together's names for the cached tokens. */
	static const char *const cache_keys[] = {"prompt_cache_hit_tokens", "num_cached_tokens",
											 "cached_tokens"};
	const Json *details = json_get(counters, psprintf("%s_details", input_key));
	int64 total = usage_count(counters, "total_tokens");
	ModelUsage usage = {
		.input_tokens = usage_count(counters, input_key),
		.output_tokens = usage_count(counters, output_key),
		.cached_tokens = usage_optional_count(details, "cached_tokens"),
		.cache_write_tokens = usage_optional_count(details, "cache_write_tokens"),
	};

	for (size_t i = 0; i < lengthof(cache_keys) && usage.cached_tokens == 0; i++)
		usage.cached_tokens = usage_optional_count(counters, cache_keys[i]);

	/* LiteLLM passes on Anthropic's name. */
	if (usage.cache_write_tokens == 0)
		usage.cache_write_tokens = usage_optional_count(counters, "cache_creation_input_tokens");

	/* Gemini's thinking shows only in the total. */
	if (usage.output_tokens >= 0)
		usage.output_tokens = Max(usage.output_tokens, total - usage.input_tokens);
	reply_set_usage(reply, usage);
}
