/*
 * compile.c
 *		Checks a schema's keywords, and turns them into nodes.
 *
 * A fault is noted rather than raised, and compiling runs on harmlessly to
 * the end.  Unknown keywords and annotations are ignored, as the standard asks.
 *
 * Few schemas say which draft they follow.  So a spelling of an older draft or
 * of OpenAPI is taken wherever 2020-12 would find it meaningless.
 */
#include "postgres.h"

#include <limits.h>

#include "miscadmin.h"

#include "jsonschema/node.h"
#include "util/text.h"

const char *const schema_type_names[TYPE_INTEGER + 1] = {
	[JSON_KIND_NULL] = "null",	   [JSON_KIND_BOOL] = "boolean", [JSON_KIND_NUMBER] = "number",
	[JSON_KIND_STRING] = "string", [JSON_KIND_ARRAY] = "array",	 [JSON_KIND_OBJECT] = "object",
	[TYPE_INTEGER] = "integer",
};

Place *
schema_place(const Place *parent, const char *key, int index)
{
	Place *place = palloc(sizeof(Place));

	*place = (Place){parent, key, index};
	return place;
}

void
schema_reject(Schema *schema, const Place *place, const char *message)
{
	if (schema->problem == NULL)
		schema->problem = schema_violation(place, message);
}

static Place *
place_of(const SchemaNode *node, const char *keyword)
{
	return schema_place(node->place, keyword, 0);
}

static void
reject_value(Schema *schema, const Place *place, const char *wanted, const Json *value)
{
	schema_reject(schema, place, psprintf("must be %s, not %s", wanted, schema_show(value)));
}

/* The keyword's value; NULL if it is absent or of another kind. */
static const Json *
read_keyword(Schema *schema, const SchemaNode *node, const char *keyword, JsonKind kind,
			 const char *wanted)
{
	const Json *value = schema_keyword(node, keyword);

	if (value == NULL || value->kind == kind)
		return value;

	/* PHP has one empty collection, and writes it as an array. */
	if (kind == JSON_KIND_OBJECT && value->kind == JSON_KIND_ARRAY && json_length(value) == 0)
		return NULL;
	reject_value(schema, place_of(node, keyword), wanted, value);
	return NULL;
}

static int
read_type_name(Schema *schema, const Json *name, const Place *place)
{
	for (size_t i = 0; i < lengthof(schema_type_names); i++)
	{
		if (text_equal(json_as_string(name), schema_type_names[i]))
			return TYPE_BIT(i);
	}
	reject_value(
		schema, place,
		"\"object\", \"array\", \"string\", \"number\", \"integer\", \"boolean\" or \"null\"",
		name);
	return 0;
}

static int
read_types(Schema *schema, const SchemaNode *node)
{
	const Json *value = schema_keyword(node, "type");
	const Place *place;
	int types = 0;

	if (value == NULL || text_equal(json_as_string(value), "any"))
		return 0;
	place = place_of(node, "type");
	if (value->kind != JSON_KIND_ARRAY)
		return read_type_name(schema, value, place);
	if (json_length(value) == 0)
		schema_reject(schema, place, "must not be empty");
	for (int i = 0; i < json_length(value); i++)
		types |= read_type_name(schema, json_at(value, i), schema_place(place, NULL, i));
	return types;
}

static int
read_count(Schema *schema, const SchemaNode *node, const char *keyword, int otherwise)
{
	const Json *value = schema_keyword(node, keyword);
	double count;

	if (value == NULL)
		return otherwise;
	if (!(schema_types_of(value) & TYPE_BIT(TYPE_INTEGER)) || value->text[0] == '-')
	{
		reject_value(schema, place_of(node, keyword), "a non-negative integer", value);
		return otherwise;
	}
	count = strtod(value->text, NULL);
	return count < INT_MAX ? (int) count : INT_MAX;
}

static Range
read_range(Schema *schema, const SchemaNode *node, const char *min, const char *max)
{
	Range range;

	range.min = read_count(schema, node, min, 0);
	range.max = read_count(schema, node, max, INT_MAX);
	return range;
}

