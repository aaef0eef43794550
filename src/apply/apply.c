/*
 * apply.c
 *		Changes to a run, its steps and its messages.  Calls are in apply/call.c.
 */
#include "postgres.h"

#include "apply/internal.h"
#include "decide/effect.h"
#include "decide/replan.h"
#include "decide/shown.h"
#include "decide/status.h"
#include "decide/unmade.h"
#include "report/verified.h"
#include "store/mapping.h"
#include "store/run.h"
#include "util/fault.h"
#include "util/text.h"

#define LIVE                                                                                       \
	(TO(RUN_QUEUED) | TO(RUN_RUNNING) | TO(RUN_REPAIRING) | TO(RUN_WAITING_FOR_APPROVAL) |         \
	 TO(RUN_WAITING_FOR_INPUT) | TO(RUN_PAUSED) | TO(RUN_COMPENSATING) | TO(RUN_UNRESOLVED))
#define STOPPED (TO(RUN_FAILED) | TO(RUN_CANCELLED))

/*
 * A status is derived once in a batch, however much the batch has done, so almost
 * any can follow any other; the crash matrix has a scenario for each pair.  A
 * status follows itself when only the reason changes.
 */
const int run_transitions[RUN_CANCELLED + 1] = {
	[RUN_QUEUED] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_RUNNING] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_REPAIRING] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_WAITING_FOR_APPROVAL] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_WAITING_FOR_INPUT] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_PAUSED] = LIVE | STOPPED, /* a completion lifts the pause and ends the run at once */
	[RUN_COMPENSATING] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_UNRESOLVED] = LIVE | STOPPED | TO(RUN_COMPLETED),
	[RUN_FAILED] = TO(RUN_QUEUED),
};

const int step_transitions[STEP_CANCELLED + 1] = {
	[STEP_PENDING] = TO(STEP_RUNNING) | TO(STEP_SKIPPED) | TO(STEP_CANCELLED),
	[STEP_PASSED] = TO(STEP_COMPENSATED) | TO(STEP_CANCELLED),
	[STEP_RUNNING] = TO(STEP_COMPENSATED) | TO(STEP_PASSED) | TO(STEP_FAILED) | TO(STEP_CANCELLED),
	[STEP_FAILED] = TO(STEP_RUNNING),
	[STEP_CANCELLED] = TO(STEP_RUNNING),
	[STEP_SKIPPED] = TO(STEP_PENDING),
};

void
apply_loaded(Run *run)
{
	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	if (run->contract == NULL)
		run->contract = contract_read(run->contract_json);
	foreach_ptr(Step, step, run->steps)
	{
		if (step->plan == NULL)
			step->plan = plan_read_step(step->spec);
	}
	MemoryContextSwitchTo(caller);

	shown_read_prelude(run);
	foreach_ptr(Call, call, run->calls)
	{
		if (call->digest == 0)
			apply_digest(call);
	}
}

static void
move_step(Batch *batch, Run *run, Step *step, StepStatus status)
{
	apply_check_transition("step", step->id, step_status_names, step_transitions, step->status,
						   status);
	step->status = status;
	step->finished_at = status > STEP_RUNNING ? batch->now : 0;
	if (status == STEP_RUNNING && step->started_at == 0)
		step->started_at = batch->now;
	apply_touch(run, &step->row, &run->unsaved_steps);

	FAULT_POINT(psprintf("step.%s", step_status_names[status]));
	apply_event(batch, run, psprintf("step.%s", step_status_names[status]),
				json_set_string(json_set_int(json_new_object(), "step_id", step->id), "key",
								step->plan->id));
}

static void
add_step(Run *run, const Step *draft)
{
	int64 id = store_next_id("step_id");
	MemoryContext caller = MemoryContextSwitchTo(run->memory);
	Step *step = palloc(sizeof(Step));

	*step = *draft;
	mapping_own(&step_mapping, step);
	step->id = id;
	step->finished_at = step->status == STEP_PASSED ? run->started_at : 0;
	step->run_id = run->id;
	step->plan = plan_read_step(step->spec);
	run->steps = lappend(run->steps, step);
	MemoryContextSwitchTo(caller);
	apply_touch(run, &step->row, &run->unsaved_steps);
}

void
apply_message(Batch *batch, Run *run, const Message *draft)
{
	int64 id = store_next_id("message_id");
	Step *step = run_step(run, draft->step_id);
	MemoryContext caller = MemoryContextSwitchTo(run->memory);
	Message *message = palloc(sizeof(Message));

	*message = *draft;
	mapping_own(&message_mapping, message);
	message->id = id;
	message->run_id = run->id;
	message->created_at = batch->now;
	message->text = run_message_text(run, message);
	run->messages = lappend(run->messages, message);
	MemoryContextSwitchTo(caller);
	apply_touch(run, &message->row, &run->unsaved_messages);

	if (message->purpose == SAYS_SUMMARY)
		apply_event(batch, run, "history.summarised",
					json_set_int(json_new_object(), "message_id", id));
	if (message->purpose == SAYS_REPAIR && step)
	{
		step->retry_count++;
		apply_touch(run, &step->row, &run->unsaved_steps);
	}
}

