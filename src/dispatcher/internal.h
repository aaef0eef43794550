/*
 * internal.h
 *		What the parts of the dispatcher share.
 */
#ifndef HARNESS_DISPATCHER_INTERNAL_H
#define HARNESS_DISPATCHER_INTERNAL_H

#include <curl/curl.h>

#include "lib/ilist.h"
#include "lib/pairingheap.h"
#include "lib/stringinfo.h"
#include "utils/hsearch.h"

#include "exchange/dispatcher_side.h"

#if !CURL_AT_LEAST_VERSION(7, 80, 0)
#error "libcurl 7.80 or later is required"
#endif

/* The most connections that libcurl keeps in one cache. */
#define LANE_SIZE 64

#define PAUSED_ERROR "harness.paused is on"

/* A foreign server of one database, for as long as it has requests or connections. */
typedef struct Destination
{
	Oid database; /* with the next, the hash key */
	Oid server;

	/* For the rotation */
	int max_in_flight;
	int in_flight;
	int lines;

	/* For its lanes */
	int slots;
	int connecting;
	dlist_head idle_slots; /* the last used first */
	struct Lane *unfilled_lane;
} Destination;

/* An easy handle, with the right to one socket. */
typedef struct Slot
{
	CURL *easy;
	struct Lane *lane;
	dlist_node idle;
	bool connecting;
	bool is_fresh; /* it opens a connection beside those that its lane keeps */
} Slot;

/* One HTTP request, from its start until it is stopped. */
typedef struct Wire Wire;

/*
 * The dispatcher's own state for a transfer that it has accepted.  The errand waits in a line
 * (fairness.c), gets a slot (lanes.c), and then makes its request on a wire (http.c).
 */
typedef struct Errand
{
	Transfer *transfer; /* NULL once it is replied to or cancelled */
	HttpRequest request;
	Destination *destination;

	/* While it waits */
	struct Tenant *tenant;
	pairingheap_node place;
	uint64 arrival;
	dlist_node among_paced; /* if its line has a pace */
	TimestampTz defer_at;

	/* Once it has started */
	TimestampTz started_at;
	Slot *slot;
	Wire *wire;
	struct Inflow *inflow; /* if it has asked for a stream */
	struct Talk *talk;	   /* of an MCP errand */

	/* If its request has a grant */
	struct Token *awaited; /* while it has its slot, but not yet its token */
	dlist_node awaiting;
	char *bearer;
	bool bearer_has_passed; /* with an earlier request */

	/* Copies of the request's, since an MCP errand's last asides outlive its transfer */
	char *aws_scope;
	char *aws_key;
} Errand;

/* dispatcher.c */
extern void errand_send(Errand *errand);
extern void errand_return(Errand *errand, HttpReply reply);
extern void errand_post_reply(Errand *errand, HttpReply *reply);
extern void errand_finish(Errand *errand);
extern void errand_end(Errand *errand);
extern HTAB *dispatcher_create_table(const char *name, Size key_size, Size entry_size);

/* dispatcher/fairness.c: which request goes next */
extern void fairness_init(void);
extern void fairness_add(Errand *errand);
extern Errand *fairness_next(void);
extern long fairness_timeout(void);
extern Errand *fairness_any_waiting(void);
extern void fairness_remove(Errand *errand);
extern bool fairness_close_idle(void);
extern void fairness_count(int *in_flight, int *waiting);

/* dispatcher/pace.c: when a model's server may be sent a request */
typedef enum PaceVerdict
{
	PACE_SEND,
	PACE_WAIT, /* here, for its turn */
	PACE_DEFER /* give it back to its run */
} PaceVerdict;

/* A request waits no longer than this for its pace before it is deferred. */
#define PACE_PATIENCE_MS 10000

extern void pace_init(void);
extern bool pace_restricts(const Errand *errand, TimestampTz now);
extern PaceVerdict pace_consider(const Errand *errand, TimestampTz now, TimestampTz *turn);
extern void pace_note_start(const Errand *errand);
extern void pace_note_reply(const Errand *errand, HttpReply *reply);
extern void pace_write_deferral(const Errand *errand, HttpReply *reply);

/* dispatcher/served.c: the addresses that have answered */
extern void served_init(void);
extern bool served_ever(uint64 address);
extern void served_add(uint64 address);

/* dispatcher/tokens.c: the cache of OAuth tokens */
extern void tokens_lend(Errand *errand);
extern void tokens_receive(Errand *errand);
extern void tokens_note_reply(const Errand *errand, HttpReply *reply);
extern void tokens_leave(Errand *errand);

/* dispatcher/token_reply.c */
typedef struct TokenReply
{
	const char *value; /* NULL if the issuer gave no token */
	int64 usable_seconds;
	HttpOutcome outcome; /* without a token: how the requests that need one end */
	const char *refusal; /* and why */
} TokenReply;

extern TokenReply token_reply_read(HttpReply *reply, const List *secrets);

/* dispatcher/lanes.c: handles, connections and descriptors */
extern void lanes_init(void);
extern Slot *lanes_acquire(Destination *destination, bool is_fresh);
extern void lanes_connected(Slot *slot);
extern void lanes_release(Slot *slot);
extern long lanes_idle_timeout(void);
extern Destination *lanes_close_idle(void);

/* dispatcher/http.c: libcurl */
extern void http_init(void);
extern Wire *http_start(Errand *errand, Slot *slot, const HttpRequest *request);
extern long http_timeout(void);
extern void http_advance(void);
extern Errand *http_next_finished(void);
extern bool http_is_finished(const Wire *wire);
extern bool http_was_sent(const Wire *wire);
extern bool http_take_news(Wire *wire);
extern void http_read_so_far(const Wire *wire, HttpReply *reply);
extern const char *http_body(const Wire *wire, size_t *length);
extern void http_drop_body(Wire *wire);
extern void http_read_reply(const Wire *wire, HttpReply *reply);
extern void http_stop(Wire *wire);
extern const List *http_proxy_secrets(void);

/* dispatcher/mcp.c: errands that take several requests */
extern void talk_begin(Errand *errand);
extern void talk_abandon(struct Talk *talk);
extern void talks_advance(void);
extern long talks_timeout(void);

/* dispatcher/sockets.c: waiting.  Events are CURL_POLL_* going in, CURL_CSELECT_* coming out. */
typedef void (*SocketHandler)(curl_socket_t socket, int events);

extern void sockets_init(void);
extern void sockets_watch(curl_socket_t socket, int events);
extern void sockets_wait(long timeout_ms);
extern void sockets_for_each_ready(SocketHandler handler);

/* dispatcher/inflow.c: replies that are read as they arrive */
extern void inflows_init(void);
extern void inflow_begin(Errand *errand);
extern void inflow_note_bytes(struct Inflow *inflow);
extern void inflows_advance(void);
extern long inflows_timeout(void);
extern void inflow_make_reply(struct Inflow *inflow, HttpReply *reply);
extern void inflow_end(struct Inflow *inflow);

/* dispatcher/redact.c */
extern size_t redact_so_far(StringInfo text, const List *secrets);
extern void redact_failure(HttpReply *reply, const List *secrets);
extern void redact_reply(HttpReply *reply, const HttpRequest *request, const List *secrets);

#endif /* HARNESS_DISPATCHER_INTERNAL_H */
