/*
 * token.h
 *		Takes a text apart, so that the id in "INV-31 for 120" may vary while the amount may not.
 */
#ifndef HARNESS_ROWDIFF_TOKEN_H
#define HARNESS_ROWDIFF_TOKEN_H

#include "datatype/timestamp.h"

#include "json/json.h"

/* These return an array of strings, which has one element if the text has no smaller parts. */
extern Json *token_split_words(const char *text);
extern Json *token_split_word(const char *word);

extern bool token_is_integer(const char *text);
extern bool token_is_uuid(const char *text);

/* All the UUIDs in a text, as a list of strings. */
extern List *token_find_uuids(const char *text);

/* A date or a timestamp in ISO 8601.  Without an offset, it is read as UTC. */
extern bool token_read_time(const char *text, TimestampTz *time);

#endif /* HARNESS_ROWDIFF_TOKEN_H */
