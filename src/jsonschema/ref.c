/*
 * ref.c
 *		A schema's dialect, identifiers and references.
 *
 * A URI is only ever a name for a part of the same schema.  Nothing is fetched.
 */
#include "postgres.h"

#include <ctype.h>

#include "miscadmin.h"

#include "jsonschema/node.h"
#include "util/text.h"

/* The base of a schema without $id. */
#define ANONYMOUS_URI "schema:/"

static const struct
{
	const char *uri; /* after the scheme */
	int draft;
} dialects[] = {
	{"//json-schema.org/draft/2020-12/schema", 2020},
	{"//json-schema.org/draft/2019-09/schema", 2019},
	{"//json-schema.org/draft-07/schema", 7},
	{"//json-schema.org/draft-06/schema", 6},
	{"//json-schema.org/draft-04/schema", 4},
	{"//json-schema.org/draft-03/schema", 4},
	{"//json-schema.org/schema", 2020},
	{"//spec.openapis.org/oas/3.1/dialect/base", 2020},
};

/* With its colon; 0 if there is none. */
static size_t
scheme_length(const char *uri)
{
	size_t length = strcspn(uri, ":/?#");

	return uri[length] == ':' ? length + 1 : 0;
}

/* The length of the scheme and the authority. */
static size_t
length_of_site(const char *uri)
{
	size_t length = scheme_length(uri);

	if (strncmp(uri + length, "//", 2) == 0)
		length += 2 + strcspn(uri + length + 2, "/?#");
	return length;
}

/* RFC 3986, section 5.2.4. */
static char *
remove_dot_segments(const char *uri)
{
	int site_length = (int) length_of_site(uri);
	const char *rest = uri + site_length;
	StringInfoData out;

	initStringInfo(&out);
	appendBinaryStringInfo(&out, uri, site_length);
	while (*rest == '/')
	{
		int length = (int) strcspn(rest + 1, "/?");
		bool is_dots = (length == 1 || length == 2) && strncmp(rest + 1, "..", length) == 0;

		if (!is_dots)
			appendBinaryStringInfo(&out, rest, length + 1);
		while (is_dots && length == 2 && out.len > site_length && out.data[--out.len] != '/')
			continue;
		rest += length + 1;
		if (is_dots && *rest != '/')
			appendStringInfoChar(&out, '/');
	}
	appendStringInfoString(&out, rest);
	return out.data;
}

/* RFC 3986, section 5.2.2, but the fragment is left off. */
static const char *
resolve_uri(const char *base, const char *reference)
{
	const char *relative = pnstrdup(reference, strcspn(reference, "#"));
	size_t kept = strcspn(base, "?");
	const char *separator = "";

	if (relative[0] == '\0')
		return base;
	if (scheme_length(relative) > 0)
		kept = 0;
	else if (strncmp(relative, "//", 2) == 0)
		kept = scheme_length(base);
	else if (relative[0] == '/')
		kept = length_of_site(base);
	else if (relative[0] != '?')
	{
		size_t site_length = length_of_site(base);

		while (kept > site_length && base[kept - 1] != '/')
			kept--;
		if (kept == site_length && site_length > scheme_length(base))
			separator = "/";
	}
	return remove_dot_segments(psprintf("%.*s%s%s", (int) kept, base, separator, relative));
}

/* Decoded; empty if there is none. */
static char *
fragment_of(const char *uri)
{
	const char *mark = strchr(uri, '#');
	char *fragment = pstrdup(mark ? mark + 1 : "");
	char *out = fragment;

	for (const char *in = fragment; *in; in++)
	{
		if (in[0] == '%' && isxdigit((unsigned char) in[1]) && isxdigit((unsigned char) in[2]))
		{
			char digits[] = {in[1], in[2], '\0'};

			*out++ = (char) strtol(digits, NULL, 16);
			in += 2;
		}
		else
			*out++ = *in;
	}
	return text_clean(fragment, out - fragment);
}

static void
reject_keyword(Schema *schema, const SchemaNode *node, const char *keyword, const char *message)
{
	schema_reject(schema, schema_place(node->place, keyword, 0), message);
}

static const char *
read_string(Schema *schema, const SchemaNode *node, const char *keyword)
{
	const Json *value = schema_keyword(node, keyword);

	if (value && value->kind != JSON_KIND_STRING)
		reject_keyword(schema, node, keyword,
					   psprintf("must be a string, not %s", schema_show(value)));
	return json_as_string(value);
}

