/*
 * held_reply.h
 *		Replies for which there is no room in shared memory just now.
 */
#ifndef HARNESS_EXCHANGE_HELD_REPLY_H
#define HARNESS_EXCHANGE_HELD_REPLY_H

#include "exchange/shared.h"

/* Returns whether the transfer has its reply.  If not, a copy is held. */
extern bool reply_pack_or_hold(Transfer *transfer, const HttpReply *reply);

/*
 * Tries to pack the held replies, if a try is due.  Returns the transfers that now have their
 * reply, and those that have waited too long and have a mishap instead.
 */
extern List *held_replies_pack(void);

/* The milliseconds until the next try is due, or -1. */
extern long held_replies_timeout(void);

/* Returns whether a reply was held for the transfer. */
extern bool held_reply_drop(const Transfer *transfer);

#endif /* HARNESS_EXCHANGE_HELD_REPLY_H */
