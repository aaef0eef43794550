/*
 * markdown.c
 *		Renders the report's document for a person.
 *
 * Text from users, models and tools must not become markup.  So every line
 * begins with words of ours, and such text goes through markdown_text.c.
 */
#include "postgres.h"

#include "report/diff_shape.h"
#include "report/markdown_text.h"
#include "report/report.h"
#include "util/text.h"

#define MOST_ENTRIES 25
#define MOST_DIFF_ROWS 10
#define MOST_EXAMPLES 3
#define MOST_LINE_BYTES 400
#define MOST_BLOCK_BYTES 20000

typedef void (*EntryWriter)(StringInfo out, const Json *entry);

/* A member of the entry after a label, or nothing if it is absent. */
static void
put_prose(StringInfo out, const char *label, const Json *entry, const char *key)
{
	if (json_get(entry, key) == NULL)
		return;
	appendStringInfoString(out, label);
	markdown_prose(out, json_display(json_get(entry, key)), MOST_LINE_BYTES);
}

static void
put_code(StringInfo out, const char *label, const Json *entry, const char *key)
{
	const Json *value = json_get(entry, key);

	if (value == NULL || (value->kind >= JSON_KIND_ARRAY && json_length(value) == 0))
		return;
	appendStringInfoString(out, label);
	markdown_code(out, json_display(value), MOST_LINE_BYTES);
}

/* For a member whose values are our own words. */
static void
put_bold(StringInfo out, const Json *entry, const char *key)
{
	appendStringInfo(out, "**%s**", json_get_string(entry, key));
}

static void
put_diff_row(StringInfo out, const Json *row)
{
	put_prose(out, "\n  - Diff: ", row, "op");
	put_code(out, " ", row, "table");
	put_code(out, " ", row, "key");
	put_code(out, ": ", row, "changes");
	put_prose(out, ": ", row, "reason");
	put_prose(out, ", rows: ", row, "rows");
	put_prose(out, ", further rows: ", row, "more");
	if (json_get_bool(row, "hidden"))
		appendStringInfoString(out, " (values hidden from the run's role)");
}

static void
put_diff(StringInfo out, const Json *entry)
{
	const Json *diff = json_get(entry, "diff");

	if (!is_row_diff(diff))
	{
		put_code(out, "\n  - Preview: ", entry, "diff");
		return;
	}
	for (int i = 0; i < Min(json_length(diff), MOST_DIFF_ROWS); i++)
		put_diff_row(out, json_at(diff, i));
	if (json_length(diff) > MOST_DIFF_ROWS)
		appendStringInfo(out, "\n  - And %d more.", json_length(diff) - MOST_DIFF_ROWS);
}

static void
write_unresolved(StringInfo out, const Json *entry)
{
	markdown_prose(out, json_get_string(entry, "text"), MOST_LINE_BYTES);
}

static void
write_known_limit(StringInfo out, const Json *entry)
{
	put_prose(out, "The agent noted: ", entry, "text");
}

static void
write_step(StringInfo out, const Json *entry)
{
	put_bold(out, entry, "status");
	put_code(out, " ", entry, "key");
	put_prose(out, " ", entry, "title");
	put_code(out, "\n  - Agent: ", entry, "agent");
	if (json_get_int(entry, "repairs", 0) > 0)
		put_prose(out, "\n  - Repairs: ", entry, "repairs");
}

static void
write_child(StringInfo out, const Json *entry)
{
	put_bold(out, entry, "status");
	put_code(out, " ", entry, "agent");
	put_prose(out, ", verification: ", entry, "verification");
	put_prose(out, "\n  - Reason: ", entry, "reason");
	put_prose(out, "\n  - Answer: ", entry, "answer");
}

static void
put_call(StringInfo out, const Json *entry)
{
	put_code(out, " ", entry, "name");
	put_code(out, " ", entry, "args");
}

static void
write_change(StringInfo out, const Json *entry)
{
	put_prose(out, "Call ", entry, "id");
	put_call(out, entry);
	if (strcmp(json_get_string(entry, "status"), "compensated") == 0)
		appendStringInfoString(out, " **(since undone)**");
	put_prose(out, ", to undo call ", entry, "undoes");
	put_code(out, "\n  - Its reply was lost, and the outcome was settled by: ", entry,
			 "resolved_by");
	put_code(out, "\n  - Result: ", entry, "result");
	put_diff(out, entry);
}

