/*
 * excerpt.h
 *		Quotes the record as text, within a number of tokens.
 */
#ifndef HARNESS_DECIDE_EXCERPT_H
#define HARNESS_DECIDE_EXCERPT_H

#include "store/record.h"

/* Joins the lines within so many tokens: long ones are cut first, then the oldest left out. */
extern char *excerpt_lines(const List *lines, int64 tokens);

/*
 * How many of "count" lines cannot fit in "tokens", however short they are.  A caller need not
 * write those, and passes their number to excerpt_last_lines().
 */
extern int excerpt_lines_beyond(int count, int64 tokens);
extern char *excerpt_last_lines(const List *lines, int omitted, int64 tokens);

extern List *excerpt_message(List *lines, const Message *message);
extern char *excerpt_action(const Call *action);

/* The arguments of a call of that tool, without the bound ones, which no model is to see. */
extern const Json *excerpt_unbound_arguments(const char *name, const Json *args);

/* The same as text. */
extern char *excerpt_arguments(const char *name, const Json *args);

/* Appends a blank line, a heading and its text, unless the text is NULL or empty. */
extern void excerpt_section(StringInfo out, const char *heading, const char *text);
extern char *excerpt_bullets(const List *items);

#endif /* HARNESS_DECIDE_EXCERPT_H */
