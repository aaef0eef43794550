/*
 * job_perform.c
 *		Goes through the calls of a job, and records what came of each.
 */
#include "postgres.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "engine/advance.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/doubt.h"
#include "engine/job.h"
#include "engine/job_attempt.h"
#include "engine/model_call.h"
#include "engine/shortfall.h"
#include "store/run.h"
#include "util/settings.h"

/* A hook that is quicker than this is not worth a command. */
#define LEAST_EXCUSED_MS 100

static void
end_call(Batch *batch, Run *run, Call *call, const Outcome *outcome)
{
	switch (call->kind)
	{
		case CALL_MODEL:
			model_call_receive(batch, run, call,
							   model_failure(strcmp(outcome->reason_code, "tool_error") == 0
												 ? "function_error"
												 : outcome->reason_code,
											 outcome->reason, false));
			break;
		case CALL_HOOK:
			deliver_record(batch, run, call, *outcome);
			break;
		case CALL_SQL:
		case CALL_BUILTIN:
		case CALL_PERSON:
		case CALL_CHILD:
		case CALL_HTTP:
		case CALL_MCP:
			apply_outcome(batch, run, call, outcome);
			break;
	}
}

static void
add_review(Batch *batch, Run *run, const Call *action)
{
	CallDetail detail = {
		.criterion = "The call serves the goal, keeps to the constraints, and is borne out by the "
					 "recorded actions",
		.criterion_kind = "critique",
		.scope = SCOPE_ACTION};

	apply_call(batch, run,
			   &(Call){.step_id = action->step_id,
					   .parent_id = action->id,
					   .kind = CALL_MODEL,
					   .purpose = PURPOSE_CHECK,
					   .name = batch_situation(batch, run).judge,
					   .detail = detail});
}

static void
record_answer(Attempt *attempt)
{
	Batch *batch = attempt->batch;
	Run *run = attempt->run;
	Call *call = attempt->call;
	Gate *gate = &attempt->gate;
	Outcome stale = outcome_of(CALL_STALE, "stale",
							   "What the call would do, or what it needs, changed after it was "
							   "shown. Nothing was written.");

	switch (gate->answer)
	{
		case GATE_ENDED:
			apply_outcome(batch, run, call, &gate->outcome);
			break;
		case GATE_ASK:
			apply_call(batch, run, gate->question);
			break;
		case GATE_REVIEW:
			add_review(batch, run, call);
			break;
		case GATE_DELEGATE:
			apply_notes(run, call, NULL, &(CallDetail){.run_id = attempt->child_id});
			apply_attempt(batch, run, call, 0, NULL);
			break;
		case GATE_SEND:
			apply_attempt(batch, run, call, 0, gate->hold);
			doubt_if_lost_in_failover(batch, run, call);
			break;
		case GATE_AGAIN:
			if (gate->approval)
				apply_outcome(batch, run, gate->approval, &stale);
			break;
		case GATE_SHORTFALL:
			shortfall_handle(batch, run, call, gate->shortfall);
			break;
	}
}

/* This and the next return whether the job should go on to its next call. */
static bool
perform_call(Batch *batch, const Job *job, Call *call, Snapshot snapshot)
{
	Run *run = job->run;
	Situation situation = batch_situation(batch, run);
	Attempt attempt = {batch, run, call, snapshot};
	const Outcome *failure;

	job_attempt_set_timeout(&attempt, &situation);
	attempt.gate = (Gate){run, call, situation_result_tokens(&situation, call), job->locks_late};
	Assert(call_phase(call) == PHASE_FOR_JOB);
	if (!job_attempt_make(&attempt, &failure))
		return false;

	apply_notes(run, call, attempt.gate.args, &attempt.gate.notes);
	apply_guard_log(batch, run, call, attempt.gate.guards.logged);
	if (failure)
		end_call(batch, run, call, failure);
	else if (attempt.reply)
		model_call_receive(batch, run, call, attempt.reply);
	else
		record_answer(&attempt);
	return !run_is_paused(run);
}

/*
 * The time that a hook's function takes should not count against the run's
 * runtime.  That figure is in the run's own row, which a job does not write, so
 * a command has the next batch take the time off.
 */
static bool
attempt_hook(Attempt *attempt, const Outcome **failure)
{
	Batch *batch = attempt->batch;
	TimestampTz began_at = batch->now;
	bool was_made = job_attempt_make(attempt, failure);
	int64 hook_ms = TimestampDifferenceMilliseconds(began_at, batch->now);

	if (attempt->run->active_since != 0 && hook_ms >= LEAST_EXCUSED_MS)
		apply_post(batch, attempt->run->id, json_set_int(command_new("hook_time"), "ms", hook_ms));
	return was_made;
}

/* If the hook has changed since the job was chosen, the delivery is left to the next batch. */
static bool
perform_delivery(Batch *batch, Run *run, Call *delivery, Snapshot snapshot)
{
	const HookDef *hook = deliver_hook(run, delivery);
	Attempt attempt = {batch,
					   run,
					   delivery,
					   snapshot,
					   .gate = {run, delivery},
					   .hook = hook,
					   .timeout_ms = harness_tool_timeout_ms};
	const Outcome *failure = NULL;

	if (hook == NULL || hook->server)
		return false;
	if (hook->channel)
		deliver_notify(hook, run, delivery);
	else if (!attempt_hook(&attempt, &failure))
		return false;
	deliver_record(batch, run, delivery, failure ? *failure : outcome_confirmed(NULL));
	return hook->channel != NULL;
}

void
job_perform(Job *job, bool offline)
{
	Batch *batch = batch_begin(list_make1(job->run), offline);
	bool is_model = ((const Call *) linitial(job->calls))->kind == CALL_MODEL;
	Snapshot snapshot = RegisterSnapshot(GetTransactionSnapshot());

	foreach_ptr(Call, call, job->calls)
	{
		job->last_call_id = call->id;
		if (call->kind == CALL_HOOK ? !perform_delivery(batch, job->run, call, snapshot)
									: !perform_call(batch, job, call, snapshot))
			break;

		/* The next call's guards must find this one in calls_of(). */
		if (job->is_guarded)
			store_save_calls(job->run);
	}
	UnregisterSnapshot(snapshot);
	if (is_model)
		batch_save(batch);
	else
		batch_save_calls(batch);
}

void
job_fail(Batch *batch, const Job *job, const Call *call, Outcome outcome)
{
	end_call(batch, job->run, unconstify(Call *, call), &outcome);
}
