/*
 * type.h
 *		How SQL types look in JSON.
 */
#ifndef HARNESS_FUNCTION_TYPE_H
#define HARNESS_FUNCTION_TYPE_H

#include "json/json.h"

typedef enum TypeShape
{
	SHAPE_ANY, /* json and jsonb */
	SHAPE_BOOLEAN,
	SHAPE_INTEGER,
	SHAPE_NUMBER,
	SHAPE_STRING, /* whatever the type's input function reads */
	SHAPE_ARRAY,
	SHAPE_OBJECT
} TypeShape;

/* A domain has the shape of its base type. */
extern TypeShape type_shape(Oid type);

/* A NULL "value" is SQL's NULL.  Checks the constraints of domains. */
extern Datum type_value_from_json(const Json *value, Oid type, int32 typmod, bool *isnull);

/* A boolean, number, text or enum; NULL for other types and for NaN.  Runs no cast. */
extern Json *type_scalar_to_json(Datum value, Oid type);

/* Narrows the base type's schema by the domain's constraints.  True if they forbid NULL. */
extern bool domain_narrow_schema(Oid domain, Json *schema);

/* Adds a sentence, unless it is NULL, to the schema's description. */
extern void schema_add_description(Json *schema, const char *sentence);

#endif /* HARNESS_FUNCTION_TYPE_H */
