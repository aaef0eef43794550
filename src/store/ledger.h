/*
 * ledger.h
 *		What has been used and what is held, for every budget and key.
 *
 * A Ledger lives within one (sub)transaction.  Opening an account locks it
 * and reads it; changes are made in memory, and saved together.
 */
#ifndef HARNESS_LEDGER_H
#define HARNESS_LEDGER_H

#include "datatype/timestamp.h"

#include "json/json.h"

typedef struct Account
{
	const char *budget;
	const char *key;
	TimestampTz period_start;
	const char *tenant_id;
	int64 run_id; /* for the budget of a run or step, which has its max in the row */
	Numeric max;  /* once open: the ceiling for this key */
	Numeric used;
	Numeric held;
	Numeric undivided; /* of a tenant's account: what the plain key has, which may be anyone's */
	bool dirty;
	bool is_copy; /* see LEDGER_LOOKS */
} Account;

typedef enum LedgerAccess
{
	/* A transaction with one snapshot fails to serialize if an account has changed since. */
	LEDGER_LOCKS,

	/*
	 * It takes a shared account as it now is.  Its snapshot may then show that row twice,
	 * so this is only for a worker's transaction that is about to end.
	 */
	LEDGER_LOCKS_LATE,

	/* Nothing is locked.  The accounts are copies, soon out of date, and cannot be saved. */
	LEDGER_LOOKS
} LedgerAccess;

typedef struct Ledger
{
	List *accounts;
	LedgerAccess access;
} Ledger;

/* Begins a tenant's own key, and no other.  harness.budget_usage takes such a key apart too. */
#define TENANT_KEY_MARK '\x1f'

/* A tenant's own form of a key, and the reverse.  A plain key is its own plain form. */
extern char *ledger_tenant_key(const char *tenant_id, const char *key);
extern const char *ledger_plain_key(const char *key);

/* The key to lock before a snapshot is taken, or 0 if only one family of runs uses it. */
extern int64 ledger_lock_key(const Account *account);

/* Opens those not open yet together, after locking their keys and "other_keys". */
extern void ledger_open(Ledger *ledger, const List *accounts, List *other_keys);

/* The open account of that name, opened now if need be. */
extern Account *ledger_account(Ledger *ledger, const Account *name);

/* The same for a shared account, but NULL if it has been pruned or erased. */
extern Account *ledger_existing_account(Ledger *ledger, const Account *name);

extern void ledger_change(Account *account, Numeric used, Numeric held);
extern void ledger_save(Ledger *ledger);

/* A NULL max gives the key its budget's ceiling back. */
extern void ledger_set_ceiling(const char *budget, const char *key, Numeric max);

/* The period of a budget that is being counted anew. */
typedef struct Period
{
	TimestampTz start;
	TimestampTz earlier_start; /* of another period, whose accounts this one takes over */
	bool keeps_use;			   /* no account falls below what it, or the earlier one, has used */
} Period;

/* Keeps all others from the budget's accounts, until the transaction ends. */
extern void ledger_lock_budget(const char *budget);

/* Sets what is used of each of the period's accounts; one that is not listed has used nothing. */
extern void ledger_replace_use(const char *budget, const Period *period, const List *accounts);

/* Has the period any use under plain keys? */
extern bool ledger_has_plain_use(const char *budget, TimestampTz period_start);

/* Raises tenants' accounts to the listed use, and takes as much from those of their plain keys. */
extern void ledger_divide_use(const char *budget, TimestampTz period_start, const List *accounts);

#endif /* HARNESS_LEDGER_H */
