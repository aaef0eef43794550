/*
 * lists.c
 *		The lists of the report's document, and its spend, on the page.
 */
#include "postgres.h"

#include "page/page.h"
#include "util/amount.h"
#include "util/text.h"

/* The rest of a list is folded. */
#define MOST_ENTRIES_OPEN 6

typedef void (*EntryWriter)(const Page *page, const Json *entry);

/* An entry's first line.  Its details follow, and the caller closes their list. */
static void
begin_entry(const Page *page, const Json *entry, const char *status, const char *title,
			int64 call_id)
{
	html_put(page->html, "<p>");
	page_badge(page->html, status);
	page_run_tag(page, json_get_int(entry, "run_id", 0));
	html_put(page->html, "<b>%s</b> ", title);
	page_call_link(page->html, call_id);
	html_put(page->html, "</p><dl>");
}

/* "members" has keys and their labels in turn, and ends with NULL. */
static void
end_entry(const Page *page, const Json *entry, const char *const *members)
{
	for (; *members; members += 2)
		page_value(page->html, members[1], json_get(entry, members[0]));
	page_diff(page->html, json_get(entry, "diff"));
	html_put(page->html, "</dl>");
}

#define MEMBERS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void
write_text(const Page *page, const Json *entry)
{
	html_put(page->html, "<p>");
	page_run_tag(page, json_get_int(entry, "run_id", 0));
	html_put(page->html, "%s ", json_get_string(entry, "text"));
	page_call_link(page->html, json_get_int(entry, "id", 0));
	html_put(page->html, "</p>");
}

static void
write_call(const Page *page, const Json *entry)
{
	begin_entry(page, entry, json_get_string(entry, "status"), json_get_string(entry, "name"),
				json_get_int(entry, "id", 0));
	if (json_get(entry, "undoes"))
	{
		html_put(page->html, "<dt>Undoes</dt><dd>");
		page_call_link(page->html, json_get_int(entry, "undoes", 0));
		html_put(page->html, "</dd>");
	}
	end_entry(page, entry,
			  MEMBERS("reason", "Reason", "args", "Arguments", "result", "Result", "resolved_by",
					  "Settled by"));
}

/* An inherited call is not in the timeline, so this entry is the target of links to it. */
static void
write_inherited(const Page *page, const Json *entry)
{
	int64 id = json_get_int(entry, "id", 0);

	begin_entry(page, entry, json_get_string(entry, "status"), json_get_string(entry, "name"), 0);
	html_put(page->html, "<dt id=\"call-" INT64_FORMAT "\">Call</dt><dd>" INT64_FORMAT "</dd>", id,
			 id);
	end_entry(page, entry, MEMBERS("step", "Step", "args", "Arguments", "result", "Result"));
}

void
page_check(const Page *page, const Json *check)
{
	const char *verdict = json_get_string(check, "verdict");
	const char *scope = json_get_string(check, "scope");
	const Json *evidence = json_get(check, "evidence");

	html_put(page->html, "<p>");
	page_badge(page->html, text_equal(verdict, "none") ? "pending" : verdict);
	page_run_tag(page, json_get_int(check, "run_id", 0));
	html_put(page->html, "<b>%s</b> <span class=\"note\">%s %s, by %s</span> ",
			 json_get_string(check, "criterion"), text_equal(scope, "run") ? "answer" : scope,
			 text_equal(scope, "step") ? json_get_string(check, "step") : "check",
			 json_get_string(check, "kind"));
	page_call_link(page->html, json_get_int(check, "id", 0));
	html_put(page->html, "</p><dl>");
	if (!json_is(evidence, JSON_KIND_ARRAY) || json_length(evidence) > 0)
		page_value(page->html, "Evidence", evidence);
	html_put(page->html, "</dl>");
}

static void
write_approval(const Page *page, const Json *entry)
{
	begin_entry(page, entry, json_get_string(entry, "status"), json_get_string(entry, "request"),
				json_get_int(entry, "id", 0));
	end_entry(page, entry,
			  MEMBERS("risk_tier", "Risk", "approver", "Approver", "reason", "Why", "decided_by",
					  "Decided by", "actor", "On behalf of", "comment", "Comment", "answer",
					  "Answer", "args", "Arguments", "edited_args", "Edited to"));
}

static void
write_child(const Page *page, const Json *entry)
{
	begin_entry(page, entry, json_get_string(entry, "status"), json_get_string(entry, "agent"), 0);
	end_entry(page, entry,
			  MEMBERS("goal", "Goal", "reason", "Reason", "answer", "Answer", "verification",
					  "Verification"));
}

static void
write_artifact(const Page *page, const Json *entry)
{
	begin_entry(page, entry, NULL, json_get_string(entry, "name"), json_get_int(entry, "id", 0));
	end_entry(page, entry, MEMBERS("media_type", "Type", "bytes", "Bytes"));
}

static void
write_cards(const Page *page, const List *entries, int from, int to, EntryWriter write)
{
	html_put(page->html, "<ul class=\"cards\">");
	for (int i = from; i < to; i++)
	{
		html_put(page->html, "<li>");
		write(page, list_nth(entries, i));
		html_put(page->html, "</li>\n");
	}
	html_put(page->html, "</ul>");
}

