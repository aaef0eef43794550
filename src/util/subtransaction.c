/*
 * subtransaction.c
 *		Tries work in a subtransaction, and hands back its error.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "util/shortage.h"
#include "util/subtransaction.h"

static ErrorData *
try_work(SubtransactionWork work, void *argument, bool keep)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(caller);
	PG_TRY();
	{
		work(argument);
		if (keep)
			ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	if (error || !keep)
		RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	return error;
}

ErrorData *
subtransaction_try(SubtransactionWork work, void *argument)
{
	return try_work(work, argument, true);
}

ErrorData *
subtransaction_try_and_undo(SubtransactionWork work, void *argument)
{
	return try_work(work, argument, false);
}

bool
subtransaction_error_is_transient(const ErrorData *error)
{
	int category = ERRCODE_TO_CATEGORY(error->sqlerrcode);

	return category == ERRCODE_TRANSACTION_ROLLBACK || category == ERRCODE_OPERATOR_INTERVENTION ||
		   category == ERRCODE_INSUFFICIENT_RESOURCES || shortage_of_error(error) != NULL;
}
