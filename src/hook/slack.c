/*
 * slack.c
 *		An event as a message for one of Slack's incoming webhooks.
 *
 * Slack's markup has no escape for "*", "_" or "`", so all that a user or a
 * model wrote goes into plain_text.  Each part has a block of its own, below
 * our label.  Values are shown as JSON and prose is quoted, so that neither can
 * pass for a line of ours.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "endpoint/url.h"
#include "gate/approval.h"
#include "hook/button.h"
#include "hook/slack.h"
#include "json/template.h"
#include "report/diff_shape.h"
#include "report/event.h"
#include "report/printable.h"
#include "util/text.h"

/* Slack's limits are in characters, so a text that fits in as many bytes is within them. */
#define MAX_SECTION_BYTES 3000

#define MAX_LINE_BYTES 500
#define ROOM_FOR_NOTICE 60
#define ROOM_FOR_LABEL 20
#define MAX_VALUE_BYTES (MAX_SECTION_BYTES - ROOM_FOR_LABEL)
#define LEAST_SHARE_BYTES (2 * ROOM_FOR_NOTICE)

#define CUT_NOTICE "more characters are not shown]"

/* The callback of "pgharness serve" knows the buttons by this. */
#define BUTTONS_BLOCK "harness_decide"

static const char *
cut(const char *string, int limit)
{
	int length = (int) strlen(string);
	int kept;

	if (length <= limit)
		return string;
	kept = pg_encoding_mbcliplen(PG_UTF8, string, length, limit - ROOM_FOR_NOTICE);
	return psprintf("%.*s\n[%d " CUT_NOTICE, kept, string, pg_mbstrlen(string + kept));
}

static char *
escape(const char *string)
{
	StringInfoData out;

	initStringInfo(&out);
	for (const char *c = string; *c; c++)
	{
		if (*c == '&' || *c == '<' || *c == '>')
			appendStringInfoString(&out, *c == '&' ? "&amp;" : *c == '<' ? "&lt;" : "&gt;");
		else
			appendStringInfoChar(&out, *c);
	}
	return out.data;
}

static const char *
quote(const char *prose)
{
	StringInfoData out;

	if (prose == NULL || *prose == '\0')
		return prose;
	initStringInfo(&out);
	for (const char *c = prose; *c; c++)
	{
		if (c == prose || c[-1] == '\n')
			appendStringInfoString(&out, "> ");
		appendStringInfoChar(&out, *c);
	}
	return out.data;
}

/* For what is mostly a name or a phrase. */
static const char *
quote_if_several_lines(const char *string)
{
	return string && strchr(string, '\n') ? quote(string) : string;
}

static Json *
typed(const char *type)
{
	return json_set_string(json_new_object(), "type", type);
}

static Json *
plain_block(const char *type, const char *string)
{
	Json *plain =
		json_set_string(typed("plain_text"), "text", printable(string, MAX_SECTION_BYTES, "\n"));

	return json_set(typed(type), "text", json_set_bool(plain, "emoji", false));
}

static void
add_section(Json *blocks, const char *label, const char *string)
{
	if (string != NULL && *string != '\0')
		json_push(blocks, plain_block("section",
									  cut(psprintf("%s\n%s", label, string), MAX_SECTION_BYTES)));
}

/* One line for each member, if there are any.  A long one does not push out those after it. */
static const char *
show_value(const Json *value)
{
	List *lines = NIL;
	ListCell *cell;
	int share;

	if (!json_is(value, JSON_KIND_OBJECT))
		return value ? quote_if_several_lines(json_display(value)) : NULL;
	json_foreach(member, value)
	{
		const char *name = json_write(json_new_string(json_key(member, value)));

		lines = lappend(lines, psprintf("%s: %s", name, json_write(member)));
	}
	if (lines == NIL || strlen(names_join(lines, "\n")) <= MAX_VALUE_BYTES)
		return names_join(lines, "\n");

	share = Max(MAX_VALUE_BYTES / list_length(lines) - 1, LEAST_SHARE_BYTES);
	foreach(cell, lines)
		lfirst(cell) = unconstify(char *, cut(lfirst(cell), share));
	return names_join(lines, "\n");
}

