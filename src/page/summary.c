/*
 * summary.c
 *		The top of the page: where the run stands, why, and what it was asked.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "media/attachment.h"
#include "page/page.h"
#include "report/verified.h"
#include "util/text.h"

#define MOST_CAUSES 5

static const char *const headlines[] = {
	[RUN_QUEUED] = "Queued",
	[RUN_RUNNING] = "Running",
	[RUN_REPAIRING] = "Repairing an answer that failed a check",
	[RUN_COMPENSATING] = "Undoing its changes",
	[RUN_WAITING_FOR_APPROVAL] = "Waiting for approval",
	[RUN_WAITING_FOR_INPUT] = "Waiting for an answer",
	[RUN_UNRESOLVED] = "Unresolved: a person must settle it",
	[RUN_PAUSED] = "Paused",
	[RUN_COMPLETED] = "Completed",
	[RUN_FAILED] = "Failed",
	[RUN_CANCELLED] = "Cancelled",
};

/* After its first line, the reason lists the failed checks, which the page shows itself. */
static const char *
reason_of(const Run *run)
{
	return text_equal(run->reason_code, "checks_failed")
			   ? pnstrdup(run->reason, strcspn(run->reason, "\n"))
			   : run->reason;
}

static void
write_headline(const Page *page)
{
	const Run *run = page->run;
	const char *tone = page_tone(run_status_names[run->status]);
	const Step *step = run_step(run, run->stop_step_id);
	bool verified = text_equal(json_get_string(page->report, "verification"), "passed");

	html_put(page->html, "<section id=\"outcome\" class=\"%s\"><h2>%s",
			 run->status == RUN_COMPLETED && !verified ? "warn" : tone, headlines[run->status]);
	if (run->status == RUN_COMPLETED)
		html_put(page->html, "%s", verified ? " and verified" : ", but not verified");
	else if (run->status == RUN_FAILED && step && list_length(run->steps) > 1)
		html_put(page->html, " at step <q>%s</q>", step->plan->id);
	if (run->reason_code)
		html_put(page->html, " <code>%s</code>", run->reason_code);
	html_put(page->html, "</h2>");
	if (run->reason)
		html_put(page->html, "<p class=\"reason\" dir=\"auto\">%s</p>", reason_of(run));
	if (run->status == RUN_COMPLETED && !verified && !run_has_criteria(run))
		html_put(page->html, "<p class=\"reason\">The run has no criteria for its answer.</p>");

	/* A run that is held up while it stops shows the hold-up as its reason. */
	if (run->stop_reason && !text_equal(run->stop_reason, run->reason))
		html_put(page->html, "<p class=\"reason\">It is stopping because: %s</p>",
				 run->stop_reason);
}

/* The last call that has the same reason code as the run. */
static const Span *
fatal_call(const Page *page)
{
	const char *code = page->run->stop_code ? page->run->stop_code : page->run->reason_code;

	foreach_newest(const Span, span, code ? page->timeline->spans : NIL)
	{
		if (span->call && span->call->status != CALL_CANCELLED &&
			text_equal(span->call->reason_code, code))
			return span;
	}
	return NULL;
}

static void
write_call_cause(const Page *page, const Span *span)
{
	const Call *call = span->call;

	html_put(page->html, "<li><p>");
	page_badge(page->html, span->status);
	page_run_tag(page, span->run->id);
	html_put(page->html, "<b>%s</b> %s ", span->title,
			 call->kind == CALL_PERSON ? call->name : NULL);
	page_call_link(page->html, call->id);
	html_put(page->html, "</p><dl>");
	if (!text_equal(call->reason, page->run->reason))
		page_text(page->html, "Reason", call->reason);
	page_text(page->html, "Why", call->detail.reason);
	page_value(page->html, "Arguments", call->args);
	page_diff(page->html, call->diff);
	page_text(page->html, call->kind == CALL_PERSON ? "Expires" : "Next attempt",
			  call_is_open(call) ? page_time(call->due_at) : NULL);
	html_put(page->html, "</dl></li>");
}

/* Does the run wait for this call?  For a resolution, the call to be resolved is shown instead. */
static bool
holds_up(const Span *span)
{
	const Call *call = span->call;

	if (call == NULL || call->purpose == PURPOSE_RESOLVE)
		return false;
	if (call->purpose == PURPOSE_COMPENSATE && call->detail.settled == RESOLUTION_NONE)
		return true;
	return call_is_open(call) && (call->status != CALL_INTENDED || call->reason);
}

static void
write_causes(const Page *page)
{
	const Span *fatal = fatal_call(page);
	int shown = 0;

	html_put(page->html, "<ul class=\"cards\">");
	if (fatal && !holds_up(fatal))
		write_call_cause(page, fatal);
	json_foreach(check, json_get(page->report, "checks"))
	{
		const char *verdict = json_get_string(check, "verdict");

		if (text_equal(verdict, "pass") || text_equal(verdict, "none") || shown++ >= MOST_CAUSES)
			continue;
		html_put(page->html, "<li>");
		page_check(page, check);
		html_put(page->html, "</li>");
	}
	foreach_ptr(const Span, span, page->timeline->spans)
	{
		if (holds_up(span) && shown++ < MOST_CAUSES)
			write_call_cause(page, span);
	}
	if (shown > MOST_CAUSES)
		html_put(page->html, "<li><a href=\"#unresolved\">And %d more</a></li>",
				 shown - MOST_CAUSES);
	html_put(page->html, "</ul>");
}

