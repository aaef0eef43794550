/*
 * decide.c
 *		What a run should do next: the order of its phases.
 *
 * A run begins, has its input admitted, reads its context, gets its plan, and
 * works through the steps.  Each phase finds its place from the record.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "decide/attachment.h"
#include "decide/internal.h"
#include "decide/remake.h"
#include "decide/result_note.h"
#include "util/ids.h"

static bool
has_time(const Situation *situation, Decision *decision)
{
	TimestampTz deadline = situation_deadline(situation);

	if (deadline == 0 || deadline > situation->now)
		return true;
	if (deadline == situation->contract->limits.deadline_at)
		decision_fail(decision, 0, "deadline", "The run's deadline_at has passed.");
	else
		decision_reach_limit(decision, "max_runtime_minutes",
							 "The run has used all of its max_runtime_minutes.");
	return false;
}

static bool
may_go_on(const Run *run, Decision *decision)
{
	foreach_newest(const Call, call, run->calls)
	{
		if (call->id <= run->retried_after)
			break;
		if (call->detail.ends_run)
			return !decision_fail(decision, call->step_id, call->reason_code, call->reason);
	}
	return true;
}

/* What people have decided, gathered once so that each open call need not search the record. */
typedef struct Answers
{
	List *answered; /* the ids of the calls that a person was asked about */
	List *rejected; /* of Call: the writes that hold up the rest of their reply */
} Answers;

static Answers
answers_so_far(const Run *run)
{
	Answers answers = {0};

	foreach_ptr(Call, call, run->open_calls ? run->calls : NIL)
	{
		if (call->kind == CALL_PERSON && !call_is_open(call))
			answers.answered = ids_append(answers.answered, call->parent_id);
		if (call->status == CALL_REJECTED && call->detail.is_ordered)
			answers.rejected = lappend(answers.rejected, call);
	}
	return answers;
}

/* What a model writes after a call often rests on it, such as a message that announces a refund. */
static const Call *
rejected_before(const Answers *answers, const Call *call)
{
	foreach_ptr(const Call, earlier, answers->rejected)
	{
		if (earlier->parent_id == call->parent_id && earlier->id < call->id)
			return earlier;
	}
	return NULL;
}

bool
decide_outcome_by_person(const Run *run, const Call *call, Outcome *outcome)
{
	const Call *question = run_last_child(run, call, PURPOSE_ASK);
	const Call *asked = question ? question : run_last_child(run, call, PURPOSE_APPROVE);

	if (question && question->status == CALL_CONFIRMED)
	{
		*outcome = outcome_confirmed(question->result);
		outcome->started_at = question->created_at;
	}
	else if (asked && (asked->status == CALL_REJECTED || asked->status == CALL_EXPIRED))
		*outcome = outcome_of(CALL_REJECTED, asked->reason_code, asked->reason);
	else
		return false;
	return true;
}

/* An unanswered person's call expires; an answered one may end the call that it was for. */
static void
follow_up(const Situation *situation, Decision *decision, const Answers *answers, const Call *call)
{
	const Call *rejected;
	Outcome outcome;

	if (call->status == CALL_UNKNOWN)
		recover_unknown(situation, decision, call);
	if (call->kind == CALL_PERSON && call->due_at != 0 && call->due_at <= situation->now)
		decision_end_call(decision, call,
						  outcome_of(CALL_EXPIRED, "expired", "Nobody decided in time."));
	else if (call->detail.unread && !run_is_stopping(situation->run))
		turn_read_words(situation, decision, call);
	if (call->status != CALL_INTENDED)
		return;

	rejected = call->detail.is_ordered ? rejected_before(answers, call) : NULL;
	if (rejected)
	{
		decision_end_call(decision, call,
						  outcome_of(CALL_BLOCKED, "after_rejection",
									 psprintf("It came after a call of \"%s\" that was rejected.",
											  rejected->name)));
		return;
	}

	if (ids_contain(answers->answered, call->id) &&
		decide_outcome_by_person(situation->run, call, &outcome))
		decision_end_call(decision, call, outcome);
}

/* A result from outside meets its "after" guards once it is safely recorded. */
static void
screen_results(const Run *run, Decision *decision)
{
	foreach_newest(const Call, call, run->calls)
	{
		if (call->id <= run->retried_after)
			break;
		if (call_is_action(call) && call->status == CALL_CONFIRMED && call->detail.withheld &&
			call->purpose != PURPOSE_COMPENSATE && run_last_child(run, call, PURPOSE_ADMIT) == NULL)
			decision_screen(decision, call);
	}
}

