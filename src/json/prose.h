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

/* A model's JSON object: alone, quoted, in a code fence or amid prose.  Otherwise as
 * json_parse_fenced().
 */
extern Json *json_parse_written(const char *text, const char **problem);

#endif /* HARNESS_JSON_PROSE_H */
