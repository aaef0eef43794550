/*
 * http_reply.c
 *		What a reply, or the lack of one, says about a call.
 *
 * Only a 2xx status confirms and only a 4xx status refuses.  A 5xx may come
 * from a proxy, or after the work was done, and so proves nothing.
 */
#include "postgres.h"

#include "common/string.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"

#include "jsonschema/schema.h"
#include "media/attachment.h"
#include "remote/address.h"
#include "remote/charset.h"
#include "remote/http.h"
#include "util/text.h"

#define MAX_QUOTED_BYTES 2000
#define MAX_KEPT_BODY_BYTES 16384

static bool
is_success(const HttpReply *reply)
{
	return reply->status / 100 == 2;
}

static void
give_reason(RemoteReply *read, const char *code, const char *reason)
{
	read->reason_code = code;
	read->reason = reason;
}

/* A cookie is a credential, and the response goes into the record. */
static Json *
headers_of(const HttpReply *reply)
{
	Json *headers = json_new_object();

	foreach_ptr(const char, header, reply->headers)
	{
		const char *name = pnstrdup(header, strcspn(header, ":"));
		const char *value = text_trim(header + strlen(name) + 1);
		const char *earlier = json_get_string(headers, name);

		if (strcmp(name, "set-cookie") != 0)
			json_set_string(headers, name, earlier ? psprintf("%s, %s", earlier, value) : value);
	}
	return headers;
}

static char *
body_text(const HttpReply *reply)
{
	return text_clean(reply->body, reply->body_length);
}

/* In lower case and without parameters; empty if the reply does not say. */
static char *
media_type(const HttpReply *reply)
{
	const char *type = http_reply_header(reply, "content-type");

	return type ? text_trim(asc_tolower(type, strcspn(type, ";,"))) : "";
}

static bool
is_json(const char *type)
{
	return pg_str_endswith(type, "/json") || pg_str_endswith(type, "+json") ||
		   pg_str_endswith(type, "/x-json") || pg_str_endswith(type, "/json-rpc") ||
		   text_has_prefix(type, "application/x-amz-json");
}

/* In valid UTF-8, and with no control character that text does not have. */
static bool
reads_as_text(const HttpReply *reply)
{
	for (size_t i = 0; i < reply->body_length; i++)
	{
		char c = reply->body[i];

		if (c == '\0' || ((unsigned char) c < ' ' && !strchr("\t\n\f\r\x1b\x1e", c)))
			return false;
	}
	return pg_verify_mbstr(PG_UTF8, reply->body, (int) reply->body_length, true);
}

/* Text goes under more types of "application/" than can be listed, and under none. */
static bool
is_text(const HttpReply *reply, const char *type)
{
	if (text_has_prefix(type, "text/") || pg_str_endswith(type, "/xml") ||
		pg_str_endswith(type, "+xml") || pg_str_endswith(type, "yaml") ||
		pg_str_endswith(type, "ndjson") || pg_str_endswith(type, "urlencoded"))
		return true;
	return !text_has_prefix(type, "image/") && !text_has_prefix(type, "audio/") &&
		   !text_has_prefix(type, "video/") && !pg_str_endswith(type, "/pdf") &&
		   reads_as_text(reply);
}

static List *
violations_of(const ToolDef *tool, const Json *result)
{
	return tool->output_validator
			   ? json_schema_validate(tool->output_validator, json_to_jsonb(result))
			   : NIL;
}

/* JSON is often served as plain text.  It is parsed if the output schema will not have a string. */
static Json *
read_text(const ToolDef *tool, const HttpReply *reply)
{
	Json *text = json_new_string(body_text(reply));
	Json *json =
		violations_of(tool, text) ? json_parse(reply->body, reply->body_length, NULL) : NULL;

	return json ? json : text;
}

static bool
is_empty(const HttpReply *reply)
{
	return strspn(reply->body, " \t\r\n") == reply->body_length;
}