static void
append_row_change(StringInfo out, const Json *entry, int share)
{
	const Json *changes = json_get(entry, "changes");
	Json *remarks = json_copy(entry);

	appendStringInfo(out, "%s%s %s", out->len > 0 ? "\n" : "", json_get_string(entry, "op"),
					 json_get_string(entry, "table"));
	if (json_get(entry, "key"))
		appendStringInfo(out, " %s", cut(json_write(json_get(entry, "key")), share));

	/* Such as "hidden" or "more": what the lines below do not show. */
	json_remove(remarks, "op");
	json_remove(remarks, "table");
	json_remove(remarks, "key");
	json_remove(remarks, "changes");
	json_foreach(remark, remarks)
		appendStringInfo(out, ", %s: %s", json_key(remark, remarks), json_write(remark));

	json_foreach(change, changes)
		appendStringInfo(out, "\n    %s: %s \xE2\x86\x92 %s", json_key(change, changes),
						 cut(json_write(json_at(change, 0)), share),
						 cut(json_write(json_at(change, 1)), share));
}

/* Long values are cut further until all rows fit, if they can. */
static const char *
show_diff(const Json *diff)
{
	StringInfoData out;

	if (!is_row_diff(diff))
		return show_value(diff);
	initStringInfo(&out);
	for (int share = MAX_VALUE_BYTES; share >= LEAST_SHARE_BYTES; share -= share / 4)
	{
		resetStringInfo(&out);
		json_foreach(entry, diff)
			append_row_change(&out, entry, share);
		if (out.len <= MAX_VALUE_BYTES)
			break;
	}
	return out.len > 0 ? out.data : "No rows change.";
}

/* For each table and kind of change, only how many rows. */
static const char *
count_diff(const Json *diff)
{
	Json *counts = json_new_object();
	List *lines = NIL;

	if (!is_row_diff(diff))
		return NULL;
	json_foreach(entry, diff)
	{
		char *what =
			psprintf("%s %s", json_get_string(entry, "op"), json_get_string(entry, "table"));

		json_set_int(counts, what,
					 json_get_int(counts, what, 0) +
						 json_get_int(entry, "more", json_get_int(entry, "rows", 1)));
	}
	json_foreach(count, counts)
	{
		const char *what = json_key(count, counts);

		if (text_has_prefix(what, "incomplete "))
			lines = lappend(lines, pstrdup(what));
		else
			lines = lappend(lines, psprintf("%s: %s %s", what, count->text,
											strcmp(count->text, "1") == 0 ? "row" : "rows"));
	}
	return lines ? names_join(lines, "\n") : "No rows change.";
}

static void
append_fact(StringInfo out, const char *label, const Json *object, const char *key)
{
	if (json_get(object, key))
		appendStringInfo(out, "%s%s%s", out->len > 0 ? ", " : "", label,
						 printable(json_display(json_get(object, key)), MAX_LINE_BYTES, ""));
}

static char *
name_run(const Json *event)
{
	StringInfoData out;

	initStringInfo(&out);
	append_fact(&out, "Run ", event, "run_id");
	append_fact(&out, "agent ", event, "agent");
	append_fact(&out, "tenant ", event, "tenant_id");
	return out.data;
}

/* Returns the line for notifications. */
static const char *
add_approval(Json *blocks, const Json *event, const Json *approval, bool content)
{
	const char *kind = json_get_string(approval, "kind");

	/*
	 * For a tool call, the request is the tool's name.  Otherwise it is a goal, a question or
	 * a criterion, which counts as content.
	 */
	const char *request = content || text_equal(kind, "action")
							  ? json_get_string(approval, "requested_action")
							  : kind;
	bool asks = text_equal(kind, "question") || text_equal(kind, "stuck");
	const char *title = psprintf(asks ? "Question " INT64_FORMAT " awaits an answer"
									  : "Approval " INT64_FORMAT " awaits a decision",
								 json_get_int(approval, "id", 0));
	StringInfoData terms;

	initStringInfo(&terms);
	append_fact(&terms, "Risk ", approval, "risk_tier");
	append_fact(&terms, "for role ", approval, "approver");
	append_fact(&terms, "expires ", approval, "expires_at");

	json_push(blocks, plain_block("header", title));
	add_section(blocks, name_run(event), terms.data);
	add_section(blocks, "Request:", quote_if_several_lines(request));
	if (content)
	{
		add_section(blocks, "Arguments:", show_value(json_get(approval, "args")));
		add_section(blocks, "Changes:", show_diff(json_get(approval, "diff")));
		add_section(blocks, "Reason given:", quote(json_get_string(approval, "reason")));
	}
	else if (text_equal(kind, "action"))
		add_section(blocks, "Changes:", count_diff(json_get(approval, "diff")));
	return psprintf("%s: %s", title, request ? request : kind);
}

