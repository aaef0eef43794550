/*
 * fold_events.c
 *		Folds the events of the Responses API, of Anthropic's and of Gemini's.
 *
 * Providers add kinds of events without notice, so an unknown one is passed over.
 */
#include "postgres.h"

#include "model/fold.h"
#include "model/provider.h"
#include "util/text.h"

/* The last event has the whole response, though some gateways leave its output out. */
static void
end_response(Fold *fold, const Json *response)
{
	Json *whole = json_copy(response);

	if (json_length(json_get(whole, "output")) == 0)
		json_set(whole, "output", json_get(fold->body, "output"));
	fold_replace(fold, whole);
	fold->has_ended = true;
}

void
fold_responses_event(Fold *fold, const Json *event)
{
	const Json *item = json_get(event, "item");
	const Json *response = json_get(event, "response");

	if (has_type(event, "response.output_item.added"))
	{
		fold->has_output = true;
		fold->in_commentary = text_equal(json_get_string(item, "phase"), "commentary");
	}
	else if (has_type(event, "response.output_text.delta") && !fold->in_commentary)
		fold_show(fold, json_get_string(event, "delta"));
	else if (has_type(event, "response.output_item.done"))
		fold_push(fold, fold_member(fold, fold->body, "output", JSON_KIND_ARRAY), item);
	else if (json_is(response, JSON_KIND_OBJECT) &&
			 (has_type(event, "response.completed") || has_type(event, "response.incomplete") ||
			  has_type(event, "response.failed") || has_type(event, "response.done")))
		end_response(fold, response);
}

/* Until the message ends, a block has its "index", and its arguments so far in "partial_json". */
static void
begin_block(Fold *fold, const Json *event)
{
	Json *content = fold_member(fold, fold->body, "content", JSON_KIND_ARRAY);
	Json *block = fold_push(fold, content, json_get(event, "content_block"));

	fold_set(fold, block, "index", json_get(event, "index"));
	if (has_type(block, "text"))
		fold_show(fold, json_get_string(block, "text"));
	fold->has_output = true;
}

/* A delta names its pieces as the block names the members that they belong to. */
static void
extend_block(Fold *fold, const Json *event)
{
	Json *block = fold_indexed(json_get(fold->body, "content"), event);
	const Json *delta = json_get(event, "delta");

	json_foreach(piece, json_is(delta, JSON_KIND_OBJECT) ? delta : NULL)
	{
		const char *key = json_key(piece, delta);

		if (strcmp(key, "citation") == 0)
			fold_push(fold, fold_member(fold, block, "citations", JSON_KIND_ARRAY), piece);
		else if (strcmp(key, "type") != 0)
			fold_append(fold, block, key, json_as_string(piece));
	}
	if (has_type(block, "text"))
		fold_show(fold, json_get_string(delta, "text"));
}

/* Arguments that are not JSON, as when the cap cut them off, stay as the model wrote them. */
static void
end_message(Fold *fold)
{
	json_foreach(block, json_get(fold->body, "content"))
	{
		const char *written = json_get_string(block, "partial_json");

		if (block->kind != JSON_KIND_OBJECT)
			continue;
		if (written != NULL && !is_blank(written))
		{
			const Json *input = json_parse(written, strlen(written), NULL);

			fold->size -= strlen(written);
			fold_set(fold, block, "input", input ? input : json_new_string(written));
		}
		json_remove(block, "partial_json");
		json_remove(block, "index");
	}
	fold->has_ended = true;
}

void
fold_anthropic_event(Fold *fold, const Json *event)
{
	if (has_type(event, "message_start"))
		fold_update_all(fold, fold->body, json_get(event, "message"), NIL);
	else if (has_type(event, "content_block_start"))
		begin_block(fold, event);
	else if (has_type(event, "content_block_delta"))
		extend_block(fold, event);
	else if (has_type(event, "message_delta"))
	{
		fold_update_all(fold, fold->body, json_get(event, "delta"), NIL);
		fold_update(fold, fold->body, "usage", json_get(event, "usage"));
	}
	else if (has_type(event, "message_stop"))
		end_message(fold);
}

/* A part with anything more, such as a signature, must go back as it came. */
static bool
is_plain_text(const Json *part)
{
	return json_get_string(part, "text") &&
		   json_length(part) == (json_member(part, "thought") ? 2 : 1);
}

static void
join_part(Fold *fold, Json *parts, const Json *part)
{
	Json *last = last_item(parts);
	bool is_thought = json_get_bool(part, "thought");

	if (is_plain_text(last) && is_plain_text(part) && json_get_bool(last, "thought") == is_thought)
		fold_append(fold, last, "text", json_get_string(part, "text"));
	else
		fold_push(fold, parts, part);
	if (!is_thought)
		fold_show(fold, json_get_string(part, "text"));
	fold->has_output = true;
}

/* Each event is a small reply, and none marks the end. */
void
fold_gemini_event(Fold *fold, const Json *event)
{
	const Json *piece = json_at(json_get(event, "candidates"), 0);
	Json *candidates;
	Json *candidate;
	Json *content;

	fold_update(fold, fold->body, "responseId", json_get(event, "responseId"));
	fold_update(fold, fold->body, "promptFeedback", json_get(event, "promptFeedback"));
	fold_update_all(fold, fold_member(fold, fold->body, "usageMetadata", JSON_KIND_OBJECT),
					json_get(event, "usageMetadata"), list_make1("candidatesTokensDetails"));
	fold->may_end |= json_get(json_get(event, "promptFeedback"), "blockReason") ||
					 json_get(piece, "finishReason");
	if (!json_is(piece, JSON_KIND_OBJECT))
		return;

	candidates = fold_member(fold, fold->body, "candidates", JSON_KIND_ARRAY);
	candidate = json_length(candidates) > 0 ? json_at(candidates, 0)
											: fold_push(fold, candidates, json_new_object());
	content = fold_member(fold, candidate, "content", JSON_KIND_OBJECT);
	fold_update(fold, candidate, "finishReason", json_get(piece, "finishReason"));
	fold_update(fold, candidate, "finishMessage", json_get(piece, "finishMessage"));
	json_foreach(part, json_get(json_get(piece, "content"), "parts"))
		join_part(fold, fold_member(fold, content, "parts", JSON_KIND_ARRAY), part);
}
