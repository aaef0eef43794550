/*
 * target_base.c
 *		JSON, server-sent events, personal data and JSON Schema.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "definition/spec.h"
#include "endpoint/exposure.h"
#include "json/prose.h"
#include "jsonschema/schema.h"
#include "model/schema.h"
#include "tool/coerce.h"
#include "util/pii.h"
#include "endpoint/sse.h"
#include "util/text.h"
#include "fuzz.h"
#include "mcp/header.h"

static size_t
count_values(const Json *json)
{
	size_t count = 1;

	json_foreach(item, json)
		count += count_values(item);
	return count;
}

void
fuzz_json(Bytes input)
{
	const char *text = text_clean(input.data, input.length);
	size_t estimate = json_count_values(text);
	const char *problem;
	Json *json = json_parse(input.data, input.length, &problem);

	require((json == NULL) == (problem != NULL));
	require_storable_text(problem);
	require_storable_json(json);
	require_storable_json(json_parse_written(text, NULL));
	(void) contract_is_meant(text);
	examine_arguments(text);
	if (json == NULL)
		return;
	require(estimate >= count_values(json));
	require_storable_text(exposure_in_body("options", json));
	require(text_equal(json_write(json), json_write(json_parse_stored(json_write(json)))));
	require(json_equal(json, json_from_jsonb(json_to_jsonb(json))));
}

/* All that the parser reports of a stream that arrives in pieces of this size. */
static StringInfo
transcribe_stream(Bytes input, size_t piece, bool takes_named)
{
	StringInfo out = makeStringInfo();
	SseParser parser;

	sse_init(&parser);
	parser.takes_named = takes_named;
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

static void
examine_events(Bytes input, bool takes_named)
{
	StringInfo whole = transcribe_stream(input, input.length, takes_named);
	StringInfo bytewise = transcribe_stream(input, 1, takes_named);

	require(whole->len == bytewise->len && memcmp(whole->data, bytewise->data, whole->len) == 0);
}

void
fuzz_sse(Bytes input)
{
	examine_events(input, false);
	examine_events(input, true);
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

/* What import_tools() checks when an MCP server lists a tool with this schema. */
static void
check_listed_tool(void *schema)
{
	Checker checker = {.subject = "tool", .uses = json_new_object()};
	Json *arguments = json_set_string(json_new_object(), "server", "mcp");

	json_set(json_set(arguments, "input_schema", json_copy(schema)), "output_schema", schema);
	require_storable_json(tool_spec_check(&checker, arguments, ""));
}

/* A model writes the line as its answer, or as the arguments of a call. */
static void
examine_written(const Json *schema, const ToolDef *tool, Bytes line)
{
	const char *text = text_clean(line.data, line.length);
	const Json *answer = json_schema_read_answer(schema, text);
	const char *problem;

	require(answer != NULL);
	require_storable_json(answer);
	require_storable_json(coerce_arguments(tool, text, &problem));
}

/* A schema, then values, a line each. */
void
fuzz_schema(Bytes input)
{
	const Json *schema = take_json(&input);
	const SchemaViolation *fault;
	const char *problem = NULL;
	ModelTool tool = {.name = "tool"};
	ToolDef definition = {.kind = TOOL_MCP};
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
	(void) is_accepted(check_listed_tool, json_copy(schema));
	definition.input_validator = validator;
	definition.flat_schema = tool.input_schema = json_schema_flatten(schema);
	for (SchemaProfile profile = SCHEMA_FOR_CHAT; profile <= SCHEMA_FOR_GEMINI; profile++)
		require_storable_json(schema_describe_tool(json_new_object(), &tool, profile));
	while (input.length > 0)
	{
		Bytes line = take_until(&input, "\n");
		const Json *value = json_parse(line.data, line.length, NULL);
		List *violations;

		examine_written(schema, &definition, line);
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
