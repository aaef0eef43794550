/*
 * apply_halt.c
 *		Changes to a record whose work was halted from outside.
 */
#include "postgres.h"

#include "loop/apply_parts.h"

/* It undoes the counting of apply_attempt() or apply_ticket(). */
void
apply_withdrawal(Run *run, Call *call)
{
	call->attempts -= call->kind == CALL_MODEL || call->reason_code != NULL;
	if (call->attempts == 0)
		call->started_at = 0;
	call->ticket = 0;
	apply_touch(run, &call->row, &run->unsaved_calls);
}