/*
 * Leaves out the run's own status, which heads the page.  Passed checks go last, so
 * that the others are not folded away.
 */
static List *
in_order_shown(const Page *page, const Json *entries)
{
	List *others = NIL;
	List *passes = NIL;

	json_foreach(entry, entries)
	{
		if (text_equal(json_get_string(entry, "kind"), "not_completed") &&
			json_get_int(entry, "run_id", 0) == page->run->id)
			continue;
		if (text_equal(json_get_string(entry, "verdict"), "pass"))
			passes = lappend(passes, entry);
		else
			others = lappend(others, entry);
	}
	return list_concat(others, passes);
}

static void
write_list(const Page *page, const char *name, const char *heading, EntryWriter write)
{
	List *entries = in_order_shown(page, json_get(page->report, name));
	int count = list_length(entries);

	if (count == 0)
		return;
	html_put(page->html, "<section id=\"%s\"><h2>%s <span>%d</span></h2>", name, heading, count);
	write_cards(page, entries, 0, Min(count, MOST_ENTRIES_OPEN), write);
	if (count > MOST_ENTRIES_OPEN)
	{
		html_put(page->html, "<details class=\"more\"><summary>%d more</summary>",
				 count - MOST_ENTRIES_OPEN);
		write_cards(page, entries, MOST_ENTRIES_OPEN, count, write);
		html_put(page->html, "</details>");
	}
	html_put(page->html, "</section>\n");
}

void
page_lists(const Page *page)
{
	write_list(page, "unresolved", "Unresolved or unverified", write_text);
	write_list(page, "known_limits", "Known limits, in the agent's words", write_text);
	write_list(page, "changes", "What changed", write_call);
	write_list(page, "inherited", "Inherited changes", write_inherited);
	write_list(page, "failures", "Refused and failed calls", write_call);
	write_list(page, "checks", "Checks", page_check);
	write_list(page, "repairs", "Sent back earlier", page_check);
	write_list(page, "approvals", "Asked of people", write_approval);
	write_list(page, "children", "Child runs", write_child);
	write_list(page, "artifacts", "Artifacts", write_artifact);
}

static void
write_measure(Html *html, const char *name, const Json *measure)
{
	const char *used = json_display(json_get(measure, "used"));
	const char *max = json_get(measure, "max") ? json_display(json_get(measure, "max")) : NULL;
	double limit = max ? strtod(max, NULL) : 0;
	double share = limit > 0 ? Min(100 * strtod(used, NULL) / limit, 100) : 0;

	html_put(html, "<li><span class=\"note\">%s</span><p><b>%s</b> %s%s</p>", name, used,
			 max ? "of " : "", max);
	html_put(html,
			 "<svg class=\"bar\"><rect class=\"%s\" width=\"%.1f%%\" height=\"100%%\"/></svg>"
			 "<span class=\"note\">%s%s</span></li>",
			 share >= 100 ? "wrong" : "model", share,
			 json_get_bool(measure, "estimated") ? "Estimated. " : "",
			 json_get_bool(measure, "unpriced") ? "A model has no price." : "");
}

typedef struct Spender
{
	const Call *first;
	int calls;
	int64 input_tokens;
	int64 output_tokens;
	Numeric cost;
} Spender;

static List *
count_call(List *spenders, const Call *call)
{
	Spender *spender = NULL;

	foreach_ptr(Spender, known, spenders)
	{
		if (known->first->kind == call->kind && text_equal(known->first->name, call->name))
			spender = known;
	}
	if (spender == NULL)
	{
		spender = palloc0(sizeof(Spender));
		spender->first = call;
		spenders = lappend(spenders, spender);
	}
	spender->calls++;
	spender->input_tokens += call->input_tokens;
	spender->output_tokens += call->output_tokens;
	if (call->cost)
		spender->cost = amount_add(spender->cost, call->cost);
	return spenders;
}

static void
write_spenders(const Page *page)
{
	List *spenders = NIL;

	foreach_ptr(const Span, span, page->timeline->spans)
	{
		if (span->call && (span->call->kind == CALL_MODEL || span->call->cost))
			spenders = count_call(spenders, span->call);
	}
	if (spenders == NIL)
		return;
	html_put(page->html, "<div class=\"scroll\"><table class=\"figures\"><tr><th>Spent on</th>"
						 "<th>Calls</th><th>Tokens in</th><th>Tokens out</th><th>Cost</th></tr>");
	foreach_ptr(const Spender, spender, spenders)
		html_put(page->html,
				 "<tr><td>%s %s</td><td>%d</td><td>" INT64_FORMAT "</td><td>" INT64_FORMAT
				 "</td><td>%s</td></tr>",
				 spender->first->kind == CALL_MODEL ? "Model" : "Tool", spender->first->name,
				 spender->calls, spender->input_tokens, spender->output_tokens,
				 spender->cost ? amount_text(spender->cost) : "no price");
	html_put(page->html, "</table></div>");
}

void
page_spend(const Page *page)
{
	const Json *spend = json_get(page->report, "spend");

	html_put(page->html, "<section id=\"spend\"><h2>Spend</h2><ul class=\"measures\">");
	json_foreach(measure, spend)
		write_measure(page->html, json_key(measure, spend), measure);
	html_put(page->html, "</ul>");
	write_spenders(page);
	html_put(page->html, "</section>\n");
}
