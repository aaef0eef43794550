/*
 * fold_chat.c
 *		Folds the chunks of Chat Completions, as OpenAI and its imitators send them.
 */
#include "postgres.h"

#include "model/fold.h"
#include "model/provider.h"
#include "util/text.h"

/* Mistral's parts of one type go on from each other, and its thinking is parts again. */
static void
join_parts(Fold *fold, Json *parts, const Json *pieces)
{
	json_foreach(piece, pieces)
	{
		Json *last = last_item(parts);
		const Json *thinking = json_get(piece, "thinking");

		fold->has_output = true;
		if (has_type(last, "text") && has_type(piece, "text"))
			fold_append(fold, last, "text", json_get_string(piece, "text"));
		else if (has_type(last, "thinking") && json_is(thinking, JSON_KIND_ARRAY))
		{
			join_parts(fold, fold_member(fold, last, "thinking", JSON_KIND_ARRAY), thinking);
			fold_update_all(fold, last, piece, list_make1("thinking"));
		}
		else
			fold_push(fold, parts, piece);
	}
}

static const Json *
as_parts(const Json *content)
{
	Json *part = json_set_string(json_new_object(), "type", "text");

	if (json_is(content, JSON_KIND_ARRAY))
		return content;
	if (json_as_string(content) == NULL || content->text[0] == '\0')
		return json_new_array();
	return json_push(json_new_array(), json_set(part, "text", content));
}

/* One stream may have both strings and parts. */
static void
join_content(Fold *fold, Json *message, const Json *piece)
{
	Json *content = json_get(message, "content");

	json_foreach(part, as_parts(piece))
	{
		if (has_type(part, "text"))
			fold_show(fold, json_get_string(part, "text"));
	}

	if (json_is(piece, JSON_KIND_ARRAY) && !json_is(content, JSON_KIND_ARRAY))
		content = fold_set(fold, message, "content", as_parts(content));
	if (json_is(content, JSON_KIND_ARRAY))
		join_parts(fold, content, as_parts(piece));
	else
		fold_append(fold, message, "content", json_as_string(piece));
}

static void
join_function(Fold *fold, Json *holder, const char *key, const Json *piece)
{
	Json *function = piece ? fold_member(fold, holder, key, JSON_KIND_OBJECT) : NULL;
	const char *name = json_get_string(piece, "name");
	const Json *arguments = json_get(piece, "arguments");

	/* Some servers repeat the name with every piece of the arguments. */
	if (!text_equal(name, json_get_string(function, "name")))
		fold_append(fold, function, "name", name);
	if (json_is(arguments, JSON_KIND_STRING))
		fold_append(fold, function, "arguments", arguments->text);
	else
		fold_update(fold, function, "arguments", arguments);
}

/* Some servers give all their calls the same index, or none, and Gemini's may have no id. */
static bool
begins_another_call(const Json *call, const Json *piece)
{
	const char *id = json_get_string(call, "id");
	const char *new_id = json_get_string(piece, "id");
	const Json *function = json_get(piece, "function");
	const Json *arguments = json_get(json_get(call, "function"), "arguments");
	const Json *new_arguments = json_get(function, "arguments");

	if (is_blank(json_get_string(function, "name")))
		return false;
	if (!is_blank(id) && !is_blank(new_id) && strcmp(id, new_id) != 0)
		return true;
	return arguments && new_arguments && *json_display(new_arguments) == '{' &&
		   parse_whole_json(json_display(arguments)) != NULL;
}

static void
join_call(Fold *fold, Json *calls, const Json *piece)
{
	Json *call = fold_indexed(calls, piece);

	if (piece->kind != JSON_KIND_OBJECT)
		return;
	if (call == NULL || begins_another_call(call, piece))
		call = fold_push(fold, calls, json_new_object());
	fold_update_all(fold, call, piece, list_make1("function"));
	join_function(fold, call, "function", json_get(piece, "function"));
}

/* OpenRouter's text and summaries come in pieces, and a signature after the last. */
static void
join_reasoning_detail(Fold *fold, Json *details, const Json *piece)
{
	Json *last = last_item(details);
	const char *key = has_type(piece, "reasoning.text")		 ? "text"
					  : has_type(piece, "reasoning.summary") ? "summary"
															 : NULL;

	if (key == NULL || !has_type(last, json_get_string(piece, "type")) ||
		json_get_int(last, "index", 0) != json_get_int(piece, "index", 0) ||
		!is_blank(json_get_string(last, "signature")))
	{
		fold_push(fold, details, piece);
		return;
	}
	fold_append(fold, last, key, json_get_string(piece, key));
	fold_update_all(fold, last, piece, list_make1(unconstify(char *, key)));
}

static void
join_member(Fold *fold, Json *message, const char *key, const Json *value)
{
	if (strcmp(key, "content") == 0)
		join_content(fold, message, value);
	else if (strcmp(key, "function_call") == 0)
		join_function(fold, message, key, value);
	else if (strcmp(key, "tool_calls") == 0)
	{
		json_foreach(piece, value)
			join_call(fold, fold_member(fold, message, key, JSON_KIND_ARRAY), piece);
	}
	else if (strcmp(key, "reasoning_details") == 0)
	{
		json_foreach(piece, value)
			join_reasoning_detail(fold, fold_member(fold, message, key, JSON_KIND_ARRAY), piece);
	}
	else if (value->kind == JSON_KIND_STRING &&
			 names_contain(list_make3("reasoning", "reasoning_content", "refusal"), key))
		fold_append(fold, message, key, value->text);
	else
		fold_update(fold, message, key, value);
}

static void
join_choice(Fold *fold, const Json *piece)
{
	Json *choices = fold_member(fold, fold->body, "choices", JSON_KIND_ARRAY);
	Json *choice = json_length(choices) > 0 ? json_at(choices, 0)
											: fold_push(fold, choices, json_new_object());
	Json *message = fold_member(fold, choice, "message", JSON_KIND_OBJECT);
	const Json *delta = json_get(piece, "delta");

	/* A server that cannot stream may send its whole reply as one event. */
	if (delta == NULL && !fold->has_output)
		delta = json_get(piece, "message");
	json_foreach(member, json_is(delta, JSON_KIND_OBJECT) ? delta : NULL)
	{
		if (member->kind != JSON_KIND_NULL)
			join_member(fold, message, json_key(member, delta), member);
	}

	fold_update(fold, choice, "finish_reason", json_get(piece, "finish_reason"));
	fold_update(fold, choice, "native_finish_reason", json_get(piece, "native_finish_reason"));
	fold_update(fold, choice, "error", json_get(piece, "error"));
	fold->may_end |= !is_blank(json_get_string(piece, "finish_reason")) || json_get(piece, "error");
}

void
fold_chat_event(Fold *fold, const Json *event)
{
	const Json *choice = json_at(json_get(event, "choices"), 0);

	if (json_is(choice, JSON_KIND_OBJECT))
		join_choice(fold, choice);
	fold_update(fold, fold->body, "id", json_get(event, "id"));

	/* The first two are Moonshot's and Groq's places for it. */
	fold_update(fold, fold->body, "usage", json_get(choice, "usage"));
	fold_update(fold, fold->body, "usage", json_get(json_get(event, "x_groq"), "usage"));
	fold_update(fold, fold->body, "usage", json_get(event, "usage"));
}
