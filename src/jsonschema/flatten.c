/*
 * flatten.c
 *		Writes a schema out again, in one dialect and with everything in its place.
 *
 * The compiled schema knows what each spelling means and where each reference
 * leads.  But it was read from jsonb, so the order of properties, which a model
 * follows, is looked up in the schema as it was written.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "jsonschema/node.h"
#include "util/text.h"

/* Providers limit the nesting, and definitions that use each other multiply. */
#define MAX_DEPTH 24
#define MAX_REPEATED_NODES 500

/* Where a node was first written out. */
typedef struct Appearance
{
	const SchemaNode *node;
	const char *name; /* of the nearest property; NULL at the root */
} Appearance;

typedef struct Flattener
{
	const Json *written;
	List *open;		   /* of SchemaNode: those being written out */
	List *appearances; /* of the nodes with several uses */
	int repeating;	   /* how many of the open nodes have appeared before */
	int repeated_nodes;
} Flattener;

/* These need no translation. */
static const char *const plain_keywords[] = {
	"title",	"description", "default",		  "examples",		  "deprecated",
	"readOnly", "format",	   "contentEncoding", "contentMediaType",
};
static const char *const plain_assertions[] = {
	"pattern",	   "minLength",	  "maxLength",	 "minItems",	  "maxItems",
	"uniqueItems", "minContains", "maxContains", "minProperties", "maxProperties",
};

static const char *const number_keywords[NUMBER_KEYWORDS] = {
	[NUMBER_MINIMUM] = "minimum",		 [NUMBER_EXCLUSIVE_MINIMUM] = "exclusiveMinimum",
	[NUMBER_MAXIMUM] = "maximum",		 [NUMBER_EXCLUSIVE_MAXIMUM] = "exclusiveMaximum",
	[NUMBER_MULTIPLE_OF] = "multipleOf",
};

static Json *flatten(Flattener *f, const SchemaNode *node, const char *name);

static const Json *
as_written(const Flattener *f, const Place *place)
{
	const Json *parent;

	if (place == NULL)
		return f->written;
	parent = as_written(f, place->parent);
	return place->key ? json_member(parent, place->key) : json_at(parent, place->index);
}

static Json *
add_once(Json *array, const Json *value)
{
	json_foreach(item, array)
	{
		if (json_equal(item, value))
			return array;
	}
	return json_push(array, value);
}

/* Either may be NULL. */
static Json *
union_of(const Json *a, const Json *b)
{
	Json *both = json_new_array();

	both->items = list_copy(json_items(a));
	json_foreach(item, b)
		add_once(both, item);
	return both;
}

static Json *
array_of(const Json *value)
{
	return json_push(json_new_array(), value);
}

static Json *
properties_of(Json *schema)
{
	if (json_get(schema, "properties") == NULL)
		json_set(schema, "properties", json_new_object());
	return json_get(schema, "properties");
}

/* Null comes last, as people write it. */
static Json *
write_types(int types)
{
	Json *names = json_new_array();

	if (types & TYPE_BIT(JSON_KIND_NUMBER))
		types &= ~TYPE_BIT(TYPE_INTEGER);
	for (int type = TYPE_INTEGER; type >= 0; type--)
	{
		if (types & TYPE_BIT(type))
			json_push(names, json_new_string(schema_type_names[type]));
	}
	return json_length(names) > 1 ? names : json_at(names, 0);
}

/* Adds the demands of "other".  Where the two differ, the schema's own are shown. */
static void
merge(Json *schema, const Json *other)
{
	json_foreach(value, other)
	{
		const char *keyword = json_key(value, other);
		Json *own = json_member(schema, keyword);

		if (own == NULL)
			json_set(schema, keyword, value);
		else if (strcmp(keyword, "required") == 0)
			json_set(schema, keyword, union_of(own, value));
		else if (strcmp(keyword, "items") == 0)
			merge(own, value);
		else if (strcmp(keyword, "properties") == 0)
		{
			json_foreach(property, value)
			{
				const char *name = json_key(property, value);

				if (json_get(own, name))
					merge(json_get(own, name), property);
				else
					json_set(own, name, property);
			}
		}
	}
}

static void
admit_null(Json *schema)
{
	const Json *type = json_get(schema, "type");
	const Json *null_type = json_new_string("null");

	if (type != NULL)
		json_set(schema, "type", union_of(type->text ? array_of(type) : type, array_of(null_type)));
	if (json_get(schema, "enum"))
		json_set(schema, "enum", union_of(json_get(schema, "enum"), array_of(json_new_null())));
	if (json_get(schema, "anyOf"))
		add_once(json_get(schema, "anyOf"), json_set(json_new_object(), "type", null_type));
}

