/*
 * markup.c
 *		Reasoning that a server left in a reply's text, and the search for such markup.
 *
 * An open-weights model writes its reasoning and its calls as text, between tags
 * of its own.  A server that has no parser for those tags passes them on.
 */
#include "postgres.h"

#include "model/provider.h"
#include "util/text.h"

#define FENCE "```"

typedef struct ReasoningTags
{
	const char *open; /* NULL if the server leaves nothing of it */
	const char *close;
	bool is_ordinary; /* instructions may ask for it too */
} ReasoningTags;

static const ReasoningTags reasoning_tags[] = {
	{"<think>", "</think>"},
	{"[THINK]", "[/THINK]"},
	{"<seed:think>", "</seed:think>"},
	{"◁think▷", "◁/think▷"},
	{"<|channel>thought", "<channel|>"},
	{"<|channel|>analysis", "<|channel|>final<|message|>"},
	{NULL, "assistantfinal"},
	{"<thinking>", "</thinking>", true},
	{"<thought>", "</thought>", true},
	{"<reasoning>", "</reasoning>", true},
};

const char *
skip_space(const char *text)
{
	return text + strspn(text, " \t\r\n");
}

/* What follows "prefix" at the start of the text, or NULL if it is not there. */
const char *
after_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

bool
begins_line(const char *text, const char *at)
{
	while (at > text && (at[-1] == ' ' || at[-1] == '\t'))
		at--;
	return at == text || at[-1] == '\n';
}

/* The first place outside Markdown's code where "matches" holds, or NULL. */
const char *
find_outside_code(const char *text, MarkupTest matches, const void *argument)
{
	bool in_fence = false;
	bool in_span = false;

	for (const char *at = text; *at; at++)
	{
		if (!in_fence && !in_span && matches(text, at, argument))
			return at;
		if (*at == '`' && after_prefix(at, FENCE))
		{
			in_fence = !in_fence;
			at += strspn(at, "`") - 1;
		}
		else if (*at == '`' || *at == '\n')
			in_span = *at == '`' && !in_span;
	}
	return NULL;
}

/* If the text is one JSON value, perhaps in a fence, any tag in it is part of a string. */
Json *
parse_whole_json(const char *text)
{
	const char *start = skip_space(text);

	if (*start == '{' || *start == '[')
		return json_parse(start, strlen(start), NULL);
	if (!after_prefix(start, FENCE))
		return NULL;
	start += strspn(start, "`");
	start += strspn(start, ASCII_LETTERS "_");
	for (const char *end = start + strlen(start); end > start; end--)
	{
		if (strchr("` \t\r\n", end[-1]) == NULL)
			return json_parse(start, end - start, NULL);
	}
	return NULL;
}

/* NULL unless the text begins with reasoning.  A block that never closes is all of it. */
static const char *
after_leading_block(const char *text, bool with_ordinary)
{
	for (size_t i = 0; i < lengthof(reasoning_tags); i++)
	{
		const ReasoningTags *tags = &reasoning_tags[i];
		const char *close;

		if (tags->open == NULL || !after_prefix(text, tags->open) ||
			(tags->is_ordinary && !with_ordinary))
			continue;
		close = strstr(text, tags->close);
		return close ? close + strlen(tags->close) : text + strlen(text);
	}
	return NULL;
}

static bool
opens_block(const char *text, const char *at, const void *open)
{
	return after_prefix(at, open) && begins_line(text, at);
}

/*
 * Many templates put the opening tag in the prompt, so that the reply has only
 * the closing one.  Prose that speaks of a tag has a space or a quote before it.
 */
static const char *
after_later_block(const char *text, const ReasoningTags *tags)
{
	const char *close = tags->is_ordinary ? NULL : strstr(text, tags->close);
	const char *open = close && tags->open ? strstr(text, tags->open) : NULL;

	if (close == NULL || parse_whole_json(text))
		return NULL;
	if (open != NULL && open < close)
	{
		open = find_outside_code(text, opens_block, tags->open);
		return open ? after_leading_block(open, false) : NULL;
	}
	if (close > text && strchr(" `'\"(", close[-1]) && !begins_line(text, close) &&
		close[strlen(tags->close)] != '\n')
		return NULL;
	return close + strlen(tags->close);
}

/* Points into the text: at its start, if it has no reasoning. */
const char *
after_reasoning(const char *text, bool with_ordinary)
{
	const char *rest;

	while ((rest = after_leading_block(skip_space(text), with_ordinary)) != NULL)
		text = rest;
	for (size_t i = 0; i < lengthof(reasoning_tags); i++)
	{
		if ((rest = after_later_block(text, &reasoning_tags[i])) != NULL)
			text = rest;
	}
	return text;
}
