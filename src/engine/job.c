/*
 * job.c
 *		Chooses the calls of a run's next job, and the locks that it takes.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/timestamp.h"

#include "budget/recount.h"
#include "decide/effect.h"
#include "decide/status.h"
#include "engine/advance.h"
#include "engine/deliver.h"
#include "engine/job.h"
#include "gate/gate.h"
#include "gate/guard.h"
#include "gate/relatives.h"
#include "gate/undone.h"
#include "store/key_lock.h"
#include "tool/tool.h"
#include "tool/undo.h"
#include "util/ids.h"

const ToolDef *
job_tool_of(const Call *call)
{
	return call_is_action(call) ? definition_tool(call->name) : NULL;
}

static bool
only_reads(const Call *call)
{
	if (call_is_action(call))
		return job_tool_of(call) && tool_changes_no_table(job_tool_of(call)) &&
			   !call->detail.effect;
	return call->purpose == PURPOSE_CHECK && call->kind != CALL_MODEL;
}

static void
add_call(Job *job, Call *call)
{
	const ToolDef *tool = job_tool_of(call);

	job->calls = lappend(job->calls, call);
	job->role = effect_role(job->run, call, NULL);
	job->tool = tool ? call->name : job->tool;
	if (tool && gate_is_guarded(job->run, tool))
	{
		job->is_guarded = true;
		foreach_ptr(const GuardDef, guard,
					list_concat(guards_for(job->run, tool, GUARD_BEFORE),
								guards_for(job->run, tool, GUARD_AFTER)))
		{
			if (!guard->logs)
				job->guard_keys = ids_append(job->guard_keys, key_for("guard", guard->name));
		}
		job->budget_keys = list_concat(job->budget_keys, gate_lock_keys(job->run, call, tool));
	}
	if (undo_is_opened_by(job->run, call))
		job->budget_keys =
			list_concat(job->budget_keys, undone_lock_keys(undo_effects_of(job->run, call)));
	if (call->kind != CALL_MODEL)
		job->isolation =
			job->is_guarded || !only_reads(call) ? XACT_SERIALIZABLE : XACT_REPEATABLE_READ;
}

static Job *
new_job(Run *run)
{
	Job *job = palloc(sizeof(Job));

	*job = (Job){.run = run, .isolation = XACT_READ_COMMITTED};
	return job;
}

Job *
job_next_own(const Batch *batch, Run *run)
{
	Job *job = new_job(run);

	foreach_ptr(Call, call,
				run_is_paused(run) || !batch_may_call(batch, run) ? NIL : run->open_calls)
	{
		if (call_phase(call) != PHASE_FOR_JOB)
			continue;

		/*
		 * A call that is put off holds up those after it.  The other rules of order are in
		 * call_is_due().
		 */
		if (call->due_at > batch->now)
			break;
		if (!call_is_due(run, call, batch->now))
			continue;
		if (job->calls != NIL && !(only_reads(call) && only_reads(linitial(job->calls))))
			break;
		add_call(job, call);
	}
	return job->calls ? job : NULL;
}

static Job *
delivery_job(Run *run, const List *deliveries)
{
	Job *job = deliveries ? new_job(run) : NULL;

	foreach_ptr(Call, delivery, deliveries)
		add_call(job, delivery);
	return job;
}

/*
 * Notifications are instant, so they go first.  A hook's function may be slow, so it is called
 * only when the run has nothing else to do.
 */
Job *
job_next(const Batch *batch, Run *run)
{
	Job *job = delivery_job(run, deliver_due_notifications(batch, run));

	if (job == NULL)
		job = job_next_own(batch, run);
	return job ? job : delivery_job(run, deliver_due_function(batch, run));
}

/* A run that is stopping must still compensate, so its deadline no longer applies. */
int64
job_ms_before_deadline(const Run *run, int64 wanted_ms, TimestampTz now)
{
	TimestampTz deadline_at = run->contract->limits.deadline_at;

	if (deadline_at == 0 || run_is_stopping(run))
		return wanted_ms;
	return Min(wanted_ms, TimestampDifferenceMilliseconds(now, deadline_at) + 1);
}

bool
job_error_is_transient(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE ||
		   error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;
}

void
job_lock(const Job *job, bool excludes_guards)
{
	/*
	 * The dry runs of one family see each other's writes, but roll them back, so PostgreSQL would
	 * detect no conflict between them.  They take turns instead.
	 */
	if (run_is_dry(job->run) && job->isolation == XACT_SERIALIZABLE)
		keys_lock(ids_append(NIL, key_for("dry", psprintf(INT64_FORMAT, job->run->dry_root_id))));
	foreach_ptr(const Call, call, job->calls)
	{
		if (call_is_action(call))
			budget_await_recount(call->name);
		if (call->purpose == PURPOSE_ACT && job_tool_of(call))
			relatives_lock(job->run, call, job_tool_of(call));
	}
	if (excludes_guards)
		keys_lock(job->guard_keys);
	else
		keys_lock_shared(job->guard_keys);
}

/*
 * Three kinds of job must hold their keys from the start.  One with several calls charges the
 * first before it makes the others.  An undo credits keys other than those it is charged to.  A
 * priced call in a family counts toward the family's own limits, whose rows must not change after
 * the snapshot is taken.
 */
bool
job_can_lock_late(const Job *job)
{
	const Call *call = linitial(job->calls);

	return list_length(job->calls) == 1 && job_tool_of(call) &&
		   !undo_is_opened_by(job->run, call) &&
		   !(job_tool_of(call)->price && relatives_exist(job->run));
}
