/*
 * thread.c
 *		A thread's report as one HTML page: the conversation, then what each turn did.
 */
#include "postgres.h"

#include "page/page.h"
#include "report/report.h"

static void
write_conversation(Html *html, const Json *conversation)
{
	html_put(html, "<section id=\"conversation\"><h2>Conversation <span>%d</span></h2>",
			 json_length(conversation));
	json_foreach(said, conversation)
	{
		const char *role = json_get_string(said, "role");
		int64 run_id = json_get_int(said, "run_id", 0);

		html_put(html,
				 "<div class=\"message %s\"><p><b>%s</b> <span class=\"note\">%s</span> "
				 "<a class=\"ref\" href=\"#run-" INT64_FORMAT "\">run " INT64_FORMAT "</a></p>"
				 "<p class=\"text\" dir=\"auto\">%s</p></div>\n",
				 role, role, json_get_string(said, "kind"), run_id, run_id,
				 json_get_string(said, "content"));
	}
	html_put(html, "</section>\n");
}

static void
write_entries(Html *html, const char *label, const Json *entries)
{
	json_foreach(entry, entries)
	{
		const char *name = json_get_string(entry, "name");

		html_put(html, "<details class=\"more\"><summary>");
		page_badge(html, json_get_string(entry, "status"));
		html_put(html, "<b>%s</b> %s</summary><dl>", label,
				 name ? name : json_get_string(entry, "request"));
		page_value(html, "Arguments", json_get(entry, "args"));
		page_value(html, "Reason", json_get(entry, "reason"));
		page_value(html, "Decided by", json_get(entry, "decided_by"));
		page_value(html, "Actor", json_get(entry, "actor"));
		page_value(html, "Comment", json_get(entry, "comment"));
		page_value(html, "Result", json_get(entry, "result"));
		page_diff(html, json_get(entry, "diff"));
		html_put(html, "</dl></details>\n");
	}
}

static void
write_turn(Html *html, const Json *turn)
{
	int64 id = json_get_int(turn, "run_id", 0);

	html_put(html, "<section id=\"run-" INT64_FORMAT "\"><h2>Run " INT64_FORMAT " ", id, id);
	page_badge(html, json_get_string(turn, "status"));
	html_put(html, "</h2><dl>");
	page_value(html, "Goal", json_get(turn, "goal"));
	page_value(html, "Verification", json_get(turn, "verification"));
	json_foreach(open, json_get(turn, "unresolved"))
		page_value(html, "Left open", json_get(open, "text"));
	html_put(html, "</dl>");
	write_entries(html, "Approval", json_get(turn, "approvals"));
	write_entries(html, "Change", json_get(turn, "changes"));
	write_entries(html, "Call", json_get(turn, "failures"));
	html_put(html, "</section>\n");
}

char *
thread_report_as_html(const Json *report, TimestampTz now)
{
	Html *html = html_begin(MOST_VALUE_BYTES);
	const char *name = json_get_string(report, "thread_id");

	page_head(html, name ? psprintf("Thread %s", name) : "Thread");
	html_put(html, "<body><main>\n<section><h1>Thread %s</h1><dl>", name);
	page_value(html, "Tenant", json_get(report, "tenant_id"));
	page_value(html, "User", json_get(report, "user_id"));
	page_value(html, "Tokens", json_get(report, "tokens"));
	page_value(html, "Cost", json_get(report, "cost"));
	html_put(html, "</dl></section>\n");
	write_conversation(html, json_get(report, "conversation"));
	json_foreach(turn, json_get(report, "turns"))
		write_turn(html, turn);
	html_put(
		html,
		"<footer>From the record of the thread's runs, as of %s.</footer></main></body></html>\n",
		page_time(now));
	return html_end(html);
}
