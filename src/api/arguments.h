/*
 * arguments.h
 *		Reads the arguments of SQL-callable functions, none of which is STRICT.
 *
 * A text, a JSON document or an array that is too large is refused before it is read.
 */
#ifndef HARNESS_ARGUMENTS_H
#define HARNESS_ARGUMENTS_H

#include "datatype/timestamp.h"
#include "fmgr.h"
#include "utils/array.h"

#include "json/json.h"

/* A null is an error that names the argument. */
extern Datum required_datum(FunctionCallInfo fcinfo, int position, const char *name);
extern char *required_text(FunctionCallInfo fcinfo, int position, const char *name);
extern int64 required_bigint(FunctionCallInfo fcinfo, int position, const char *name);

/* NULL for null.  The JSON is of type harness.any_json. */
extern char *optional_text(FunctionCallInfo fcinfo, int position);
extern Json *optional_json(FunctionCallInfo fcinfo, int position, const char *name);

/* A short text, such as a person's name.  NULL for null. */
extern char *optional_label(FunctionCallInfo fcinfo, int position);

/* The caller must have checked that the argument is not null. */
extern ArrayType *argument_array(FunctionCallInfo fcinfo, int position);

/* Raises an error that begins with "what", if that many bytes are too many for an input. */
extern void argument_check_size(const char *what, size_t bytes);

/* Names and fixed words, without the spaces around them. */
extern char *required_name(FunctionCallInfo fcinfo, int position, const char *name);
extern char *optional_name(FunctionCallInfo fcinfo, int position);

/* Checks the id of a tenant or user as a contract would, and returns it.  NULL for NULL. */
extern const char *argument_owner_id(const char *text, const char *name);

/* Parses what a user wrote; bad JSON is an error that names the argument. */
extern Json *argument_json(const char *text, const char *name);

/* The time after an interval from now. */
extern TimestampTz argument_time_after(Datum interval, TimestampTz now);

#endif /* HARNESS_ARGUMENTS_H */
