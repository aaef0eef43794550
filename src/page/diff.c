/*
 * diff.c
 *		The rows that a call changed, or would change, as a table.
 */
#include "postgres.h"

#include "page/page.h"
#include "report/diff_shape.h"
#include "util/text.h"

#define MOST_DIFF_ROWS 20

static void
write_change(Html *html, const char *column, const Json *change, bool may_differ)
{
	const Json *old = json_at(change, 0);
	const Json *new = json_at(change, 1);

	html_put(html, "<tr><td>%s%s</td><td><del>%s</del></td><td><ins>%s</ins></td></tr>", column,
			 may_differ ? " (may differ)" : "",
			 old && !json_is(old, JSON_KIND_NULL) ? json_write(old) : NULL,
			 new && !json_is(new, JSON_KIND_NULL) ? json_write(new) : NULL);
}

static void
write_row(Html *html, const Json *row)
{
	const Json *changes = json_get(row, "changes");
	List *varying = json_as_names(json_get(row, "may_differ"));

	html_put(html, "<tr><th colspan=\"3\">%s <b>%s</b>", json_get_string(row, "op"),
			 json_get_string(row, "table"));
	if (json_get(row, "key"))
		html_put(html, " %s", json_write(json_get(row, "key")));
	if (json_get(row, "reason"))
		html_put(html, ": %s", json_get_string(row, "reason"));
	if (json_get(row, "rows"))
		html_put(html, ", rows: " INT64_FORMAT, json_get_int(row, "rows", 0));
	if (json_get(row, "more"))
		html_put(html, ", further rows: " INT64_FORMAT, json_get_int(row, "more", 0));
	if (json_get_bool(row, "hidden"))
		html_put(html, " (values hidden from the run's role)");
	html_put(html, "</th></tr>");
	json_foreach(change, changes)
		write_change(html, json_key(change, changes), change,
					 names_contain(varying, json_key(change, changes)));
}

void
page_diff(Html *html, const Json *diff)
{
	if (json_length(diff) == 0 || !is_row_diff(diff))
	{
		page_value(html, "Preview", diff);
		return;
	}
	html_put(html, "<dt>Diff</dt><dd><table class=\"diff\">");
	for (int i = 0; i < Min(json_length(diff), MOST_DIFF_ROWS); i++)
		write_row(html, json_at(diff, i));
	if (json_length(diff) > MOST_DIFF_ROWS)
		html_put(html, "<tr><th colspan=\"3\">The JSON report has %d more.</th></tr>",
				 json_length(diff) - MOST_DIFF_ROWS);
	html_put(html, "</table></dd>");
}
