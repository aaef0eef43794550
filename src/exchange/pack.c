/*
 * pack.c
 *		Requests and replies as flat blocks of shared memory.
 */
#include "postgres.h"

#include "exchange/shared.h"
#include "util/compat.h"

typedef struct PackedRequest
{
	int timeout_ms;
	size_t max_reply_bytes;
	Oid server;
	int max_in_flight;
	bool is_mcp;
	bool is_unrepeatable;
	bool is_for_model;
	EndpointApi api;
	Pacing pacing;
	Streaming streaming;
	int header_count;
	int secret_count;
	char strings[FLEXIBLE_ARRAY_MEMBER]; /* in the order of their packing */
} PackedRequest;

typedef struct PackedReply
{
	HttpOutcome outcome;
	int status;
	int64 flight_ms;
	bool lacked_memory;
	bool has_served;
	TimestampTz last_served;
	int header_count;
	size_t body_length;
	size_t strings_size;
	char strings[FLEXIBLE_ARRAY_MEMBER]; /* error, headers, body */
} PackedReply;

static const struct
{
	HttpOutcome outcome;
	const char *error;
} mishaps[] = {
	[MISHAP_EXECUTOR_EXITED] = {HTTP_NOT_SENT, "the executor exited before the request was sent"},
	[MISHAP_DISPATCHER_EXITED] = {HTTP_LOST, "the dispatcher exited before the reply arrived"},
	[MISHAP_OUT_OF_MEMORY] = {HTTP_LOST, "out of shared memory for the reply"},
};

/* A string that may be absent is packed as an empty one. */
static size_t
string_size(const char *string)
{
	return (string ? strlen(string) : 0) + 1;
}

static size_t
strings_size(const List *strings)
{
	size_t size = 0;

	foreach_ptr(const char, string, strings)
		size += string_size(string);
	return size;
}

static void
write_string(char **cursor, const char *string)
{
	*cursor = stpcpy(*cursor, string ? string : "") + 1;
}

static void
write_strings(char **cursor, const List *strings)
{
	foreach_ptr(const char, string, strings)
		write_string(cursor, string);
}

static char *
read_string(char **cursor)
{
	char *string = *cursor;

	*cursor += strlen(string) + 1;
	return string[0] == '\0' ? NULL : string;
}

static List *
read_strings(char **cursor, int count)
{
	List *strings = NIL;

	for (int i = 0; i < count; i++)
		strings = lappend(strings, read_string(cursor));
	return strings;
}

static void *
allocate(dsa_pointer *pointer, size_t size)
{
	*pointer = dsa_allocate(exchange_area, size);
	return dsa_get_address(exchange_area, *pointer);
}

/* The body is a block of its own, to be freed as soon as it is sent. */
void
transfer_pack_request(Transfer *transfer, const HttpRequest *request)
{
	size_t size = string_size(request->method) + string_size(request->url) +
				  string_size(request->ca_file) + string_size(request->grant) +
				  string_size(request->aws_scope) + string_size(request->aws_key) +
				  strings_size(request->headers) + strings_size(request->secrets);
	PackedRequest *packed = allocate(&transfer->request, offsetof(PackedRequest, strings) + size);
	char *cursor = packed->strings;

	packed->timeout_ms = request->timeout_ms;
	packed->max_reply_bytes = request->max_reply_bytes;
	packed->server = request->server;
	packed->max_in_flight = request->max_in_flight;
	packed->is_mcp = request->is_mcp;
	packed->is_unrepeatable = request->is_unrepeatable;
	packed->is_for_model = request->is_for_model;
	packed->api = request->api;
	packed->pacing = request->pacing;
	packed->streaming = request->streaming;
	packed->header_count = list_length(request->headers);
	packed->secret_count = list_length(request->secrets);
	write_string(&cursor, request->method);
	write_string(&cursor, request->url);
	write_string(&cursor, request->ca_file);
	write_string(&cursor, request->grant);
	write_string(&cursor, request->aws_scope);
	write_string(&cursor, request->aws_key);
	write_strings(&cursor, request->headers);
	write_strings(&cursor, request->secrets);

	if (request->body != NULL)
	{
		size = string_size(request->body);
		memcpy(allocate(&transfer->request_body, size), request->body, size);
	}
}

/* The strings stay in shared memory; only the two lists are palloc'd. */
void
transfer_view_request(const Transfer *transfer, HttpRequest *request)
{
	PackedRequest *packed = dsa_get_address(exchange_area, transfer->request);
	char *cursor = packed->strings;

	request->timeout_ms = packed->timeout_ms;
	request->max_reply_bytes = packed->max_reply_bytes;
	request->server = packed->server;
	request->max_in_flight = packed->max_in_flight;
	request->is_mcp = packed->is_mcp;
	request->is_unrepeatable = packed->is_unrepeatable;
	request->is_for_model = packed->is_for_model;
	request->api = packed->api;
	request->pacing = packed->pacing;
	request->streaming = packed->streaming;
	request->method = read_string(&cursor);
	request->url = read_string(&cursor);
	request->ca_file = read_string(&cursor);
	request->grant = read_string(&cursor);
	request->aws_scope = read_string(&cursor);
	request->aws_key = read_string(&cursor);
	request->headers = read_strings(&cursor, packed->header_count);
	request->secrets = read_strings(&cursor, packed->secret_count);
	request->body = dsa_get_address(exchange_area, transfer->request_body);
}

void
transfer_pack_reply(Transfer *transfer, const HttpReply *reply)
{
	size_t size = string_size(reply->error) + strings_size(reply->headers) + reply->body_length + 1;
	PackedReply *packed = allocate(&transfer->reply, offsetof(PackedReply, strings) + size);
	char *cursor = packed->strings;

	packed->outcome = reply->outcome;
	packed->status = reply->status;
	packed->flight_ms = reply->flight_ms;
	packed->lacked_memory = reply->lacked_memory;
	packed->has_served = reply->has_served;
	packed->last_served = reply->last_served;
	packed->header_count = list_length(reply->headers);
	packed->body_length = reply->body_length;
	packed->strings_size = size;
	write_string(&cursor, reply->error);
	write_strings(&cursor, reply->headers);
	memcpy(cursor, reply->body, reply->body_length);
	cursor[reply->body_length] = '\0';
}

void
transfer_copy_reply(const Transfer *transfer, HttpReply *reply)
{
	const PackedReply *packed = dsa_get_address(exchange_area, transfer->reply);
	char *cursor;

	*reply = (HttpReply){.body = "", .queued_ms = transfer->queued_ms};
	if (packed == NULL)
	{
		reply->outcome = mishaps[transfer->mishap].outcome;
		reply->error = mishaps[transfer->mishap].error;
		return;
	}

	cursor = memcpy(palloc(packed->strings_size), packed->strings, packed->strings_size);
	reply->outcome = packed->outcome;
	reply->status = packed->status;
	reply->flight_ms = packed->flight_ms;
	reply->lacked_memory = packed->lacked_memory;
	reply->has_served = packed->has_served;
	reply->last_served = packed->last_served;
	reply->error = read_string(&cursor);
	reply->headers = read_strings(&cursor, packed->header_count);
	reply->body = cursor;
	reply->body_length = packed->body_length;
}
