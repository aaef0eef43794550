/*
 * dispatcher_http.c
 *		Transfers, on one libcurl multi handle.
 *
 * An error must not jump through libcurl.  So its callbacks allocate with
 * malloc(), and only note what went wrong.
 */
#include "postgres.h"

#include <signal.h>

#include "libpq/pqsignal.h"
#include "utils/memutils.h"

#include "base/compat.h"
#include "base/settings.h"
#include "base/text.h"
#include "worker/dispatcher_internal.h"

#define CONNECT_TIMEOUT_MS 30000L
#define MAX_HEADER_BYTES ((size_t) 256 * 1024)

/* libcurl's defaults would be most of the memory of a transfer that only waits. */
#define RECEIVE_BUFFER_BYTES 4096L
#define SEND_BUFFER_BYTES 16384L

/* A replaced file of certificates is noticed within this time. */
#define CA_CACHE_SECONDS 60L

typedef struct Bytes
{
	char *data;
	size_t length;
	size_t capacity;
} Bytes;

/* Why one of our callbacks stopped a transfer. */
typedef enum Stop
{
	STOP_NONE,
	STOP_RESEND,
	STOP_BODY_TOO_LARGE,
	STOP_HEADERS_TOO_LARGE,
	STOP_OUT_OF_MEMORY
} Stop;

typedef struct Progress
{
	struct curl_slist *request_headers;
	bool sent; /* or about to be */
	Stop stop;
	CURLcode result;
	Bytes headers;
	Bytes body;
	char error[CURL_ERROR_SIZE];
} Progress;

static CURLM *multi;

static int
on_socket(CURL *easy, curl_socket_t socket, int events, void *arg, void *socket_arg)
{
	sockets_watch(socket, events);
	return 0;
}

/* Here, not in the postmaster, which must not have threads. */
void
http_init(void)
{
	if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || (multi = curl_multi_init()) == NULL)
		ereport(ERROR, errmsg("could not initialize libcurl"));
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
	Job *job = arg;

	if (job->progress->sent)
	{
		job->progress->stop = STOP_RESEND;
		return CURL_PREREQFUNC_ABORT;
	}
	job->progress->sent = true;
	lanes_connected(job->slot);
	return CURL_PREREQFUNC_OK;
}

/* Nothing is sent twice, so a long prompt need not stay in memory while the model thinks. */
static int
on_progress(void *arg, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
			curl_off_t sent)
{
	Job *job = arg;

	/* This frees memory that is already mapped, which raises no error. */
	if (sent > 0 && sent == to_send)
		exchange_release(&job->transfer->request_body);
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
	Progress *progress = ((Job *) arg)->progress;

	/* A status line: what came before belonged to an interim response. */
	if (length > strlen("HTTP/") && memcmp(line, "HTTP/", strlen("HTTP/")) == 0)
		progress->headers.length = 0;
	else if (progress->stop == STOP_NONE)
		progress->stop =
			collect(&progress->headers, line, length, MAX_HEADER_BYTES, STOP_HEADERS_TOO_LARGE);
	return progress->stop == STOP_NONE ? length : 0;
}

static size_t
on_body(char *data, size_t size, size_t length, void *arg)
{
	Job *job = arg;
	Progress *progress = job->progress;

	if (progress->stop == STOP_NONE)
		progress->stop = collect(&progress->body, data, length, job->request.max_reply_bytes,
								 STOP_BODY_TOO_LARGE);
	return progress->stop == STOP_NONE ? length : 0;
}

/* Keeps the first failure, so that no request goes out with a part of its options. */
#define SET(job, option, value) note_result(job, curl_easy_setopt((job)->slot->easy, option, value))

static void
note_result(Job *job, CURLcode result)
{
	if (job->progress->result == CURLE_OK)
		job->progress->result = result;
}

