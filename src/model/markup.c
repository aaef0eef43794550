/*
 * markup.c
 *		Reasoning that a server left in a reply's text, and the search for such markup.
 *
 * An open-weights model writes its reasoning and its calls as text, between tags
 * of its own.  A server that has no parser for those tags passes them on.
 */
#include "postgres.h"

#include "model/provider.h"
#include "model/stream.h"
#include "util/text.h"

/* Checking whether a tag is only mentioned takes a pass over the text, so limit their number. */
#define MAX_MENTIONS 100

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
	return text_has_prefix(text, prefix) ? text + strlen(prefix) : NULL;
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

static int
count_marks(const char *start, const char *end, const char *mark)
{
	int count = 0;

	for (const char *at = start; at < end; at++)
	{
		if (after_prefix(at, mark) && (at == start || at[-1] != '\\'))
		{
			count++;
			at += strlen(mark) - 1;
		}
	}
	return count;
}

/*
 * Is "at" between a pair of these marks?  Reasoning may leave one unclosed, so there must be
 * an odd number on both sides.
 */
static bool
is_between(const char *start, const char *at, const char *end, const char *mark)
{
	return count_marks(start, at, mark) % 2 == 1 && count_marks(at, end, mark) % 2 == 1;
}

/* Is the closing tag at "at" only spoken of: in code, in quotes, or as a word of a sentence? */
static bool
is_mention(const char *text, const char *at, const char *tag)
{
	const char *line = at;
	const char *line_end = at + strcspn(at, "\n");

	while (line > text && line[-1] != '\n')
		line--;
	if (is_between(text, at, at + strlen(at), FENCE) || is_between(line, at, line_end, "`") ||
		is_between(line, at, line_end, "\"") || is_between(line, at, line_end, "**"))
		return true;
	return !begins_line(text, at) && strchr(" `'\"(", at[-1]) && at[strlen(tag)] != '\n';
}

/* The first closing tag that is no mention, or NULL. */
static const char *
find_close(const char *text, const char *tag)
{
	const char *at = strstr(text, tag);

	for (int mentions = 1; at != NULL && is_mention(text, at, tag); mentions++)
		at = mentions < MAX_MENTIONS ? strstr(at + strlen(tag), tag) : NULL;
	return at;
}

/* Many templates put the opening tag in the prompt, so that the reply has only the closing one. */
static const char *
after_later_block(const char *text, const ReasoningTags *tags)
{
	const char *open;
	const char *close;

	if (tags->is_ordinary || strstr(text, tags->close) == NULL || parse_whole_json(text))
		return NULL;
	open = tags->open ? find_outside_code(text, opens_block, tags->open) : NULL;
	close = find_close(text, tags->close);
	if (open != NULL && strstr(open, tags->close) != NULL && (close == NULL || open < close))
		return after_leading_block(open, false);
	if (close == NULL)
		return NULL;

	/* A sentence may speak of both tags, but does not put the second at the start of a line. */
	open = tags->open ? strstr(text, tags->open) : NULL;
	if (open != NULL && open < close && !begins_line(text, close))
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

/* Does a text that is still being written begin so, or could it yet? */
bool
may_begin_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strnlen(text, strlen(prefix))) == 0;
}

/* A tag, or the beginning of one. */
bool
may_be_reasoning_tag(const char *at)
{
	for (size_t i = 0; i < lengthof(reasoning_tags); i++)
	{
		const ReasoningTags *tags = &reasoning_tags[i];

		if (tags->open && (may_begin_with(at, tags->open) || may_begin_with(at, tags->close)))
			return true;
	}
	return false;
}

bool
model_text_begins_in_reasoning(const char *text)
{
	for (size_t i = 0; i < lengthof(reasoning_tags); i++)
	{
		const ReasoningTags *tags = &reasoning_tags[i];

		if (tags->open && strstr(text, tags->open) == NULL && after_later_block(text, tags))
			return true;
	}
	return false;
}
