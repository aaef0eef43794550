/*
 * fuzz.h
 *		What the fuzzer's driver, mutator and targets share.
 */
#ifndef HARNESS_FUZZ_H
#define HARNESS_FUZZ_H

#include "endpoint/http.h"
#include "json/json.h"
#include "util/subtransaction.h"

/* Any bytes, followed by a NUL. */
typedef struct Bytes
{
	const char *data;
	size_t length;
} Bytes;

/* An error that escapes a target is a finding. */
typedef void Target(Bytes input);

extern Target fuzz_json;
extern Target fuzz_sse;
extern Target fuzz_pii;
extern Target fuzz_schema;
extern Target fuzz_contract;
extern Target fuzz_plan;
extern Target fuzz_openai_chat;
extern Target fuzz_openai_responses;
extern Target fuzz_anthropic;
extern Target fuzz_gemini;
extern Target fuzz_reply_text;
extern Target fuzz_stream;
extern Target fuzz_http_tool;
extern Target fuzz_mcp;
extern Target fuzz_text;
extern Target fuzz_endpoint;
extern Target fuzz_query;

#define require(condition)                                                                         \
	do                                                                                             \
	{                                                                                              \
		if (!(condition))                                                                          \
			elog(ERROR, "it does not hold that %s", #condition);                                   \
	} while (0)

/* input.c */

/* A copy of what precedes the separator, or of all; "rest" moves past both. */
extern Bytes take_until(Bytes *rest, const char *separator);

/* The next line as JSON, or NULL. */
extern Json *take_json(Bytes *rest);

/* A status, header lines, an empty line and a body.  A small status is that HttpOutcome. */
extern HttpReply *read_response(Bytes input);

/* What a parser hands on must be fit for a text or a jsonb column.  Both accept NULL. */
extern void require_storable_text(const char *text);
extern void require_storable_json(const Json *json);

/* None of these "Name: value" strings may begin another header. */
extern void require_sendable_headers(const List *headers);

/* False if the work refuses its input with an error that a user can read.  Undoes the work. */
extern bool is_accepted(SubtransactionWork work, void *argument);

/* arguments.c: takes the text as the arguments that a model wrote for each tool of setup.sql. */
extern void examine_arguments(const char *written);

/* mutator.c: "words" are the keys and strings that the code under test knows. */
extern void mutator_init(List *words);

#endif /* HARNESS_FUZZ_H */
