/*
 * replan.c
 *		Keeps a run's reasons to plan again, until it has its new plan.
 */
#include "postgres.h"

#include "apply/internal.h"

static bool
is_undoing(const Run *run)
{
	foreach_newest(const Call, call, run->replan ? run->calls : NIL)
	{
		if (call->id <= json_get_int(run->replan, "since", 0))
			break;
		if (call->purpose == PURPOSE_COMPENSATE)
			return true;
	}
	return false;
}

/* Once steps are being undone for one new plan, a further reason waits for the next. */
void
apply_replan(Run *run, const char *reason)
{
	Json *replan = run->replan ? json_copy(run->replan) : json_new_object();
	const char *key = is_undoing(run) ? "later" : "reasons";
	Json *reasons = json_get(replan, key) ? json_get(replan, key) : json_new_array();
	int64 briefs = 1;

	foreach_ptr(const Message, message, run->messages)
		briefs += message->purpose == SAYS_REPLAN;
	json_set(replan, key, json_push(reasons, json_new_string(reason)));
	if (!is_undoing(run))
	{
		json_set_int(replan, "briefs", briefs);
		json_set_int(replan, "since", run_last_call_id(run));
	}
	run->replan = apply_keep_json(run, replan);
	run->row.dirty = true;
}

void
apply_replan_ended(Run *run)
{
	const Json *later = json_get(run->replan, "later");

	run->replan = NULL;
	json_foreach(reason, later)
		apply_replan(run, reason->text);
}
