/*
 * schema.h
 *		JSON Schema, draft 2020-12, on jsonb.
 */
#ifndef HARNESS_JSONSCHEMA_SCHEMA_H
#define HARNESS_JSONSCHEMA_SCHEMA_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

typedef struct SchemaViolation
{
	const char *path; /* where in the value, such as $.items[0].id */
	const char *message;
} SchemaViolation;

/*
 * The first thing that makes a schema unusable, with its path inside the
 * schema, or NULL.  Raises no error for a bad schema.
 */
extern SchemaViolation *json_schema_check(Jsonb *schema);

/*
 * The unknown keywords that are other spellings of known ones, such as
 * max_length.  Each SchemaViolation has the known one as its message.
 */
extern List *json_schema_misspellings(Jsonb *schema);

/*
 * A list of SchemaViolation, empty if the value is valid.  A bad schema is an
 * error; a value that is too deep or too costly to judge is a violation.
 */
extern List *json_schema_validate(Jsonb *schema, Jsonb *value);

/* The first few violations as one text, a line each, for a model or an error's detail. */
extern char *json_schema_describe(const List *violations);

#endif /* HARNESS_JSONSCHEMA_SCHEMA_H */
