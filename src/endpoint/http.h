/*
 * http.h
 *		A request and its reply, as plain data.  Only the dispatcher does I/O.
 */
#ifndef HARNESS_ENDPOINT_HTTP_H
#define HARNESS_ENDPOINT_HTTP_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

#include "endpoint/api.h"

/*
 * What a model's request has in common with others, as hashes, each narrower
 * than the last.  All are 0 in a request that is neither paced nor deferred.
 */
typedef struct Pacing
{
	uint64 address; /* the server and its URL: a wrong one has never answered */
	uint64 model;	/* and the model: they go down together */
	uint64 account; /* and the credentials: they share a rate limit */
} Pacing;

/* Of a model's request that asks for a stream.  All is 0 in any other. */
typedef struct Streaming
{
	bool is_on;
	bool shows_text; /* followers may read the text as it arrives */
	int silence_ms;	 /* the longest pause, once the reply has begun */
} Streaming;

typedef struct HttpRequest
{
	const char *method;
	const char *url;
	List *headers;	  /* "Name: value" strings, credentials included */
	const char *body; /* NULL for none */
	List *secrets;	  /* strings to blank out of the reply */
	const char *ca_file;
	const char *grant; /* how the dispatcher gets its bearer token, or NULL: see endpoint/grant.h */
	const char *aws_scope; /* "REGION:SERVICE" if it is to be signed, or NULL */
	const char *aws_key;   /* "ID:SECRET" */
	int timeout_ms;		   /* counts from when it is sent */
	size_t max_reply_bytes;
	Oid server;
	int max_in_flight;	  /* for that server; 0 is no limit */
	bool is_mcp;		  /* the body is an order for a dialogue: see remote/mcp.h */
	bool is_delivery;	  /* to a hook */
	bool is_unrepeatable; /* a write that is not sent again if its reply is lost */
	bool is_for_model;	  /* it asks a model for its next turn */
	EndpointApi api;	  /* that model's */
	Pacing pacing;
	Streaming streaming;
} HttpRequest;

typedef enum HttpOutcome
{
	HTTP_ANSWERED,	/* a whole reply, of any status */
	HTTP_NOT_SENT,	/* the receiver cannot have acted on it */
	HTTP_UNTRUSTED, /* not sent either: TLS verification failed, and will again */
	HTTP_PAUSED,	/* not sent, because harness.paused is on; no attempt at all */
	HTTP_TOO_LARGE, /* the reply passed max_reply_bytes */
	HTTP_TIMED_OUT, /* sent, or perhaps sent */
	HTTP_BROKEN,	/* likewise: the connection ended before the reply did */
	HTTP_LOST,		/* likewise: a process of ours ended */
	HTTP_DEFERRED,	/* not sent, and no attempt: the server turns others away, with that status */
	HTTP_UNAUTHORIZED, /* not sent: the token's server or the proxy refused our credentials */
	HTTP_STALE_TOKEN   /* no attempt: it was turned away for a token that the next will not have */
} HttpOutcome;

typedef struct HttpReply
{
	HttpOutcome outcome;
	const char *error; /* unless answered; valid UTF-8 */
	int status;		   /* 0 if none arrived */
	List *headers;	   /* "name: value" strings of the final response, names in lower case */
	const char *body;  /* any bytes, followed by a NUL; never NULL */
	size_t body_length;
	int64 queued_ms; /* how long the request waited to be sent */
	int64 flight_ms; /* and how long it took from there */

	bool lacked_memory; /* it failed because the dispatcher ran out of memory */

	/* Of a paced request. */
	bool has_served;		 /* its address has given a good reply at some time */
	TimestampTz last_served; /* when the last request of its account that got one left, or 0 */
} HttpReply;

/*
 * Did the request come back without counting as an attempt, to be made again as soon as
 * possible?
 */
extern bool http_was_returned(const HttpReply *reply);

/* Gives the reply that outcome, and drops its body. */
extern void http_fail_reply(HttpReply *reply, HttpOutcome outcome, const char *error);

/* A deep copy, in the current memory context. */
extern HttpReply *http_copy_reply(const HttpReply *reply);

/* The value of a header, whose name is given in lower case, or NULL. */
extern const char *http_reply_header(const HttpReply *reply, const char *name);

/* A year: longer than anyone waits, and safe to add to a timestamp. */
#define HTTP_LONGEST_WAIT_MS (365.0 * 24 * 3600 * 1000)

/* The wait that the reply asks for, by retry-after-ms or Retry-After, or -1. */
extern int64 http_retry_after_ms(const HttpReply *reply);

#endif /* HARNESS_ENDPOINT_HTTP_H */
