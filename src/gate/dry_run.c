/*
 * dry_run.c
 *		The calls of a dry run, which pass the whole gate and are then rolled back.
 *
 * No transaction lasts from one call to the next, so each call begins by writing
 * again the rows that the earlier ones changed.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/snapmgr.h"

#include "gate/passage.h"
#include "rowdiff/overlay.h"
#include "store/change.h"
#include "store/memory.h"
#include "tool/tool.h"
#include "util/subtransaction.h"
#include "util/text.h"

typedef struct DryCall
{
	const Gate *gate;
	RowDiffWork code;
	void *argument;
} DryCall;

static void
run_over_earlier_writes(void *argument)
{
	const DryCall *dry = argument;
	MemoryScope scope = memory_scope_of(dry->gate->run);
	List *images = NIL;

	foreach_ptr(const DryWrite, write, dry->gate->earlier_writes)
	{
		if (write->images)
			images = lappend(images, write->images);
		if (write->memory)
			memory_remember(&scope, write->memory);
	}
	row_images_overlay(images);
	CommandCounterIncrement();
	PushCopiedSnapshot(GetActiveSnapshot());
	UpdateActiveSnapshotCommandId();
	row_diff_confine(dry->code, dry->argument);
	PopActiveSnapshot();
}

void
gate_run_dry(Gate *gate, void (*code)(void *), void *argument)
{
	DryWrite *write = &gate->dry_write;
	ErrorData *error;

	gate->earlier_writes = dry_writes_seen_by(gate->run);
	error = subtransaction_try_and_undo(run_over_earlier_writes, &(DryCall){gate, code, argument});
	gate->runs_started = 0;
	if (error)
	{
		/* A preview stands in for an approver's diff, and would not help here. */
		if (error->sqlerrcode == ERRCODE_FEATURE_NOT_SUPPORTED && error->hint &&
			strstr(error->hint, "\"preview\""))
			error->hint = NULL;
		ReThrowError(error);
	}

	if (gate->keep && gate->call->kind == CALL_BUILTIN &&
		text_equal(gate->call->name, "remember") && gate->outcome.status == CALL_CONFIRMED)
		write->memory = json_get_string(gate->args, "content");
	if (gate->keep && (write->tables || json_length(write->images) > 0 || write->charges ||
					   write->recorded_charges || write->memory))
		dry_write_add(gate->run, gate->call, write);

	/* If the run fails, it takes a reversible write back as a live run would. */
	if (gate->keep && write->images && definition_tool(gate->call->name)->reversible)
		change_store_images(gate->call, write->images);
}

/* A write is taken for made, so that the model goes on as it would.  An answer cannot be made up.
 */
bool
dry_run_withhold(Passage *passage)
{
	Gate *gate = passage->gate;
	const ToolDef *tool = passage->values.tool;

	if (!tool_writes(tool))
		return passage_end(
			gate, CALL_FAILED, "dry_run",
			tool_is_remote(tool)
				? "This is a dry run, which sends no request. Go on without the result."
				: "This is a dry run, so nobody can be asked. Go on without an answer.");
	gate->outcome = outcome_confirmed(json_new_null());
	gate->outcome.diff = passage->preview;
	gate->outcome.wrote = true;
	gate->outcome.started_at = passage->now;
	gate->answer = GATE_ENDED;
	gate->keep = true;
	return true;
}
