/*
 * http_request.c
 *		Puts a call's arguments into a path, headers, a query and a body.
 *
 * An argument is data wherever it goes: it cannot add or leave a segment of
 * the path, or start another parameter or header.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "endpoint/endpoint.h"
#include "endpoint/options.h"
#include "endpoint/url.h"
#include "json/template.h"
#include "remote/http.h"
#include "util/text.h"

typedef struct Draft
{
	const ToolDef *tool;
	const Json *args;
	Json *rest; /* the arguments that no placeholder has taken */
	const char *problem;
} Draft;

/* NULL if an argument is absent or unfit. */
static char *
fill(Draft *draft, const char *text, char *(*escape)(const char *) )
{
	bool complete = true;

	foreach_ptr(const char, name, template_names(text))
	{
		const Json *value = json_get(draft->args, name);

		json_remove(draft->rest, name);
		if (json_is(value, JSON_KIND_ARRAY) || json_is(value, JSON_KIND_OBJECT))
			draft->problem =
				psprintf("the argument \"%s\" must be a string, a number or a boolean", name);
		complete &= value != NULL;
	}
	return complete && !draft->problem ? template_fill(text, draft->args, escape) : NULL;
}

static bool
is_list_of_scalars(const Json *value)
{
	json_foreach(item, value)
	{
		if (item->kind == JSON_KIND_ARRAY || item->kind == JSON_KIND_OBJECT)
			return false;
	}
	return json_is(value, JSON_KIND_ARRAY);
}

/* Some servers decode a path before they resolve it, and some ignore what follows a semicolon. */
static bool
leaves_its_place(const char *segment)
{
	for (;;)
	{
		size_t length = strcspn(segment, "/\\");
		size_t name_length = strcspn(segment, "/\\;");

		if (name_length <= 2 && strspn(segment, ".") == name_length)
			return true;
		if (segment[length] == '\0')
			return false;
		segment += length + 1;
	}
}

static char *
fill_path(Draft *draft, const char *path)
{
	List *segments = NIL;

	foreach_ptr(char, segment, names_split(path, '/'))
	{
		const char *plain = fill(draft, segment, NULL);

		if (draft->problem)
			break;
		if (plain == NULL)
			draft->problem = psprintf("the path needs a value for %s", segment);
		else if (template_names(segment) != NIL && leaves_its_place(plain))
			draft->problem =
				psprintf("the value for %s is or holds an empty, \".\" or \"..\" segment of a path",
						 segment);
		else
			segments = lappend(segments, fill(draft, segment, url_escape));
	}
	return names_join(segments, "/");
}

/* A server decodes a parameter before it splits it, so an item's own comma would add an item. */
static char *
join_with_commas(Draft *draft, const char *name, const Json *list)
{
	List *items = NIL;

	json_foreach(item, list)
	{
		if (strchr(json_display(item), ','))
			draft->problem = psprintf("an item of the argument \"%s\" holds a comma", name);
		if (item->kind != JSON_KIND_NULL)
			items = lappend(items, url_escape(json_display(item)));
	}
	return items ? names_join(items, ",") : NULL;
}

/* In a placeholder, an array's items are joined by commas, as in a URI template. */
static char *
fill_pair(Draft *draft, const char *pair)
{
	List *names = template_names(pair);
	const char *name = list_length(names) == 1 ? linitial(names) : NULL;
	const Json *list = name ? json_get(draft->args, name) : NULL;
	const char *items;

	if (!is_list_of_scalars(list))
		return fill(draft, pair, url_escape);
	json_remove(draft->rest, name);
	items = join_with_commas(draft, name, list);
	return items ? template_fill(pair, json_set_string(json_new_object(), name, items), NULL)
				 : NULL;
}

/* A parameter or a header whose argument is absent is left out. */
static List *
fill_query(Draft *draft, const char *query)
{
	List *pairs = NIL;

	foreach_ptr(const char, pair, names_split(query, '&'))
	{
		char *filled = fill_pair(draft, pair);

		if (filled != NULL && filled[0] != '\0')
			pairs = lappend(pairs, filled);
	}
	return pairs;
}

static List *
fill_headers(Draft *draft)
{
	List *headers = NIL;

	json_foreach(header, draft->tool->headers)
	{
		const char *name = json_key(header, draft->tool->headers);
		const char *value = fill(draft, header->text, NULL);

		if (value == NULL)
			continue;
		if (!endpoint_is_header_value(value) || text_trim(value)[0] == '\0')
			draft->problem = psprintf(
				"the value for header \"%s\" must be one line of printable ASCII, and not empty",
				name);
		headers = lappend(headers, psprintf("%s: %s", name, value));
	}
	return headers;
}