static void
set_callbacks(Job *job)
{
	SET(job, CURLOPT_PRIVATE, job);
	SET(job, CURLOPT_ERRORBUFFER, job->progress->error);
	SET(job, CURLOPT_PREREQFUNCTION, on_connected);
	SET(job, CURLOPT_PREREQDATA, job);
	SET(job, CURLOPT_XFERINFOFUNCTION, on_progress);
	SET(job, CURLOPT_XFERINFODATA, job);
	SET(job, CURLOPT_NOPROGRESS, 0L);
	SET(job, CURLOPT_HEADERFUNCTION, on_header);
	SET(job, CURLOPT_HEADERDATA, job);
	SET(job, CURLOPT_WRITEFUNCTION, on_body);
	SET(job, CURLOPT_WRITEDATA, job);
}

/* Redirects are not followed, by libcurl's default: they would carry the key along. */
static void
set_connection(Job *job)
{
	SET(job, CURLOPT_NOSIGNAL, 1L);
	SET(job, CURLOPT_TIMEOUT_MS, (long) job->request.timeout_ms);
	SET(job, CURLOPT_CONNECTTIMEOUT_MS, CONNECT_TIMEOUT_MS);
	SET(job, CURLOPT_TCP_KEEPALIVE, 1L);
	SET(job, CURLOPT_BUFFERSIZE, RECEIVE_BUFFER_BYTES);
	SET(job, CURLOPT_UPLOAD_BUFFERSIZE, SEND_BUFFER_BYTES);

	/* With a connection to each request, one that breaks leaves only one outcome in doubt. */
	SET(job, CURLOPT_HTTP_VERSION, (long) CURL_HTTP_VERSION_1_1);

	/* Even when empty, these keep libcurl from reading the environment. */
	SET(job, CURLOPT_PROXY, harness_proxy);
	SET(job, CURLOPT_NOPROXY, "");
	SET(job, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);

#if CURL_AT_LEAST_VERSION(7, 85, 0)
	SET(job, CURLOPT_PROTOCOLS_STR, "http,https");
#else
	SET(job, CURLOPT_PROTOCOLS, (long) (CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
#if CURL_AT_LEAST_VERSION(7, 87, 0)
	/* Ending a transfer is not to wait for its resolver thread. */
	SET(job, CURLOPT_QUICK_EXIT, 1L);
#endif
}

/* Some TLS libraries have no directory or no cache, so those two options may fail. */
static void
set_trust(Job *job)
{
	CURL *easy = job->slot->easy;
	const char *bundle = job->request.ca_file;

	if (bundle != NULL)
		SET(job, CURLOPT_CAINFO, bundle);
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
add_header(Job *job, const char *header)
{
	struct curl_slist *longer = NULL;

	/* libcurl would send a line break as it is, and what follows as another header. */
	if (strpbrk(header, "\r\n") != NULL)
		note_result(job, CURLE_BAD_FUNCTION_ARGUMENT);
	else if ((longer = curl_slist_append(job->progress->request_headers, header)) == NULL)
		note_result(job, CURLE_OUT_OF_MEMORY);
	else
		job->progress->request_headers = longer;
}

static void
set_request(Job *job)
{
	const HttpRequest *request = &job->request;

	SET(job, CURLOPT_URL, request->url);
	SET(job, CURLOPT_CUSTOMREQUEST, request->method);
	SET(job, CURLOPT_USERAGENT, "harness/" HARNESS_VERSION);
	SET(job, CURLOPT_ACCEPT_ENCODING, "");
	if (request->body != NULL)
	{
		SET(job, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t) strlen(request->body));
		SET(job, CURLOPT_POSTFIELDS, request->body);
	}

	/* Without a value, it stops libcurl from waiting for "100 Continue". */
	add_header(job, "Expect:");
	foreach_ptr(const char, header, request->headers)
		add_header(job, header);
	SET(job, CURLOPT_HTTPHEADER, job->progress->request_headers);
}

/* False if the job has ended already. */
bool
http_start(Job *job)
{
	job->progress = MemoryContextAllocZero(TopMemoryContext, sizeof(Progress));
	set_callbacks(job);
	set_connection(job);
	set_trust(job);
	set_request(job);
	if (job->progress->result == CURLE_OK &&
		curl_multi_add_handle(multi, job->slot->easy) != CURLM_OK)
		job->progress->result = CURLE_FAILED_INIT;
	return job->progress->result == CURLE_OK;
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
		ereport(ERROR, errmsg("libcurl failed: %s", curl_multi_strerror(result)));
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

Job *
http_next_finished(void)
{
	CURLMsg *message;
	int remaining;

	while ((message = curl_multi_info_read(multi, &remaining)) != NULL)
	{
		char *job = NULL;

		if (message->msg != CURLMSG_DONE)
			continue;
		curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &job);
		note_result((Job *) job, message->data.result);
		return (Job *) job;
	}
	return NULL;
}

static HttpOutcome
outcome_of(const Progress *progress)
{
	if (progress->stop == STOP_BODY_TOO_LARGE || progress->stop == STOP_HEADERS_TOO_LARGE)
		return HTTP_TOO_LARGE;
	if (progress->result == CURLE_OK)
		return HTTP_ANSWERED;
	if (progress->sent)
		return progress->result == CURLE_OPERATION_TIMEDOUT ? HTTP_TIMED_OUT : HTTP_BROKEN;
	if (progress->result == CURLE_PEER_FAILED_VERIFICATION ||
		progress->result == CURLE_SSL_CACERT_BADFILE)
		return HTTP_UNTRUSTED;
	return HTTP_NOT_SENT;
}

static const char *
error_of(const Job *job)
{
	const Progress *progress = job->progress;

	switch (progress->stop)
	{
		case STOP_RESEND:
			return "the connection was closed before any reply";
		case STOP_BODY_TOO_LARGE:
			return psprintf("the reply is larger than %zu bytes", job->request.max_reply_bytes);
		case STOP_HEADERS_TOO_LARGE:
			return psprintf("the reply's headers are larger than %zu bytes", MAX_HEADER_BYTES);
		case STOP_OUT_OF_MEMORY:
			return "out of memory for the reply";
		case STOP_NONE:
			break;
	}

	/* libcurl quotes a proxy that it cannot use, with its password. */
	if (strchr(harness_proxy, '@') != NULL && strchr(progress->error, '\'') != NULL &&
		strstr(progress->error, "proxy") != NULL)
		return "could not use the proxy that harness.proxy names";
	if (progress->error[0] != '\0')
		return text_clean(progress->error, strlen(progress->error));
	return curl_easy_strerror(progress->result);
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

/* The reply's body lasts until http_stop(). */
void
http_read_reply(const Job *job, HttpReply *reply)
{
	const Progress *progress = job->progress;
	long status = 0;

	curl_easy_getinfo(job->slot->easy, CURLINFO_RESPONSE_CODE, &status);
	*reply = (HttpReply){.outcome = outcome_of(progress),
						 .status = (int) status,
						 .headers = split_headers(&progress->headers),
						 .body = ""};

	/* A part of a body is of no use, and could end in a part of a secret. */
	if (reply->outcome != HTTP_ANSWERED)
		reply->error = error_of(job);
	else if (progress->body.length > 0)
	{
		reply->body = progress->body.data;
		reply->body_length = progress->body.length;
	}
}

void
http_stop(Job *job)
{
	Progress *progress = job->progress;
	CURL *easy = job->slot->easy;

	/* Removing the handle reports progress once more, and the transfer may be gone. */
	curl_easy_setopt(easy, CURLOPT_NOPROGRESS, 1L);
	curl_multi_remove_handle(multi, easy);
	curl_easy_reset(easy);

	curl_slist_free_all(progress->request_headers);
	free(progress->headers.data);
	free(progress->body.data);
	pfree(progress);
}
