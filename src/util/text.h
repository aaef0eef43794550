/*
 * text.h
 *		Strings, and lists of strings.
 */
#ifndef HARNESS_UTIL_TEXT_H
#define HARNESS_UTIL_TEXT_H

#include "nodes/pg_list.h"

/* For strspn(); the classes of <ctype.h> follow the locale. */
#define ASCII_DIGITS "0123456789"
#define ASCII_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define ASCII_ALPHANUMERIC ASCII_LETTERS "0123456789"

/* A copy that PostgreSQL can store: NUL and invalid UTF-8 become U+FFFD. */
extern char *text_clean(const char *bytes, size_t length);

/* At most "limit" bytes of the string, ending in "..." if some were cut. */
extern const char *text_clip(const char *string, size_t limit);

extern char *text_trim(const char *string);
extern bool text_has_prefix(const char *string, const char *prefix);

/* These two accept NULL. */
extern char *text_copy(const char *string);
extern bool text_equal(const char *a, const char *b);

/* A "names" list holds plain C strings. */
extern bool names_contain(const List *names, const char *name);
extern char *names_join(const List *names, const char *separator);

/* For many searches of one list: a sorted copy, and a name's position in that, or -1. */
extern List *names_sorted(const List *names);
extern int names_search(const List *sorted, const char *name);

/* The names without duplicates, in the order of their first appearance. */
extern List *names_distinct(const List *names);

/* The reverse of names_join().  Empty parts are kept, so there is always at least one. */
extern List *names_split(const char *text, char separator);

/* The name that "word" is probably a misspelling of, or NULL. */
extern const char *names_nearest(const List *names, const char *word);

extern char *text_base64(const void *bytes, size_t length);

/* NULL counts as empty. */
extern uint64 text_hash(const char *text, uint64 seed);

extern bytea *bytes_sha256(const bytea *bytes);

/* In hexadecimal. */
extern char *text_sha256(const char *text);

#endif /* HARNESS_UTIL_TEXT_H */
