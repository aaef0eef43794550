/*
 * json.h
 *		A JSON tree that keeps the order of keys, which jsonb does not.
 *
 * Readers accept NULL and values of the wrong kind and answer "absent", so
 * that a path into a reply needs one test, at its end.  Builders keep the
 * pointers that they are given.  Everything is palloc'd.
 */
#ifndef HARNESS_JSON_H
#define HARNESS_JSON_H

#include "lib/stringinfo.h"
#include "utils/jsonb.h"
#include "utils/numeric.h"

#include "util/compat.h"

typedef enum JsonKind
{
	JSON_KIND_NULL,
	JSON_KIND_BOOL,
	JSON_KIND_NUMBER,
	JSON_KIND_STRING,
	JSON_KIND_ARRAY,
	JSON_KIND_OBJECT
} JsonKind;

typedef struct Json
{
	JsonKind kind;
	bool boolean;
	const char *text; /* a string's value, or a number as it was written */
	List *keys;		  /* an object's keys, parallel to items */
	List *items;	  /* of Json */
} Json;

/* Visits an array's elements or an object's values; json_key() names the latter. */
#define json_foreach(var, json) foreach_ptr(Json, var, json_items(json))
#define json_key(var, json) ((const char *) list_nth((json)->keys, var##__state.i))

/*
 * Parses bytes from outside.  Bad input raises no error: the result is NULL
 * and *problem, if given, says why.  NUL, lone surrogates and invalid UTF-8
 * become U+FFFD, so the tree always converts to jsonb.
 */
extern Json *json_parse(const char *bytes, size_t length, const char **problem);

/* Likewise, for what a model wrote: the JSON may stand in a code fence. */
extern Json *json_parse_fenced(const char *text, const char **problem);

/* About how many values a text would parse into, found without building them. */
extern size_t json_count_values(const char *text);

/* About how many bytes of memory the tree takes. */
extern size_t json_footprint(const Json *json);

/* Parses JSON that PostgreSQL or the harness wrote; a failure is an error. */
extern Json *json_parse_stored(const char *text);

extern Json *json_from_jsonb(Jsonb *jsonb);
extern Jsonb *json_to_jsonb(const Json *json);
extern char *json_write(const Json *json);
extern void json_append_text(StringInfo out, const Json *json);

/* A string's own text; anything else as JSON. */
extern const char *json_display(const Json *json);

/* json_get() treats a JSON null as absent; json_member() returns it. */
extern Json *json_member(const Json *object, const char *key);
extern Json *json_get(const Json *object, const char *key);
extern Json *json_at(const Json *array, int index);
extern bool json_is(const Json *json, JsonKind kind);
extern List *json_items(const Json *json);
extern int json_length(const Json *json);
extern const char *json_as_string(const Json *json);
extern Numeric json_as_numeric(const Json *json);
extern List *json_as_names(const Json *array);
extern const char *json_get_string(const Json *object, const char *key);
extern int64 json_get_int(const Json *object, const char *key, int64 otherwise);
extern bool json_get_bool(const Json *object, const char *key);

/* Equality as jsonb has it: the order of keys and the form of numbers do not count. */
extern bool json_equal(const Json *a, const Json *b);

/* The order of keys does not count. */
extern uint64 json_hash(const Json *json);

extern Json *json_new_null(void);
extern Json *json_new_bool(bool value);
extern Json *json_new_int(int64 value);
extern Json *json_new_numeric(Numeric value);	 /* NULL for NULL */
extern Json *json_new_string(const char *value); /* NULL for NULL */
extern Json *json_new_array(void);
extern Json *json_new_names(const List *names);
extern Json *json_new_object(void);
extern Json *json_copy(const Json *json);

/* Serializes a value once, into a node that can be written but not read or compared. */
extern Json *json_new_written(const Json *json);

/* These ignore a NULL value, and return their first argument. */
extern Json *json_push(Json *array, const Json *value);
extern Json *json_set(Json *object, const char *key, const Json *value);
extern Json *json_set_string(Json *object, const char *key, const char *value);
extern Json *json_set_int(Json *object, const char *key, int64 value);
extern Json *json_set_bool(Json *object, const char *key, bool value);
extern void json_remove(Json *object, const char *key);

#endif /* HARNESS_JSON_H */
