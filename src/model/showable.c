/*
 * showable.c
 *		What can be shown of a reply's text while it is being written.
 *
 * Whether something is reasoning or a call is certain only once the text is
 * whole.  So this stops at whatever may be either, and if it was neither, the
 * rest is shown with the answer.
 */
#include "postgres.h"

#include "model/provider.h"
#include "model/stream.h"
#include "util/text.h"

/* The first bytes of all tags; the last is that of "◁". */
#define TAG_STARTS "<[`\xE2"

/* What is left of the opening tag of gpt-oss's reasoning, where a server strips special tokens. */
#define STRIPPED_OPENER "analysis"

/* And of its calls.  Only the "=" tells this from prose. */
#define STRIPPED_CALL "to=functions."

static bool
may_be_json_call(const char *at)
{
	static const char *const keys[] = {"\"name\"",		 "\"tool\"",	  "\"function\"",
									   "\"tool_calls\"", "\"arguments\"", "\"parameters\"",
									   "\"args\"",		 "\"input\"",	  "\"id\"",
									   "\"type\"",		 "\"tool_name\"", "\"tool_call_id\""};
	const char *inside = skip_space(at + 1);

	for (size_t i = 0; i < lengthof(keys); i++)
	{
		if (may_begin_with(inside, keys[i]))
			return true;
	}
	return false;
}

static bool
may_be_python_call(const char *text, const List *tools)
{
	foreach_ptr(const char, tool, tools)
	{
		if (may_begin_with(text + (*text == '['), psprintf("%s(", tool)))
			return true;
	}
	return false;
}

/* Before a call in JSON there may be markup that is on no list.  Markup has no space in it. */
static bool
may_be_wrapped_call(const char *text)
{
	const char *after = text + strcspn(text, " {");

	if (may_begin_with(text, "functools[") || may_begin_with(text, STRIPPED_CALL))
		return true;
	return strspn(text, "<[`") > 0 &&
		   (*after == '\0' || (*after == '{' && may_be_json_call(after)));
}

static bool
may_be_stripped_reasoning(const char *text)
{
	return may_begin_with(text, STRIPPED_OPENER) && !after_prefix(text, STRIPPED_OPENER " ");
}

static const char *
first_doubt(const char *text, const List *tools)
{
	const char *at = text;

	for (; *(at += strcspn(at, TAG_STARTS "{t")) != '\0'; at++)
	{
		if (*at == 't' && !after_prefix(at, "to="))
			continue;
		if (*at == '{' ? tools != NIL && may_be_json_call(at)
					   : may_be_reasoning_tag(at) || may_be_call_tag(at))
			break;
	}
	return at;
}

static const char *
back_over(const char *text, const char *end, const char *characters)
{
	while (end > text && strchr(characters, end[-1]) != NULL)
		end--;
	return end;
}

/* JSON may come after a fence and a bracket, which are then part of the call. */
static const char *
before_json_opening(const char *text, const char *end)
{
	const char *bracket = back_over(text, end, " \t\r\n");
	const char *language;

	if (bracket > text && bracket[-1] == '[')
		end = bracket - 1;
	language = back_over(text, back_over(text, end, " \t\r\n"), ASCII_LETTERS "_");
	if ((size_t) (language - text) >= strlen(FENCE) &&
		after_prefix(language - strlen(FENCE), FENCE))
		return back_over(text, language, "`");
	return end;
}

/* A line that is one tag, of whatever name, may open a call until prose has followed it. */
static const char *
before_last_tag_line(const char *text, const char *end)
{
	const char *line_end = back_over(text, end, " \t\r\n");
	const char *line = line_end;

	while (line > text && line[-1] != '\n' && line[-1] != ' ')
		line--;
	return line < line_end && *line == '<' && (line == text || line[-1] == '\n') ? line : end;
}

const char *
model_showable_text(const char *text, const List *tools)
{
	/* In JSON, which cannot be parsed yet, a tag is part of a string. */
	const char *answer = *skip_space(text) == '{' ? text : after_reasoning(text, true);
	const char *start = skip_space(answer);
	const char *end;
	const char *shown;

	/* A text of JSON may have its call on any later line. */
	if (tools != NIL && *start == '{')
		return "";
	if (may_be_python_call(start, tools) || (tools != NIL && may_be_wrapped_call(start)) ||
		(answer == text && may_be_stripped_reasoning(start)))
		return "";
	end = before_json_opening(answer, first_doubt(answer, tools));
	if (tools != NIL)
		end = before_last_tag_line(answer, end);
	shown = pnstrdup(answer, end - answer);

	/* As in model_final_text(), an answer is trimmed only if it follows reasoning. */
	return answer != text || is_blank(shown) ? text_trim(shown) : shown;
}
