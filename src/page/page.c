/*
 * page.c
 *		The report as one HTML page: its frame, and the pieces that its parts share.
 *
 * The page has no script and loads nothing.  What folds is a <details> element.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "page/page.h"
#include "report/report.h"

/* The more calls and messages there are, the less of each value is shown. */
#define FEWEST_VALUE_BYTES 400
#define BYTES_FOR_ALL_VALUES (8 * 1024 * 1024)

const char *
page_tone(const char *status)
{
	static const char *const tones[][2] = {
		{"good", " completed passed pass confirmed approved "},
		{"bad", " failed fail blocked rejected expired unknown unresolved unreadable "},
		{"plain", " queued running skipped cancelled intended attempted none "},
	};

	for (size_t i = 0; i < lengthof(tones); i++)
	{
		if (strstr(tones[i][1], psprintf(" %s ", status)))
			return tones[i][0];
	}
	return "warn";
}

void
page_badge(Html *html, const char *status)
{
	if (status)
		html_put(html, "<span class=\"badge %s\">%s</span> ", page_tone(status), status);
}

void
page_text(Html *html, const char *label, const char *text)
{
	if (text)
		html_put(html, "<dt>%s</dt><dd dir=\"auto\">%s</dd>", label, text);
}

void
page_value(Html *html, const char *label, const Json *value)
{
	if (json_is(value, JSON_KIND_STRING))
		page_text(html, label, value->text);
	else if (value && value->kind != JSON_KIND_NULL &&
			 (value->kind != JSON_KIND_OBJECT || json_length(value) > 0))
		html_put(html, "<dt>%s</dt><dd><code>%s</code></dd>", label, json_write(value));
}

void
page_call_link(Html *html, int64 id)
{
	if (id != 0)
		html_put(html, "<a class=\"ref\" href=\"#call-" INT64_FORMAT "\">call " INT64_FORMAT "</a>",
				 id, id);
}

void
page_run_tag(const Page *page, int64 run_id)
{
	if (run_id != page->run->id)
		html_put(page->html, "<span class=\"tag\">run " INT64_FORMAT "</span> ", run_id);
}

const char *
page_duration(int64 microseconds)
{
	int64 seconds = microseconds / USECS_PER_SEC;

	if (microseconds < 1000)
		return "< 1 ms";
	if (microseconds < USECS_PER_SEC)
		return psprintf("%d ms", (int) (microseconds / 1000));
	if (seconds < SECS_PER_MINUTE)
		return psprintf("%.1f s", (double) microseconds / USECS_PER_SEC);
	if (seconds < SECS_PER_HOUR)
		return psprintf("%d min %d s", (int) (seconds / SECS_PER_MINUTE),
						(int) (seconds % SECS_PER_MINUTE));
	return psprintf(INT64_FORMAT " h %d min", seconds / SECS_PER_HOUR,
					(int) (seconds % SECS_PER_HOUR / SECS_PER_MINUTE));
}

const char *
page_time(TimestampTz time)
{
	struct pg_tm tm;
	fsec_t microseconds;

	if (time == 0 || TIMESTAMP_NOT_FINITE(time) ||
		timestamp2tm(time, NULL, &tm, &microseconds, NULL, NULL) != 0)
		return NULL;
	return psprintf("%04d-%02d-%02d %02d:%02d:%02d UTC", tm.tm_year, tm.tm_mon, tm.tm_mday,
					tm.tm_hour, tm.tm_min, tm.tm_sec);
}

static size_t
value_limit(const Family *family)
{
	int values = 1;

	foreach_ptr(const Run, run, family->runs)
		values += 3 * list_length(run->calls) + list_length(run->messages);
	return Min(Max(BYTES_FOR_ALL_VALUES / values, FEWEST_VALUE_BYTES), MOST_VALUE_BYTES);
}

void
page_head(Html *html, const char *title)
{
	html_put(html,
			 "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
			 "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
			 "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
			 "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
			 "<title>%s</title>\n",
			 title);
	page_style(html);
	html_put(html, "</head>\n");
}

char *
report_as_html(const Json *report, const Family *family, TimestampTz now)
{
	Html *html = html_begin(MOST_VALUE_BYTES);
	Page page = {html, report, family, linitial(family->runs), timeline_build(family, now)};

	page_head(html, psprintf("Run " INT64_FORMAT ": %s", page.run->id,
							 run_status_names[page.run->status]));
	html_put(html, "<body><main>\n");
	page_summary(&page);
	html_set_limit(html, value_limit(family));
	page_timeline(&page);
	page_lists(&page);
	page_spend(&page);
	page_conversation(&page);
	html_put(html, "<footer>From the run's record, as of %s.</footer></main></body></html>\n",
			 page_time(now));
	return html_end(html);
}