static int
read_draft(Schema *schema, const SchemaNode *node)
{
	const char *uri = read_string(schema, node, "$schema");
	int inherited = node->resource ? node->resource->draft : 2020;
	const char *name;

	if (uri == NULL)
		return inherited;
	name = uri + scheme_length(uri);
	name = pnstrdup(name, strcspn(name, "#"));
	for (size_t i = 0; i < lengthof(dialects); i++)
	{
		if (strcmp(name, dialects[i].uri) == 0)
			return dialects[i].draft;
	}
	reject_keyword(schema, node, "$schema",
				   psprintf("names the unknown dialect %s; use draft 2020-12", schema_quote(uri)));
	return inherited;
}

static Resource *
find_resource(const Schema *schema, const char *uri)
{
	foreach_ptr(Resource, resource, schema->resources)
	{
		if (strcmp(resource->uri, uri) == 0)
			return resource;
	}
	return NULL;
}

SchemaNode *
schema_find_anchor(const List *anchors, const char *name)
{
	foreach_ptr(NamedNode, anchor, anchors)
	{
		if (strcmp(anchor->name, name) == 0)
			return anchor->node;
	}
	return NULL;
}

static NamedNode *
add_anchor(Schema *schema, SchemaNode *node, const char *keyword, const char *name)
{
	SchemaNode *holder = schema_find_anchor(node->resource->anchors, name);
	NamedNode *anchor = palloc0(sizeof(NamedNode));

	if (holder != NULL && holder != node)
		reject_keyword(schema, node, keyword,
					   psprintf("repeats the anchor %s", schema_quote(name)));
	anchor->name = name;
	anchor->node = node;
	node->resource->anchors = lappend(node->resource->anchors, anchor);
	return anchor;
}

static void
begin_resource(Schema *schema, SchemaNode *node, const char *uri, int draft)
{
	node->resource = palloc0(sizeof(Resource));
	node->resource->uri = uri;
	node->resource->root = node;
	node->resource->draft = draft;
	schema->resources = lappend(schema->resources, node->resource);
}

/* Settles which resource a new node belongs to, and notes the names that it goes by. */
void
schema_identify(Schema *schema, SchemaNode *node)
{
	int draft = read_draft(schema, node);
	const char *id_keyword = draft == 4 ? "id" : "$id";
	const char *id = read_string(schema, node, id_keyword);
	const char *anchor = read_string(schema, node, "$anchor");
	const char *dynamic_anchor = read_string(schema, node, "$dynamicAnchor");
	const char *base = node->resource ? node->resource->uri : ANONYMOUS_URI;
	const char *uri = id ? resolve_uri(base, id) : base;

	if (node->resource == NULL || strcmp(uri, base) != 0)
	{
		if (find_resource(schema, uri))
			reject_keyword(schema, node, id_keyword, "repeats the identifier of another schema");
		begin_resource(schema, node, uri, draft);
	}

	/* Up to draft 7, this is how an anchor is written. */
	if (id && fragment_of(id)[0] != '\0')
		add_anchor(schema, node, id_keyword, fragment_of(id));
	if (anchor)
		add_anchor(schema, node, "$anchor", anchor);
	if (dynamic_anchor)
	{
		node->resource->dynamic_anchors =
			lappend(node->resource->dynamic_anchors,
					add_anchor(schema, node, "$dynamicAnchor", dynamic_anchor));

		/* Any number of references may turn out to lead here. */
		node->uses += 2;
	}
}

/* Takes "/token" off the front of a JSON Pointer. */
static char *
next_token(const char **pointer)
{
	size_t length = strcspn(*pointer + 1, "/");
	char *token = pnstrdup(*pointer + 1, length);
	char *out = token;

	*pointer += length + 1;
	for (const char *in = token; *in; in++)
	{
		if (in[0] == '~' && (in[1] == '0' || in[1] == '1'))
			*out++ = *++in == '0' ? '~' : '/';
		else
			*out++ = *in;
	}
	*out = '\0';
	return token;
}

/* The target may lie under an unknown keyword, and so not be compiled yet. */
static SchemaNode *
follow_pointer(Schema *schema, Resource *resource, const char *pointer)
{
	const Json *source = resource->root->source;
	const Place *place = resource->root->place;

	while (*pointer)
	{
		const char *token = next_token(&pointer);
		bool is_index = source->kind == JSON_KIND_ARRAY && token[0] != '\0' && strlen(token) <= 9 &&
						strspn(token, "0123456789") == strlen(token);
		NodeBySource *passed;

		place = is_index ? schema_place(place, NULL, (int) strtol(token, NULL, 10))
						 : schema_place(place, token, 0);
		source = is_index ? json_at(source, place->index) : schema_member(source, token);
		if (source == NULL)
			return NULL;
		passed = hash_search(schema->by_source, &source, HASH_FIND, NULL);
		if (passed)
			resource = passed->node->resource;
	}
	return schema_compile_node(schema, source, place, resource);
}

