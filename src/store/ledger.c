/*
 * ledger.c
 *		What has been used and what is held, for every budget and key.
 */
#include "postgres.h"

#include "access/xact.h"

#include "store/key_lock.h"
#include "store/ledger.h"
#include "store/mapping.h"
#include "store/record.h"
#include "store/table.h"
#include "store/table_sql.h"
#include "util/amount.h"
#include "util/ids.h"

typedef struct AccountRow
{
	RowState row;
	Account account;
} AccountRow;

#define ACCOUNT_FIELD(member, kind) FIELD_AT(#member, AccountRow, account.member, kind, NULL)

static const Field account_fields[] = {
	ACCOUNT_FIELD(budget, FIELD_TEXT),
	ACCOUNT_FIELD(key, FIELD_TEXT),
	ACCOUNT_FIELD(period_start, FIELD_REQUIRED_TIME),
	ACCOUNT_FIELD(used, FIELD_NUMERIC),
	ACCOUNT_FIELD(held, FIELD_NUMERIC),
	ACCOUNT_FIELD(max, FIELD_NUMERIC),
	ACCOUNT_FIELD(tenant_id, FIELD_TEXT),
	ACCOUNT_FIELD(run_id, FIELD_ID),
};
static const Mapping account_mapping = MAPPING("account", account_fields);

static const Field ceiling_fields[] = {
	ACCOUNT_FIELD(budget, FIELD_TEXT),
	ACCOUNT_FIELD(key, FIELD_TEXT),
	ACCOUNT_FIELD(max, FIELD_NUMERIC),
};
static const Mapping ceiling_mapping = MAPPING("ceiling", ceiling_fields);

char *
ledger_tenant_key(const char *tenant_id, const char *key)
{
	return psprintf("%c%zu:%s%s", TENANT_KEY_MARK, strlen(tenant_id), tenant_id, key);
}

const char *
ledger_plain_key(const char *key)
{
	char *colon;
	size_t length;

	if (*key != TENANT_KEY_MARK)
		return key;
	length = strtoul(key + 1, &colon, 10);
	return *colon == ':' && strlen(colon) > length ? colon + 1 + length : key;
}

static Account *
find_account(const List *accounts, const Account *name)
{
	foreach_ptr(Account, account, accounts)
	{
		if (strcmp(account->key, name->key) == 0 && strcmp(account->budget, name->budget) == 0 &&
			account->period_start == name->period_start)
			return account;
	}
	return NULL;
}

static AccountRow *
row_for(const Account *account, bool stored)
{
	AccountRow *row = palloc0(sizeof(AccountRow));

	row->row.stored = stored;
	row->account = *account;
	row->account.used = amount_add(account->used, NULL);
	row->account.held = amount_add(account->held, NULL);
	if (account->run_id == 0)
		row->account.max = NULL;
	return row;
}

static int64
budget_key_to_lock(const char *budget)
{
	return key_for("", budget);
}

void
ledger_lock_budget(const char *budget)
{
	keys_lock(ids_append(NIL, budget_key_to_lock(budget)));
}

int64
ledger_lock_key(const Account *account)
{
	return account->run_id ? 0 : key_for(account->budget, account->key);
}

/* A user's trigger may skip the upsert's update, which leaves the row locked but not returned. */
static List *
read_skipped(const List *wanted)
{
	foreach_ptr(AccountRow, row, wanted)
		row->row.stored = false;
	table_read(&account_mapping, wanted);
	foreach_ptr(const AccountRow, row, wanted)
	{
		if (!row->row.stored)
			table_sql_report_skipped("account");
	}
	return list_copy(wanted);
}

/*
 * The upsert locks a row whether or not it existed, takes no predicate lock,
 * and fails in a serializable transaction whose snapshot is out of date.
 */
static List *
lock_rows(const List *wanted)
{
	Rows rows = table_sql_insert(&account_mapping, wanted,
								 "ORDER BY key, budget, period_start "
								 "ON CONFLICT (key, budget, period_start) DO UPDATE "
								 "SET max = coalesce(excluded.max, t.max) RETURNING *");

	if (rows.count != list_length(wanted))
		return read_skipped(wanted);
	return mapping_read_all(&account_mapping, &rows, sizeof(AccountRow));
}

static List *
copy_rows(const List *wanted)
{
	List *rows = NIL;

	foreach_ptr(const Account, account, wanted)
	{
		AccountRow *row = row_for(account, false);

		row->account.is_copy = true;
		rows = lappend(rows, row);
	}
	table_read(&account_mapping, rows);
	return rows;
}

/*
 * Every writer of a shared account locks its key, and we hold that lock.  So unless a stale
 * snapshot must cause a serialization failure, reading the latest row is enough.
 */
