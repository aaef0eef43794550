/*
 * gemini.c
 *		Gemini's generateContent API, at Google AI and on Vertex AI.
 *
 * A turn is the array of a candidate's parts.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

#define GENERATION_CONFIG "generationConfig"

/* Google's own clients take these beside the other options, and move them. */
static const char *const generation_options[] = {
	"temperature",		"topP",			 "topK", "seed", "stopSequences", "presencePenalty",
	"frequencyPenalty", "thinkingConfig"};

static Json *
object_with(const char *key, const Json *value)
{
	return json_set(json_new_object(), key, value);
}

static Json *
text_part(const char *text)
{
	return object_with("text", json_new_string(text));
}

static Json *
add_attachments(Json *parts, const ModelMessage *message)
{
	foreach_ptr(const Attachment, attachment, message->attachments)
	{
		Json *blob = object_with("mimeType", json_new_string(attachment->media.type));

		json_push(parts,
				  object_with("inlineData", json_set_string(blob, "data", attachment->base64)));
	}
	return parts;
}

/*
 * Gemini's names begin with a letter or "_", and a tool's may begin with a digit
 * or "-".  Those get "_" in front, and so do the names that they could then be
 * mistaken for.
 */
static bool
needs_underscore(const char *name)
{
	return strspn(name + strspn(name, "_"), "0123456789-") > 0;
}

static const char *
name_for_gemini(const char *name)
{
	return needs_underscore(name) ? psprintf("_%s", name) : name;
}

static const char *
name_from_gemini(const char *name)
{
	return name && name[0] == '_' && needs_underscore(name) ? name + 1 : name;
}

/* Results are matched by order, so another model's calls need no ids. */
static const Json *
rebuild_parts(const ModelMessage *message)
{
	Json *parts = json_new_array();
	const char *signature = GEMINI_NO_SIGNATURE;

	if (!is_blank(message->text))
		json_push(parts, text_part(message->text));
	foreach_ptr(const ModelToolCall, call, message->tool_calls)
	{
		Json *wire = object_with("name", json_new_string(name_for_gemini(call->name)));

		json_set(wire, "args", replayable_input(call->arguments));
		json_push(parts, json_set_string(object_with("functionCall", wire), "thoughtSignature",
										 signature));
		signature = NULL;
	}
	return parts;
}

static List *
calls_among(const Json *parts)
{
	List *calls = NIL;

	json_foreach(part, parts)
	{
		if (json_is(json_get(part, "functionCall"), JSON_KIND_OBJECT))
			calls = lappend(calls, json_get(part, "functionCall"));
	}
	return calls;
}

/* A result stays text: within an object, Gemini would read "$ref" as a reference to a file. */
static Json *
result_part(const ModelMessage *message, const Json *call)
{
	Json *result =
		json_set(object_with("id", json_get(call, "id")), "name", json_get(call, "name"));

	json_set(result, "response",
			 object_with(message->is_error ? "error" : "output", json_new_string(message->text)));
	if (message->attachments != NIL)
		json_set(result, "parts", add_attachments(json_new_array(), message));
	return object_with("functionResponse", result);
}

static void
add_content(Json *contents, const char *role, const Json *parts)
{
	json_push(contents, json_set(new_text_message(role, NULL), "parts", parts));
}

/* All results of a turn make one content, which must hold nothing else. */
static Json *
write_contents(const List *history)
{
	Json *contents = json_new_array();
	Json *parts = NULL;
	ModelRole last_role = MODEL_ROLE_ASSISTANT;
	const List *calls = NIL;

	foreach_ptr(const ModelMessage, message, history)
	{
		if (message->role == MODEL_ROLE_ASSISTANT)
		{
			const Json *turn = message->native ? native_turn(&gemini_provider, message->native)
											   : rebuild_parts(message);

			add_content(contents, "model", turn);
			calls = calls_among(turn);
		}
		else if (message->role != last_role)
		{
			parts = json_new_array();
			add_content(contents, "user", parts);
		}

		if (message->role == MODEL_ROLE_USER)
			json_push(add_attachments(parts, message), text_part(message->text));
		else if (message->role == MODEL_ROLE_TOOL && json_length(parts) < list_length(calls))
			json_push(parts, result_part(message, list_nth(calls, json_length(parts))));
		last_role = message->role;
	}
	return contents;
}

static Json *
write_tools(const Prompt *prompt)
{
	Json *declarations = json_new_array();

	foreach_ptr(const ModelTool, tool, prompt->request->tools)
	{
		Json *declaration = schema_describe_tool(json_new_object(), tool, SCHEMA_FOR_GEMINI);

		json_push(declarations, json_set_string(declaration, "name", name_for_gemini(tool->name)));
	}
	return json_push(json_new_array(), object_with("functionDeclarations", declarations));
}

/* Google reads top_p as topP, and refuses a request that has a member under both names. */
static Json *
with_camel_case_keys(const Json *object)
{
	Json *renamed = json_new_object();

	foreach_ptr(const char, key, json_is(object, JSON_KIND_OBJECT) ? object->keys : NIL)
	{
		char *camel = pstrdup(key);
		char *out = camel;

		for (const char *in = key; *in; in++)
			*out++ = (char) (in[0] == '_' && in[1] != '\0' ? pg_ascii_toupper(*++in) : *in);
		*out = '\0';
		json_set(renamed, camel, json_member(object, key));
	}
	return renamed;
}