/* From Content-Disposition, or NULL. */
static const char *
file_name(const HttpReply *reply)
{
	const char *header = http_reply_header(reply, "content-disposition");
	const char *name = header ? strstr(header, "filename=") : NULL;

	if (name == NULL)
		return NULL;
	name += strlen("filename=");
	return name[0] == '"' ? text_clean(name + 1, strcspn(name + 1, "\""))
						  : text_clean(name, strcspn(name, ";"));
}

/* Servers send files under any type, so the bytes decide.  NULL if they are no image or PDF. */
static Json *
read_file(const HttpReply *reply, RemoteReply *read)
{
	const char *type = media_type_of(reply->body, reply->body_length);
	Json *place = json_set_string(json_new_object(), "media_type", type);

	if (type == NULL || (text_has_prefix(media_type(reply), "text/") && reads_as_text(reply)))
		return NULL;
	read->files = result_files_add(NIL, reply->body, reply->body_length, file_name(reply), place);
	return json_set_string(place, "name", file_name(reply));
}

static Json *
read_body(const ToolDef *tool, const HttpReply *reply, RemoteReply *read)
{
	const char *type = media_type(reply);
	const char *charset = charset_unknown(reply);
	const char *problem = NULL;
	Json *json = is_json(type) || type[0] == '\0'
					 ? json_parse(reply->body, reply->body_length, &problem)
					 : NULL;

	/* Without a type, what begins as JSON and breaks off must not pass for text. */
	bool must_be_json =
		is_json(type) ||
		(type[0] == '\0' && strspn(reply->body + strspn(reply->body, " \t\r\n"), "{[") > 0);

	if (is_empty(reply))
		give_reason(read, "empty_result", "The server's reply was empty.");
	else if (!must_be_json && json == NULL && !is_text(reply, type))
		give_reason(
			read, "invalid_result",
			psprintf(
				"The server's reply is of type %s, which is not JSON, text, or an image or PDF that a model can be shown.",
				type[0] ? text_clip(type, MAX_QUOTED_BYTES) : "unknown"));
	else if (charset != NULL)
		give_reason(
			read, "invalid_result",
			psprintf("The server's reply is in the unknown character set \"%s\".", charset));
	else if (must_be_json && json == NULL)
		give_reason(read, "invalid_result",
					psprintf("The server's reply is not valid JSON: %s", problem));
	else
		return json ? json : read_text(tool, reply);
	return NULL;
}

/* A write's reply needs no body if its status or a Location header gives the result. */
static bool
needs_no_body(const ToolDef *tool, const HttpReply *reply, const char *location)
{
	return !tool->remote_reads && reply->status != 204 &&
		   (reply->status == 201 || reply->status == 202 || reply->status == 205 ||
			location != NULL);
}

static void
read_success(const ToolDef *tool, const HttpReply *reply, RemoteReply *read)
{
	const char *location = address_location(read->response);
	List *violations;

	read->outcome = REMOTE_CONFIRMED;
	if (strcmp(tool->method, "HEAD") == 0)
		read->result = json_copy(read->response);
	else if (reply->status == 204 && tool->output_validator == NULL)
		read->result = json_new_null();
	else if (is_empty(reply) && needs_no_body(tool, reply, location) &&
			 tool->output_validator == NULL)
		read->result = json_set_string(json_set_int(json_new_object(), "status", reply->status),
									   "location", location);
	else if ((read->result = read_file(reply, read)) == NULL)
		read->result = read_body(tool, reply, read);

	violations = read->result ? violations_of(tool, read->result) : NIL;
	if (violations != NIL)
	{
		read->result = NULL;
		give_reason(read, "invalid_result",
					psprintf("The server's reply does not match the tool's output schema.\n%s",
							 json_schema_describe(violations)));
	}
	if (read->reason != NULL && location != NULL)
		read->reason = psprintf("%s\nLocation: %s", read->reason, location);
}

static char *
describe_status(const HttpReply *reply)
{
	const char *body = text_trim(body_text(reply));
	const char *challenge = http_reply_header(reply, "www-authenticate");

	/* OAuth says in this header why a token is refused. */
	if (body[0] == '\0' && challenge != NULL)
		body = challenge;
	body = text_clip(body, MAX_QUOTED_BYTES);
	return psprintf("The server answered with status %d%s%s", reply->status, body[0] ? ": " : ".",
					body);
}