static void
add_assertions(Json *schema, const SchemaNode *node, const Json *written)
{
	const Json *choices = node->constant  ? array_of(json_member(written, "const"))
						  : node->choices ? json_get(written, "enum")
										  : NULL;
	int types = 0;

	/* Not every server takes choices without a type. */
	json_foreach(choice, choices)
		types |= TYPE_BIT(choice->kind);
	json_set(schema, "type", write_types(node->types ? node->types : types));
	json_set(schema, "enum", choices);
	for (int i = 0; i < NUMBER_KEYWORDS; i++)
		json_set(schema, number_keywords[i], json_new_numeric(node->numbers[i]));
	for (size_t i = 0; i < lengthof(plain_assertions) && !schema_is_replaced_by_reference(node);
		 i++)
		json_set(schema, plain_assertions[i], json_get(written, plain_assertions[i]));
}

/* NULL for none. */
static Json *
flatten_list(Flattener *f, const List *nodes, const char *name)
{
	Json *array = json_new_array();

	foreach_ptr(SchemaNode, node, nodes)
		json_push(array, flatten(f, node, name));
	return nodes ? array : NULL;
}

static Json *
flatten_map(Flattener *f, const List *named_nodes, const char *name)
{
	Json *map = json_new_object();

	foreach_ptr(NamedNode, named, named_nodes)
		json_set(map, named->name, flatten(f, named->node, name));
	return named_nodes ? map : NULL;
}

/* For an object's other properties, every provider takes a boolean. */
static const Json *
flatten_rest(Flattener *f, const SchemaNode *node, const char *name)
{
	return node && node->source->kind == JSON_KIND_BOOL ? node->source : flatten(f, node, name);
}

static void
add_items(Flattener *f, Json *schema, const SchemaNode *node, const char *name)
{

	json_set(schema, "prefixItems", flatten_list(f, node->prefix_items, name));
	if (node->items && node->items->never)
		json_set_int(schema, "maxItems",
					 Min(list_length(node->prefix_items), node->item_count.max));
	else
		json_set(schema, "items", flatten(f, node->items, name));
	json_set(schema, "contains", flatten(f, node->contains, name));
}

static void
add_properties(Flattener *f, Json *schema, const SchemaNode *node, const Json *written,
			   const char *name)
{

	Json *dependencies = json_new_object();

	foreach_ptr(const char, key, node->properties ? json_get(written, "properties")->keys : NIL)
	{
		const NamedNode *property =
			list_nth(node->properties, schema_find_key(node->property_keys, key));

		if (!property->node->never)
			json_set(properties_of(schema), key, flatten(f, property->node, key));
	}
	if (json_length(node->required) > 0)
		json_set(schema, "required", union_of(NULL, node->required));
	json_set(schema, "additionalProperties", flatten_rest(f, node->additional_properties, name));
	json_set(schema, "unevaluatedProperties", flatten_rest(f, node->unevaluated_properties, name));
	json_set(schema, "patternProperties", flatten_map(f, node->pattern_properties, name));
	json_set(schema, "propertyNames", flatten(f, node->property_names, name));

	foreach_ptr(Dependency, dependency, node->dependencies)
		json_set(dependencies, dependency->name, dependency->required);
	json_set(schema, "dependentRequired", node->dependencies ? dependencies : NULL);
}

/* The schema of an argument that two alternatives both have. */
static Json *
either_of(Json *a, Json *b)
{
	Json *tag;

	if (json_equal(a, b))
		return a;
	if (!json_get(a, "enum") || !json_get(b, "enum") ||
		!json_equal(json_get(a, "type"), json_get(b, "type")))
		return json_set(json_new_object(), "anyOf",
						add_once(json_length(a) == 1 && json_get(a, "anyOf") ? json_get(a, "anyOf")
																			 : array_of(a),
								 b));

	tag = json_copy(a);
	if (!json_equal(json_get(a, "description"), json_get(b, "description")))
		json_remove(tag, "description");
	json_remove(tag, "default");
	return json_set(tag, "enum", union_of(json_get(a, "enum"), json_get(b, "enum")));
}

/* Moves the arguments of a branch to "arguments", and leaves only their names and choices. */
static void
hoist_arguments(Json *arguments, Json *branch)
{
	Json *properties = json_get(branch, "properties");

	json_foreach(property, properties)
	{
		const char *name = json_key(property, properties);
		Json *known = json_get(arguments, name);
		Json *outline = json_set(json_new_object(), "enum", json_get(property, "enum"));

		json_set(arguments, name, known ? either_of(known, property) : property);
		json_set(properties, name, outline);
	}
}

static Json *
required_by_all(const Json *branches)
{
	Json *required = json_new_array();

	json_foreach(name, json_get(json_at(branches, 0), "required"))
	{
		bool is_common = true;

		json_foreach(branch, branches)
			is_common &= names_contain(json_as_names(json_get(branch, "required")), name->text);
		json_push(required, is_common ? name : NULL);
	}
	return json_length(required) > 0 ? required : NULL;
}

