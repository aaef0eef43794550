/*
 * stop.c
 *		Breaks a run's work off: for good, or to plan again.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "decide/subject.h"
#include "engine/command.h"
#include "engine/model_call.h"
#include "engine/remote_call.h"
#include "engine/server_wait.h"
#include "engine/stop.h"
#include "util/ids.h"
#include "util/text.h"

/* What may have happened must be found out, and what has begun to be undone must be finished. */
static bool
must_be_seen_through(const Run *run, const Call *call)
{
	const Call *parent = run_call(run, call->parent_id);

	if (call_is_recovery(call) || call->purpose == PURPOSE_RESOLVE)
		return true;
	/* Its approval, the guards on its result, and their approval. */
	for (; parent; parent = run_call(run, parent->parent_id))
	{
		if (call_is_recovery(parent))
			return parent->status != CALL_CANCELLED;
	}
	return remote_call_may_have_acted(call) ||
		   (call->kind == CALL_CHILD && call->status == CALL_ATTEMPTED);
}

static void
cancel_call(Batch *batch, Run *run, Call *call, const char *reason)
{
	Outcome cancelled = outcome_of(CALL_CANCELLED, "cancelled", reason);

	if (call->kind == CALL_MODEL && call->hold)
		model_call_abandon(batch, run, call);
	else if (call->ticket != 0)
		batch->abandoned = ids_append(batch->abandoned, call->ticket);
	apply_outcome(batch, run, call, &cancelled);
}

bool
stop_needless_reading(Batch *batch, Run *run, Call *call)
{
	const Call *parent = call->kind == CALL_MODEL ? run_call(run, call->parent_id) : NULL;

	if (parent == NULL || parent->kind != CALL_PERSON || call_is_open(parent))
		return false;
	cancel_call(batch, run, call, "The approval ended first.");
	return true;
}

/* A person may have answered or said no just before they wrote again, and that must not be lost. */
static bool
end_as_decided(Batch *batch, Run *run, Call *call)
{
	Outcome outcome;

	if (call->status != CALL_INTENDED || !decide_outcome_by_person(run, call, &outcome))
		return false;
	apply_outcome(batch, run, call, &outcome);
	return true;
}

static void
cancel_calls(Batch *batch, Run *run, const char *reason, bool spare_steps_of_agents)
{
	List *open = list_copy(run->open_calls);

	foreach_newest(Call, call, open)
	{
		const Step *step = run_step(run, call->step_id);

		if (must_be_seen_through(run, call) ||
			(spare_steps_of_agents &&
			 (call->purpose == PURPOSE_ADMIT || call->purpose == PURPOSE_CONTEXT ||
			  (step && step->plan->agent))))
			continue;
		if (run_is_stopping(run) || !end_as_decided(batch, run, call))
			cancel_call(batch, run, call, reason);
	}
}

/* A later request must find a result for every call of a reply, even one that was never made. */
static void
tie_loose_ends(Batch *batch, Run *run, const char *reason, bool goes_on)
{
	for (;;)
	{
		Situation situation;
		const Decision *loose_ends;

		cancel_calls(batch, run, reason, goes_on);
		if (run->messages == NIL)
			break;
		situation = batch_situation(batch, run);
		loose_ends = decide_loose_ends(&situation);
		if (decision_is_empty(loose_ends))
			break;
		apply_decision(batch, run, loose_ends);
	}
}

void
stop_stale_calls(Batch *batch, Run *run, const char *reason)
{
	tie_loose_ends(batch, run, reason, true);
}

static const char *
last_answer(const Run *run)
{
	foreach_newest(const Call, call, run->calls)
	{
		const Call *subject =
			call->purpose == PURPOSE_CHECK ? run_call(run, call->parent_id) : NULL;

		if (subject && subject->purpose == PURPOSE_ACT && !call_is_action(subject) &&
			run_step(run, subject->step_id)->is_final)
			return subject_answer(run, subject);
	}
	return NULL;
}

static const char *
why_cancelled(const Run *run)
{
	if (text_equal(run->stop_code, SUPERSEDED))
		return run->stop_reason;
	return psprintf("The run %s before it was made or had ended.",
					run->stop_status == RUN_CANCELLED ? "was cancelled" : "failed");
}

void
stop_harmless_calls(Batch *batch, Run *run)
{
	cancel_calls(batch, run, why_cancelled(run), false);
}

void
stop_compensating(Batch *batch, Run *run)
{
	Outcome cancelled =
		outcome_of(CALL_CANCELLED, "cancelled", "The run was cancelled without compensation.");

	apply_whether_to_compensate(run, false);
	foreach_ptr(Call, call, list_copy(run->open_calls))
	{
		if (call->purpose != PURPOSE_COMPENSATE || call->status != CALL_INTENDED ||
			remote_call_may_have_acted(call))
			continue;
		apply_outcome(batch, run, call, &cancelled);
		apply_decision(batch, run,
					   &(Decision){.compensation_settled = call->id, .effect_stands = true});
	}
	stop_harmless_calls(batch, run);
}

void
stop_finish(Batch *batch, Run *run)
{
	Assert(run_is_stopping(run) && run->open_calls == NIL);
	tie_loose_ends(batch, run, why_cancelled(run), false);
	apply_ending(batch, run);
}

void
stop_run(Batch *batch, Run *run, const Ending *ending)
{
	Ending final = *ending;
	Json *cancel = json_set_string(command_new("cancel"), "reason", "Its parent is ending.");
	Situation situation;

	if (run_is_stopping(run))
	{
		if (ending->compensate && ending->compensate->boolean)
			apply_whether_to_compensate(run, true);
		return;
	}
	if (final.answer == NULL)
		final.answer = last_answer(run);
	if (final.compensate == NULL && server_wait_ends_run(run, ending))
		final.compensate = json_new_bool(false);
	apply_stopping(batch, run, &final);
	if (ending->status == RUN_COMPLETED)
	{
		apply_ending(batch, run);
		return;
	}

	/* The children hand their effects up, so that the whole family's are undone in one order. */
	command_children(batch, run, json_set_bool(cancel, "compensate", false));
	tie_loose_ends(batch, run, why_cancelled(run), false);
	situation = batch_situation(batch, run);
	if (decide(&situation)->finish)
		apply_ending(batch, run);
}
