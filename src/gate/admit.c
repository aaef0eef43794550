/*
 * admit.c
 *		The start guards, for a text that a person sends to a run that has started.
 *
 * The guards run in the sender's transaction, so that the sender learns of a
 * refusal, and a refused text is never stored.
 */
#include "postgres.h"

#include "access/xact.h"

#include "definition/contract.h"
#include "function/role.h"
#include "gate/admit.h"
#include "gate/gate.h"
#include "util/subtransaction.h"

static void
ask_guards(void *argument)
{
	Gate *gate = argument;
	const Run *run = gate->run;
	SavedRole saved;

	role_require_unchanged(run->role_id, run->role);
	saved = role_enter(run->role_id, run->settings, true);
	guards_pass_goal(run, &gate->guards);
	role_leave(&saved);
}

void
admit_text(const Run *run, const char *text)
{
	Run as_goal = *run;
	Contract *contract = contract_read(run->contract_json);
	Call call = {.run_id = run->id, .kind = CALL_BUILTIN, .purpose = PURPOSE_ADMIT};
	Gate gate = {&as_goal, &call};
	int transaction_flags = MyXactFlags;
	Gate *outer;
	ErrorData *error;

	if (text == NULL || guards_for(run, NULL, GUARD_START) == NIL)
		return;
	contract->user_goal = text;
	as_goal.contract = contract;

	/* No call is recorded, so nothing that a guard writes would have an owner. */
	outer = gate_set_current(&gate);
	error = subtransaction_try_and_undo(ask_guards, &gate);
	gate_set_current(outer);
	MyXactFlags |= transaction_flags;

	if (error && (subtransaction_error_is_transient(error) || gate.guards.running == NULL))
		ReThrowError(error);
	if (error)
		gate.guards.refusal = guard_error_refusal(gate.guards.running, error);
	if (gate.guards.refusal || gate.guards.asking)
		ereport(ERROR, errcode(ERRCODE_CHECK_VIOLATION),
				errmsg("the text does not pass the start guards of run " INT64_FORMAT, run->id),
				errdetail_internal("%s", gate.guards.refusal
											 ? gate.guards.refusal
											 : (char *) linitial(gate.guards.reasons)),
				gate.guards.refusal
					? 0
					: errhint("To have a person decide, make it the goal of a new run."));
}