/* The list of changes includes the compensations, which are not counted. */
static int
count_changes(const Json *changes, const char *status)
{
	int count = 0;

	json_foreach(change, changes)
		count +=
			!json_get(change, "undoes") && text_equal(json_get_string(change, "status"), status);
	return count;
}

static void
write_count(Html *html, const char *anchor, int count, const char *one, const char *many)
{
	if (count > 0)
		html_put(html, "<li><a href=\"#%s\"><b>%d</b> %s</a></li>", anchor, count,
				 count == 1 ? one : many);
}

static void
write_aftermath(const Page *page)
{
	Html *html = page->html;
	const Json *changes = json_get(page->report, "changes");
	const Json *inherited = json_get(page->report, "inherited");

	html_put(html, "<ul class=\"counts\">");
	if (json_length(changes) == 0)
		html_put(html, "<li>No change is recorded</li>");
	write_count(html, "changes", count_changes(changes, "confirmed"), "change stands",
				"changes stand");
	write_count(html, "changes", count_changes(changes, "compensated"), "change was undone",
				"changes were undone");
	write_count(html, "inherited", count_changes(inherited, "confirmed"), "inherited change stands",
				"inherited changes stand");
	write_count(html, "inherited", count_changes(inherited, "compensated"),
				"inherited change was undone", "inherited changes were undone");
	write_count(html, "failures", json_length(json_get(page->report, "failures")),
				"call was refused or failed", "calls were refused or failed");
	write_count(html, "repairs", json_length(json_get(page->report, "repairs")),
				"check sent work back", "checks sent work back");
	write_count(html, "known_limits", json_length(json_get(page->report, "known_limits")),
				"known limit", "known limits");
	html_put(html, "</ul>");
}

static const char *
way_on(const Page *page)
{
	if (run_is_paused(page->run))
		return psprintf("harness.resume(" INT64_FORMAT ")", page->run->id);
	foreach_ptr(const Span, span, page->timeline->spans)
	{
		const Call *call = span->call;

		if (call == NULL || call->kind != CALL_PERSON || !call_is_open(call))
			continue;
		if (call->purpose == PURPOSE_ASK)
			return psprintf("harness.answer(" INT64_FORMAT ", '...')", call->id);
		if (call->purpose != PURPOSE_RESOLVE)
			return psprintf("harness.approve(" INT64_FORMAT ") or harness.reject(" INT64_FORMAT ")",
							call->id, call->id);
		if (call->detail.undoes != 0)
			return psprintf("harness.resolve(" INT64_FORMAT ", 'compensated' or 'stands')",
							call->detail.undoes);
		return psprintf("harness.resolve(" INT64_FORMAT ", 'confirmed' or 'failed')",
						call->parent_id);
	}
	return NULL;
}

static void
write_fact(Html *html, const char *label, const char *value)
{
	if (value)
		html_put(html, "<li>%s <b>%s</b></li>", label, value);
}

static void
write_header(const Page *page)
{
	Html *html = page->html;
	const Run *run = page->run;

	html_put(html, "<header><h1>Run " INT64_FORMAT " <span>%s</span></h1><ul class=\"facts\">",
			 run->id, run->agent);
	write_fact(html, "Created", page_time(run->created_at));
	write_fact(html, run_has_ended(run) ? "Took" : "So far",
			   page_duration(page->timeline->end - page->timeline->start));
	write_fact(html, "Deadline", page_time(run->contract->limits.deadline_at));
	write_fact(html, "Role", run->role);
	write_fact(html, "Tenant", run->tenant_id);
	write_fact(html, "User", run->user_id);
	write_fact(html, "Task", run->task_id);
	write_fact(html, "Thread", run->thread_id);
	write_fact(html, "Parent run", run->parent_id ? psprintf(INT64_FORMAT, run->parent_id) : NULL);
	write_fact(html, "Continues run",
			   run->continues ? psprintf(INT64_FORMAT, run->continues) : NULL);
	write_fact(html, "Dry run", run_is_dry(run) ? "none of its writes was kept or sent" : NULL);
	write_fact(html, "Fork of run", run->fork_of ? psprintf(INT64_FORMAT, run->fork_of) : NULL);
	html_put(html, "</ul></header>\n");
}

static void
write_task(const Page *page)
{
	Html *html = page->html;
	const Run *run = page->run;

	html_put(html, "<section id=\"task\"><h2>Goal</h2><p class=\"text\" dir=\"auto\">%s</p><dl>",
			 run->contract->user_goal);
	page_value(html, "Input", run->contract->input);
	json_foreach(message, run->news)
		page_value(html, "Told later", message);
	json_foreach(description, run->attachments)
		page_value(html, "Attachment",
				   json_new_string(attachment_label(attachment_from_json(description))));
	html_put(html, "</dl>");
	if (run->last_answer)
		html_put(html, "<h2>%s</h2><p id=\"answer\" class=\"text\" dir=\"auto\">%s</p>",
				 run->status == RUN_COMPLETED ? "Answer" : "Last answer, not accepted",
				 run->last_answer);
	html_put(html, "</section>\n");
}

void
page_summary(const Page *page)
{
	const char *verb = way_on(page);

	write_header(page);
	write_headline(page);
	write_causes(page);
	if (verb)
		html_put(page->html, "<p>It goes on after <code>%s</code>.</p>", verb);
	write_aftermath(page);
	html_put(page->html, "</section>\n<div class=\"beside\">");
	write_task(page);
	page_plan(page);
	html_put(page->html, "</div>\n");
}
