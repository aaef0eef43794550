/*
 * excerpt.c
 *		Quotes the record as text, within a number of tokens.
 */
#include "postgres.h"

#include "decide/excerpt.h"
#include "model/model.h"
#include "tool/artifact.h"
#include "tool/value.h"
#include "util/text.h"

/* A line cut shorter than this says nothing. */
#define LEAST_LINE_TOKENS 48
#define TOKENS_PER_LINE 6 /* its end, and the mark of a cut */

static int64
total_tokens(const int64 *sizes, int first, int count, int64 cap)
{
	int64 total = 0;

	for (int i = first; i < count; i++)
		total += Min(sizes[i], cap) + TOKENS_PER_LINE;
	return total;
}

int
excerpt_lines_beyond(int count, int64 tokens)
{
	return (int) Max(count - (Max(tokens, 0) / TOKENS_PER_LINE + 1), 0);
}

char *
excerpt_lines(const List *lines, int64 tokens)
{
	return excerpt_last_lines(lines, 0, tokens);
}

char *
excerpt_last_lines(const List *lines, int omitted, int64 tokens)
{
	int count = list_length(lines);
	int64 *sizes = palloc(count * sizeof(int64));
	int64 cap = Max(tokens, LEAST_LINE_TOKENS);
	int64 total;
	int first = 0;
	List *kept = NIL;

	for (int i = 0; i < count; i++)
		sizes[i] = model_estimate_text(list_nth(lines, i));
	while ((total = total_tokens(sizes, 0, count, cap)) > tokens && cap > LEAST_LINE_TOKENS)
		cap = Max(cap * 7 / 8, LEAST_LINE_TOKENS);
	for (; total > tokens && first < count - 1; first++)
		total -= total_tokens(sizes, first, first + 1, cap);

	if (omitted + first > 0)
		kept = lappend(kept, psprintf("[%d earlier ones are left out]", omitted + first));
	for (int i = first; i < count; i++)
		kept = lappend(kept, unconstify(char *, artifact_clip(list_nth(lines, i), cap)));
	return names_join(kept, "\n");
}

List *
excerpt_message(List *lines, const Message *message)
{
	static const char *const speakers[] = {
		[MESSAGE_USER] = "User", [MESSAGE_ASSISTANT] = "Assistant", [MESSAGE_TOOL] = "Result"};

	if (*message->text || message->role == MESSAGE_TOOL)
		lines = lappend(lines, psprintf("%s: %s", speakers[message->role], message->text));
	json_foreach(call, message->tool_calls)
		lines = lappend(lines, psprintf("Call: %s %s", json_get_string(call, "name"),
										json_get_string(call, "arguments")));
	return lines;
}

const Json *
excerpt_unbound_arguments(const char *name, const Json *args)
{
	const ToolDef *tool = definition_tool(name);

	return tool && json_is(args, JSON_KIND_OBJECT) ? value_unbind(tool, args) : args;
}

char *
excerpt_arguments(const char *name, const Json *args)
{
	return json_write(excerpt_unbound_arguments(name, args));
}

char *
excerpt_action(const Call *action)
{
	const char *end = action->result   ? json_write(call_shown_result(action))
					  : action->reason ? json_write(json_new_string(call_shown_reason(action)))
									   : "";

	return psprintf("- %s %s %s: %s", action->name, excerpt_arguments(action->name, action->args),
					call_status_names[action->status], end);
}

void
excerpt_section(StringInfo out, const char *heading, const char *text)
{
	if (text != NULL && *text != '\0')
		appendStringInfo(out, "%s%s\n%s", out->len > 0 ? "\n\n" : "", heading, text);
}

char *
excerpt_bullets(const List *items)
{
	return items ? psprintf("- %s", names_join(items, "\n- ")) : NULL;
}
