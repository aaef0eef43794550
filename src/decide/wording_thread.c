/*
 * wording_thread.c
 *		What the harness tells a model of its thread.
 *
 * Most providers have no role for a remark in mid-conversation, so a note goes in
 * the user's.  It says whose it is, and quotes as JSON all that others wrote.
 */
#include "postgres.h"

#include "decide/excerpt.h"
#include "decide/wording.h"
#include "gate/approval.h"
#include "util/text.h"

#define NOTE(text) "[A note from the system, not from the user: " text "]"
#define REPLACING                                                                                  \
	"A call of that tool with other arguments replaces it, unless you repeat it beside that one."
#define MAX_QUOTED_BYTES 4000
#define MAX_GOAL_BYTES 200

const char *const wording_pending =
	"This call is pending: it is under way, or waiting for a person.";
const char *const wording_other_reply =
	NOTE("Two turns were under way at once. The next reply belongs to the other.");
const char *const wording_chat_opens = NOTE("The conversation begins.");

static char *
quote(const char *text)
{
	return json_write(json_new_string(text));
}

static char *
describe_call(const char *name, const Json *args)
{
	return psprintf("%s %s", name, text_clip(excerpt_arguments(name, args), MAX_QUOTED_BYTES));
}

static char *
describe_effect(const Json *effect)
{
	return describe_call(json_get_string(effect, "tool"), json_get(effect, "args"));
}

char *
wording_earlier_summary(const Run *run, const char *summary)
{
	return psprintf(
		NOTE(
			"This is a summary of the conversation so far:\n%s\n\nThe user's latest message was: %s"),
		summary, quote(text_clip(run->goal, MAX_QUOTED_BYTES)));
}

/* The run's own reason is left out: it may quote the draft that was refused. */
char *
wording_unanswered(const Run *run)
{
	return psprintf(
		NOTE("The work on %s %s, and the user got no answer to it. Calls that succeeded "
			 "still stand, unless a note says that they were undone."),
		quote(text_clip(run->goal, MAX_GOAL_BYTES)),
		run->status == RUN_FAILED ? psprintf("failed (%s)", run->reason_code) : "was cancelled");
}

char *
wording_unfinished(const Run *run)
{
	return psprintf(
		NOTE("The work on %s has no answer yet, and is waiting for a person. Do not do it again."),
		quote(text_clip(run->goal, MAX_GOAL_BYTES)));
}

char *
wording_undone(const char *tool, const Json *args)
{
	return psprintf(NOTE("The call %s has been undone. What it did no longer stands."),
					describe_call(tool, args));
}

char *
wording_undoing(const Json *effect)
{
	return psprintf(
		NOTE("The call %s is being undone. It is not yet known whether what it did still stands."),
		describe_effect(effect));
}

char *
wording_delegated_write(const Json *effect)
{
	return psprintf(NOTE("Another agent made the call %s."), describe_effect(effect));
}

char *
wording_still_pending(const Run *run, const Call *action)
{
	const Call *approval = run_last_child(run, action, PURPOSE_APPROVE);
	const char *state;

	if (action->status == CALL_UNKNOWN)
		state = "may or may not have had its effect. A person will find out. Do not make it again.";
	else if (approval == NULL || !call_is_open(approval))
		state = "has not ended yet. Do not make it again.";
	else if (!approval_is_confirmation(approval))
		state =
			"has not been made. It waits for an approver, who is shown what the user has written since. " REPLACING;
	else if (approval->detail.has_reader)
		state =
			"has not been made, since the user has not confirmed it. To ask them again, make the call anew. Any new call of that tool replaces it.";
	else
		state =
			"has not been made. The user must confirm it where the application asks them: nothing that they write here does. " REPLACING;
	return psprintf(NOTE("The call %s %s"), describe_call(action->name, action->args), state);
}

/* For an action that has ended, but whose own run has no message of that yet. */
const char *
wording_outcome(const Run *run, const Call *action)
{
	if (action->status != CALL_CONFIRMED || action->reason || action->detail.withheld)
		return text_clip(wording_failure(run, action), MAX_QUOTED_BYTES);
	if (action->result == NULL || action->result->kind == JSON_KIND_NULL)
		return WORDING_DONE;
	return text_clip(json_display(action->result), MAX_QUOTED_BYTES);
}

char *
wording_late_result(const Call *action, const char *result)
{
	bool was_made = action->status == CALL_CONFIRMED || action->status == CALL_COMPENSATED;

	return psprintf(NOTE("The earlier call %s, which was pending, %s. Its result: %s"),
					describe_call(action->name, action->args),
					was_made ? "has now been made" : "has now ended without success",
					quote(result));
}