static List *
fetch_rows(const Ledger *ledger, const List *wanted)
{
	bool takes_latest = ledger->access == LEDGER_LOCKS_LATE || !IsolationUsesXactSnapshot();
	List *to_read = NIL;
	List *to_lock = NIL;
	List *found = NIL;

	foreach_ptr(const Account, account, wanted)
	{
		if (ledger_lock_key(account) != 0 && takes_latest)
			to_read = lappend(to_read, row_for(account, false));
		else
			to_lock = lappend(to_lock, row_for(account, false));
	}
	table_read(&account_mapping, to_read);
	foreach_ptr(AccountRow, row, to_read)
	{
		if (row->row.stored)
			found = lappend(found, row);
		else
			to_lock = lappend(to_lock, row);
	}
	return to_lock ? list_concat(found, lock_rows(to_lock)) : found;
}

/*
 * What was used before tenants were kept apart may be any tenant's, so it counts
 * toward each.  A ceiling for the plain key is likewise each tenant's.
 */
static void
read_plain_keys(const List *rows)
{
	foreach_ptr(AccountRow, row, rows)
	{
		Account name = {row->account.budget, ledger_plain_key(row->account.key),
						row->account.period_start};
		AccountRow *plain;

		if (name.key == row->account.key)
			continue;
		plain = row_for(&name, false);
		table_read(&account_mapping, list_make1(plain));
		row->account.undivided = amount_add(plain->account.used, plain->account.held);
		table_read(&ceiling_mapping, list_make1(plain));
		if (plain->account.max != NULL)
			row->account.max = plain->account.max;
	}
}

void
ledger_open(Ledger *ledger, const List *accounts, List *other_keys)
{
	List *wanted = NIL;
	List *keys = other_keys;
	List *budgets = NIL;
	List *shared = NIL;
	List *rows;

	foreach_ptr(Account, account, accounts)
	{
		if (find_account(ledger->accounts, account) || find_account(wanted, account))
			continue;
		wanted = lappend(wanted, account);
		if (ledger_lock_key(account) == 0)
			continue;
		keys = ids_append(keys, ledger_lock_key(account));
		budgets = ids_append_unique(budgets, budget_key_to_lock(account->budget));
	}
	if (ledger->access == LEDGER_LOOKS)
		rows = copy_rows(wanted);
	else
	{
		keys_lock_shared(budgets);
		keys_lock(keys);
		rows = fetch_rows(ledger, wanted);
	}

	foreach_ptr(AccountRow, row, rows)
	{
		ledger->accounts = lappend(ledger->accounts, &row->account);
		if (row->account.run_id != 0)
			continue;
		row->account.max = find_account(wanted, &row->account)->max;
		shared = lappend(shared, row);
	}

	/* A key's own ceiling replaces its budget's. */
	read_plain_keys(shared);
	table_read(&ceiling_mapping, shared);
}

Account *
ledger_account(Ledger *ledger, const Account *name)
{
	Account *account = find_account(ledger->accounts, name);

	if (account == NULL)
	{
		ledger_open(ledger, list_make1(unconstify(Account *, name)), NIL);
		account = llast(ledger->accounts);
	}

	/* It may have been opened by a name that had no ceiling, or one since raised. */
	if (name->max && (account->max == NULL || name->run_id != 0))
		account->max = name->max;
	return account;
}

/* The row lock keeps pruning away, which does not lock the key. */
Account *
ledger_existing_account(Ledger *ledger, const Account *name)
{
	static Statement statement = {
		"SELECT FROM harness.account WHERE key = $1 AND budget = $2 AND period_start = $3 "
		"FOR KEY SHARE",
		{TEXTOID, TEXTOID, TIMESTAMPTZOID}};
	Rows rows;

	keys_lock(ids_append(NIL, ledger_lock_key(name)));
	rows = STATEMENT_RUN(&statement, param_text(name->key), param_text(name->budget),
						 PARAM_TIME(name->period_start));
	return rows.count > 0 ? ledger_account(ledger, name) : NULL;
}

void
ledger_change(Account *account, Numeric used, Numeric held)
{
	Assert(account->is_copy || ledger_lock_key(account) == 0 ||
		   key_is_locked(ledger_lock_key(account)));
	account->used = amount_add(account->used, used);
	account->held = amount_add(account->held, held);
	account->dirty = true;
}

void
ledger_save(Ledger *ledger)
{
	List *changed = NIL;

	Assert(ledger->access != LEDGER_LOOKS);
	foreach_ptr(Account, account, ledger->accounts)
	{
		if (account->dirty)
			changed = lappend(changed, row_for(account, true));
	}
	table_write(&account_mapping, changed);
	ledger->accounts = NIL;
}