static Numeric
read_number(Schema *schema, const SchemaNode *node, const char *keyword)
{
	return json_as_numeric(read_keyword(schema, node, keyword, JSON_KIND_NUMBER, "a number"));
}

/* In draft 4 and OpenAPI 3.0 the exclusive keyword is a boolean that modifies the other. */
static void
read_bound(Schema *schema, const SchemaNode *node, const char *keyword, Numeric *bound,
		   const char *exclusive_keyword, Numeric *exclusive_bound)
{
	const Json *modifier = schema_keyword(node, exclusive_keyword);

	*bound = read_number(schema, node, keyword);
	if (!json_is(modifier, JSON_KIND_BOOL))
		*exclusive_bound = read_number(schema, node, exclusive_keyword);
	else if (modifier->boolean)
	{
		*exclusive_bound = *bound;
		*bound = NULL;
	}
}

static void
read_numbers(Schema *schema, SchemaNode *node)
{
	const Json *divisor = read_keyword(schema, node, "multipleOf", JSON_KIND_NUMBER, "a number");

	read_bound(schema, node, "minimum", &node->numbers[NUMBER_MINIMUM], "exclusiveMinimum",
			   &node->numbers[NUMBER_EXCLUSIVE_MINIMUM]);
	read_bound(schema, node, "maximum", &node->numbers[NUMBER_MAXIMUM], "exclusiveMaximum",
			   &node->numbers[NUMBER_EXCLUSIVE_MAXIMUM]);
	if (divisor && (divisor->text[0] == '-' || strpbrk(divisor->text, "123456789") == NULL))
		reject_value(schema, place_of(node, "multipleOf"), "greater than 0", divisor);
	node->numbers[NUMBER_MULTIPLE_OF] = json_as_numeric(divisor);
}

static Pattern *
read_pattern(Schema *schema, const char *source, const Place *place)
{
	const char *problem = NULL;
	Pattern *pattern = schema->problem ? NULL : pattern_compile(source, &problem);

	if (problem)
		schema_reject(schema, place, psprintf("is not a usable regular expression: %s", problem));
	return pattern;
}

static const Json *
read_names(Schema *schema, const Json *names, const Place *place)
{
	if (names->kind != JSON_KIND_ARRAY)
		reject_value(schema, place, "an array of property names", names);
	for (int i = 0; json_at(names, i); i++)
	{
		if (!json_is(json_at(names, i), JSON_KIND_STRING))
			reject_value(schema, schema_place(place, NULL, i), "a string", json_at(names, i));
	}
	return names;
}

static void
read_assertions(Schema *schema, SchemaNode *node)
{
	const Json *pattern = read_keyword(schema, node, "pattern", JSON_KIND_STRING, "a string");
	const Json *unique = read_keyword(schema, node, "uniqueItems", JSON_KIND_BOOL, "a boolean");
	const Json *required = schema_keyword(node, "required");

	node->types = read_types(schema, node);
	node->constant = schema_member(node->source, "const");
	node->choices = read_keyword(schema, node, "enum", JSON_KIND_ARRAY, "an array");
	read_numbers(schema, node);
	node->length = read_range(schema, node, "minLength", "maxLength");
	node->item_count = read_range(schema, node, "minItems", "maxItems");
	node->property_count = read_range(schema, node, "minProperties", "maxProperties");
	node->unique_items = unique && unique->boolean;
	node->format = format_find(json_as_string(schema_keyword(node, "format")));
	if (pattern)
		node->pattern = read_pattern(schema, pattern->text, place_of(node, "pattern"));
	if (required && !(required->kind == JSON_KIND_BOOL && node->place != NULL))
		node->required = read_names(schema, required, place_of(node, "required"));
}

static SchemaNode *
use_schema(Schema *schema, const SchemaNode *parent, const Json *source, const Place *place)
{
	SchemaNode *node = schema_compile_node(schema, source, place, parent->resource);

	node->uses++;
	return node;
}

