/*
 * template.h
 *		Text with placeholders, such as /orders/{id}.
 *
 * Braces around anything but a name are ordinary text.
 */
#ifndef HARNESS_JSON_TEMPLATE_H
#define HARNESS_JSON_TEMPLATE_H

#include "json/json.h"

extern List *template_names(const char *text);

/* Every placeholder must name a member of "values".  "escape" may be NULL. */
extern char *template_fill(const char *text, const Json *values, char *(*escape)(const char *) );

/* Is there a brace that is no part of a placeholder? */
extern bool template_has_stray_brace(const char *text);

#endif /* HARNESS_JSON_TEMPLATE_H */
