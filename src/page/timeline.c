/*
 * timeline.c
 *		The timeline: a strip for each lane, then a row for each span that opens on its details.
 */
#include "postgres.h"

#include "page/page.h"
#include "util/amount.h"
#include "util/text.h"

#define MOST_NOTE_BYTES 160
#define THINNEST_BAR 0.4

/* With no more rows than this in all, every step is open. */
#define MOST_ROWS_OPEN 40

static const char *const lane_classes[] = {"model", "tool", "check", "repair", "wait", "mark"};
static const char *const lane_titles[] = {"Model calls", "Tools", "Checks", "Repairs and undoing",
										  "Waiting"};

static void
write_rectangle(const Page *page, const Span *span, const char *class)
{
	double left = timeline_position(page->timeline, span->start);
	double width = Max(timeline_position(page->timeline, span->end) - left, THINNEST_BAR);

	html_put(page->html, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" height=\"100%%\"/>",
			 class, Min(left, 100 - width), width);
}

static bool
went_wrong(const Span *span)
{
	return span->status && strcmp(page_tone(span->status), "bad") == 0;
}

static void
write_bars(const Page *page, const Span *span)
{
	if (span->parts == NIL)
		write_rectangle(page, span, went_wrong(span) ? "wrong" : lane_classes[span->lane]);
	foreach_ptr(const Span, part, span->parts)
		write_bars(page, part);
}

/* What went wrong is drawn last, so that its neighbours do not cover it. */
static void
write_lane(const Page *page, Lane lane)
{
	List *plain = NIL;
	List *wrong = NIL;
	TimestampTz counted_until = page->timeline->start;
	int64 total = 0;

	foreach_ptr(Span, span, page->timeline->spans)
	{
		if (span->lane != lane)
			continue;
		if (went_wrong(span))
			wrong = lappend(wrong, span);
		else
			plain = lappend(plain, span);
		total += Max(span->end - Max(span->start, counted_until), 0);
		counted_until = Max(counted_until, span->end);
	}
	if (plain == NIL && wrong == NIL)
		return;
	html_put(page->html,
			 "<div class=\"row\"><span class=\"what\"><i class=\"%s\"></i>%s "
			 "<span class=\"note\">%d</span></span><svg class=\"bar\">",
			 lane_classes[lane], lane_titles[lane], list_length(plain) + list_length(wrong));
	foreach_ptr(const Span, span, list_concat(plain, wrong))
		write_bars(page, span);
	html_put(page->html, "</svg><span class=\"took\">%s</span></div>\n", page_duration(total));
}

static void
write_usage(Html *html, const Call *call)
{
	if (call->input_tokens + call->output_tokens > 0)
		html_put(html,
				 "<dt>Tokens</dt><dd>" INT64_FORMAT " in (" INT64_FORMAT " cached), " INT64_FORMAT
				 " out%s</dd>",
				 call->input_tokens, call->cached_tokens, call->output_tokens,
				 call->detail.estimated ? ", estimated" : "");
	page_text(html, "Cost", call->cost ? amount_text(call->cost) : NULL);
	if (call->attempts > 1)
		html_put(html, "<dt>Attempts</dt><dd>" INT64_FORMAT "</dd>", call->attempts);
}

static void
write_call(Html *html, const Run *run, const Call *call)
{
	const CallDetail *detail = &call->detail;
	const Message *reply = call->kind == CALL_MODEL ? run_reply(run, call->id) : NULL;
	int64 recovered = call_recovered_action(call);

	html_put(html, "<dt id=\"call-" INT64_FORMAT "\">Call</dt><dd>" INT64_FORMAT " (%s%s%s)",
			 call->id, call->id, call_kind_names[call->kind], call->name ? ": " : "", call->name);
	if (recovered != 0)
		html_put(html, ", for ");
	page_call_link(html, recovered);
	html_put(html, "</dd>");
	page_text(html, call->reason_code ? call->reason_code : "Reason", call->reason);
	page_text(html, "Criterion", detail->criterion);
	page_text(html, "Request", detail->request);
	page_text(html, "Why", detail->reason);
	page_text(html, "Decided by", detail->decided_by);
	page_text(html, "On behalf of", detail->actor);
	page_text(html, "Comment", detail->comment);
	page_text(html, "Finish", finish_names[detail->finish]);
	page_text(html, "Settled by", resolver_names[detail->resolved_by]);
	page_value(html, "Child run", detail->run_id != 0 ? json_new_int(detail->run_id) : NULL);
	page_value(html, "Arguments", call->args);
	page_value(html, call->purpose == PURPOSE_CHECK ? "Evidence" : "Result", call->result);
	if (call->detail.withheld)
		page_text(html, "Withheld", "A guard kept the result from the model.");
	page_diff(html, call->diff);
	page_text(html, "Idempotency key", call_is_remote(call) ? call->idempotency_key : NULL);
	write_usage(html, call);
	if (reply)
		html_put(html,
				 "<dt>Reply</dt><dd><a href=\"#message-" INT64_FORMAT
				 "\">In the conversation</a></dd>",
				 reply->id);
}

static void
write_row(const Page *page, const Span *span)
{
	Html *html = page->html;
	bool is_open =
		span->is_step && (span->is_notable || list_length(page->timeline->spans) <= MOST_ROWS_OPEN);

	html_put(html, "<details class=\"%s\"%s><summary class=\"row\"><span class=\"what\">",
			 span->parts ? "group" : "span", is_open ? " open" : "");
	if (span->parts == NIL)
		html_put(html, "<i class=\"%s\"></i>", lane_classes[span->lane]);
	if (span->is_step || span->step == NULL)
		page_run_tag(page, span->run->id);
	html_put(html, "<b>%s</b> ", span->title);
	if (!text_equal(span->status, "confirmed"))
		page_badge(html, span->status);
	html_put(html, "<span class=\"note\">%s</span></span><svg class=\"bar\">",
			 span->note ? text_clip(span->note, MOST_NOTE_BYTES) : NULL);
	write_bars(page, span);
	html_put(html, "</svg><span class=\"took\">%s</span></summary>",
			 span->end > span->start ? page_duration(span->end - span->start) : NULL);

	/* A link to what is inside a <details> opens it. */
	if (span->is_step)
		html_put(html, "<a id=\"step-" INT64_FORMAT "\"></a>", span->step->id);
	foreach_ptr(const Span, part, span->parts)
		write_row(page, part);
	if (span->parts == NIL)
	{
		html_put(html, "<dl>");
		if (span->call)
			write_call(html, span->run, span->call);
		else
			page_text(html, span->title, span->note);
		html_put(html, "<dt>Began</dt><dd>%s, %s into the run</dd></dl>", page_time(span->start),
				 page_duration(Max(span->start - page->timeline->start, 0)));
	}
	html_put(html, "</details>\n");
}

void
page_timeline(const Page *page)
{
	const Timeline *timeline = page->timeline;

	html_put(page->html, "<section id=\"timeline\"><h2>Timeline</h2><div class=\"lanes\">");
	for (Lane lane = LANE_MODEL; lane < LANE_NONE; lane++)
		write_lane(page, lane);
	if (timeline->lulls != NIL)
	{
		html_put(page->html, "<div class=\"row\"><span class=\"what note\">"
							 "No work: drawn shortened</span><svg class=\"bar lulls\">");
		foreach_ptr(const Span, lull, timeline->lulls)
			write_rectangle(page, lull, "mark");
		html_put(page->html, "</svg></div>");
	}
	html_put(page->html, "</div>\n");
	foreach_ptr(const Span, span, timeline->tree)
		write_row(page, span);
	html_put(page->html, "</section>\n");
}
