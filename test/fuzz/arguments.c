/*
 * arguments.c
 *		A model's arguments, on their way into a function or an HTTP request.  Nothing is sent.
 *
 * The gate would refuse arguments that do not fit the schema.  But a schema may admit anything,
 * so all of them are put into requests here.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "endpoint/url.h"
#include "remote/http.h"
#include "tool/coerce.h"
#include "util/text.h"
#include "fuzz.h"

/* The HTTP tools of setup.sql all have the path "orders/{id}/notes?tag={tag}". */
#define BEFORE_ID "https://tools.invalid/api/orders/"
#define AFTER_ID "/notes"

static void
require_same_place(const ToolDef *tool, const char *url)
{
	const char *id;
	const char *rest;

	require(url_is_plain(url) && text_has_prefix(url, BEFORE_ID));
	id = url + strlen(BEFORE_ID);
	rest = id + strcspn(id, "/?");
	require(!names_contain(list_make3("", ".", ".."), pnstrdup(id, rest - id)));
	require(text_equal(pnstrdup(rest, strcspn(rest, "?")), AFTER_ID));
	require(tool->encoding == ENCODING_QUERY || strchr(rest, '&') == NULL);
}

static void
require_known_headers(const List *headers)
{
	List *known = list_make4("Accept", "Content-Type", "Idempotency-Key", "X-Note");

	require_sendable_headers(headers);
	foreach_ptr(const char, header, headers)
		require(names_contain(known, pnstrdup(header, strcspn(header, ":"))));
}

static void
examine_request(const ToolDef *tool, const Json *args)
{
	const char *problem = NULL;
	const HttpRequest *request = http_tool_request(tool, GetUserId(), args, "key", &problem);

	require((request == NULL) == (problem != NULL));
	require_storable_text(problem);
	if (request == NULL)
		return;
	require_same_place(tool, request->url);
	require_known_headers(request->headers);
	require(tool->encoding != ENCODING_FORM || url_is_plain(request->body));
}

void
examine_arguments(const char *written)
{
	foreach_ptr(const char, name, list_make4("keep_note", "by_json", "by_form", "by_query"))
	{
		const ToolDef *tool = definition_require_tool(name);
		const char *problem = NULL;
		const Json *args = coerce_arguments(tool, written, &problem);

		require(args != NULL || problem != NULL);
		require_storable_json(args);
		if (tool->kind == TOOL_HTTP && json_is(args, JSON_KIND_OBJECT))
			examine_request(tool, args);
	}
}
