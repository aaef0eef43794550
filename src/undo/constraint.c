/*
 * constraint.c
 *		Checks the constraints that PostgreSQL keeps with triggers.
 *
 * Images are written as a replica's rows are, with no triggers at all. That
 * makes their order free, even where foreign keys form a circle. Once all are
 * written, PostgreSQL's own trigger functions check each row, with the locks
 * and snapshots that they always use. Every foreign key counts as NO ACTION, so
 * nothing cascades to a row that the images do not have.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "commands/trigger.h"
#include "executor/tuptable.h"
#include "rewrite/prs2lock.h"
#include "rewrite/rewriteDefine.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "undo/internal.h"
#include "undo/rows.h"

static void
check_relation_silent(Relation relation, const char *name)
{
	const TriggerDesc *triggers = relation->trigdesc;
	const RuleLock *rules = relation->rd_rules;

	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (trigger->tgenabled == TRIGGER_FIRES_ALWAYS ||
			trigger->tgenabled == TRIGGER_FIRES_ON_REPLICA)
			ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
					errmsg("trigger \"%s\" of table %s would fire again", trigger->tgname, name),
					errdetail("It is enabled for replicas too, so it cannot be kept from firing."));
	}
	for (int i = 0; rules && i < rules->numLocks; i++)
	{
		if (rules->rules[i]->enabled == RULE_FIRES_ALWAYS ||
			rules->rules[i]->enabled == RULE_FIRES_ON_REPLICA)
			ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
					errmsg("a rule of table %s would fire again", name),
					errdetail("It is enabled for replicas too, so it cannot be kept from firing."));
	}
}

void
undo_check_silent(Oid table, const char *name)
{
	ListCell *cell;

	foreach(cell, find_all_inheritors(table, RowExclusiveLock, NULL))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);

		if (RelationGetRelid(relation) == table || relation->rd_rel->relispartition)
			check_relation_silent(relation, name);
		table_close(relation, NoLock);
	}
}

typedef struct Version
{
	Relation heap; /* NULL if there is no such version */
	TupleTableSlot *row;
} Version;

static Version
open_version(RowAddress address)
{
	Version version = {0};

	if (!OidIsValid(address.heap))
		return version;
	version.heap = table_open(address.heap, RowExclusiveLock);
	version.row = table_slot_create(version.heap, NULL);
	if (!table_tuple_fetch_row_version(version.heap, &address.tid, SnapshotAny, version.row))
		elog(ERROR, "could not fetch a restored row of table \"%s\"",
			 RelationGetRelationName(version.heap));
	return version;
}

static void
close_version(Version version)
{
	if (version.heap == NULL)
		return;
	ExecDropSingleTupleTableSlot(version.row);
	table_close(version.heap, NoLock);
}

static void
fire(PGFunction function, Trigger *trigger, TriggerEvent event, Version version)
{
	TriggerData data = {.type = T_TriggerData,
						.tg_event = event | TRIGGER_EVENT_ROW,
						.tg_relation = version.heap,
						.tg_trigger = trigger,
						.tg_trigslot = version.row};
	LOCAL_FCINFO(call, 0);

	InitFunctionCallInfoData(*call, NULL, 0, InvalidOid, (Node *) &data, NULL);
	function(call);
}

static int
count_triggers(Version version)
{
	return version.heap && version.heap->trigdesc ? version.heap->trigdesc->numtriggers : 0;
}

/* A check may reload the relation's own list. */
static Trigger *
copy_triggers(Version version)
{
	return count_triggers(version) > 0 ? CopyTriggerDesc(version.heap->trigdesc)->triggers : NULL;
}

/* No row may still refer to a key that has gone. */
static void
check_referrers(Version before, Version after)
{
	int count = count_triggers(before);
	Trigger *triggers = copy_triggers(before);

	for (int i = 0; i < count; i++)
	{
		Trigger *trigger = &triggers[i];

		if (RI_FKey_trigger_type(trigger->tgfoid) == RI_TRIGGER_PK &&
			TRIGGER_FOR_DELETE(trigger->tgtype) && trigger->tgenabled != TRIGGER_DISABLED &&
			RI_FKey_pk_upd_check_required(trigger, before.heap, before.row,
										  after.heap == before.heap ? after.row : NULL))
			fire(RI_FKey_noaction_del, trigger, TRIGGER_EVENT_DELETE, before);
	}
}

/* Such a version has no index entries of its own, since no indexed value has changed. */
static bool
is_heap_only(Version version)
{
	return HeapTupleIsHeapOnly(ExecFetchSlotHeapTuple(version.row, false, NULL));
}

static void
check_new_version(Version before, Version after)
{
	int count = count_triggers(after);
	Trigger *triggers = copy_triggers(after);

	for (int i = 0; i < count; i++)
	{
		Trigger *trigger = &triggers[i];

		if (trigger->tgenabled == TRIGGER_DISABLED)
			continue;
		if (trigger->tgfoid == F_UNIQUE_KEY_RECHECK && !is_heap_only(after))
			fire(unique_key_recheck, trigger, TRIGGER_EVENT_INSERT, after);
		else if (trigger->tgfoid == F_RI_FKEY_CHECK_INS &&
				 (before.heap != after.heap ||
				  RI_FKey_fk_upd_check_required(trigger, after.heap, before.row, after.row)))
			fire(RI_FKey_check_ins, trigger, TRIGGER_EVENT_INSERT, after);
	}
}

void
undo_check_constraints(RowAddress before, RowAddress after)
{
	Version old = open_version(before);
	Version new = open_version(after);

	check_referrers(old, new);
	check_new_version(old, new);
	close_version(old);
	close_version(new);
}
