/*
 * restore.c
 *		Runs that came with a dump or a template, and wait to be resumed.
 *
 * Nothing runs during a restore, so at first such a run is only foreign, and the
 * views show what it will be.  The first verb that locks it adopts it, which
 * makes that so.  It is then "restored" until it is resumed: it has no queue
 * entry, and its verbs do for it what a worker would, short of making a call.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "engine/adopt.h"
#include "engine/advance.h"
#include "engine/command.h"
#include "engine/obey.h"
#include "engine/restore.h"
#include "engine/run_lock.h"
#include "engine/stop.h"
#include "store/origin.h"
#include "store/run.h"
#include "tool/tool.h"
#include "util/ids.h"
#include "util/text.h"

bool
restore_keeps_effects(const Json *command)
{
	return command_is(command, "cancel") && json_get(command, "compensate") &&
		   !json_get_bool(command, "compensate");
}

static void
take_command(Run *run, const Json *command)
{
	Batch *batch = batch_begin(list_make1(run), true);

	batch_lock(batch);
	obey_inboxes(batch);
	if (command)
		obey_command(batch, run, command);
	if (restore_keeps_effects(command) && !run_has_ended(run))
		stop_compensating(batch, run);

	if (command_is(command, "resume") && !run_has_ended(run))
	{
		apply_release(run);
		batch_schedule(batch, run, 0, true);
	}
	else
	{
		/* A run that is stopping ends here if that takes no call. */
		if (run_is_stopping(run) && !run_has_ended(run))
		{
			apply_status(batch, run, RUN_QUEUED, NULL, NULL);
			batch_advance(batch, run);
		}
		if (run_has_ended(run))
			apply_release(run);
		adopt_keep_paused(batch, run);
	}
	batch_save(batch);
}

static bool
was_paused_in_source(const Run *run)
{
	return !text_equal(run->reason_code, RESTORED_CODE);
}

static List *
restored_children(const Run *run, bool spare_paused)
{
	List *ids = NIL;

	foreach_ptr(const Call, call, run->open_calls)
	{
		Run *child = call->kind == CALL_CHILD ? store_peek(call->detail.run_id) : NULL;

		if (child && origin_show_restored(child) && !(spare_paused && was_paused_in_source(child)))
			ids = ids_append(ids, child->id);
	}
	return ids;
}

/* No worker reads these inboxes, so the verb carries the word down the family and back. */
void
restore_command(Run *run, const Json *command)
{
	bool resumes = command_is(command, "resume");
	bool spare_paused = resumes && !was_paused_in_source(run);
	const Json *passed_on = restore_keeps_effects(command) ? command : NULL;
	List *children;

	if (resumes)
		passed_on = command_new("resume");
	take_command(run, command);
	children = resumes || run_is_stopping(run) ? restored_children(run, spare_paused) : NIL;
	foreach_ptr(int64, id, children)
	{
		Run *child = run_lock(*id);

		if (child->restored)
			restore_command(child, passed_on);
	}
	if (children != NIL && run->restored)
		take_command(run, NULL);
}

List *
restore_pass_over(List *runs)
{
	List *own = NIL;

	foreach_ptr(Run, run, runs)
	{
		if (origin_is_foreign(run))
			origin_dequeue(run->id);
		else
			own = lappend(own, run);
	}
	return own;
}