static Json *
arrange_options(const Json *given)
{
	Json *options = with_camel_case_keys(given);
	Json *config = with_camel_case_keys(json_get(options, GENERATION_CONFIG));

	for (size_t i = 0; i < lengthof(generation_options); i++)
	{
		json_set(config, generation_options[i], json_member(options, generation_options[i]));
		json_remove(options, generation_options[i]);
	}
	json_remove(options, "structuredOutput");
	return json_set(options, GENERATION_CONFIG, config);
}

/* Results have had parts since Gemini 3. */
static const List *
history_for_model(const Prompt *prompt)
{
	const char *model = prompt->model->model;

	if (strstr(model, "gemini-1.") || strstr(model, "gemini-2."))
		return history_move_result_attachments(prompt->history);
	return prompt->history;
}

static Json *
write_body(const Prompt *prompt)
{
	const ModelRequest *request = prompt->request;
	Json *body = json_new_object();
	Json *config = json_new_object();

	if (!is_blank(request->system))
		json_set(body, "systemInstruction",
				 object_with("parts", json_push(json_new_array(), text_part(request->system))));
	if (request->tools != NIL)
		json_set(body, "tools", write_tools(prompt));
	json_set(body, "contents", write_contents(history_for_model(prompt)));
	if (schema_output_fit(prompt) != SCHEMA_FIT_NONE)
	{
		json_set_string(config, "responseMimeType", "application/json");
		json_set(config, "responseJsonSchema",
				 schema_for_output(request->output_schema, SCHEMA_FOR_GEMINI));
	}
	json_set(body, GENERATION_CONFIG, config);
	options_lay_over(body, arrange_options(prompt->model->options));

	/* A budget's hold rests on these two. */
	json_set_int(config, "maxOutputTokens", request->max_output_tokens);
	json_remove(config, "candidateCount");
	if (request->tools == NIL)
		json_remove(body, "toolConfig");
	return body;
}

/* A counter that is 0 is left out. */
static void
read_usage(const Json *counters, ModelReply *reply)
{
	reply_set_usage(reply,
					(ModelUsage){
						.input_tokens = usage_count(counters, "promptTokenCount") +
										usage_optional_count(counters, "toolUsePromptTokenCount"),
						.cached_tokens = usage_optional_count(counters, "cachedContentTokenCount"),
						.output_tokens = usage_optional_count(counters, "candidatesTokenCount") +
										 usage_optional_count(counters, "thoughtsTokenCount"),
					});
}

/*
 * Returns the part as it is to be replayed.  It gets no id unless it had one, which older
 * models refuse.
 */
static Json *
read_call(const Json *part, ModelReply *reply)
{
	const Json *wire = json_get(part, "functionCall");
	const char *id = json_get_string(wire, "id");
	const ModelToolCall *call = reply_add_call(
		reply, id, name_from_gemini(json_get_string(wire, "name")), json_get(wire, "args"));
	Json *replay = json_new_object();

	if (call == NULL)
		return NULL;
	json_set_string(replay, "id", is_blank(id) ? NULL : call->id);
	json_set_string(replay, "name", name_for_gemini(replayable_name(call->name)));
	json_set(replay, "args", replayable_input(call->arguments));
	return json_set(json_copy(part), "functionCall", replay);
}

static Json *
read_parts(const Json *parts, ModelReply *reply)
{
	Json *turn = json_new_array();
	StringInfoData text;

	initStringInfo(&text);
	json_foreach(part, parts)
	{
		const char *piece = json_get_string(part, "text");

		if (reply->error_code || part->kind != JSON_KIND_OBJECT)
			continue;
		if (piece && !json_get_bool(part, "thought"))
			appendStringInfoString(&text, piece);

		/* An empty part is refused, unless it carries a signature. */
		if (json_is(json_get(part, "functionCall"), JSON_KIND_OBJECT))
			json_push(turn, read_call(part, reply));
		else if (json_length(part) > (text_equal(piece, "") ? 1 : 0))
			json_push(turn, part);
	}
	reply->text = text.data;
	return turn;
}

static Json *
read_body(const Json *body, ModelReply *reply)
{
	const Json *candidate = json_at(json_get(body, "candidates"), 0);
	const Json *feedback = json_get(body, "promptFeedback");
	const char *blocked = json_get_string(feedback, "blockReason");
	const char *reason = json_get_string(candidate, "finishReason");
	Json *turn;

	read_usage(json_get(body, "usageMetadata"), reply);
	if (!json_is(candidate, JSON_KIND_OBJECT))
	{
		const char *message = json_get_string(feedback, "blockReasonMessage");

		if (blocked)
			reply_refuse(reply, message ? psprintf("%s: %s", blocked, message) : blocked);
		return NULL;
	}
	turn = read_parts(json_get(json_get(candidate, "content"), "parts"), reply);

	/* In this API, no reason means that the model has not stopped. */
	reply_read_stop(reply, is_blank(reason) ? "FINISH_REASON_UNSPECIFIED" : reason,
					json_get_string(candidate, "finishMessage"));
	return turn;
}

static bool
holds_reasoning(const Json *turn)
{
	json_foreach(part, turn)
	{
		if (json_get(part, "thoughtSignature") || json_get_bool(part, "thought"))
			return true;
	}
	return false;
}

const Provider gemini_provider = {
	.name = "gemini",
	.write_body = write_body,
	.read_body = read_body,
	.holds_reasoning = holds_reasoning,
};
