/*
 * http.c
 *		Transfers, on one libcurl multi handle.
 *
 * An error must not jump through libcurl.  So its callbacks allocate with
 * malloc(), and only note what went wrong.
 */
#include "postgres.h"

#include <signal.h>

#include "libpq/pqsignal.h"
#include "utils/memutils.h"

#include "dispatcher/internal.h"
#include "endpoint/credentials.h"
#include "endpoint/url.h"
#include "util/compat.h"
#include "util/settings.h"
#include "util/text.h"

#define CONNECT_TIMEOUT_MS 30000L
#define MAX_HEADER_BYTES ((size_t) 256 * 1024)

/* libcurl's defaults would be most of the memory of a transfer that only waits. */
#define RECEIVE_BUFFER_BYTES 4096L
#define SEND_BUFFER_BYTES 16384L
#define SENDS_PER_BODY 4

/* A stream is many times the size of its reply, and this much of it may come between two reads. */
#define STREAM_BURST_BYTES ((size_t) 16 * 1024 * 1024)

/* A replaced file of certificates is noticed within this time. */
#define CA_CACHE_SECONDS 60L

/* Version 8.14.0. */
#define CURL_ENCODES_SIGNED_PATHS 0x080e00

#define HTTP_PROXY_AUTHENTICATION_REQUIRED 407

typedef struct Bytes
{
	char *data;
	size_t length;
	size_t capacity;
} Bytes;

/* Why we stopped a transfer. */
typedef enum Stop
{
	STOP_NONE,
	STOP_RESEND,
	STOP_BODY_TOO_LARGE,
	STOP_HEADERS_TOO_LARGE,
	STOP_OUT_OF_MEMORY,
	STOP_NO_PROXY_CREDENTIALS
} Stop;

struct Wire
{
	Errand *errand;
	Slot *slot;
	const HttpRequest *request;
	bool finished;
	bool has_news;
	struct curl_slist *request_headers;
	bool sent; /* or about to be */
	Stop stop;
	CURLcode result;
	Bytes headers;
	Bytes body;
	char error[CURL_ERROR_SIZE];
};

static CURLM *multi;

/* The proxy's password as it was last read, and as it is sent. */
static List *proxy_secrets;

static int
on_socket(CURL *easy, curl_socket_t socket, int events, void *arg, void *socket_arg)
{
	sockets_watch(socket, events);
	return 0;
}

/* libcurl may start threads, so it must not be initialized in the postmaster. */
void
http_init(void)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || (multi = curl_multi_init()) == NULL)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR), errmsg("could not initialize libcurl"));
	if ((curl_version_info(CURLVERSION_NOW)->features & CURL_VERSION_ASYNCHDNS) == 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("libcurl was built without asynchronous name resolution"));
	curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, on_socket);
	curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long) LANE_SIZE);
}

/*
 * Runs between connecting and the first byte.  When a reused connection ends
 * with no reply, libcurl assumes that the request was not read, and sends it
 * again.  That is a guess, and whether to repeat is the engine's decision.
 */
static int
on_connected(void *arg, char *remote_address, char *local_address, int remote_port, int local_port)
{
	Wire *wire = arg;

	if (wire->sent)
	{
		wire->stop = STOP_RESEND;
		return CURL_PREREQFUNC_ABORT;
	}
	wire->sent = true;
	lanes_connected(wire->slot);
	return CURL_PREREQFUNC_OK;
}

/*
 * Frees the request's body once it is sent.  We never resend it, so a long prompt need not
 * stay in memory while the model thinks.
 */
static int
on_progress(void *arg, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
			curl_off_t sent)
{
	Wire *wire = arg;

	/* This frees memory that is already mapped, which raises no error. */
	if (sent > 0 && sent == to_send && wire->request == &wire->errand->request)
		exchange_release(&wire->errand->transfer->request_body);
	return 0;
}

static Stop
collect(Bytes *bytes, const char *data, size_t length, size_t limit, Stop beyond_limit)
{
	size_t needed = bytes->length + length;

	if (needed > limit)
		return beyond_limit;
	if (needed >= bytes->capacity)
	{
		size_t capacity = Max(Min(2 * needed, limit + 1), 1024);
		char *larger = realloc(bytes->data, capacity);

		if (larger == NULL)
			return STOP_OUT_OF_MEMORY;
		bytes->data = larger;
		bytes->capacity = capacity;
	}
	memcpy(bytes->data + bytes->length, data, length);
	bytes->length = needed;
	bytes->data[needed] = '\0';
	return STOP_NONE;
}