void
ledger_set_ceiling(const char *budget, const char *key, Numeric max)
{
	static Statement set = {"INSERT INTO harness.ceiling (budget, key, max) VALUES ($1, $2, $3) "
							"ON CONFLICT (budget, key) DO UPDATE SET max = excluded.max",
							{TEXTOID, TEXTOID, NUMERICOID}};
	static Statement clear = {"DELETE FROM harness.ceiling WHERE budget = $1 AND key = $2",
							  {TEXTOID, TEXTOID}};

	if (max)
		STATEMENT_RUN(&set, param_text(budget), param_text(key), PARAM(NumericGetDatum(max)));
	else
		STATEMENT_RUN(&clear, param_text(budget), param_text(key));
}

static NullableDatum
param_use(const List *accounts)
{
	Json *counted = json_new_array();

	foreach_ptr(const Account, account, accounts)
	{
		Json *row = json_set_string(json_new_object(), "key", account->key);

		json_set_string(row, "plain_key", ledger_plain_key(account->key));
		json_set_string(row, "tenant_id", account->tenant_id);
		json_push(counted, json_set(row, "used", json_new_numeric(account->used)));
	}
	return param_text(json_write(counted));
}

void
ledger_replace_use(const char *budget, const Period *period, const List *accounts)
{
	static Statement statement = {
		"INSERT INTO harness.account (budget, key, period_start, used, held, tenant_id) "
		"SELECT $1, key, $2, max(used), 0, max(tenant_id) FROM ("
		"  SELECT key COLLATE \"C\", used, tenant_id"
		"  FROM json_to_recordset($5) AS counted (key text, used numeric, tenant_id text)"
		"  UNION ALL SELECT key, CASE WHEN $4 THEN used ELSE 0 END, tenant_id FROM harness.account"
		"  WHERE budget = $1 AND (period_start = $2 OR ($4 AND period_start = $3))) known GROUP BY key "
		"ON CONFLICT (key, budget, period_start) DO UPDATE SET used = excluded.used",
		{TEXTOID, TIMESTAMPTZOID, TIMESTAMPTZOID, BOOLOID, JSONOID},
		.latest = true};

	STATEMENT_RUN(&statement, param_text(budget), PARAM_TIME(period->start),
				  PARAM_TIME(period->earlier_start), PARAM(BoolGetDatum(period->keeps_use)),
				  param_use(accounts));
}

bool
ledger_has_plain_use(const char *budget, TimestampTz period_start)
{
	static Statement statement = {
		"SELECT FROM harness.account WHERE budget = $1 AND period_start = $2 AND used > 0 "
		"AND tenant_id IS NULL AND run_id IS NULL LIMIT 1",
		{TEXTOID, TIMESTAMPTZOID},
		.latest = true};

	return STATEMENT_RUN(&statement, param_text(budget), PARAM_TIME(period_start)).count > 0;
}

void
ledger_divide_use(const char *budget, TimestampTz period_start, const List *accounts)
{
	static Statement divide = {
		"WITH share AS MATERIALIZED (SELECT c.*, c.used - coalesce((SELECT used FROM harness.account"
		"    WHERE (key, budget, period_start) = (c.key, $1, $2)), 0) AS moved"
		"  FROM json_to_recordset($3) AS c (key text, plain_key text, used numeric, tenant_id text)"
		"  WHERE c.key <> c.plain_key AND EXISTS (SELECT FROM harness.account"
		"    WHERE (key, budget, period_start) = (c.plain_key, $1, $2) OFFSET 0)), "
		"taken AS (UPDATE harness.account a SET used = greatest(a.used - s.moved, 0)"
		"  FROM (SELECT plain_key, sum(moved) AS moved FROM share WHERE moved > 0 GROUP BY 1) s"
		"  WHERE (a.key, a.budget, a.period_start) = (s.plain_key, $1, $2)) "
		"INSERT INTO harness.account (budget, key, period_start, used, held, tenant_id) "
		"SELECT $1, key, $2, used, 0, tenant_id FROM share WHERE moved > 0 "
		"ON CONFLICT (key, budget, period_start) DO UPDATE SET used = excluded.used",
		{TEXTOID, TIMESTAMPTZOID, JSONOID},
		.latest = true};
	static Statement remove_empty = {
		"DELETE FROM harness.account WHERE budget = $1 AND period_start = $2 "
		"AND tenant_id IS NULL AND run_id IS NULL AND used = 0 AND held = 0",
		{TEXTOID, TIMESTAMPTZOID},
		.latest = true};

	STATEMENT_RUN(&divide, param_text(budget), PARAM_TIME(period_start), param_use(accounts));
	STATEMENT_RUN(&remove_empty, param_text(budget), PARAM_TIME(period_start));
}
