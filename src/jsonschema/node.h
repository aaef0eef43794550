/*
 * node.h
 *		A compiled schema, and its evaluation.  Private to jsonschema/.
 *
 * Every Json here was read from jsonb, so its keys are unique and sorted, and
 * its numbers have no exponent.
 */
#ifndef HARNESS_JSONSCHEMA_NODE_H
#define HARNESS_JSONSCHEMA_NODE_H

#include "nodes/bitmapset.h"
#include "utils/hsearch.h"

#include "json/json.h"
#include "jsonschema/schema.h"

/* No less than the largest harness.max_json_depth. */
#define SCHEMA_MAX_DEPTH 1000

/* A set of types has a bit for each JsonKind, and one more. */
#define TYPE_BIT(kind) (1 << (kind))
#define TYPE_INTEGER (JSON_KIND_OBJECT + 1)

/* A place in a schema or a value.  The root is NULL. */
typedef struct Place
{
	const struct Place *parent;
	const char *key; /* NULL in an array */
	int index;
} Place;

typedef struct Format Format;
typedef struct Pattern Pattern;
typedef struct SchemaNode SchemaNode;

/* A schema with a URI of its own: the root, or one with $id. */
typedef struct Resource
{
	const char *uri;
	SchemaNode *root;
	int draft;			   /* 4, 6, 7, 2019 or 2020 */
	List *anchors;		   /* of NamedNode */
	List *dynamic_anchors; /* likewise; these are in anchors too */
} Resource;

typedef struct NamedNode
{
	const char *name;
	Pattern *pattern; /* the name compiled, in patternProperties */
	SchemaNode *node;
} NamedNode;

typedef struct Dependency
{
	const char *name;
	const Json *required;
} Dependency;

typedef struct Range
{
	int min;
	int max;
} Range;

typedef enum NumberKeyword
{
	NUMBER_MINIMUM,
	NUMBER_EXCLUSIVE_MINIMUM,
	NUMBER_MAXIMUM,
	NUMBER_EXCLUSIVE_MAXIMUM,
	NUMBER_MULTIPLE_OF,
	NUMBER_KEYWORDS
} NumberKeyword;

typedef enum LoopSearch
{
	LOOP_UNVISITED,
	LOOP_VISITING,
	LOOP_FREE
} LoopSearch;

/* What a schema does not say is NULL, NIL, or the widest range. */
struct SchemaNode
{
	const Json *source;
	const Place *place;
	Resource *resource;
	int uses; /* the ways that lead here */
	LoopSearch search;

	/* Assertions. */
	bool never;
	bool nullable; /* OpenAPI's: null passes, whatever else is said */
	int types;	   /* 0 for any */
	const Json *constant;
	const Json *choices;
	Numeric numbers[NUMBER_KEYWORDS];
	Range length;
	Pattern *pattern;
	const Format *format;
	Range item_count;
	bool unique_items;
	Range property_count;
	const Json *required;
	List *dependencies; /* of Dependency */

	/* Schemas for the same value. */
	SchemaNode *ref;
	SchemaNode *dynamic_ref;
	const char *dynamic_anchor; /* if the scope may override dynamic_ref */
	List *all_of;
	List *any_of;
	List *one_of;
	SchemaNode *negated;
	SchemaNode *condition;
	SchemaNode *then;
	SchemaNode *otherwise;
	List *dependent_schemas; /* of NamedNode */

	/* Schemas for its parts. */
	List *prefix_items;
	SchemaNode *items;
	SchemaNode *contains;
	Range contains_count;
	SchemaNode *unevaluated_items;
	const Json *property_keys; /* the "properties" object, parallel to properties */
	List *properties;		   /* of NamedNode */
	List *pattern_properties;  /* of NamedNode */
	SchemaNode *additional_properties;
	SchemaNode *property_names;
	SchemaNode *unevaluated_properties;
};

