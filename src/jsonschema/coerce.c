/*
 * coerce.c
 *		Replaces what a schema refuses by what it can only mean.
 *
 * Models and their servers quote numbers, booleans, arrays and objects, and
 * write null for what they mean to leave out.  A string is unquoted only where
 * no string would do, and a null is dropped only where it is refused.
 *
 * Verdicts are remembered by a value's address, so no value is changed in place.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "jsonschema/node.h"
#include "util/text.h"

/* References can lead to one node by exponentially many ways. */
#define MAX_REPAIRS 100000

typedef struct Coercion
{
	Validation validation;
	int repairs;
} Coercion;

static const Json *coerce(Coercion *c, const SchemaNode *node, const Json *value);

static bool
passes(Coercion *c, const SchemaNode *node, const Json *value)
{
	return schema_passes(&c->validation, node, value);
}

/* The types that the node's own keywords leave. */
static int
types_admitted(const SchemaNode *node)
{
	int types = node->constant ? schema_types_of(node->constant) : 0;

	json_foreach(choice, node->choices)
		types |= schema_types_of(choice);
	if (node->types != 0)
		types = node->types;
	return types != 0 && node->nullable ? types | TYPE_BIT(JSON_KIND_NULL) : types;
}

/* NULL if the text is not JSON.  Some servers write their booleans in Python. */
static const Json *
unquote(const char *text)
{
	const Json *json;

	if (pg_strcasecmp(text, "true") == 0 || pg_strcasecmp(text, "false") == 0)
		return json_new_bool(pg_strcasecmp(text, "true") == 0);
	json = json_parse(text, strlen(text), NULL);
	return json ? schema_read_jsonb(json_to_jsonb(json)) : NULL;
}

static const Json *
coerce_string(const SchemaNode *node, const Json *value)
{
	int types = types_admitted(node);
	const Json *inner;

	if (types == 0 || (types & TYPE_BIT(JSON_KIND_STRING)))
		return value;
	inner = unquote(value->text);
	return inner && (types & schema_types_of(inner)) ? inner : value;
}

static List *
schemas_of_part(Coercion *c, const SchemaNode *node, const char *key, int position)
{
	List *schemas = NIL;
	int declared;

	if (key == NULL && position < list_length(node->prefix_items))
		return list_make1(list_nth(node->prefix_items, position));
	if (key == NULL)
		return node->items ? list_make1(node->items) : NIL;

	declared = schema_find_key(node->property_keys, key);
	if (declared >= 0)
		schemas = list_make1(((NamedNode *) list_nth(node->properties, declared))->node);
	foreach_ptr(NamedNode, named, node->pattern_properties)
	{
		if (schema_matches(&c->validation, named->pattern, key, NULL))
			schemas = lappend(schemas, named->node);
	}
	return schemas == NIL && node->additional_properties ? list_make1(node->additional_properties)
														 : schemas;
}

static bool
says_nothing(const Json *value)
{
	return value->kind == JSON_KIND_NULL || text_equal(json_as_string(value), "null");
}

/* NULL if the part is to be left out. */
static const Json *
coerce_part(Coercion *c, const SchemaNode *node, const Json *container, int position)
{
	const char *key = container->keys ? list_nth(container->keys, position) : NULL;
	const Json *part = list_nth(container->items, position);

	foreach_ptr(SchemaNode, schema, schemas_of_part(c, node, key, position))
	{
		part = coerce(c, schema, part);
		if (key != NULL && says_nothing(part) && !passes(c, schema, part) &&
			!names_contain(json_as_names(node->required), key))
			return NULL;
	}
	return part;
}

static const Json *
coerce_parts(Coercion *c, const SchemaNode *node, const Json *value)
{
	Json *copy = value->kind == JSON_KIND_OBJECT ? json_new_object() : json_new_array();
	bool changed = false;

	for (int i = 0; i < json_length(value); i++)
	{
		const Json *part = coerce_part(c, node, value, i);

		changed |= part != list_nth(value->items, i);
		if (part != NULL && value->keys != NIL)
			copy->keys = lappend(copy->keys, list_nth(value->keys, i));
		json_push(copy, part);
	}
	return changed ? copy : value;
}

/* If two alternatives coerce the value differently, it is ambiguous and is left as it is. */
static const Json *
coerce_to_branch(Coercion *c, const List *branches, const Json *value)
{
	const Json *meant = NULL;
	const Json *unquoted = value;

	foreach_ptr(SchemaNode, branch, branches)
	{
		if (passes(c, branch, value))
			return value;
	}
	foreach_ptr(SchemaNode, branch, branches)
	{
		const Json *candidate = coerce(c, branch, value);

		if (candidate->kind != value->kind)
			unquoted = candidate;
		if (!passes(c, branch, candidate))
			continue;
		if (meant != NULL && schema_compare(meant, candidate) != 0)
			return value;
		meant = candidate;
	}

	/*
	 * If no branch passes, the value is still unquoted.  The model is then told that 700 is
	 * too large, rather than that "700" is not a number.
	 */
	return meant ? meant : unquoted;
}

static const Json *
coerce_in_place(Coercion *c, const SchemaNode *node, const Json *value)
{
	value = coerce(c, node->ref, value);
	value = coerce(c, node->dynamic_ref, value);
	foreach_ptr(SchemaNode, branch, node->all_of)
		value = coerce(c, branch, value);
	value = coerce_to_branch(c, node->any_of, value);
	value = coerce_to_branch(c, node->one_of, value);
	foreach_ptr(NamedNode, dependent, node->dependent_schemas)
	{
		if (schema_member(value, dependent->name))
			value = coerce(c, dependent->node, value);
	}
	if (node->condition != NULL)
		value = coerce(c, passes(c, node->condition, value) ? node->then : node->otherwise, value);
	return value;
}

static const Json *
coerce(Coercion *c, const SchemaNode *node, const Json *value)
{
	/* The validator gives up before the stack is used up. */
	if (node == NULL || passes(c, node, value) || c->validation.gave_up ||
		++c->repairs > MAX_REPAIRS)
		return value;
	if (value->kind == JSON_KIND_STRING)
		value = coerce_string(node, value);
	if (json_length(value) > 0)
		value = coerce_parts(c, node, value);
	return coerce_in_place(c, node, value);
}

const Json *
json_schema_coerce(Jsonb *schema, const Json *value)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness coercion", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Scope outermost = {0};
	Coercion c = {{.schema = schema_get(schema), .formats = FORMATS_ENFORCED, .scope = &outermost}};
	const Json *given = schema_read_jsonb(json_to_jsonb(value));
	const Json *meant = given && !c.validation.schema->problem
							? coerce(&c, c.validation.schema->root, given)
							: given;
	const char *written = meant != given && !c.validation.gave_up ? json_write(meant) : NULL;
	const Json *clean;

	/* Parsing copies it, and refuses what unquoting has nested too deeply. */
	MemoryContextSwitchTo(caller);
	clean = written ? json_parse(written, strlen(written), NULL) : NULL;
	MemoryContextDelete(scratch);
	return clean ? clean : value;
}