static size_t
on_header(char *line, size_t size, size_t length, void *arg)
{
	Wire *wire = arg;

	/* A status line: what came before belonged to an interim response. */
	if (length > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0)
		wire->headers.length = 0;
	else if (wire->stop == STOP_NONE)
		wire->stop =
			collect(&wire->headers, line, length, MAX_HEADER_BYTES, STOP_HEADERS_TOO_LARGE);
	return wire->stop == STOP_NONE ? length : 0;
}

static size_t
on_body(char *data, size_t size, size_t length, void *arg)
{
	Wire *wire = arg;
	size_t limit = wire->request->max_reply_bytes;

	wire->has_news = true;
	if (wire->errand->inflow != NULL)
	{
		inflow_note_bytes(wire->errand->inflow);
		limit = Max(limit, STREAM_BURST_BYTES);
	}
	if (wire->stop == STOP_NONE)
		wire->stop = collect(&wire->body, data, length, limit, STOP_BODY_TOO_LARGE);
	return wire->stop == STOP_NONE ? length : 0;
}

/* Keeps the first failure, so that no request goes out with a part of its options. */
#define SET(wire, option, value)                                                                   \
	note_result(wire, curl_easy_setopt((wire)->slot->easy, option, value))

static void
note_result(Wire *wire, CURLcode result)
{
	if (wire->result == CURLE_OK)
		wire->result = result;
}

static void
set_callbacks(Wire *wire)
{
	SET(wire, CURLOPT_PRIVATE, wire);
	SET(wire, CURLOPT_ERRORBUFFER, wire->error);
	SET(wire, CURLOPT_PREREQFUNCTION, on_connected);
	SET(wire, CURLOPT_PREREQDATA, wire);
	SET(wire, CURLOPT_XFERINFOFUNCTION, on_progress);
	SET(wire, CURLOPT_XFERINFODATA, wire);
	SET(wire, CURLOPT_NOPROGRESS, 0L);
	SET(wire, CURLOPT_HEADERFUNCTION, on_header);
	SET(wire, CURLOPT_HEADERDATA, wire);
	SET(wire, CURLOPT_WRITEFUNCTION, on_body);
	SET(wire, CURLOPT_WRITEDATA, wire);
}