static void
begin(Batch *batch, Run *run)
{
	run->started_at = batch->now;

	apply_event(batch, run, "run.started", NULL);
	apply_status(batch, run, RUN_RUNNING, NULL, NULL);
}

static bool
has_effect_among(const List *effects, const Step *step)
{
	foreach_ptr(const Effect, effect, effects)
	{
		if (effect->step_id == step->id)
			return true;
	}
	return false;
}

static void
retire_steps(Batch *batch, Run *run, const List *undone)
{
	const List *standing = undone ? effects_standing(run) : NIL;

	foreach_ptr(Step, step, present_steps(run))
	{
		bool is_undone = names_contain(undone, step->plan->id);

		if (step->status == STEP_PENDING)
			move_step(batch, run, step, STEP_SKIPPED);
		else if (is_undone && step->status <= STEP_PASSED && !has_effect_among(standing, step))
			move_step(batch, run, step, STEP_COMPENSATED);
		else if (step->status == STEP_RUNNING || (is_undone && step->status == STEP_PASSED))
			move_step(batch, run, step, STEP_CANCELLED);
	}
}

/* The record's values never change, so the longer array shares those of the shorter. */
static const Json *
keep_appended(Run *run, const Json *array, const Json *value)
{
	const Json *kept = apply_keep_json(run, value);
	MemoryContext caller = MemoryContextSwitchTo(run->memory);
	Json *longer = json_new_array();

	longer->items = list_copy(json_items(array));
	json_push(longer, kept);
	MemoryContextSwitchTo(caller);
	return longer;
}

void
apply_news(Batch *batch, Run *run, const char *message, const Json *attachments)
{
	Json *data = json_set_string(json_new_object(), "message", message);
	Json *ids = attachments ? json_new_array() : NULL;

	run->news = keep_appended(run, run->news, json_new_string(message));
	json_foreach(attachment, attachments)
	{
		run->attachments =
			keep_appended(run, run->attachments,
						  json_set_int(json_copy(attachment), "news", json_length(run->news)));
		json_push(ids, json_get(attachment, "id"));
	}
	apply_event(batch, run, "run.message", json_set(data, "attachments", ids));
}

void
apply_new_intent(Run *run)
{
	run->heard_after = run_last_call_id(run);
	run->row.dirty = true;
}

void
apply_heard_turn(Run *run, int64 turn)
{
	run->heard_turn = turn;
	run->row.dirty = true;
}

void
apply_decision(Batch *batch, Run *run, const Decision *decision)
{
	Step *step = run_step(run, decision->step_to_start + decision->step_passed);

	if (decision->begin)
		begin(batch, run);
	if (decision->replaces_plan)
		retire_steps(batch, run, json_as_names(decision->steps_undone));
	foreach_ptr(const Step, draft, decision->steps)
		add_step(run, draft);
	if (decision->step_failed)
		move_step(batch, run, run_step(run, decision->step_failed), STEP_FAILED);
	if (decision->replan)
		apply_replan(run, decision->replan);
	if (decision->compensation_settled)
		apply_compensation(batch, run, run_call(run, decision->compensation_settled),
						   decision->effect_stands);
	if (decision->replaces_plan && run_has_model(run) && run_is_planned(run))
		apply_event(batch, run, "plan.set",
					json_set_int(json_set_int(json_new_object(), "version", plan_version(run)),
								 "steps", list_length(decision->steps)));
	if (decision->replaces_plan)
		apply_replan_ended(run);
	if (step)
	{
		*(decision->step_passed ? &step->output : &step->input) =
			apply_keep_json(run, decision->step_value);
		move_step(batch, run, step, decision->step_passed ? STEP_PASSED : STEP_RUNNING);
	}
	foreach_ptr(const CallEnding, ending, decision->call_endings)
		apply_outcome(batch, run, run_call(run, ending->call_id), &ending->outcome);
	foreach_ptr(int64, id, decision->cleared)
		apply_clearance(batch, run, run_call(run, *id));
	foreach_ptr(const Message, draft, decision->messages)
		apply_message(batch, run, draft);
	foreach_ptr(const Call, draft, decision->calls)
		apply_call(batch, run, draft);
	foreach_ptr(const Call, draft, decision->actions)
		apply_action(batch, run, draft);
}

void
apply_queueing(Run *run, int64 queued_ms)
{
	if (run->active_since == 0 || queued_ms == 0)
		return;
	run->active_ms -= queued_ms;
	run->row.dirty = true;
}

void
apply_working_time(Batch *batch, Run *run, int64 change_ms)
{
	run->active_ms += Max(change_ms, -run_active_ms(run, batch->now));
	run->row.dirty = true;
}

void
apply_halt(Batch *batch, Run *run, int64 halted_ms)
{
	run->active_ms = Max(run_active_ms(run, batch->now) - halted_ms, 0);
	run->active_since = batch->now;
	run->row.dirty = true;
}