static SchemaNode *
read_schema(Schema *schema, const SchemaNode *node, const char *keyword)
{
	const Json *source = schema_keyword(node, keyword);

	return source ? use_schema(schema, node, source, place_of(node, keyword)) : NULL;
}

static List *
read_schema_list(Schema *schema, const SchemaNode *node, const char *keyword)
{
	const Json *array = read_keyword(schema, node, keyword, JSON_KIND_ARRAY, "an array of schemas");
	const Place *place = array ? place_of(node, keyword) : NULL;
	List *nodes = NIL;

	for (int i = 0; i < json_length(array); i++)
		nodes = lappend(nodes,
						use_schema(schema, node, json_at(array, i), schema_place(place, NULL, i)));
	return nodes;
}

static List *
read_branches(Schema *schema, const SchemaNode *node, const char *keyword)
{
	List *branches = read_schema_list(schema, node, keyword);

	if (branches == NIL && schema_keyword(node, keyword))
		schema_reject(schema, place_of(node, keyword), "must not be empty");
	return branches;
}

static NamedNode *
read_named_schema(Schema *schema, const SchemaNode *node, const Json *source, const Place *place)
{
	NamedNode *named = palloc0(sizeof(NamedNode));

	named->name = place->key;
	named->node = use_schema(schema, node, source, place);
	return named;
}

static List *
read_schema_map(Schema *schema, const SchemaNode *node, const char *keyword)
{
	const Json *map = read_keyword(schema, node, keyword, JSON_KIND_OBJECT, "an object");
	const Place *place;
	List *named = NIL;

	if (map == NULL)
		return NIL;
	place = place_of(node, keyword);
	json_foreach(source, map)
		named = lappend(named, read_named_schema(schema, node, source,
												 schema_place(place, json_key(source, map), 0)));
	return named;
}

/* A definition is compiled for its faults and anchors; only a reference uses it. */
static void
read_definitions(Schema *schema, const SchemaNode *node, const char *keyword)
{
	List *definitions = read_schema_map(schema, node, keyword);

	foreach_ptr(NamedNode, definition, definitions)
		definition->node->uses--;
}

/* The older "dependencies" may hold schemas as well as lists of names. */
static void
read_dependencies(Schema *schema, SchemaNode *node, const char *keyword, bool may_hold_schemas)
{
	const Json *map = read_keyword(schema, node, keyword, JSON_KIND_OBJECT, "an object");

	if (map == NULL)
		return;
	json_foreach(value, map)
	{
		const Place *place = schema_place(place_of(node, keyword), json_key(value, map), 0);
		Dependency *dependency;

		if (may_hold_schemas && value->kind != JSON_KIND_ARRAY)
		{
			node->dependent_schemas =
				lappend(node->dependent_schemas, read_named_schema(schema, node, value, place));
			continue;
		}
		dependency = palloc(sizeof(Dependency));
		dependency->name = place->key;
		dependency->required = read_names(schema, value, place);
		node->dependencies = lappend(node->dependencies, dependency);
	}
}

static void
read_logic(Schema *schema, SchemaNode *node)
{
	node->all_of = read_branches(schema, node, "allOf");
	node->any_of = read_branches(schema, node, "anyOf");
	node->one_of = read_branches(schema, node, "oneOf");
	node->negated = read_schema(schema, node, "not");
	node->condition = read_schema(schema, node, "if");
	node->then = read_schema(schema, node, "then");
	node->otherwise = read_schema(schema, node, "else");
	node->dependent_schemas = read_schema_map(schema, node, "dependentSchemas");
	read_dependencies(schema, node, "dependentRequired", false);
	read_dependencies(schema, node, "dependencies", true);
}