/* A bracket in a key that the model chose would let it set some other field. */
static void
check_key(Draft *draft, const char *key)
{
	if (key[0] == '\0' || strpbrk(key, "[]") != NULL)
		draft->problem = psprintf("the key \"%s\" is empty or holds a bracket", key);
}

/* Nests as in a[b][0]=c.  A form has no null, so that is left out. */
static List *
add_pairs(Draft *draft, List *pairs, const char *name, const Json *value)
{
	int index = 0;

	check_stack_depth();
	if (value->kind == JSON_KIND_NULL)
		return pairs;
	if (value->kind != JSON_KIND_ARRAY && value->kind != JSON_KIND_OBJECT)
		return lappend(pairs, psprintf("%s=%s", url_escape(name), url_escape(json_display(value))));

	json_foreach(item, value)
	{
		const char *key =
			value->kind == JSON_KIND_OBJECT ? json_key(item, value) : psprintf("%d", index++);

		check_key(draft, key);
		pairs = add_pairs(draft, pairs, psprintf("%s[%s]", name, key), item);
	}
	return pairs;
}

static List *
remaining_pairs(Draft *draft)
{
	List *declared = tool_argument_names(draft->tool);
	List *pairs = NIL;

	json_foreach(value, draft->rest)
	{
		const char *name = json_key(value, draft->rest);

		if (!names_contain(declared, name))
			check_key(draft, name);

		/* OpenAPI's default for a query repeats the key. */
		if (draft->tool->encoding == ENCODING_QUERY && is_list_of_scalars(value))
		{
			json_foreach(item, value)
				pairs = add_pairs(draft, pairs, name, item);
		}
		else
			pairs = add_pairs(draft, pairs, name, value);
	}
	return pairs;
}

/* The path and query, below the server's URL.  The headers must have taken their arguments. */
static char *
fill_target(Draft *draft)
{
	const char *template = draft->tool->path;
	size_t length = strcspn(template, "?");
	char *path = fill_path(draft, pnstrdup(template, length));
	List *pairs = template[length] ? fill_query(draft, template + length + 1) : NIL;

	if (draft->tool->encoding == ENCODING_QUERY)
		pairs = list_concat(pairs, remaining_pairs(draft));
	return pairs ? psprintf("%s?%s", path, names_join(pairs, "&")) : path;
}

/* Servers want a length with POST, PUT and PATCH, even if it is zero. */
static const char *
make_body(Draft *draft)
{
	const ToolDef *tool = draft->tool;

	if (tool->encoding == ENCODING_JSON)
		return json_write(draft->rest);
	if (tool->encoding == ENCODING_FORM)
		return names_join(remaining_pairs(draft), "&");
	return names_contain(list_make3("GET", "HEAD", "DELETE"), tool->method) ? NULL : "";
}

/* A header without a value is not sent. */
static char *
content_type(const ToolDef *tool)
{
	static const char *const headers[] = {
		[ENCODING_JSON] = "Content-Type: application/json",
		[ENCODING_FORM] = "Content-Type: application/x-www-form-urlencoded",
		[ENCODING_QUERY] = "Content-Type:",
	};

	return pstrdup(headers[tool->encoding]);
}

HttpRequest *
http_tool_request(const ToolDef *tool, Oid role, const Json *args, const char *idempotency_key,
				  const char **problem)
{
	Draft draft = {tool, args, json_copy(args)};
	const Endpoint *endpoint = endpoint_find(tool->server, problem);
	List *headers = lcons(content_type(tool), fill_headers(&draft));
	const char *target = fill_target(&draft);
	const char *body = make_body(&draft);
	HttpRequest *request;

	if (endpoint == NULL)
		return NULL;
	if (endpoint->api != API_HTTP)
		draft.problem = psprintf("the api of server \"%s\" is no longer \"http\"", tool->server);
	if (draft.problem != NULL)
	{
		*problem = draft.problem;
		return NULL;
	}

	if (!tool->remote_reads)
		headers = lappend(headers, endpoint_idempotency_header(endpoint, idempotency_key));
	request = endpoint_request_with_headers(endpoint, role, target, headers, problem);
	if (request != NULL)
	{
		request->method = tool->method;
		request->body = body;
	}
	return request;
}
