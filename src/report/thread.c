/*
 * thread.c
 *		A thread's report: its conversation, and the report of each turn.
 */
#include "postgres.h"

#include "report/internal.h"
#include "report/markdown_text.h"
#include "report/report.h"

#define MOST_NAME_BYTES 400
#define MOST_MESSAGE_BYTES 20000

Json *
thread_report_build(const Run *run, const List *families, const Json *conversation, TimestampTz now)
{
	Json *report = json_new_object();
	Json *turns = json_new_array();
	Spend spend = {0};

	foreach_ptr(const Family, family, families)
	{
		json_push(turns, report_build(family, now));
		report_count_spend(&spend, family->runs);
	}
	json_set_string(report, "thread_id", run->thread_id);
	json_set_string(report, "tenant_id", run->tenant_id);
	json_set_string(report, "user_id", run->user_id);
	json_set_int(report, "tokens", spend.tokens);
	json_set(report, "cost", json_new_numeric(spend.cost));
	json_set(report, "conversation", conversation);
	return json_set(report, "turns", turns);
}

static void
put_fact(StringInfo out, const char *label, const Json *value)
{
	if (value == NULL)
		return;
	appendStringInfo(out, "\n- %s: ", label);
	markdown_code(out, json_display(value), MOST_NAME_BYTES);
}

char *
thread_report_as_markdown(const Json *report)
{
	StringInfo out = makeStringInfo();

	appendStringInfo(out, "# Thread\n\n- Turns: %d", json_length(json_get(report, "turns")));
	put_fact(out, "Thread", json_get(report, "thread_id"));
	put_fact(out, "Tenant", json_get(report, "tenant_id"));
	put_fact(out, "User", json_get(report, "user_id"));
	put_fact(out, "Tokens", json_get(report, "tokens"));
	put_fact(out, "Cost", json_get(report, "cost"));

	appendStringInfoString(out, "\n\n## Conversation\n");
	json_foreach(said, json_get(report, "conversation"))
	{
		appendStringInfo(out, "\n**%s**, run " INT64_FORMAT ":\n\n", json_get_string(said, "role"),
						 json_get_int(said, "run_id", 0));
		markdown_block(out, json_get_string(said, "content"), MOST_MESSAGE_BYTES);
	}
	json_foreach(turn, json_get(report, "turns"))
		appendStringInfo(out, "\n%s", report_as_markdown(turn));
	return out->data;
}