/* Redirects are not followed, by libcurl's default: they would carry the key along. */
static void
set_connection(Wire *wire)
{
	SET(wire, CURLOPT_NOSIGNAL, 1L);
	SET(wire, CURLOPT_TIMEOUT_MS, (long) wire->request->timeout_ms);
	SET(wire, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
	SET(wire, CURLOPT_TCP_KEEPALIVE, 1L);
	SET(wire, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES);

	/* With a connection to each request, one that breaks leaves only one outcome in doubt. */
	SET(wire, CURLOPT_HTTP_VERSION, (long) CURL_HTTP_VERSION_1_1);

	/*
	 * A server may close an idle connection just as a request sets out on it, and
	 * nothing then tells whether the request was read.
	 */
	SET(wire, CURLOPT_FRESH_CONNECT, (long) wire->slot->is_fresh);
	SET(wire, CURLOPT_FORBID_REUSE, (long) wire->slot->is_fresh);

#if CURL_AT_LEAST_VERSION(7, 85, 0)
	SET(wire, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	SET(wire, CURLOPT_PROTOCOLS, (long) (CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Ending a transfer is not to wait for its resolver thread. */
	SET(wire, CURLOPT_QUICK_EXIT, 1L);
#endif
}

const List *
http_proxy_secrets(void)
{
	return proxy_secrets;
}

static void
remember_proxy_secrets(const char *pair, const char *password)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);

	list_free_deep(proxy_secrets);
	proxy_secrets = list_make2(pstrdup(password), text_base64(pair, strlen(pair)));
	MemoryContextSwitchTo(caller);
}

/* The file is read for each request, so that a new password needs no reload. */
static void
set_proxy_credentials(Wire *wire)
{
	const char *problem = "the file does not hold one line of the form USER:PASSWORD";
	const char *pair = credentials_read_file(harness_proxy_credentials_file, &problem);
	const char *colon = pair ? strchr(pair, ':') : NULL;

	if (colon == NULL || strpbrk(pair, "\r\n") != NULL)
	{
		wire->stop = STOP_NO_PROXY_CREDENTIALS;
		strlcpy(wire->error, problem, sizeof(wire->error));
		note_result(wire, CURLE_LOGIN_DENIED);
		return;
	}
	remember_proxy_secrets(pair, colon + 1);

	/* Every libcurl decodes the pair, while only some decode a password that is set alone. */
	SET(wire, CURLOPT_PROXYUSERPWD,
		psprintf("%s:%s", url_escape(pnstrdup(pair, colon - pair)), url_escape(colon + 1)));
}

static void
set_proxy(Wire *wire)
{
	/* Even when empty, these keep libcurl from reading the environment. */
	SET(wire, CURLOPT_PROXY, harness_proxy);
	SET(wire, CURLOPT_NOPROXY, harness_no_proxy);
	SET(wire, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	if (harness_proxy[0] != '\0' && harness_proxy_credentials_file[0] != '\0')
		set_proxy_credentials(wire);
}

/* Some TLS libraries have no directory or no cache, so those two options may fail. */
static void
set_trust(Wire *wire)
{
	CURL *easy = wire->slot->easy;
	const char *bundle = wire->request->ca_file;

	if (bundle != NULL)
		SET(wire, CURLOPT_CAINFO, bundle);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	else
		curl_easy_getinfo(easy, CURLINFO_CAINFO, &bundle);
	curl_easy_setopt(easy, CURLOPT_CA_CACHE_TIMEOUT, CA_CACHE_SECONDS);
#endif

	/* With a directory beside it, libcurl parses the bundle anew for every connection. */
	if (bundle != NULL)
		curl_easy_setopt(easy, CURLOPT_CAPATH, NULL);
}

static void
add_header(Wire *wire, const char *header)
{
	struct curl_slist *longer = NULL;

	/*
	 * A header without a value tells libcurl not to send it.  Some versions would still sign
	 * it, so leave it out of a signed request.
	 */
	if (wire->errand->aws_scope != NULL && strchr(header, ':') == header + strlen(header) - 1)
		return;

	/* libcurl would send a line break as it is, and what follows as another header. */
	if (strpbrk(header, "\r\n") != NULL)
		note_result(wire, CURLE_BAD_FUNCTION_ARGUMENT);
	else if ((longer = curl_slist_append(wire->request_headers, header)) == NULL)
		note_result(wire, CURLE_OUT_OF_MEMORY);
	else
		wire->request_headers = longer;
}

/*
 * AWS signs a path after encoding it once more, which matters for the ":" in
 * Bedrock's models.  An older libcurl signs the URL as it stands, so it is
 * given the form to sign there, and the form to send apart.
 */
static void
set_target_to_sign(Wire *wire)
{
	const char *url = wire->request->url;
	const char *canonical = url_in_aws_form(url);

	if (strcmp(canonical, url) == 0 ||
		curl_version_info(CURLVERSION_NOW)->version_num >= CURL_ENCODES_SIGNED_PATHS)
		return;
	SET(wire, CURLOPT_URL, canonical);
	SET(wire, CURLOPT_REQUEST_TARGET, url_target(url));
}

/* These belong to the errand, and so to each request of an MCP dialogue. */
static void
set_authorization(Wire *wire)
{
	const Errand *errand = wire->errand;

	if (errand->bearer != NULL)
		add_header(wire, psprintf("Authorization: Bearer %s", errand->bearer));
	if (errand->aws_scope == NULL)
		return;
	SET(wire, CURLOPT_AWS_SIGV4, psprintf("aws:amz:%s", errand->aws_scope));
	SET(wire, CURLOPT_USERPWD, errand->aws_key);
	set_target_to_sign(wire);
}

static void
set_request(Wire *wire)
{
	const HttpRequest *request = wire->request;

	SET(wire, CURLOPT_URL, request->url);
	SET(wire, CURLOPT_CUSTOMREQUEST, request->method);
	SET(wire, CURLOPT_NOBODY, (long) (strcmp(request->method, "HEAD") == 0));
	SET(wire, CURLOPT_USERAGENT, "harness/" HARNESS_VERSION);
	SET(wire, CURLOPT_ACCEPT_ENCODING, "");
	if (request->body != NULL)
	{
		long length = (long) strlen(request->body);

		SET(wire, CURLOPT_UPLOAD_BUFFERSIZE, Max(length / SENDS_PER_BODY, SEND_BUFFER_BYTES));
		SET(wire, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t) length);
		SET(wire, CURLOPT_POSTFIELDS, request->body);
	}

	/* An empty Expect header stops libcurl from waiting for "100 Continue". */
	add_header(wire, "Expect:");
	set_authorization(wire);
	foreach_ptr(const char, header, request->headers)
		add_header(wire, header);
	SET(wire, CURLOPT_HTTPHEADER, wire->request_headers);
}

/* The request must last as long as the wire, which may be finished at once. */
Wire *
http_start(Errand *errand, Slot *slot, const HttpRequest *request)
{
	Wire *wire = MemoryContextAlloc(TopMemoryContext, sizeof(Wire));
	CURLMcode added;

	*wire = (Wire){.errand = errand, .slot = slot, .request = request};
	set_callbacks(wire);
	set_connection(wire);
	set_proxy(wire);
	set_trust(wire);
	set_request(wire);
	added = wire->result == CURLE_OK ? curl_multi_add_handle(multi, slot->easy) : CURLM_OK;
	if (added != CURLM_OK)
		wire->result = added == CURLM_OUT_OF_MEMORY ? CURLE_OUT_OF_MEMORY : CURLE_FAILED_INIT;
	wire->finished = wire->result != CURLE_OK;
	return wire;
}

/* The milliseconds until libcurl has something to do with no socket ready, or -1. */
long
http_timeout(void)
{
	long timeout_ms = -1;

	curl_multi_timeout(multi, &timeout_ms);
	return timeout_ms;
}

static void
act_on(curl_socket_t socket, int events)
{
	int running;
	CURLMcode result = curl_multi_socket_action(multi, socket, events, &running);

	if (result != CURLM_OK)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("could not advance HTTP requests: %s", curl_multi_strerror(result)));
}

void
http_advance(void)
{
	sigset_t blocked = BlockSig;
	sigset_t previous;

	/* A resolver thread inherits this mask, and must never run PostgreSQL's handlers. */
	sigaddset(&blocked, SIGQUIT);
	pthread_sigmask(SIG_BLOCK, &blocked, &previous);
	PG_TRY();
	{
		sockets_for_each_ready(act_on);
		if (http_timeout() == 0)
			act_on(CURL_SOCKET_TIMEOUT, 0);
	}
	PG_FINALLY();
	{
		pthread_sigmask(SIG_SETMASK, &previous, NULL);
	}
	PG_END_TRY();
}

/* The errand of a wire that has just finished, or NULL. */
Errand *
http_next_finished(void)
{
	CURLMsg *message;
	int remaining;

	while ((message = curl_multi_info_read(multi, &remaining)) != NULL)
	{
		char *private = NULL;
		Wire *wire;

		if (message->msg != CURLMSG_DONE)
			continue;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &private);
		wire = (Wire *) private;
		note_result(wire, message->data.result);
		wire->finished = true;
		return wire->errand;
	}
	return NULL;
}

