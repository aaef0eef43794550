/*
 * estimate.c
 *		Counts tokens without a tokenizer, erring high.
 *
 * No tokenizer makes more than one token of a byte, and every byte counts as
 * one here, except in what looks like a word.  docs/reference/models.md has
 * the bound that follows.
 *
 * The estimate divided by the true count, for samples of up to 60,000
 * characters.  The two groups of languages are coreutils' messages, and each
 * figure is the lowest in its group.
 *
 *                                                 GPT-2  SmolLM2  XLM-RoBERTa
 *   English (the GPL)                              1.87     1.97         1.97
 *   German, Finnish, Polish, Turkish, Vietnamese   1.14     1.35         2.19
 *   Russian, Greek, Chinese, Japanese, Korean      1.18     1.39         3.60
 *   Indented JSON                                  1.30     3.01         3.44
 *   Random numbers                                 2.45     1.00         2.50
 *   UUIDs                                          1.39     1.02         1.49
 *   Base64                                         1.12     1.07         1.14
 *   Words of random letters                        1.01     1.02         1.06
 *
 * To measure another text, make it the one reply of a scripted model.  The
 * call's output_tokens is then its estimate, up to max_output_tokens.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "model/provider.h"

#define LETTERS_PER_TOKEN 3
#define LONGEST_WORD 12

/* Encrypted reasoning is billed as the text that it stands for. */
#define OPAQUE_BYTES_PER_TOKEN 3

/* What chat templates and providers add. */
#define TOKENS_PER_REQUEST 80
#define TOKENS_FOR_TOOL_USE 512
#define TOKENS_PER_TOOL 16
#define TOKENS_PER_MESSAGE 8
#define TOKENS_PER_CALL 32
#define TOKENS_PER_JSON_VALUE 3

#define LETTER_BIT(c) (1U << ((c) - 'a'))
#define VOWELS                                                                                     \
	(LETTER_BIT('a') | LETTER_BIT('e') | LETTER_BIT('i') | LETTER_BIT('o') | LETTER_BIT('u'))

#define is_lower(c) ((c) >= 'a' && (c) <= 'z')
#define is_letter(c) is_lower((c) | 0x20)

/* Counts the word at *cursor, a letter and the lower-case ones after it, and passes it. */
static int64
estimate_word(const char **cursor)
{
	const char *start = *cursor;
	const char *end = start;
	int64 vowels = 0;
	int64 length;

	do
		vowels += (VOWELS & LETTER_BIT(*end | 0x20)) != 0;
	while (end++, is_lower(*end));
	*cursor = end;
	length = end - start;

	/* Letters that make no word, as in a key or a gene, go by ones and twos. */
	if (length > LONGEST_WORD || vowels * 4 < length)
		return (length * 3 + 3) / 4;
	return (length + LETTERS_PER_TOKEN - 1) / LETTERS_PER_TOKEN;
}

int64
model_estimate_text(const char *text)
{
	int64 tokens = 0;

	while (text && *text)
	{
		/* A word's token includes the space before it. */
		if (text[0] == ' ' && is_letter(text[1]))
			text++;
		if (is_letter(*text))
			tokens += estimate_word(&text);
		else
		{
			tokens++;
			text++;
		}
	}
	return tokens;
}

static int64
estimate_json(const Json *json)
{
	int64 tokens = TOKENS_PER_JSON_VALUE;

	if (json == NULL)
		return 0;
	check_stack_depth();
	foreach_ptr(const char, key, json->keys)
		tokens += 1 + model_estimate_text(key);
	json_foreach(item, json)
		tokens += estimate_json(item);
	return tokens + model_estimate_text(json->text);
}

static bool
is_opaque(const char *key)
{
	return strstr(key, "signature") || strstr(key, "Signature") || strstr(key, "encrypted") ||
		   strcmp(key, "data") == 0;
}

static bool
is_framing(const char *key)
{
	return strcmp(key, "type") == 0 || strcmp(key, "role") == 0 || strcmp(key, "id") == 0 ||
		   strcmp(key, "call_id") == 0 || strcmp(key, "status") == 0;
}

/* Counts what a provider's own form of a turn holds, below the member "key". */
static int64
estimate_native(const Json *json, const char *key, bool detached)
{
	int64 tokens = 0;

	check_stack_depth();
	if (strcmp(key, "input") == 0 || strcmp(key, "args") == 0)
		return estimate_json(json);
	if (json->kind == JSON_KIND_STRING && is_opaque(key))
		return (int64) strlen(json->text) / OPAQUE_BYTES_PER_TOKEN + 1;
	if (json->kind == JSON_KIND_STRING)
		return is_framing(key) ? 0 : model_estimate_text(json->text);

	json_foreach(item, json)
	{
		if (json->kind == JSON_KIND_OBJECT)
			tokens += estimate_native(item, json_key(item, json), detached);
		else if (!detached || !anthropic_is_thinking(item))
			tokens += estimate_native(item, key, detached);
	}
	return tokens;
}

static int64
estimate_message(const ModelMessage *message)
{
	int64 tokens = TOKENS_PER_MESSAGE + (int64) TOKENS_PER_CALL * list_length(message->tool_calls);

	/* Mistral's thinking looks like Anthropic's, but is never dropped. */
	if (message->native)
		return tokens + estimate_native(message->native, "",
										message->detached &&
											native_turn(&anthropic_provider, message->native));
	foreach_ptr(const ModelToolCall, call, message->tool_calls)
		tokens += model_estimate_text(call->name) + model_estimate_text(call->arguments);
	return tokens + model_estimate_text(message->text);
}

int64
model_estimate_prompt(const ModelRequest *request)
{
	int64 tokens = TOKENS_PER_REQUEST + model_estimate_text(request->system);
	bool uses_tools = request->tools != NIL;

	foreach_ptr(const ModelTool, tool, request->tools)
		tokens += TOKENS_PER_TOOL + model_estimate_text(tool->name) +
				  model_estimate_text(tool->description) + estimate_json(tool->input_schema);
	foreach_ptr(const ModelMessage, message, request->messages)
	{
		if (message->estimate && *message->estimate == 0)
			*message->estimate = estimate_message(message);
		tokens += message->estimate ? *message->estimate : estimate_message(message);
		foreach_ptr(const Attachment, attachment, message->attachments)
			tokens += TOKENS_PER_MESSAGE + attachment->tokens;
		uses_tools |= message->tool_calls != NIL;
	}
	if (request->tools == NIL)
		tokens += estimate_json(request->output_schema);
	return uses_tools ? tokens + TOKENS_FOR_TOOL_USE : tokens;
}
