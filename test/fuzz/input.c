/*
 * input.c
 *		Takes the fuzzer's inputs apart, and checks what the parsers make of them.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/fmgrprotos.h"

#include "util/text.h"
#include "fuzz.h"

Bytes
take_until(Bytes *rest, const char *separator)
{
	const char *found = memmem(rest->data, rest->length, separator, strlen(separator));
	size_t length = found ? found - rest->data : rest->length;
	size_t taken = found ? length + strlen(separator) : length;
	Bytes part = {memcpy(palloc0(length + 1), rest->data, length), length};

	rest->data += taken;
	rest->length -= taken;
	return part;
}

Json *
take_json(Bytes *rest)
{
	Bytes line = take_until(rest, "\n");

	return json_parse(line.data, line.length, NULL);
}

HttpReply *
read_response(Bytes input)
{
	HttpReply *reply = palloc0(sizeof(HttpReply));
	Bytes head = take_until(&input, "\n\n");
	long status = strtol(take_until(&head, "\n").data, NULL, 10);
	char *rest;

	reply->body = "";

	/* The engine deals with a pause before any reader is asked. */
	if (status > HTTP_ANSWERED && status <= HTTP_LOST && status != HTTP_PAUSED)
	{
		reply->outcome = (HttpOutcome) status;
		reply->error = "the transfer failed";
		return reply;
	}
	reply->status = status >= 100 && status <= 999 ? (int) status : 200;
	for (char *line = strtok_r(text_clean(head.data, head.length), "\r\n", &rest); line != NULL;
		 line = strtok_r(NULL, "\r\n", &rest))
	{
		if (strchr(line, ':') != NULL)
			reply->headers = lappend(reply->headers, line);
	}
	reply->body = input.data;
	reply->body_length = input.length;
	return reply;
}

void
require_storable_text(const char *text)
{
	if (text != NULL)
		pg_verify_mbstr(PG_UTF8, text, (int) strlen(text), false);
}

void
require_storable_json(const Json *json)
{
	char *text;

	if (json == NULL)
		return;
	text = json_write(json);
	require_storable_text(text);
	require(
		DatumGetBool(DirectFunctionCall2(jsonb_eq, JsonbPGetDatum(json_to_jsonb(json)),
										 DirectFunctionCall1(jsonb_in, CStringGetDatum(text)))));
}

void
require_sendable_headers(const List *headers)
{
	foreach_ptr(const char, header, headers)
		require(strpbrk(header, "\r\n") == NULL);
}

bool
is_accepted(SubtransactionWork work, void *argument)
{
	ErrorData *error = subtransaction_try_and_undo(work, argument);

	if (error == NULL)
		return true;
	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INTERNAL_ERROR)
		ReThrowError(error);
	require_storable_text(error->message);
	require_storable_text(error->detail);
	require_storable_text(error->hint);
	return false;
}
