/*
 * removal.c
 *		Tells the workers when the extension, or its database, is dropped or updated.
 *
 * A database whose runs all wait has no executor to notice.  Its requests would
 * go on leaving the dispatcher, with no record of them any more.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_database.h"
#include "catalog/pg_extension.h"
#include "commands/extension.h"
#include "miscadmin.h"

#include "exchange/exchange.h"
#include "shmem/pool.h"
#include "shmem/wake.h"
#include "util/text.h"
#include "worker/removal.h"

static object_access_hook_type previous_hook;

/* Of the present transaction. */
static Oid dropped_database;
static Oid changed_extension;

/*
 * Withdrawing can fail, so it comes before the commit.  Should the commit then
 * fail, the executor that is woken takes the requests for lost.
 */
static void
at_transaction_end(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_PRE_COMMIT)
	{
		if (OidIsValid(dropped_database))
			exchange_forget_database(dropped_database);

		/* It is still there after an update, or a rollback to a savepoint. */
		if (OidIsValid(changed_extension) && get_extension_name(changed_extension) == NULL)
			exchange_forget_database(MyDatabaseId);
	}
	else if (event != XACT_EVENT_PRE_PREPARE)
	{
		if (OidIsValid(changed_extension))
			wake_database(MyDatabaseId, WORK_RECOVERY);
		dropped_database = changed_extension = InvalidOid;
	}
}

static void
on_object_access(ObjectAccessType access, Oid catalog, Oid object, int column, void *argument)
{
	static bool registered;

	if (previous_hook)
		previous_hook(access, catalog, object, column, argument);

	if (catalog == DatabaseRelationId && access == OAT_DROP)
		dropped_database = object;
	else if (catalog == ExtensionRelationId && (access == OAT_DROP || access == OAT_POST_ALTER) &&
			 !OidIsValid(changed_extension) && text_equal(get_extension_name(object), "harness"))
		changed_extension = object;
	else
		return;

	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;
}

void
removal_watch(void)
{
	previous_hook = object_access_hook;
	object_access_hook = on_object_access;
}
