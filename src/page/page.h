/*
 * page.h
 *		What the files that render the report as an HTML page share.
 *
 * The page shows only columns that the run's starter can read in the views.
 */
#ifndef HARNESS_PAGE_H
#define HARNESS_PAGE_H

#include "page/html.h"
#include "report/timeline.h"

/* The most that a page shows of any one value. */
#define MOST_VALUE_BYTES 20000

typedef struct Page
{
	Html *html;
	const Json *report;
	const Family *family;
	const Run *run; /* the one that was asked for */
	const Timeline *timeline;
} Page;

/* The parts of the page. */
extern void page_head(Html *html, const char *title);
extern void page_style(Html *html);
extern void page_summary(const Page *page);
extern void page_plan(const Page *page);
extern void page_timeline(const Page *page);
extern void page_lists(const Page *page);
extern void page_spend(const Page *page);
extern void page_conversation(const Page *page);

/* An entry of the report's "checks" or "repairs". */
extern void page_check(const Page *page, const Json *check);

/* The class that colours a status: good, bad, warn or plain. */
extern const char *page_tone(const char *status);

/* These write nothing for NULL.  The last three write a row of a <dl>. */
extern void page_badge(Html *html, const char *status);
extern void page_text(Html *html, const char *label, const char *text);
extern void page_value(Html *html, const char *label, const Json *value);
extern void page_diff(Html *html, const Json *diff);

/* A link to a call in the timeline; nothing for 0. */
extern void page_call_link(Html *html, int64 id);

/* Names the run, unless it is the page's own. */
extern void page_run_tag(const Page *page, int64 run_id);

extern const char *page_duration(int64 microseconds);
extern const char *page_time(TimestampTz time); /* NULL for 0 */

#endif /* HARNESS_PAGE_H */