static void
read_refusal(const ToolDef *tool, const HttpReply *reply, RemoteReply *read)
{
	int status = reply->status;
	bool not_now = status == 408 || status == 425 || status == 429;
	Json *body = reply->body_length <= MAX_KEPT_BODY_BYTES
					 ? json_parse(reply->body, reply->body_length, NULL)
					 : NULL;

	read->outcome = REMOTE_REFUSED;
	read->inconclusive = not_now || status == 401 || status == 403 || status == 409;

	/* From a receiver that knows the key, a 409 may mean that the first attempt still runs. */
	read->retryable = not_now || (status == 409 && tool->idempotent);
	give_reason(read, status == 429 ? "rate_limit" : "refused", describe_status(reply));
	json_set(read->response, "body",
			 body ? body : json_new_string(text_clip(body_text(reply), MAX_KEPT_BODY_BYTES)));
}

static void
read_answer(const ToolDef *tool, const HttpReply *reply, RemoteReply *read)
{
	if (is_success(reply))
		read_success(tool, reply, read);
	else if (reply->status / 100 == 4)
		read_refusal(tool, reply, read);
	else if (reply->status / 100 == 3)
	{
		const char *location = address_location(read->response);

		/* A write may be done, and the redirect point at what it made. */
		read->outcome = tool->remote_reads ? REMOTE_REFUSED : REMOTE_UNKNOWN;
		read->retryable = !tool->remote_reads;
		give_reason(
			read, "redirected",
			psprintf("The server answered with status %d, and redirects are not followed.%s%s",
					 reply->status, location ? " It points to " : "", location ? location : ""));
	}
	else
	{
		read->retryable = true;
		give_reason(read, "server_error", describe_status(reply));
	}
}

static void
read_failure(const HttpReply *reply, RemoteReply *read)
{
	static const struct
	{
		RemoteOutcome outcome;
		const char *code;
		const char *summary;
	} failures[] = {
		[HTTP_NOT_SENT] = {REMOTE_NOT_SENT, "not_sent", "The request was not sent"},
		[HTTP_UNTRUSTED] = {REMOTE_NOT_SENT, "untrusted", "The server could not be verified"},
		[HTTP_TOO_LARGE] = {REMOTE_UNKNOWN, "result_too_large", "The reply was not read"},
		[HTTP_TIMED_OUT] = {REMOTE_UNKNOWN, "timeout", "No reply came in time"},
		[HTTP_BROKEN] = {REMOTE_UNKNOWN, "connection_broken", "The connection broke"},
		[HTTP_LOST] = {REMOTE_UNKNOWN, "lost", "The reply was lost"},
		[HTTP_UNAUTHORIZED] = {REMOTE_NOT_SENT, "not_sent", "The request was not sent"},
	};

	read->outcome = failures[reply->outcome].outcome;
	if (reply->outcome == HTTP_TOO_LARGE && is_success(reply))
		read->outcome = REMOTE_CONFIRMED;
	else
		read->retryable = reply->outcome != HTTP_UNTRUSTED && reply->outcome != HTTP_UNAUTHORIZED;
	give_reason(read, failures[reply->outcome].code,
				psprintf("%s%s%s.", failures[reply->outcome].summary, reply->error ? ": " : "",
						 reply->error ? reply->error : ""));
}

RemoteReply *
http_tool_read_reply(const ToolDef *tool, const HttpReply *reply)
{
	RemoteReply *read = palloc(sizeof(RemoteReply));

	*read = (RemoteReply){.outcome = REMOTE_UNKNOWN, .retry_after_ms = http_retry_after_ms(reply)};
	if (reply->status != 0)
		read->response = json_set(json_set_int(json_new_object(), "status", reply->status),
								  "headers", headers_of(reply));
	if (reply->outcome == HTTP_ANSWERED)
		read_answer(tool, reply, read);
	else
		read_failure(reply, read);
	return read;
}
