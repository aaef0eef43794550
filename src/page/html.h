/*
 * html.h
 *		Writes HTML so that text stays text.
 *
 * Markup can come only from a string literal, and every string that is put into
 * it is escaped.  The buffer is hidden, so there is no other way in.
 */
#ifndef HARNESS_PAGE_HTML_H
#define HARNESS_PAGE_HTML_H

typedef struct Html Html;

/* "limit" is the most bytes of any one string to show. */
extern Html *html_begin(size_t limit);
extern void html_set_limit(Html *html, size_t limit);
extern char *html_end(Html *html);

/*
 * html_put(html, "<p title=\"%s\">%s</p>", title, text)
 *
 * Like printf, with %s, %d, %.Nf, INT64_FORMAT and %%.  A NULL string is empty.
 * A %s may stand in an element's text or in a quoted attribute, but not in a
 * style, and in a link only after "#".
 */
#define html_put(html, ...) html_put_literal(html, "" __VA_ARGS__)
extern void html_put_literal(Html *html, const char *markup, ...) pg_attribute_printf(2, 3);

#endif /* HARNESS_PAGE_HTML_H */
