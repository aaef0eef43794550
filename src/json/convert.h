/*
 * convert.h
 *		Turns values of SQL types into JSON, as to_json() does.
 */
#ifndef HARNESS_JSON_CONVERT_H
#define HARNESS_JSON_CONVERT_H

#include "fmgr.h"

#include "json/json.h"

/* to_json(), ready to be called for values of this type. */
extern FmgrInfo *json_converter(Oid type);

/* A lower bound on the bytes of a value's JSON, found without fetching or converting it. */
extern size_t json_least_size(Datum value, Oid type);

/* A value that is nested too deeply for a Json tree becomes a string. */
extern Json *json_convert(FmgrInfo *converter, Datum value, bool isnull);

#endif /* HARNESS_JSON_CONVERT_H */
