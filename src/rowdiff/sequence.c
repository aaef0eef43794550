/*
 * sequence.c
 *		Tells the ids that came from a sequence from other numbers that vary.
 *
 * No hook sees an identity column draw its value.  But a transaction keeps a lock on
 * every sequence that it has used, and currval() says what it last drew there.
 */
#include "postgres.h"

#include "catalog/pg_authid.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "rowdiff/internal.h"
#include "util/subtransaction.h"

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
	SetUserIdAndSecContext(user, context);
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

		state = palloc(sizeof(SequenceState));
		state->sequence = lock->locktag.locktag_field2;
		error = subtransaction_try(read_current_value, state);
		if (error == NULL)
			execution->sequences = lappend(execution->sequences, state);
		else if (subtransaction_error_is_transient(error))
			ReThrowError(error);
	}
}

bool
diff_was_drawn(const char *value, const Execution *before, const Execution *after)
{
	int64 number = strtoi64(value, NULL, 10);

	foreach_ptr(const SequenceState, from, before->sequences)
	{
		foreach_ptr(const SequenceState, to, after->sequences)
		{
			/* A sequence may count down. */
			if (from->sequence == to->sequence && number != from->value &&
				number >= Min(from->value, to->value) && number <= Max(from->value, to->value))
				return true;
		}
	}
	return false;
}