/* For any event but a pending approval.  Returns the line for notifications. */
static const char *
add_line(Json *blocks, const Json *subject, bool content)
{
	const Json *event = json_get(subject, "event");
	const Json *data = json_get(event, "data");
	const Json *run = content ? json_get(subject, "run") : NULL;
	StringInfoData line;

	initStringInfo(&line);
	appendStringInfo(&line, "%s: %s", name_run(event), json_get_string(event, "type"));
	append_fact(&line, "approval ", data, "approval_id");
	append_fact(&line, "action ", data, "action_id");
	append_fact(&line, "tool ", data, "tool");
	append_fact(&line, "model ", data, "model");
	append_fact(&line, "budget ", data, "budget");
	if (content && json_get(data, "step_id"))
		append_fact(&line, "step ", data, "key");
	if (content)
		append_fact(&line, "criterion ", data, "criterion");
	append_fact(&line, "by ", json_get(subject, "approval"),
				json_get(json_get(subject, "approval"), "actor") ? "actor" : "decided_by");
	append_fact(&line, "", data, "reason_code");
	if (json_get(run, "reason"))
		appendStringInfo(&line, "\n%s", quote(json_get_string(run, "reason")));
	json_foreach(entry, json_get(run, "unresolved"))
		appendStringInfo(&line, "\n%s", quote(json_get_string(entry, "text")));

	json_push(blocks, plain_block("section", cut(line.data, MAX_LINE_BYTES)));
	return line.data;
}

/* NULL if the event lacks one of the values. */
static const char *
fill_link(const char *link, const Json *event)
{
	Json *values = json_new_object();

	foreach_ptr(const char, name, template_names(link))
	{
		const Json *value = json_get(event, name);

		value = value ? value : json_get(json_get(event, "data"), name);

		/* A browser reads these two as steps in the path, even when they are encoded. */
		if (value == NULL || text_equal(json_as_string(value), ".") ||
			text_equal(json_as_string(value), ".."))
			return NULL;
		json_set(values, name, value);
	}
	return template_fill(link, values, url_escape);
}

/* Not a button: pressing one calls the Slack app back, and warns if nothing answers. */
static void
add_link(Json *blocks, const char *url, const char *label)
{
	const char *markup = url ? psprintf("<%s|%s>", escape(url), label) : NULL;
	Json *text = json_set_string(typed("mrkdwn"), "text", markup);

	if (markup != NULL && strlen(markup) <= MAX_SECTION_BYTES)
		json_push(blocks,
				  json_set(typed("section"), "text", json_set_bool(text, "verbatim", true)));
}

static Json *
new_button(const Call *approval, bool approves)
{
	Json *button = plain_block("button", approves ? "Approve" : "Reject");

	json_set_string(button, "action_id", approves ? "approve" : "reject");
	json_set_string(button, "style", approves ? "primary" : "danger");
	return json_set_string(button, "value", button_value(approval, approves));
}

/*
 * A question needs a written answer, and a confirmation is for the run's own user, so neither
 * gets buttons.  A message that was cut can only be rejected, since a model could have hidden
 * something in the part that is not shown.
 */
static void
add_buttons(Json *blocks, const Call *approval)
{
	Json *buttons = json_new_array();

	if (!call_is_open(approval) || approval->purpose == PURPOSE_ASK ||
		approval_is_confirmation(approval))
		return;
	if (strstr(json_write(blocks), CUT_NOTICE))
		json_push(
			blocks,
			plain_block("section",
						"This is too long to be shown whole, so it cannot be approved in Slack."));
	else
		json_push(buttons, new_button(approval, true));
	json_push(buttons, new_button(approval, false));
	json_push(blocks, json_set(json_set_string(typed("actions"), "block_id", BUTTONS_BLOCK),
							   "elements", buttons));
}

Json *
slack_message(const HookDef *hook, const Run *run, const Event *happened)
{
	const Json *subject = event_subject(run, happened);
	const Json *event = json_get(subject, "event");
	const Json *approval = json_get(subject, "approval");
	bool is_pending = text_equal(json_get_string(approval, "status"), "pending");
	Json *blocks = json_new_array();
	const char *line = is_pending ? add_approval(blocks, event, approval, hook->content)
								  : add_line(blocks, subject, hook->content);
	Json *message =
		json_set_string(json_new_object(), "text", escape(printable(line, MAX_LINE_BYTES, "")));

	if (is_pending && hook->buttons)
		add_buttons(blocks, run_call(run, json_get_int(approval, "id", 0)));
	if (hook->link != NULL)
		add_link(blocks, fill_link(hook->link, event), is_pending ? "Review and decide" : "Open");
	json_set_bool(message, "mrkdwn", false);

	/* Slack would fetch a URL in the text, which a model can be tricked into filling with data. */
	json_set_bool(message, "unfurl_links", false);
	json_set_bool(message, "unfurl_media", false);
	return json_set(message, "blocks", blocks);
}
