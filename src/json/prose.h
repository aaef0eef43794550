/*
 * prose.h
 *		Finds the JSON that a model has put amid sentences.
 */
#ifndef HARNESS_JSON_PROSE_H
#define HARNESS_JSON_PROSE_H

#include "json/json.h"

/*
 * The one value in the text that begins with one of "openers", which are
 * "{", "[" or both.  NULL if there is none, or if it is not clear which is meant.
 */
extern Json *json_find_in_prose(const char *text, const char *openers);

/*
 * Like json_parse_fenced(), but also finds an object that a model has quoted as a
 * string, or put amid prose.
 */
extern Json *json_parse_written(const char *text, const char **problem);

#endif /* HARNESS_JSON_PROSE_H */
