/*
 * current.c
 *		Which run's code this process is executing, for the functions that such code calls.
 */
#include "postgres.h"

#include "storage/proc.h"
#include "tcop/pquery.h"
#include "utils/fmgroids.h"

#include "gate/gate.h"

static Gate *current_gate;
static LocalTransactionId last_transaction; /* in which a run's code was executed */

Gate *
gate_set_current(Gate *gate)
{
	Gate *before = current_gate;

	current_gate = gate;
	last_transaction = my_local_transaction();
	return before;
}

bool
gate_may_have_deferred_code(void)
{
	bool is_deferred = DatumGetInt32(OidFunctionCall0(F_PG_TRIGGER_DEPTH)) > 0 ||
					   (ActivePortal && (ActivePortal->cursorOptions & CURSOR_OPT_HOLD));

	return last_transaction == my_local_transaction() && is_deferred;
}

const Run *
gate_current_run(void)
{
	return current_gate ? current_gate->run : NULL;
}

const Call *
gate_current_call(void)
{
	return current_gate ? current_gate->call : NULL;
}

bool
gate_in_guard(void)
{
	return current_gate && current_gate->guards.running;
}

int
gate_count_started_run(void)
{
	return ++current_gate->runs_started;
}
