/*
 * dispatcher_side.h
 *		The dispatcher's side of the exchange.
 */
#ifndef HARNESS_EXCHANGE_DISPATCHER_SIDE_H
#define HARNESS_EXCHANGE_DISPATCHER_SIDE_H

#include "exchange/shared.h"

/* Makes this process the dispatcher, until it exits. */
extern void exchange_serve(void);

/* The oldest request not yet accepted, which is now the dispatcher's, or NULL. */
extern Transfer *exchange_accept(void);

/* An accepted transfer that has been cancelled, for the caller to stop and free, or NULL. */
extern Transfer *exchange_next_cancelled(void);

/*
 * Call this before sending the first byte.  Returns false if the transfer has been cancelled, in
 * which case exchange_next_cancelled() will return it.
 */
extern bool exchange_begin_sending(Transfer *transfer);

/* Gives the transfer up.  No executor is woken before exchange_announce(). */
extern void exchange_post_reply(Transfer *transfer, const HttpReply *reply);

/* Offers the delayed replies that are due.  Returns the milliseconds until the next, or -1. */
extern long exchange_offer_delayed(void);

/* Likewise for the replies that shared memory had no room for. */
extern long exchange_offer_held(void);

/* Wakes, once each, the databases that have been offered replies since the last call. */
extern void exchange_announce(void);

/* Adds whole characters to the live text.  False if there is no room: then add nothing more. */
extern bool exchange_add_text(Transfer *transfer, const char *piece, size_t length);

#endif /* HARNESS_EXCHANGE_DISPATCHER_SIDE_H */