/* Providers read a tool's arguments from the root's properties alone. */
static void
hoist_from(Json *schema, const List *branches, const Json *required)
{
	Json *shared = json_set(json_new_object(), "required", required);
	Json *arguments = properties_of(shared);

	foreach_ptr(Json, branch, branches)
		hoist_arguments(arguments, branch);

	/* What a branch says of an argument that the root has is true of that branch only. */
	foreach_ptr(const char, name, properties_of(schema)->keys)
	{
		if (json_length(json_get(properties_of(schema), name)) > 0)
			json_remove(arguments, name);
	}
	merge(schema, shared);
}

static void
add_alternatives(Flattener *f, Json *schema, const List *nodes, const char *name)
{
	Json *branches = flatten_list(f, nodes, name);

	if (json_length(branches) == 1)
		merge(schema, json_at(branches, 0));
	else if (branches != NULL)
	{
		if (name == NULL)
			hoist_from(schema, branches->items, required_by_all(branches));
		merge(schema, json_set(json_new_object(), "anyOf", branches));
	}
}

static void
add_conditions(Flattener *f, Json *schema, const SchemaNode *node, const char *name)
{
	Json *dependents = flatten_map(f, node->dependent_schemas, name);
	Json *then = node->condition ? flatten(f, node->then, name) : NULL;
	Json *otherwise = node->condition ? flatten(f, node->otherwise, name) : NULL;

	json_set(schema, "not", flatten(f, node->negated, name));
	json_set(schema, "if", flatten(f, node->condition, name));
	json_set(schema, "then", then);
	json_set(schema, "else", otherwise);
	json_set(schema, "dependentSchemas", dependents);
	if (name == NULL && (node->condition || dependents))
		hoist_from(schema, list_concat(list_make2(then, otherwise), json_items(dependents)), NULL);
}

static Json *
write_out(Flattener *f, const SchemaNode *node, const char *name)
{
	const Json *written = as_written(f, node->place);
	Json *schema = json_new_object();

	/* The parts of an unnamed value, such as its additional properties, are not the root. */
	const char *part_name = name ? name : "";

	add_assertions(schema, node, written);
	for (size_t i = 0; i < lengthof(plain_keywords); i++)
		json_set(schema, plain_keywords[i], json_get(written, plain_keywords[i]));
	if (json_get(written, "example") && !json_get(written, "examples"))
		json_set(schema, "examples", array_of(json_get(written, "example")));
	add_items(f, schema, node, part_name);
	add_properties(f, schema, node, written, part_name);

	merge(schema, flatten(f, node->ref, name));
	merge(schema, flatten(f, node->dynamic_ref, name));
	foreach_ptr(SchemaNode, branch, node->all_of)
		merge(schema, flatten(f, branch, name));
	add_alternatives(f, schema, node->any_of, name);
	add_alternatives(f, schema, node->one_of, name);
	add_conditions(f, schema, node, name);
	if (node->nullable)
		admit_null(schema);
	return schema;
}

static const Appearance *
find_appearance(const Flattener *f, const SchemaNode *node)
{
	foreach_ptr(Appearance, appearance, node->uses > 1 ? f->appearances : NIL)
	{
		if (appearance->node == node)
			return appearance;
	}
	return NULL;
}

/* Stands for a node that is not written out here. */
static Json *
mention(const SchemaNode *node, const Appearance *earlier)
{
	Json *schema = json_set(json_new_object(), "type", write_types(node->types));

	if (earlier == NULL)
		return schema;
	return json_set_string(schema, "description",
						   earlier->name ? psprintf("Has the form that is shown under %s.",
													schema_quote(earlier->name))
										 : "Has the same form as the arguments as a whole.");
}

/* "name" is that of the nearest property, and NULL for the arguments as a whole. */
static Json *
flatten(Flattener *f, const SchemaNode *node, const char *name)
{
	const Appearance *earlier;
	Json *schema;

	CHECK_FOR_INTERRUPTS();
	if (node == NULL)
		return NULL;
	if (node->never)
		return json_set(json_new_object(), "not", json_new_object());

	earlier = find_appearance(f, node);
	if (list_length(f->open) >= MAX_DEPTH ||
		(earlier && (list_member_ptr(f->open, node) || f->repeated_nodes > MAX_REPEATED_NODES)))
		return mention(node, earlier);
	if (earlier == NULL && node->uses > 1)
	{
		Appearance *first = palloc(sizeof(Appearance));

		*first = (Appearance){node, name};
		f->appearances = lappend(f->appearances, first);
	}

	f->open = lappend(f->open, unconstify(SchemaNode *, node));
	f->repeating += earlier != NULL;
	f->repeated_nodes += f->repeating > 0;
	schema = write_out(f, node, name);
	f->repeating -= earlier != NULL;
	f->open = list_delete_last(f->open);
	return schema;
}

Json *
json_schema_flatten(const Json *schema)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness flattening", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	const Schema *compiled = schema_get(json_to_jsonb(schema));
	Json *flat =
		compiled->problem ? json_new_object() : flatten(&(Flattener){schema}, compiled->root, NULL);

	MemoryContextSwitchTo(caller);
	flat = json_copy(flat);
	MemoryContextDelete(scratch);
	return flat;
}