bool
http_is_finished(const Wire *wire)
{
	return wire->finished;
}

bool
http_was_sent(const Wire *wire)
{
	return wire->sent;
}

/* Is it finished, or has more of the body arrived since the last call? */
bool
http_take_news(Wire *wire)
{
	bool has_news = wire->has_news || wire->finished;

	wire->has_news = false;
	return has_news;
}

static bool
proxy_wants_credentials(const Wire *wire)
{
	long status = 0;

	curl_easy_getinfo(wire->slot->easy, CURLINFO_HTTP_CONNECTCODE, &status);
	return status == HTTP_PROXY_AUTHENTICATION_REQUIRED || wire->stop == STOP_NO_PROXY_CREDENTIALS;
}

static HttpOutcome
outcome_of(const Wire *wire)
{
	if (wire->stop == STOP_BODY_TOO_LARGE || wire->stop == STOP_HEADERS_TOO_LARGE)
		return HTTP_TOO_LARGE;
	if (wire->result == CURLE_OK)
		return HTTP_ANSWERED;
	if (wire->sent)
		return wire->result == CURLE_OPERATION_TIMEDOUT ? HTTP_TIMED_OUT : HTTP_BROKEN;
	if (wire->result == CURLE_PEER_FAILED_VERIFICATION || wire->result == CURLE_SSL_CACERT_BADFILE)
		return HTTP_UNTRUSTED;

	/*
	 * An MCP dialogue assumes that the request may have arrived unless the outcome is
	 * HTTP_NOT_SENT or HTTP_UNTRUSTED, so it must not be given HTTP_UNAUTHORIZED.
	 */
	return proxy_wants_credentials(wire) && wire->errand->talk == NULL ? HTTP_UNAUTHORIZED
																	   : HTTP_NOT_SENT;
}