static SchemaNode *
follow_reference(Schema *schema, const SchemaNode *node, const char *keyword, const char *reference)
{
	Resource *resource = find_resource(schema, resolve_uri(node->resource->uri, reference));
	const char *fragment = fragment_of(reference);
	SchemaNode *target;

	if (resource == NULL)
	{
		reject_keyword(schema, node, keyword,
					   psprintf("refers to %s, outside this schema; copy that into \"$defs\"",
								schema_quote(reference)));
		return NULL;
	}

	if (fragment[0] == '\0' || fragment[0] == '/')
		target = follow_pointer(schema, resource, fragment);
	else
		target = schema_find_anchor(resource->anchors, fragment);
	if (target)
		target->uses++;
	else
		reject_keyword(schema, node, keyword,
					   psprintf("refers to %s, which does not exist", schema_quote(reference)));
	return target;
}

static void
link_node(Schema *schema, SchemaNode *node)
{
	const char *reference = read_string(schema, node, "$ref");
	const char *dynamic = read_string(schema, node, "$dynamicRef");
	const char *recursive = read_string(schema, node, "$recursiveRef");

	if (reference)
		node->ref = follow_reference(schema, node, "$ref", reference);
	if (dynamic)
		node->dynamic_ref = follow_reference(schema, node, "$dynamicRef", dynamic);

	/* With no other resource that could extend the schema, this is an ordinary reference. */
	if (recursive && (dynamic || list_length(schema->resources) > 1))
		reject_keyword(schema, node, "$recursiveRef",
					   "is not supported in a schema with several \"$id\"; use \"$dynamicRef\"");
	else if (recursive)
		node->dynamic_ref = follow_reference(schema, node, "$recursiveRef", recursive);

	/* Unless its first target is a dynamic anchor, it is an ordinary reference. */
	if (dynamic && node->dynamic_ref &&
		schema_find_anchor(node->dynamic_ref->resource->dynamic_anchors, fragment_of(dynamic)))
		node->dynamic_anchor = fragment_of(dynamic);
}

/* The schemas that a node may apply to its own value.  The list holds NULLs too. */
static List *
applied_in_place(const Schema *schema, const SchemaNode *node)
{
	List *applied = list_make4(node->ref, node->dynamic_ref, node->negated, node->condition);

	if (node->condition)
		applied = lappend(lappend(applied, node->then), node->otherwise);
	applied = list_concat(applied, node->all_of);
	applied = list_concat(applied, node->any_of);
	applied = list_concat(applied, node->one_of);
	foreach_ptr(NamedNode, dependent, node->dependent_schemas)
		applied = lappend(applied, dependent->node);
	foreach_ptr(Resource, resource, node->dynamic_anchor ? schema->resources : NIL)
		applied =
			lappend(applied, schema_find_anchor(resource->dynamic_anchors, node->dynamic_anchor));
	return applied;
}

/* Recursion is fine as long as each round goes deeper into the value. */
static void
reject_loops(Schema *schema, SchemaNode *node)
{
	List *applied;

	CHECK_FOR_INTERRUPTS();
	if (node == NULL || node->search == LOOP_FREE || schema->problem)
		return;
	if (node->search == LOOP_VISITING || stack_is_too_deep())
	{
		schema_reject(schema, node->place,
					  node->search == LOOP_VISITING
						  ? "refers back to itself without going into a property or an item"
						  : "ends too long a chain of references");
		return;
	}

	node->search = LOOP_VISITING;
	applied = applied_in_place(schema, node);
	foreach_ptr(SchemaNode, next, applied)
		reject_loops(schema, next);
	list_free(applied);
	node->search = LOOP_FREE;
}

void
schema_link(Schema *schema)
{
	/* Following a pointer may add to the list. */
	for (int i = 0; i < list_length(schema->nodes) && schema->problem == NULL; i++)
	{
		CHECK_FOR_INTERRUPTS();
		link_node(schema, list_nth(schema->nodes, i));
	}
	foreach_ptr(SchemaNode, node, schema->nodes)
		reject_loops(schema, node);
}
