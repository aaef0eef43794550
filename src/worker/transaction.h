/*
 * transaction.h
 *		A worker's transactions.
 */
#ifndef HARNESS_TRANSACTION_H
#define HARNESS_TRANSACTION_H

typedef enum Durability
{
	DURABLE_LATER,	 /* losing it loses nothing that anybody has seen or done */
	DURABLE_AS_SET,	 /* as synchronous_commit says */
	DURABLE_FOR_SURE /* flushed, and on any synchronous standby, whatever it says */
} Durability;

/* Both keep the current memory context. */
extern void transaction_begin(int isolation);
extern void transaction_commit(Durability durability);

/* As installation_lock(), but ends the process if the extension was dropped and created again. */
extern bool transaction_lock_installation(void);

/* Calls a function.  If it raises an error, aborts the transaction and returns the error. */
extern ErrorData *transaction_try(void (*function)(void *), void *argument);

#endif /* HARNESS_TRANSACTION_H */
