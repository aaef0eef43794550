/*
 * shared.h
 *		The exchange's shared memory, for its two sides.
 *
 * A transfer is on exactly one list, which its stage names.  One lock guards
 * every list, the index and each transfer's stage.  Bytes are copied outside
 * the lock: a transfer that is staged, taken, queued or sending has an owner,
 * and only the owner frees it.
 */
#ifndef HARNESS_EXCHANGE_SHARED_H
#define HARNESS_EXCHANGE_SHARED_H

#include "datatype/timestamp.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/dsa.h"

#include "endpoint/http.h"

#define INDEX_BUCKETS 16384
#define REPLY_LISTS 251
#define SERVER_BUCKETS 1021

typedef enum TransferStage
{
	TRANSFER_STAGED,   /* on its executor's own list */
	TRANSFER_POSTED,   /* on "posted" */
	TRANSFER_QUEUED,   /* on "accepted"; on "cancelled" once it is */
	TRANSFER_SENDING,  /* likewise */
	TRANSFER_REPLIED,  /* on the list that reply_list() gives */
	TRANSFER_DELAYED,  /* on "delayed" */
	TRANSFER_TAKEN,	   /* on its executor's own list */
	TRANSFER_DELIVERED /* on no list: its waiter reads it */
} TransferStage;

/* Why there is no packed reply.  Saying so must not need memory. */
typedef enum TransferMishap
{
	MISHAP_EXECUTOR_EXITED,
	MISHAP_DISPATCHER_EXITED,
	MISHAP_OUT_OF_MEMORY
} TransferMishap;

typedef struct Transfer
{
	dsa_pointer self;
	dsa_pointer previous;
	dsa_pointer next;
	dsa_pointer next_in_bucket;
	TransferStage stage;
	bool indexed; /* false once cancelled */

	Oid database;
	int64 ticket;
	int64 run_id;
	uint64 tenant; /* a hash of its name */
	int priority;
	Oid hook_server;			 /* only of a delivery */
	Latch *waiter;				 /* of the backend that the reply is for; NULL for executors */
	struct ExecutorSlot *sender; /* which probably still has the run in memory */

	dsa_pointer request;
	dsa_pointer request_body;
	dsa_pointer reply;

	/* Only the dispatcher writes the live text, and it changes the first two under the lock. */
	dsa_pointer text;
	size_t text_length;
	size_t text_capacity;

	TransferMishap mishap;

	TimestampTz posted_at;
	TimestampTz offered_at;
	TimestampTz due_at; /* while delayed */
	int64 queued_ms;
	struct Errand *errand; /* in the dispatcher's own memory */
} Transfer;

typedef struct TransferList
{
	dsa_pointer first;
	dsa_pointer last;
} TransferList;

typedef struct Exchange
{
	LWLock *lock;
	Latch *dispatcher; /* NULL while none runs */
	int count;
	int deliveries[SERVER_BUCKETS]; /* of those, by their server */
	TransferList posted;
	TransferList accepted;
	TransferList cancelled;
	TransferList delayed; /* soonest first */
	TransferList replied[REPLY_LISTS];
	dsa_pointer index[INDEX_BUCKETS];
} Exchange;

extern Exchange *exchange;
extern dsa_area *exchange_area;

/* exchange.c */
extern void exchange_attach(void);
extern void exchange_release(dsa_pointer *pointer);
extern Transfer *transfer_at(dsa_pointer pointer); /* NULL for an invalid one */
extern void transfer_free(Transfer *transfer);

/* Takes the lock, and returns the newest transfer of this database with that ticket, or NULL. */
extern Transfer *exchange_lock_and_find(int64 ticket, LWLockMode mode);

/* These need the lock. */
extern void transfers_insert(TransferList *list, Transfer *after, Transfer *transfer);
extern void transfers_append(TransferList *list, Transfer *transfer);
extern void transfers_remove(TransferList *list, Transfer *transfer);
extern Transfer *transfers_pop_first(TransferList *list);
extern Transfer *transfers_pop_last(TransferList *list);
extern TransferList *reply_list(Oid database);
extern void transfer_offer(Transfer *transfer);
extern void transfer_index(Transfer *transfer);
extern void transfer_unindex(Transfer *transfer);

/* Releases the lock, and has the dispatcher look at the lists. */
extern void exchange_unlock_and_notify(void);

/* exchange/executor_side.c */
extern void exchange_become_owner(void);
extern Transfer *transfer_stage(int64 ticket, Latch *waiter, const HttpRequest *request);

/* exchange/pack.c */
extern void transfer_pack_request(Transfer *transfer, const HttpRequest *request);
extern void transfer_view_request(const Transfer *transfer, HttpRequest *request);
extern void transfer_pack_reply(Transfer *transfer, const HttpReply *reply);
extern void transfer_copy_reply(const Transfer *transfer, HttpReply *reply);

#endif /* HARNESS_EXCHANGE_SHARED_H */
