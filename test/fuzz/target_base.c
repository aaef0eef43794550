/*
 * target_base.c
 *		JSON, server-sent events, personal data and JSON Schema.
 */
#include "postgres.h"

#include "json/prose.h"
#include "jsonschema/schema.h"
#include "model/schema.h"
#include "util/pii.h"
#include "endpoint/sse.h"
#include "util/text.h"
#include "fuzz.h"
#include "mcp/header.h"

void
fuzz_json(Bytes input)
{
	const char *problem;
	Json *json = json_parse(input.data, input.length, &problem);

	require((json == NULL) == (problem != NULL));
	require_storable_text(problem);
	require_storable_json(json);
	require_storable_json(json_parse_written(text_clean(input.data, input.length), NULL));
	if (json == NULL)
		return;
	require(text_equal(json_write(json), json_write(json_parse_stored(json_write(json)))));
	require(json_equal(json, json_from_jsonb(json_to_jsonb(json))));
}

/* All that the parser reports of a stream that arrives in pieces of this size. */
static StringInfo
transcribe_stream(Bytes input, size_t piece)
{
	StringInfo out = makeStringInfo();
	SseParser parser;

	sse_init(&parser);
	for (size_t offset = 0; offset < input.length; offset += piece)
	{
		const char *cursor = input.data + offset;

		while (sse_read(&parser, &cursor, input.data + Min(offset + piece, input.length)))
		{
			appendStringInfo(out, "%s %d:", parser.last_id.data, parser.data.len);
			appendBinaryStringInfo(out, parser.data.data, parser.data.len);
		}
		require(sse_size(&parser) <= input.length);
	}
	appendStringInfo(out, "%s %d", parser.last_id.data, parser.retry_ms);
	return out;
}

void
fuzz_sse(Bytes input)
{
	StringInfo whole = transcribe_stream(input, input.length);
	StringInfo bytewise = transcribe_stream(input, 1);

	require(whole->len == bytewise->len && memcmp(whole->data, bytewise->data, whole->len) == 0);
}

void
fuzz_pii(Bytes input)
{
	const char *text = text_clean(input.data, input.length);
	int end = 0;

	foreach_ptr(PiiMatch, match, pii_find(text))
	{
		require(match->offset >= end && match->length > 0);
		end = match->offset + match->length;
	}
	require(end <= strlen(text));
	require_storable_text(pii_mask(text));
}

/* A schema, then values, a line each. */
void
fuzz_schema(Bytes input)
{
	const Json *schema = take_json(&input);
	const SchemaViolation *fault;
	const char *problem = NULL;
	ModelTool tool = {.name = "tool"};
	Jsonb *validator;

	if (schema == NULL)
		return;
	validator = json_to_jsonb(schema);
	fault = json_schema_check(validator);
	if (fault != NULL)
	{
		require_storable_text(fault->path);
		require_storable_text(fault->message);
		return;
	}
	tool.input_schema = json_schema_flatten(schema);
	for (SchemaProfile profile = SCHEMA_FOR_CHAT; profile <= SCHEMA_FOR_GEMINI; profile++)
		require_storable_json(schema_describe_tool(json_new_object(), &tool, profile));
	while (input.length > 0)
	{
		const Json *value = take_json(&input);
		List *violations;

		if (value == NULL)
			continue;
		violations =
			json_schema_validate_formats(validator, json_to_jsonb(value), FORMATS_ENFORCED);
		require_storable_json(json_schema_coerce(validator, value));
		require(violations != NIL || json_schema_coerce(validator, value) == value);
		require_storable_text(json_schema_describe(violations));
		if (violations == NIL && mcp_header_problem(schema) == NULL)
			require(strpbrk(names_join(mcp_call_headers("tool", schema, value, &problem), ""),
							"\r\n") == NULL);
	}
}
