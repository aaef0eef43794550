/*
 * sequence.c
 *		Tells the ids that came from a sequence from other numbers that vary.
 *
 * No hook sees an identity column draw its value.  But a transaction keeps a lock on
 * every sequence that it has used, and currval() says what it last drew there.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "catalog/pg_sequence.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "rowdiff/internal.h"
#include "rowdiff/token.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define MAX_HOPS 3

/* An identity column needs no privilege on its sequence, so the tool's role may have none. */
static void
read_current_value(void *argument)
{
	SequenceState *state = argument;
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(BOOTSTRAP_SUPERUSERID, context | SECURITY_LOCAL_USERID_CHANGE);
	state->value =
		DatumGetInt64(DirectFunctionCall1(currval_oid, ObjectIdGetDatum(state->sequence)));
	state->reserved = DatumGetInt64(
		DirectFunctionCall1(pg_sequence_last_value, ObjectIdGetDatum(state->sequence)));
	SetUserIdAndSecContext(user, context);
}

static SequenceState *
describe_sequence(Oid sequence)
{
	HeapTuple tuple = SearchSysCache1(SEQRELID, ObjectIdGetDatum(sequence));
	SequenceState *state = palloc(sizeof(SequenceState));
	Form_pg_sequence form;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for sequence %u", sequence);
	form = (Form_pg_sequence) GETSTRUCT(tuple);
	*state =
		(SequenceState){sequence, diff_relation_name(sequence), form->seqincrement, form->seqcache};
	ReleaseSysCache(tuple);
	return state;
}

void
diff_note_sequences(Execution *execution)
{
	const LockData *locks = GetLockStatusData();

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
	{
		SequenceState *state;
		ErrorData *error;

		if (lock->pid != MyProcPid || lock->locktag.locktag_type != LOCKTAG_RELATION ||
			!(lock->holdMask & LOCKBIT_ON(RowExclusiveLock)) ||
			get_rel_relkind(lock->locktag.locktag_field2) != RELKIND_SEQUENCE ||
			get_rel_persistence(lock->locktag.locktag_field2) == RELPERSISTENCE_TEMP)
			continue;

		state = describe_sequence(lock->locktag.locktag_field2);
		error = subtransaction_try(read_current_value, state);
		if (error == NULL)
			execution->sequences = lappend(execution->sequences, state);
		else if (subtransaction_error_is_transient(error))
			ReThrowError(error);
	}
}

/* A sequence may count down. */
static bool
comes_after(const SequenceState *state, int64 number, int64 other)
{
	return state->increment > 0 ? number > other : number < other;
}

/*
 * Could the session still draw that number?  It first uses up its own cache, and then
 * continues after the last number that any session has reserved.
 */
static bool
was_still_to_draw(const SequenceState *state, int64 number)
{
	double draws = ((double) number - (double) state->value) / (double) state->increment;

	return comes_after(state, number, state->reserved) ||
		   (comes_after(state, number, state->value) && state->cache > 1 &&
			draws < (double) state->cache);
}

List *
diff_sequences_of(const char *value, const Execution *before, const Execution *after)
{
	int64 number = strtoi64(value, NULL, 10);
	List *names = NIL;

	foreach_ptr(const SequenceState, to, token_is_integer(value) ? after->sequences : NIL)
	{
		bool is_new = before == NULL;

		foreach_ptr(const SequenceState, from, before ? before->sequences : NIL)
			is_new |= from->sequence == to->sequence && was_still_to_draw(from, number);
		if (is_new && !comes_after(to, number, to->value))
			names = lappend(names, unconstify(char *, to->name));
	}
	return names;
}

/* The id may have come along a few foreign keys, which may form a circle. */
static bool
is_fed_by(Oid table, AttrNumber column, Oid sequence, int hops)
{
	Oid owner;
	int32 owning_column;
	Relation relation;
	List *keys;

	if ((sequenceIsOwned(sequence, DEPENDENCY_AUTO, &owner, &owning_column) ||
		 sequenceIsOwned(sequence, DEPENDENCY_INTERNAL, &owner, &owning_column)) &&
		owner == table && owning_column == column)
		return true;
	if (hops == 0)
		return false;

	relation = table_open(table, AccessShareLock);
	keys = copyObject(RelationGetFKeyList(relation));
	table_close(relation, AccessShareLock);
	foreach_ptr(const ForeignKeyCacheInfo, key, keys)
	{
		for (int i = 0; i < key->nkeys; i++)
		{
			if (key->conkey[i] == column &&
				is_fed_by(key->confrelid, key->confkey[i], sequence, hops - 1))
				return true;
		}
	}
	return false;
}

List *
diff_narrow_sequences(List *names, const Execution *execution, Oid table, const char *column)
{
	foreach_ptr(const SequenceState, state, list_length(names) > 1 ? execution->sequences : NIL)
	{
		if (names_contain(names, state->name) &&
			is_fed_by(table, get_attnum(table, column), state->sequence, MAX_HOPS))
			return list_make1(unconstify(char *, state->name));
	}
	return names;
}
