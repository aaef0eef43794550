/*
 * schema.c
 *		JSON Schema's entry points, and the cache of compiled schemas.
 */
#include "postgres.h"

#include "json/prose.h"
#include "lib/ilist.h"
#include "utils/memutils.h"

#include "jsonschema/node.h"
#include "util/spelling.h"
#include "util/text.h"

#define CACHED_SCHEMAS 128
#define LARGEST_CACHED_SCHEMA (64 * 1024)
#define VIOLATIONS_DESCRIBED 10

typedef struct CachedSchema
{
	dlist_node link;
	MemoryContext context; /* holds this struct too */
	Jsonb *source;
	Schema *schema;
} CachedSchema;

/* The most recently used comes first. */
static dlist_head cache = DLIST_STATIC_INIT(cache);
static int cache_length = 0;

static Schema *
find_cached(Jsonb *source)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &cache)
	{
		CachedSchema *entry = dlist_container(CachedSchema, link, iterator.cur);

		if (VARSIZE(entry->source) == VARSIZE(source) &&
			memcmp(entry->source, source, VARSIZE(source)) == 0)
		{
			dlist_move_head(&cache, &entry->link);
			return entry->schema;
		}
	}
	return NULL;
}

static void
add_to_cache(MemoryContext context, Jsonb *source, Schema *schema)
{
	CachedSchema *entry = MemoryContextAlloc(context, sizeof(CachedSchema));

	entry->context = context;
	entry->source = memcpy(MemoryContextAlloc(context, VARSIZE(source)), source, VARSIZE(source));
	entry->schema = schema;
	MemoryContextSetParent(context, TopMemoryContext);
	dlist_push_head(&cache, &entry->link);

	if (cache_length < CACHED_SCHEMAS)
	{
		cache_length++;
		return;
	}
	entry = dlist_tail_element(CachedSchema, link, &cache);
	dlist_delete(&entry->link);
	MemoryContextDelete(entry->context);
}

/* A schema that is bad or too large to cache goes with the current memory context. */
Schema *
schema_get(Jsonb *source)
{
	Schema *schema = find_cached(source);
	MemoryContext context;
	MemoryContext caller;

	if (schema)
		return schema;

	context = AllocSetContextCreate(CurrentMemoryContext, "harness schema", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(context);
	schema = schema_compile(source);
	MemoryContextSwitchTo(caller);
	if (schema->problem == NULL && VARSIZE(source) <= LARGEST_CACHED_SCHEMA)
		add_to_cache(context, source, schema);
	return schema;
}

SchemaViolation *
json_schema_check(Jsonb *schema)
{
	return schema_get(schema)->problem;
}

List *
json_schema_misspellings(Jsonb *schema)
{
	/* clang-format off */
	static const char *const keywords[] = {
		"type", "properties", "required", "description", "items", "enum", "const", "$ref",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "minLength",
		"maxLength", "pattern", "prefixItems", "additionalItems", "unevaluatedItems", "minItems",
		"maxItems", "uniqueItems", "contains", "minContains", "maxContains", "patternProperties",
		"additionalProperties", "unevaluatedProperties", "propertyNames", "minProperties",
		"maxProperties", "dependentRequired", "dependentSchemas", "dependencies", "allOf", "anyOf",
		"oneOf", "not", "if", "then", "else"
	};
	/* clang-format on */
	List *known = NIL;
	List *slips = NIL;

	for (size_t i = 0; i < lengthof(keywords); i++)
		known = lappend(known, unconstify(char *, keywords[i]));
	foreach_ptr(const SchemaNode, node, schema_get(schema)->nodes)
	{
		foreach_ptr(const char, key, node->source->keys)
		{
			const char *meant = spelling_variant(known, key);

			if (meant != NULL)
				slips = lappend(slips, schema_violation(schema_place(node->place, key, 0), meant));
		}
	}
	return slips;
}

static List *
copy_violations(const List *violations)
{
	List *copies = NIL;

	foreach_ptr(SchemaViolation, violation, violations)
	{
		SchemaViolation *copy = palloc(sizeof(SchemaViolation));

		copy->path = pstrdup(violation->path);
		copy->message = pstrdup(violation->message);
		copies = lappend(copies, copy);
	}
	return copies;
}

List *
json_schema_validate_formats(Jsonb *schema, Jsonb *value, SchemaFormats formats)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness validation", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Schema *compiled = schema_get(schema);
	List *violations;

	if (compiled->problem)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("invalid JSON Schema"),
				errdetail_internal("%s %s.", compiled->problem->path, compiled->problem->message));
	violations = schema_evaluate(compiled, schema_read_jsonb(value), formats);

	MemoryContextSwitchTo(caller);
	violations = copy_violations(violations);
	MemoryContextDelete(scratch);
	return violations;
}

List *
json_schema_validate(Jsonb *schema, Jsonb *value)
{
	return json_schema_validate_formats(schema, value, FORMATS_IGNORED);
}

const Json *
json_schema_read_answer(const Json *schema, const char *answer)
{
	const char *type = json_get_string(schema, "type");
	const Json *json = json_parse_fenced(answer, NULL);
	const Json *whole = json_new_string(answer);

	if (json != NULL)
		return json;
	if (json_schema_validate(json_to_jsonb(schema), json_to_jsonb(whole)) == NIL)
		return whole;
	json = json_find_in_prose(answer, text_equal(type, "object")  ? "{"
									  : text_equal(type, "array") ? "["
																  : "{[");
	return json ? json : whole;
}

char *
json_schema_describe(const List *violations)
{
	int shown = Min(list_length(violations), VIOLATIONS_DESCRIBED);
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < shown; i++)
	{
		const SchemaViolation *violation = list_nth(violations, i);

		appendStringInfo(&text, "%s%s %s.", i > 0 ? "\n" : "", violation->path, violation->message);
	}
	if (list_length(violations) > shown)
		appendStringInfo(&text, "\nAnd %d more.", list_length(violations) - shown);
	return text.data;
}
