/*
 * keep.c
 *		Stores what a call changed, in the transaction that changed it.
 */
#include "postgres.h"

#include "gate/passage.h"
#include "gate/undone.h"
#include "rowdiff/overlay.h"
#include "store/change.h"
#include "tool/tool.h"
#include "tool/undo.h"

RowDiff *
keep_run_tool(Passage *passage, bool takes_diff)
{
	const ToolDef *tool = passage->values.tool;
	RowDiff *diff = NULL;

	passage->is_inspected |= takes_diff || tool->reversible || run_is_dry(passage->gate->run);
	if (tool->reversible)
		diff = row_diff_keep(passage_run_tool, passage, takes_diff);
	else if (run_is_dry(passage->gate->run) && tool_writes(tool))
		diff = row_diff_keep_dry(passage_run_tool, passage);
	else if (takes_diff)
		diff = row_diff_capture(passage_run_tool, passage);
	else
		passage_run_tool(passage);
	if (diff)
		tool_check_changed_rows(tool, row_diff_count(diff));
	return diff;
}

/* A compensation is settled by the next batch, which may first ask how its effect stands. */
static void
settle_undo(Passage *passage)
{
	const Gate *gate = passage->gate;

	json_foreach(effect, undo_effects_of(gate->run, gate->call))
	{
		change_mark_action(json_get_int(effect, "action", 0), false);
		undone_credit(&passage->ledger, effect, &passage->values);
	}
	ledger_save(&passage->ledger);
}

void
keep_changes(Passage *passage, const RowDiff *diff)
{
	Gate *gate = passage->gate;

	if (undo_is_rehearsed_by(gate->run, gate->call))
	{
		gate->keep = gate->outcome.wrote = false;
		gate->notes.compensate = NULL;
		return;
	}

	if (run_is_dry(gate->run))
	{
		gate->dry_write.images = diff ? diff->images : NULL;
		gate->dry_write.tables = diff ? row_diff_target_tables(diff) : NIL;
		return;
	}

	gate->is_keeping_books = true;
	if (diff)
		change_store_entries(gate->call, consent_for(gate), row_diff_list(diff));
	if (diff && diff->images)
		change_store_images(gate->call, diff->images);
	if (undo_is_opened_by(gate->run, gate->call))
		settle_undo(passage);
	gate->is_keeping_books = false;
}

bool
keep_is_still_to_undo(Passage *passage)
{
	Gate *gate = passage->gate;
	int64 action = call_recovered_action(gate->call);

	/* The record in memory tells only of this run's own actions. */
	if (gate->call->purpose != PURPOSE_COMPENSATE || run_call(gate->run, action) ||
		!change_action_was_undone(action))
		return true;
	return passage_end(gate, CALL_BLOCKED, "conflict",
					   psprintf("Action " INT64_FORMAT " has been undone already.", action));
}
