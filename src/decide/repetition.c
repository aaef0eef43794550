/*
 * repetition.c
 *		Notices a model that goes round in circles.
 *
 * A turn makes no progress if each of its calls was made before in the step,
 * with the same arguments and the same result.  That catches cycles too.
 */
#include "postgres.h"

#include "decide/internal.h"
#include "gate/approval.h"

#define WARN_AT_REPEATS 2
#define STOP_AT_REPEATS 4

/* The step's actions since a person last intervened, newest first. */
static List *
recent_actions(const Run *run, int64 step_id)
{
	List *actions = NIL;

	foreach_newest(Call, call, run->calls)
	{
		if (call->id <= run->retried_after)
			break;
		if (call->step_id != step_id)
			continue;
		if (call->purpose == PURPOSE_ASK && call->parent_id == 0)
			break;
		if (call->purpose == PURPOSE_ACT && call_is_action(call))
			actions = lappend(actions, call);
	}
	return actions;
}

static bool
was_made_before(const List *actions, const Call *action)
{
	foreach_ptr(const Call, earlier, actions)
	{
		if (earlier->parent_id < action->parent_id && earlier->digest == action->digest)
			return true;
	}
	return false;
}

static int
repeated_turns(const List *actions)
{
	int turns = 0;
	int64 turn = 0;

	foreach_ptr(const Call, action, actions)
	{
		turns += turn != 0 && turn != action->parent_id;
		turn = action->parent_id;
		if (!was_made_before(actions, action))
			break;
	}
	return turns;
}

static void
ask_for_guidance(Decision *decision, const Message *last, const char *reason)
{
	Call *question = approval_draft(PURPOSE_ASK, MATTER_STUCK, RISK_LOW,
									"The run is stuck. What should it do?", reason);

	question->step_id = last->step_id;
	question->message_id = last->id;
	decision->calls = lappend(decision->calls, question);
}

static void
take_guidance(Decision *decision, const Message *last, const Call *question)
{
	if (question->status == CALL_CONFIRMED)
		decision_say(decision, last->step_id, SAYS_GUIDANCE,
					 psprintf("You were repeating yourself, so a person was asked. They say:\n%s",
							  json_display(question->result)))
			->call_id = question->id;
	else
		decision_fail(decision, last->step_id, "no_progress",
					  psprintf("%s %s", question->detail.reason, question->reason));
}

bool
makes_progress(const Situation *situation, Decision *decision, const Message *last)
{
	const Call *question = latest_call_after(situation->run, last);
	List *actions;
	int repeats;
	const char *tool;
	const char *reason;

	if (question)
	{
		take_guidance(decision, last, question);
		return false;
	}
	if (last->role != MESSAGE_TOOL)
		return true;
	actions = recent_actions(situation->run, last->step_id);
	repeats = repeated_turns(actions);
	if (repeats < WARN_AT_REPEATS)
		return true;

	tool = ((const Call *) linitial(actions))->name;
	reason = psprintf("The model kept repeating its call of \"%s\" without progress.", tool);
	if (repeats < STOP_AT_REPEATS)
		decision_say(decision, last->step_id, SAYS_NOTICE,
					 psprintf("You have repeated the call of \"%s\" with the same arguments and "
							  "got the same result. Do something different, or give your answer. "
							  "If you go on repeating it, the run will be stopped.",
							  tool))
			->call_id = last->call_id;
	else if (situation->contract->ask_when_stuck)
		ask_for_guidance(decision, last, reason);
	else
		decision_fail(decision, last->step_id, "no_progress", reason);
	return false;
}
