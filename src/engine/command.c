/*
 * command.c
 *		What people and other runs tell a run.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "decide/effect.h"
#include "decide/excerpt.h"
#include "decide/remake.h"
#include "decide/status.h"
#include "decide/unmade.h"
#include "engine/command.h"
#include "shmem/wake.h"
#include "store/inbox.h"
#include "util/text.h"

/* How much of a child's record goes to its parent, for the parent's judge. */
#define CHILD_ACTIONS_TOKENS 4000

Json *
command_new(const char *verb)
{
	return json_set_string(json_new_object(), "verb", verb);
}

bool
command_is(const Json *command, const char *verb)
{
	return text_equal(json_get_string(command, "verb"), verb);
}

void
command_deliver(int64 run_id, const Json *command)
{
	inbox_post(run_id, command);
	if (command_is(command, "cancel"))
		wake_interrupt_at_commit(run_id);
	wake_at_commit();
}

void
command_children(Batch *batch, const Run *run, const Json *command)
{
	foreach_ptr(const Call, call, run->open_calls)
	{
		if (call->kind == CALL_CHILD && call->status == CALL_ATTEMPTED)
			apply_post(batch, call->detail.run_id, command);
	}
}

void
command_pause(Batch *batch, Run *run, const char *reason_code, const char *reason)
{
	if (run_is_paused(run))
		return;
	apply_status(batch, run, RUN_PAUSED, reason_code, reason);
	command_children(batch, run,
					 json_set_string(command_new("pause"), "reason", "Its parent was paused."));
}

static const char *
actions_of(const Run *run)
{
	List *lines = NIL;

	foreach_ptr(const Call, call, run->calls)
	{
		if (call_is_action(call) && !remake_is_hidden(run, call))
			lines = lappend(lines, excerpt_action(call));
		if (call->detail.actions)
			lines = lappend(lines, pstrdup(call->detail.actions));
	}
	return lines ? excerpt_lines(lines, CHILD_ACTIONS_TOKENS) : NULL;
}

/* The live parent of a dry run would undo in earnest what was never done. */
static const Json *
effects_for_parent(const Run *run)
{
	return run->dry_root_id == run->id ? NULL : effects_export(run);
}

void
command_report_to_parent(Batch *batch, const Run *run)
{
	Json *report = command_new("child");

	json_set_int(report, "call", run->parent_call_id);
	json_set_string(report, "status",
					!run_has_ended(run) && reason_is_trouble(run->reason_code)
						? run->reason_code
						: run_status_names[run->status]);
	if (run->reason)
		json_set_string(report, "reason",
						psprintf("Run " INT64_FORMAT " of agent \"%s\", %s: %s", run->id,
								 run->agent, run_status_names[run->status],
								 run_has_ended(run) ? run_shown_reason(run) : run->reason));
	if (run->status == RUN_COMPLETED)
		json_set(report, "result", run->output ? run->output : json_new_string(run_answer(run)));
	if (run_has_ended(run))
		json_set(report, "detail",
				 call_detail_to_json(&(CallDetail){.actions = actions_of(run),
												   .effects = effects_for_parent(run),
												   .unmade = unmade_writes(run)}));
	apply_post(batch, run->parent_id, report);
}
