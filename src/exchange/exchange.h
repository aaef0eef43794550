/*
 * exchange.h
 *		Requests and replies between executors and the dispatcher.
 *
 * A transfer is known by a ticket that its executor chooses.  It stays in
 * shared memory from before its intent commits until its outcome has, and it
 * belongs to a database, not to an executor.  So every transfer ends in one
 * reply, whichever process exits meanwhile:
 *
 * - staged by an executor that exits: HTTP_NOT_SENT
 * - in flight in a dispatcher that exits: HTTP_LOST
 * - taken by an executor that exits: offered again
 *
 * A "transfer" is a request and its reply in shared memory.  Its "live text" is the text
 * of a reply that is still arriving.
 */
#ifndef HARNESS_EXCHANGE_H
#define HARNESS_EXCHANGE_H

#include "endpoint/http.h"

typedef struct ExchangeReply
{
	int64 ticket;
	int64 run_id;
	HttpReply reply;
} ExchangeReply;

/* For the shared-memory hooks.  The caller does not hold AddinShmemInitLock. */
extern void exchange_request_shmem(void);
extern void exchange_init_shmem(void);

/* Copies a request of this database in.  Nothing is sent before exchange_commit(). */
extern void exchange_stage(int64 ticket, int64 run_id, const char *tenant, int priority,
						   const HttpRequest *request);

/*
 * Copies of up to "limit" ExchangeReply for this database, oldest first.  Those
 * to another executor's requests are left to it, since it has their runs in
 * memory, unless they have waited and this one would otherwise be idle.
 */
extern List *exchange_take(int limit, bool is_idle, bool *any_left);

/* Gives a taken reply up; it is not offered again before the delay has passed. */
extern void exchange_put_back(int64 ticket, int delay_ms);

/* Sends what this process staged, and forgets the replies that it took. */
extern void exchange_commit(void);

/* Drops what this process staged, and gives up the replies that it took. */
extern void exchange_abort(void);

/* Ends a transfer at whatever stage.  No reply follows.  True if it was still queued. */
extern bool exchange_cancel(int64 ticket);

/* For a backend: sends one request, and waits for its reply or for an interrupt. */
extern void exchange_call(const HttpRequest *request, HttpReply *reply);

extern bool exchange_has(int64 ticket);

/* A copy of the live text of a transfer, or NULL if there is no such transfer. */
extern char *exchange_read_text(int64 ticket);

/* The length of that; 0 if there is none. */
extern size_t exchange_text_length(int64 ticket);

/* Is it still waiting, with nothing sent? */
extern bool exchange_is_queued(int64 ticket);

/* The transfers of all databases, at any stage. */
extern int exchange_count(void);

/*
 * The transfers that are hooks' deliveries to a server.  Servers are counted in buckets, so
 * now and then this includes another server's.
 */
extern int exchange_count_deliveries(Oid server);

/* Cancels every transfer of a database that is gone or has lost the extension. */
extern void exchange_forget_database(Oid database);

#endif /* HARNESS_EXCHANGE_H */
