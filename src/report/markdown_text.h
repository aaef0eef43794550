/*
 * markdown_text.h
 *		Writes text from outside into Markdown so that it stays text.
 *
 * "limit" is the most bytes of the text to show.
 */
#ifndef HARNESS_REPORT_MARKDOWN_TEXT_H
#define HARNESS_REPORT_MARKDOWN_TEXT_H

#include "lib/stringinfo.h"

/* These two stay on one line, which the caller must have begun, and outside tables. */
extern void markdown_prose(StringInfo out, const char *text, size_t limit);
extern void markdown_code(StringInfo out, const char *text, size_t limit);

/* A fenced block, from the start of a line. */
extern void markdown_block(StringInfo out, const char *text, size_t limit);

#endif /* HARNESS_REPORT_MARKDOWN_TEXT_H */
