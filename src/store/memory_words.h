/*
 * memory_words.h
 *		What a memory is found by, and what a query looks for.
 */
#ifndef HARNESS_STORE_MEMORY_WORDS_H
#define HARNESS_STORE_MEMORY_WORDS_H

/* As a tsvector.  It is stored, so a change to it needs a step in the update script. */
extern Datum memory_words(const char *content);

/* As a tsquery that any word of the query satisfies. */
extern Datum memory_words_asked(const char *query);

#endif /* HARNESS_STORE_MEMORY_WORDS_H */