/* The calls of a phase that comes before all steps, less those that a retry() set aside. */
static List *
opening_calls(const Run *run, CallPurpose purpose)
{
	List *calls = NIL;

	foreach_ptr(Call, call, run->calls)
	{
		if (call->step_id != 0)
			break;
		if (call->purpose == purpose && call->parent_id == 0 && call->id > run->retried_after)
			calls = lappend(calls, call);
	}
	return calls;
}

static bool
all_confirmed(Decision *decision, const List *calls)
{
	bool confirmed = true;

	foreach_ptr(const Call, call, calls)
	{
		if (!call_is_open(call) && call->status != CALL_CONFIRMED)
			decision_fail(decision, 0, call->reason_code,
						  call_is_action(call)
							  ? psprintf("The context could not be read from \"%s\": %s",
										 call->name, call->reason)
							  : call->reason);
		confirmed &= call->status == CALL_CONFIRMED;
	}
	return confirmed;
}

static bool
is_admitted(const Situation *situation, Decision *decision)
{
	List *calls = opening_calls(situation->run, PURPOSE_ADMIT);

	if (calls != NIL || !situation->has_start_guards || situation->run->undoes != 0)
		return all_confirmed(decision, calls);
	decision_call(decision, CALL_BUILTIN, PURPOSE_ADMIT, 0, NULL);
	return false;
}

/*
 * Earlier runs of the thread may be waiting for a confirmation that this run's goal gives or
 * refuses.  They hear the goal first, so that this run's model sees the result.
 */
static bool
is_heard(const Situation *situation, Decision *decision)
{
	decision->tells_thread = situation->unaware != NIL;
	return situation->run_ahead == 0;
}

static bool
has_context(const Situation *situation, Decision *decision)
{
	List *calls = opening_calls(situation->run, PURPOSE_CONTEXT);

	if (calls != NIL || situation->contract->context == NIL)
		return all_confirmed(decision, calls);
	foreach_ptr(const PlannedCall, read, situation->contract->context)
		decision_action(decision, PURPOSE_CONTEXT, 0, read->tool, read->args);
	return false;
}

Decision *
decide(const Situation *situation)
{
	const Run *run = situation->run;
	Decision *decision = palloc0(sizeof(Decision));
	Answers answers;

	if (!run_is_stopping(run) && (!may_go_on(run, decision) || !has_time(situation, decision)))
		return decision;
	answers = answers_so_far(run);
	foreach_ptr(const Call, call, run->open_calls)
		follow_up(situation, decision, &answers, call);
	if (!run_is_stopping(run))
		screen_results(run, decision);
	if (!decision_is_empty(decision) || run_is_paused(run))
		return decision;

	if (run_is_stopping(run))
		recover_stopping(situation, decision);
	else if (run->started_at == 0)
		decision->begin =
			situation->run_ahead == 0 &&
			(situation->contract->start_at == 0 || situation->contract->start_at <= situation->now);
	else if (run->steps != NIL && run->replan)
		decide_replan(situation, decision);
	else if (run->steps != NIL)
		decide_steps(situation, decision);
	else if (run->messages != NIL ||
			 (is_admitted(situation, decision) && is_heard(situation, decision) &&
			  has_context(situation, decision)))
		decide_plan(situation, decision);
	return attachments_assign(run, result_notes_add(run, decision));
}

Decision *
decide_loose_ends(const Situation *situation)
{
	Decision *decision = palloc0(sizeof(Decision));
	List *last_messages = list_make1(run_last_message(situation->run, 0));

	foreach_ptr(const Step, step, situation->run->steps)
	{
		if (step->status == STEP_RUNNING || step->status == STEP_FAILED)
			last_messages = lappend(last_messages, run_last_message(situation->run, step->id));
	}
	foreach_ptr(const Message, last, last_messages)
	{
		const Message *unanswered = last ? remake_unanswered_reply(situation->run, last) : NULL;

		if (unanswered)
			converse_answer_calls(situation, decision, unanswered);
	}
	return attachments_assign(situation->run, result_notes_add(situation->run, decision));
}
