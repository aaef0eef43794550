/*
 * undone.c
 *		Records that a write has been taken back.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "budget/budget.h"
#include "gate/undone.h"
#include "store/change.h"
#include "tool/undo.h"

static void
turn(Ledger *ledger, const Json *effect, const CallValues *compensation, bool stands)
{
	CallValues own = {compensation->run, NULL, json_get(effect, "args"),
					  json_get(effect, "result")};

	check_stack_depth();
	budget_credit(ledger, json_get(effect, "charged"),
				  undo_is_by_rows(effect) ? NULL : compensation, stands);
	json_foreach(undone, json_get(effect, "undid"))
	{
		change_mark_action(json_get_int(undone, "action", 0), !stands);
		turn(ledger, undone, &own, !stands);
	}
}

void
undone_credit(Ledger *ledger, const Json *effect, const CallValues *compensation)
{
	turn(ledger, effect, compensation, false);
}

List *
undone_lock_keys(const Json *effects)
{
	List *keys = NIL;

	check_stack_depth();
	json_foreach(effect, effects)
	{
		keys = list_concat(keys, budget_credit_keys(json_get(effect, "charged")));
		keys = list_concat(keys, undone_lock_keys(json_get(effect, "undid")));
	}
	return keys;
}
