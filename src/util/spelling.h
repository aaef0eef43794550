/*
 * spelling.h
 *		Names and fixed words, as people type and paste them.
 */
#ifndef HARNESS_UTIL_SPELLING_H
#define HARNESS_UTIL_SPELLING_H

#include "nodes/pg_list.h"

/* Like text_trim(), and drops no-break spaces, byte order marks and the like too. */
extern char *spelling_trim(const char *name);

/* The position among "words", which end with NULL, or -1.  Case and outer spaces do not count. */
extern int spelling_position(const char *const *words, const char *word);

/* A name's letters and digits, in lower case. */
extern char *spelling_letters(const char *name);

/*
 * The one of the names that differs from "name" only in letter case, spaces,
 * punctuation or Unicode form.  NULL if none does, or if "name" is among them.
 */
extern const char *spelling_variant(const List *names, const char *name);

/* Suggests "meant", and says how it differs from "written" if that cannot be seen. */
extern char *spelling_hint(const char *written, const char *meant);

/* Is "written" a letter or two away from "meant", or its words in another order? */
extern bool spelling_is_slip(const char *written, const char *meant);

#endif /* HARNESS_UTIL_SPELLING_H */