static void
write_failure(StringInfo out, const Json *entry)
{
	put_bold(out, entry, "status");
	put_prose(out, " ", entry, "kind");
	put_prose(out, " call ", entry, "id");
	put_call(out, entry);
	put_prose(out, "\n  - Reason: ", entry, "reason");
}

static void
write_check(StringInfo out, const Json *entry)
{
	const char *scope = json_get_string(entry, "scope");

	if (text_equal(json_get_string(entry, "verdict"), "none"))
		appendStringInfoString(out, "**no verdict**");
	else
		put_bold(out, entry, "verdict");
	put_prose(out, " ", entry, "criterion");
	put_code(out, " (", entry, "kind");
	if (text_equal(scope, "step"))
		put_code(out, ", step ", entry, "step");
	else if (!text_equal(scope, "run"))
		put_prose(out, ", ", entry, "scope");
	appendStringInfoChar(out, ')');
	if (!text_equal(json_get_string(entry, "kind"), "plan") ||
		!text_equal(json_get_string(entry, "verdict"), "pass"))
		put_code(out, "\n  - Evidence: ", entry, "evidence");
}

static void
write_approval(StringInfo out, const Json *entry)
{
	put_bold(out, entry, "status");
	put_prose(out, " approval ", entry, "id");
	put_prose(out, ", ", entry, "kind");
	put_prose(out, ": ", entry, "request");
	put_code(out, " ", entry, "args");
	put_prose(out, "\n  - Reason: ", entry, "reason");
	put_code(out, "\n  - Decided by ", entry, "decided_by");
	put_code(out, " for ", entry, "actor");
	put_code(out, " at ", entry, "decided_at");
	put_prose(out, "\n  - Comment: ", entry, "comment");
	put_prose(out, "\n  - Answer: ", entry, "answer");
	put_code(out, "\n  - Edited to: ", entry, "edited_args");
	if (text_equal(json_get_string(entry, "status"), "pending"))
	{
		put_code(out, "\n  - Expires at ", entry, "expires_at");
		put_diff(out, entry);
	}
}

static void
write_artifact(StringInfo out, const Json *entry)
{
	put_code(out, "", entry, "name");
	put_code(out, ", ", entry, "media_type");
	put_prose(out, ", ", entry, "bytes");
	appendStringInfoString(out, " bytes");
}

/* One line for each name, with how often it occurs and, if wanted, the first arguments. */
static void
write_tally(StringInfo out, const Json *entries, int examples)
{
	Json *groups = json_new_object();

	json_foreach(entry, entries)
	{
		const char *name = json_get_string(entry, "name");

		if (json_get(groups, name) == NULL)
			json_set(groups, name, json_new_array());
		json_push(json_get(groups, name), entry);
	}
	json_foreach(group, groups)
	{
		int count = json_length(group);

		put_code(out, "- ", json_at(group, 0), "name");
		appendStringInfo(out, ", %d %s", count, count == 1 ? "call" : "calls");
		for (int i = 0; i < Min(count, examples); i++)
			put_code(out, i == 0 ? ": " : ", ", json_at(group, i), "args");
		appendStringInfoString(out, examples > 0 && count > examples ? ", ...\n" : "\n");
	}
}

/* A section with no entries is left out, unless "if_empty" has something to say. */
static bool
begin_section(StringInfo out, const char *heading, const Json *entries, const char *if_empty)
{
	if (json_length(entries) > 0)
		appendStringInfo(out, "\n## %s\n\n", heading);
	else if (if_empty)
		appendStringInfo(out, "\n## %s\n\n%s\n", heading, if_empty);
	return json_length(entries) > 0;
}

static void
write_section(StringInfo out, const Json *report, const char *list, const char *heading,
			  EntryWriter write, const char *if_empty)
{
	const Json *entries = json_get(report, list);

	if (!begin_section(out, heading, entries, if_empty))
		return;
	for (int i = 0; i < Min(json_length(entries), MOST_ENTRIES); i++)
	{
		const Json *entry = json_at(entries, i);

		appendStringInfoString(out, "- ");
		if (!json_equal(json_get(entry, "run_id"), json_get(report, "run_id")))
			appendStringInfo(out, "Run " INT64_FORMAT ": ", json_get_int(entry, "run_id", 0));
		write(out, entry);
		appendStringInfoChar(out, '\n');
	}
	if (json_length(entries) > MOST_ENTRIES)
		appendStringInfo(out, "\nThe JSON report has %d more.\n",
						 json_length(entries) - MOST_ENTRIES);
}

