/*
 * schema.h
 *		JSON Schema, draft 2020-12, on jsonb.
 */
#ifndef HARNESS_JSONSCHEMA_SCHEMA_H
#define HARNESS_JSONSCHEMA_SCHEMA_H

#include "nodes/pg_list.h"
#include "utils/jsonb.h"

#include "json/json.h"

typedef struct SchemaViolation
{
	const char *path; /* where in the value, such as $.items[0].id */
	const char *message;
} SchemaViolation;

typedef enum SchemaFormats
{
	FORMATS_IGNORED, /* they are annotations, as the standard has it by default */
	FORMATS_ENFORCED,
	FORMATS_FOR_SQL /* enforced, but PostgreSQL's unambiguous spellings pass too */
} SchemaFormats;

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
extern List *json_schema_validate_formats(Jsonb *schema, Jsonb *value, SchemaFormats formats);

/* The value that a model's answer gives for the schema; failing any, the answer as a string. */
extern const Json *json_schema_read_answer(const Json *schema, const char *answer);

/*
 * The value, with each part that the schema refuses replaced by what it can
 * only mean.  A valid value comes back as it is.  Raises no error.
 */
extern const Json *json_schema_coerce(Jsonb *schema, const Json *value);

/*
 * A tool's input schema in draft 2020-12 with no references, no "allOf" and no
 * boolean for a schema, and with every argument among the root's properties.
 * It is for reading, and may admit more than the original.
 */
extern Json *json_schema_flatten(const Json *schema);

/* The first few violations as one text, a line each, for a model or an error's detail. */
extern char *json_schema_describe(const List *violations);

#endif /* HARNESS_JSONSCHEMA_SCHEMA_H */