static const char *
status_event(const Run *run, RunStatus to)
{
	if (status_awaits_person(to) && to != RUN_UNRESOLVED)
		return "run.waiting";
	if (to >= RUN_UNRESOLVED || to == RUN_COMPENSATING)
		return psprintf("run.%s", run_status_names[to]);
	if (run->status == RUN_FAILED)
		return "run.retried";
	return run->status == RUN_PAUSED && !run_is_stopping(run) ? "run.resumed" : NULL;
}

void
apply_status(Batch *batch, Run *run, RunStatus status, const char *reason_code, const char *reason)
{
	RunStatus before = run->status;
	const char *event = status != before ? status_event(run, status) : NULL;
	bool is_active = status >= RUN_RUNNING && status <= RUN_COMPENSATING;

	if (run->row.dirty)
		run_add_up_spending(run);
	if (status == before && text_equal(reason_code, run->reason_code) &&
		text_equal(reason, run->reason))
		return;
	apply_check_transition("run", run->id, run_status_names, run_transitions, before, status);
	FAULT_POINT(psprintf("run.%s", run_status_names[status]));

	/* A parent's clock stops while its child waits out trouble. */
	run->status_changed |=
		(reason_is_trouble(reason_code) || reason_is_trouble(run->reason_code)) &&
		!text_equal(reason_code, run->reason_code);

	run->status = status;
	run->reason_code = apply_keep_text(run, reason_code);
	run->reason = apply_keep_text(run, reason);
	run->active_ms = run_active_ms(run, batch->now);
	run->active_since = is_active ? batch->now : 0;
	run->finished_at = run_has_ended(run) ? batch->now : 0;
	run->row.dirty = true;
	run->status_changed |= status != before && (status > RUN_REPAIRING || before > RUN_REPAIRING);

	if (event)
		apply_event(
			batch, run, event,
			json_set_string(json_set_string(json_new_object(), "status", run_status_names[status]),
							"reason_code", reason_code));
}

void
apply_stopping(Batch *batch, Run *run, const Ending *ending)
{
	run->stop_status = ending->status;
	if (run->status == RUN_PAUSED)
		apply_status(batch, run, RUN_QUEUED, NULL, NULL);
	run->stop_code = apply_keep_text(run, ending->reason_code);
	run->stop_reason = apply_keep_text(run, ending->reason);
	run->stop_step_id = ending->step_id;
	run->stop_compensates = ending->compensate ? ending->compensate->boolean
											   : run->contract->on_failure != ON_FAILURE_KEEP;
	run->last_answer = apply_keep_text(run, ending->answer);
	run->output = apply_keep_json(run, ending->output);
	run->row.dirty = true;
}

void
apply_whether_to_compensate(Run *run, bool compensates)
{
	run->stop_compensates = compensates;
	run->row.dirty = true;
}

/* Has any of what the step did been compensated? */
static bool
was_undone(const Run *run, const Step *step)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_COMPENSATE && call->step_id == step->id &&
			call->detail.settled == RESOLUTION_COMPENSATED)
			return true;
	}
	return false;
}

void
apply_ending(Batch *batch, Run *run)
{
	bool failed = run->stop_status == RUN_FAILED;
	const Json *unmade = unmade_writes(run);
	const List *standing = run->stop_status != RUN_COMPLETED ? effects_standing(run) : NIL;

	Assert(run_is_stopping(run));

	foreach_ptr(Step, step, run->steps)
	{
		if (step->status == STEP_PENDING)
			move_step(batch, run, step, failed ? STEP_SKIPPED : STEP_CANCELLED);
		else if (step->status == STEP_RUNNING && failed &&
				 (run->stop_step_id == 0 || run->stop_step_id == step->id))
			move_step(batch, run, step, STEP_FAILED);
		else if (step->status <= STEP_PASSED && run->stop_status != RUN_COMPLETED &&
				 was_undone(run, step))
			move_step(batch, run, step,
					  has_effect_among(standing, step) ? STEP_CANCELLED : STEP_COMPENSATED);
		else if (step->status == STEP_RUNNING)
			move_step(batch, run, step, STEP_CANCELLED);
	}
	run->verified = run_is_verified(run);
	run->unmade = apply_keep_json(run, unmade ? unmade : json_new_array());
	run->row.dirty = batch->must_last = true;
	apply_status(batch, run, run->stop_status, run->stop_code, run->stop_reason);
}

void
apply_retry(Batch *batch, Run *run)
{
	TimestampTz failed_at = run->finished_at;

	apply_status(batch, run, RUN_QUEUED, NULL, NULL);
	run->retried_after = run_last_call_id(run);
	run->stop_status = RUN_QUEUED;
	run->stop_code = run->stop_reason = run->last_answer = NULL;
	run->unmade = NULL;
	foreach_ptr(Step, step, present_steps(run))
	{
		/* A step that failed before the run did is what the new plan is for. */
		if (step->status != STEP_PASSED && step->finished_at == failed_at)
			move_step(batch, run, step, step->status == STEP_SKIPPED ? STEP_PENDING : STEP_RUNNING);
	}
}

void
apply_contract(Run *run, const Json *contract)
{
	run->contract_json = apply_keep_json(run, contract);
	run->contract = NULL;
	run->row.dirty = true;
	apply_loaded(run);
	store_replace_contract(run);
}