/* However long the list is, every tool that wrote is named. */
static void
write_changes(StringInfo out, const Json *report)
{
	write_section(out, report, "changes", "What changed", write_change, "Nothing.");
	if (json_length(json_get(report, "changes")) <= MOST_ENTRIES)
		return;
	appendStringInfoString(out, "\nIn all:\n\n");
	write_tally(out, json_get(report, "changes"), 0);
}

static void
put_answer(StringInfo out, const char *heading, const char *answer)
{
	if (answer == NULL)
		return;
	appendStringInfo(out, "\n## %s\n\n", heading);
	markdown_block(out, answer, MOST_BLOCK_BYTES);
}

static void
write_head(StringInfo out, const Json *report)
{
	appendStringInfo(out,
					 "# Run " INT64_FORMAT "\n\n- Status: ", json_get_int(report, "run_id", 0));
	put_bold(out, report, "status");
	put_code(out, ", ", report, "reason_code");
	put_prose(out, "\n- Reason: ", report, "reason");
	appendStringInfoString(out, "\n- Verification: ");
	put_bold(out, report, "verification");
	put_code(out, "\n- Agent: ", report, "agent");
	put_code(out, "\n- Role: ", report, "role");
	put_code(out, "\n- Tenant: ", report, "tenant_id");
	put_code(out, "\n- User: ", report, "user_id");
	put_code(out, "\n- Task: ", report, "task_id");
	put_prose(out, "\n- Parent run: ", report, "parent_id");
	put_prose(out, "\n- Continues run: ", report, "continues");
	if (json_get_bool(report, "dry_run"))
		appendStringInfoString(out, "\n- Dry run: none of its writes was kept or sent");
	put_prose(out, "\n- Fork of run: ", report, "fork_of");
	put_code(out, "\n- Told since the start: ", report, "news");
	put_code(out, "\n- Attachments: ", report, "attachments");
	put_code(out, "\n- Created: ", report, "created_at");
	put_code(out, "\n- Deadline: ", report, "deadline_at");
	put_code(out, "\n- Finished: ", report, "finished_at");

	appendStringInfoString(out, "\n\n## Goal\n\n");
	markdown_block(out, json_get_string(report, "goal"), MOST_BLOCK_BYTES);
	put_answer(out, "Answer", json_get_string(report, "answer"));
	put_answer(out, "Last answer, not accepted", json_get_string(report, "last_answer"));
}

/* The only table: all its cells are numbers or words of ours. */
static void
write_spend(StringInfo out, const Json *spend)
{
	appendStringInfoString(out, "\n## Spend\n\n| Measure | Used | Limit |\n|---|---|---|\n");
	json_foreach(measure, spend)
	{
		const Json *max = json_get(measure, "max");

		appendStringInfo(out, "| `%s` | %s%s%s | %s |\n", json_key(measure, spend),
						 json_display(json_get(measure, "used")),
						 json_get_bool(measure, "estimated") ? " (estimated)" : "",
						 json_get_bool(measure, "unpriced") ? " (a model has no price)" : "",
						 max ? json_display(max) : "none");
	}
}

char *
report_as_markdown(const Json *report)
{
	StringInfo out = makeStringInfo();

	write_head(out, report);
	write_section(out, report, "unresolved", "Unresolved or unverified", write_unresolved,
				  "Nothing.");
	write_section(out, report, "known_limits", "Known limits", write_known_limit, NULL);
	write_section(out, report, "plan", "Plan", write_step, "None was made.");
	write_section(out, report, "children", "Child runs", write_child, NULL);
	write_section(out, report, "inherited", "Inherited changes", write_change, NULL);
	if (begin_section(out, "What was read", json_get(report, "reads"), "Nothing."))
		write_tally(out, json_get(report, "reads"), MOST_EXAMPLES);
	write_changes(out, report);
	write_section(out, report, "failures", "Refused and failed calls", write_failure, NULL);
	write_section(out, report, "checks", "Checks", write_check, "None was made.");
	write_section(out, report, "repairs", "Sent back earlier", write_check, NULL);
	write_section(out, report, "approvals", "Approvals", write_approval, NULL);
	write_section(out, report, "artifacts", "Artifacts", write_artifact, NULL);
	write_spend(out, json_get(report, "spend"));
	return out->data;
}
