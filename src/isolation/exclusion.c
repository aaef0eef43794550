/*
 * exclusion.c
 *		Lets a job that keeps failing to serialize go alone.
 */
#include "postgres.h"

#include "access/transam.h"
#include "access/xact.h"
#include "catalog/partition.h"
#include "nodes/parsenodes.h"
#include "storage/proc.h"
#include "utils/lsyscache.h"

#include "function/role.h"
#include "isolation/exclusion.h"
#include "store/installation.h"
#include "store/key_lock.h"
#include "util/compat.h"
#include "util/ids.h"

static LocalTransactionId lone_transaction;

void
exclusion_go_alone(void)
{
	Assert(XactIsoLevel == XACT_READ_COMMITTED);
	lone_transaction = my_local_transaction();
}

static bool
takes_part(void)
{
	return IsolationIsSerializable() || lone_transaction == my_local_transaction();
}

/* A user's transaction does not wait: the lone job may be waiting for one of its rows. */
static void
touch(int64 key)
{
	if (lone_transaction == my_local_transaction())
		keys_lock(ids_append(NIL, key));
	else if (role_has_adopted_session())
		keys_lock_shared(ids_append(NIL, key));
	else if (!key_try_lock_shared(key))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not serialize access due to a concurrent run"),
				errhint("The transaction might succeed if retried."));
}

static void
touch_table(Oid table)
{
	if (table < FirstNormalObjectId || get_rel_namespace(table) == installation_get()->schema)
		return;
	if (get_rel_relispartition(table))
		table = llast_oid(lcons_oid(table, get_partition_ancestors(table)));
	touch(key_for("table", psprintf("%u", table)));
}

void
exclusion_touch_tables(const List *range_table)
{
	if (!takes_part())
		return;
	foreach_ptr(const RangeTblEntry, entry, range_table)
	{
		if (entry->rtekind == RTE_RELATION)
			touch_table(entry->relid);
	}
}

void
exclusion_touch_calls_of(const char *tool)
{
	if (takes_part())
		touch(key_for("calls of", tool));
}