static void
read_array_keywords(Schema *schema, SchemaNode *node)
{
	if (!json_is(schema_keyword(node, "items"), JSON_KIND_ARRAY))
	{
		node->prefix_items = read_schema_list(schema, node, "prefixItems");
		node->items = read_schema(schema, node, "items");
	}
	else if (schema_keyword(node, "prefixItems") == NULL)
	{
		node->prefix_items = read_schema_list(schema, node, "items");
		node->items = read_schema(schema, node, "additionalItems");
	}
	else
		schema_reject(schema, place_of(node, "items"),
					  "must be one schema, since \"prefixItems\" is there");

	node->contains = read_schema(schema, node, "contains");
	node->contains_count.min = read_count(schema, node, "minContains", 1);
	node->contains_count.max = read_count(schema, node, "maxContains", INT_MAX);
	node->unevaluated_items = read_schema(schema, node, "unevaluatedItems");
}

/* In draft 3 a property says itself that it is required. */
static void
read_required_flags(SchemaNode *node)
{
	foreach_ptr(NamedNode, property, node->properties)
	{
		if (json_get_bool(property->node->source, "required"))
			node->required = json_new_names(
				lappend(json_as_names(node->required), unconstify(char *, property->name)));
	}
}

static void
read_object_keywords(Schema *schema, SchemaNode *node)
{
	node->property_keys = schema_keyword(node, "properties");
	node->properties = read_schema_map(schema, node, "properties");
	read_required_flags(node);
	node->pattern_properties = read_schema_map(schema, node, "patternProperties");
	foreach_ptr(NamedNode, named, node->pattern_properties)
		named->pattern = read_pattern(schema, named->name, named->node->place);
	node->additional_properties = read_schema(schema, node, "additionalProperties");
	node->property_names = read_schema(schema, node, "propertyNames");
	node->unevaluated_properties = read_schema(schema, node, "unevaluatedProperties");
}

/* Up to draft 7, a reference replaces the schema that it stands in. */
bool
schema_is_replaced_by_reference(const SchemaNode *node)
{
	return node->resource->draft <= 7 && schema_keyword(node, "$ref") != NULL;
}

static void
read_keywords(Schema *schema, SchemaNode *node)
{
	read_definitions(schema, node, "$defs");
	read_definitions(schema, node, "definitions");
	node->nullable = json_get_bool(node->source, "nullable");

	if (schema_is_replaced_by_reference(node))
		return;

	read_assertions(schema, node);
	read_logic(schema, node);
	read_array_keywords(schema, node);
	read_object_keywords(schema, node);
	schema->has_unevaluated |= node->unevaluated_items || node->unevaluated_properties;
}

/* "resource" is that of the parent, or NULL for the root. */
SchemaNode *
schema_compile_node(Schema *schema, const Json *source, const Place *place, Resource *resource)
{
	bool found;
	NodeBySource *entry = hash_search(schema->by_source, &source, HASH_ENTER, &found);
	SchemaNode *node;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (found)
		return entry->node;

	node = entry->node = palloc0(sizeof(SchemaNode));
	node->source = source;
	node->place = place;
	node->resource = resource;
	node->length.max = node->item_count.max = node->property_count.max = INT_MAX;
	schema->nodes = lappend(schema->nodes, node);
	schema_identify(schema, node);

	if (source->kind == JSON_KIND_OBJECT)
		read_keywords(schema, node);
	else if (source->kind == JSON_KIND_BOOL)
		node->never = !source->boolean;
	else
		reject_value(schema, place, "a schema, which is an object or a boolean", source);
	return node;
}

Schema *
schema_compile(Jsonb *source)
{
	Schema *schema = palloc0(sizeof(Schema));
	const Json *tree = schema_read_jsonb(source);
	HASHCTL table = {
		.keysize = sizeof(Json *), .entrysize = sizeof(NodeBySource), .hcxt = CurrentMemoryContext};

	if (tree == NULL)
	{
		schema_reject(schema, NULL, psprintf("is nested deeper than %d levels", SCHEMA_MAX_DEPTH));
		return schema;
	}

	schema->by_source =
		hash_create("harness schema nodes", 16, &table, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	schema->root = schema_compile_node(schema, tree, NULL, NULL);
	schema->root->uses++;
	schema_link(schema);
	hash_destroy(schema->by_source);
	schema->by_source = NULL;
	return schema;
}