static const char *
error_of(const Wire *wire)
{

	switch (wire->stop)
	{
		case STOP_RESEND:
			return "the connection was closed before any reply";
		case STOP_BODY_TOO_LARGE:
			return psprintf("the reply is larger than %zu bytes", wire->request->max_reply_bytes);
		case STOP_HEADERS_TOO_LARGE:
			return psprintf("the reply's headers are larger than %zu bytes", MAX_HEADER_BYTES);
		case STOP_OUT_OF_MEMORY:
			return "out of memory for the reply";
		case STOP_NO_PROXY_CREDENTIALS:
			return psprintf("could not get the proxy's credentials: %s",
							text_clean(wire->error, strlen(wire->error)));
		case STOP_NONE:
			break;
	}

	if (wire->error[0] != '\0')
		return text_clean(wire->error, strlen(wire->error));
	return curl_easy_strerror(wire->result);
}

static List *
split_headers(const Bytes *bytes)
{
	List *headers = NIL;
	char *rest;

	if (bytes->length == 0)
		return NIL;
	for (char *line = strtok_r(text_clean(bytes->data, bytes->length), "\r\n", &rest); line != NULL;
		 line = strtok_r(NULL, "\r\n", &rest))
	{
		char *colon = strchr(line, ':');

		if (colon == NULL)
			continue;
		*colon = '\0';
		for (char *c = line; *c; c++)
			*c = (char) pg_ascii_tolower((unsigned char) *c);
		headers = lappend(headers, psprintf("%s: %s", line, text_trim(colon + 1)));
	}
	return headers;
}

/*
 * Reads the status, the headers and the part of the body not yet dropped.  The request need
 * not have finished, and the reply's outcome is not determined.
 */
void
http_read_so_far(const Wire *wire, HttpReply *reply)
{
	long status = 0;

	curl_easy_getinfo(wire->slot->easy, CURLINFO_RESPONSE_CODE, &status);
	*reply = (HttpReply){.status = (int) status,
						 .headers = split_headers(&wire->headers),
						 .body = wire->body.length > 0 ? wire->body.data : "",
						 .body_length = wire->body.length};
}

/* The part of the body not yet dropped, without the cost of reading the head. */
const char *
http_body(const Wire *wire, size_t *length)
{
	*length = wire->body.length;
	return wire->body.length > 0 ? wire->body.data : "";
}

void
http_drop_body(Wire *wire)
{
	wire->body.length = 0;
}

/* The reply's body lasts until http_stop(). */
void
http_read_reply(const Wire *wire, HttpReply *reply)
{
	http_read_so_far(wire, reply);
	reply->outcome = outcome_of(wire);

	/* Before version 8.6, libcurl also reports a reply's overlong header as a lack of memory. */
	reply->lacked_memory = wire->stop == STOP_OUT_OF_MEMORY ||
						   (wire->result == CURLE_OUT_OF_MEMORY && reply->status == 0);

	/* A part of a body is of no use, and could end in a part of a secret. */
	if (reply->outcome != HTTP_ANSWERED)
		http_fail_reply(reply, reply->outcome, error_of(wire));
}

void
http_stop(Wire *wire)
{
	CURL *easy = wire->slot->easy;

	/* Removing the handle reports progress once more, and the transfer may be gone. */
	curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 1L);
	curl_multi_remove_handle(multi, easy);
	curl_easy_reset(easy);

	curl_slist_free_all(wire->request_headers);
	free(wire->headers.data);
	free(wire->body.data);
	pfree(wire);
}