typedef struct Schema
{
	SchemaNode *root;
	List *nodes;
	List *resources;
	HTAB *by_source; /* of NodeBySource */
	bool has_unevaluated;
	SchemaViolation *problem; /* the first; the rest is then incomplete */
} Schema;

typedef struct NodeBySource
{
	const Json *source;
	SchemaNode *node;
} NodeBySource;

/* The resources with dynamic anchors that evaluation has entered, innermost first. */
typedef struct Scope
{
	struct Scope *outer;
	const Resource *resource;
	List *inner; /* so that equal scopes are one object */
} Scope;

typedef struct Validation
{
	const Schema *schema;
	SchemaFormats formats;
	Scope *scope;
	int scope_count;
	HTAB *verdicts;
	int room; /* for violations; with none, evaluation stops at the first failure */
	List *violations;
	bool summarising;
	SchemaViolation *gave_up;
} Validation;

/* jsonschema/value.c */
extern Json *schema_read_jsonb(Jsonb *jsonb);
extern int schema_find_key(const Json *object, const char *key);
extern const Json *schema_member(const Json *object, const char *key);
extern const Json *schema_keyword(const SchemaNode *node, const char *keyword);
extern int schema_compare(const Json *a, const Json *b);
extern int schema_types_of(const Json *value);
extern const char *schema_show(const Json *value);
extern const char *schema_quote(const char *text);
extern SchemaViolation *schema_violation(const Place *place, const char *message);

/* jsonschema/schema.c */
extern Schema *schema_get(Jsonb *source);

/* jsonschema/compile.c */
extern const char *const schema_type_names[TYPE_INTEGER + 1];
extern Schema *schema_compile(Jsonb *source);
extern bool schema_is_replaced_by_reference(const SchemaNode *node);
extern SchemaNode *schema_compile_node(Schema *schema, const Json *source, const Place *place,
									   Resource *resource);
extern Place *schema_place(const Place *parent, const char *key, int index);
extern void schema_reject(Schema *schema, const Place *place, const char *message);

/* jsonschema/ref.c */
extern void schema_identify(Schema *schema, SchemaNode *node);
extern void schema_link(Schema *schema);
extern SchemaNode *schema_find_anchor(const List *anchors, const char *name);

/* jsonschema/pattern.c; both set *problem if they fail. */
extern Pattern *pattern_compile(const char *source, const char **problem);
extern bool pattern_matches(Pattern *pattern, const char *text, const char **problem);
extern const char *pattern_source(const Pattern *pattern);

/* jsonschema/unicode.c; both give the first and the last code point of each range. */
extern List *unicode_property_ranges(const char *name, bool negated, bool caseless);
extern List *unicode_caseless_ranges(int first, int last);

/* jsonschema/format.c; format_find() gives NULL for a format that is only an annotation. */
extern const Format *format_find(const char *name);
extern bool format_admits(const Format *format, const char *text, SchemaFormats formats);
extern const char *format_phrase(const Format *format);

/* jsonschema/assert.c */
extern bool schema_assert(Validation *v, const SchemaNode *node, const Json *value,
						  const Place *place);
extern bool schema_assert_type(Validation *v, int types, const Json *value, const Place *place);
extern bool schema_matches(Validation *v, Pattern *pattern, const char *text, const Place *place);

/* jsonschema/apply.c */
extern List *schema_evaluate(const Schema *schema, const Json *value, SchemaFormats formats);
extern bool schema_passes(Validation *v, const SchemaNode *node, const Json *value);
extern void schema_report(Validation *v, const Place *place, const char *message);
extern void schema_give_up(Validation *v, const Place *place, const char *reason);

/* False.  The message is composed only if somebody will read it. */
#define schema_fail(v, place, ...)                                                                 \
	((v)->room > 0 ? schema_report(v, place, psprintf(__VA_ARGS__)) : (void) 0, false)

#endif /* HARNESS_JSONSCHEMA_NODE_H */
