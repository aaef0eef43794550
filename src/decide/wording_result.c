/*
 * wording_result.c
 *		What the harness says in place of a call's result, or before it.
 */
#include "postgres.h"

#include "decide/excerpt.h"
#include "decide/wording.h"
#include "gate/approval.h"
#include "util/text.h"

#define MAX_COMMENT_BYTES 4000

char *
wording_failure(const Run *run, const Call *action)
{
	const Call *screening = run_last_child(run, action, PURPOSE_ADMIT);

	switch (action->status)
	{
		case CALL_CONFIRMED:
			return psprintf("Error: the call was made%s, but its result %s. %s",
							action->wrote ? " and must not be repeated" : "",
							action->reason ? "cannot be used" : "is withheld",
							action->reason ? action->reason
							: screening	   ? call_shown_reason(screening)
										   : "");
		case CALL_COMPENSATED:
			return "The call was made, and has since been undone.";
		case CALL_BLOCKED:
			if (action->detail.repeats != 0)
				return pstrdup(action->reason);
			return psprintf("Error: the call was blocked, and nothing was changed. %s",
							call_shown_reason(action));
		case CALL_REJECTED:
			return psprintf("Error: the call was rejected, and nothing was changed. %s",
							action->reason);
		case CALL_CANCELLED:
			return psprintf("Error: the call was cancelled. %s", action->reason);
		default:
			return psprintf("Error: %s", call_shown_reason(action));
	}
}

/*
 * After a bare error, a small model reports success or gives up.  It is not invited to get
 * round a budget or a person.  An agent or an MCP tool may fail with part of its work done.
 */
const char *
wording_advice(const Call *action)
{
	if (action->status == CALL_REJECTED)
		return "Do not make it again. Say that it was not done, and why.";
	if (text_equal(action->reason_code, "budget_exhausted"))
		return "Say that it was not done, and why.";

	/* The reasons of these say what to do. */
	if (action->reason_code &&
		names_contain(list_make4("duplicate", "already_pending", "too_early", "cut_off"),
					  action->reason_code))
		return NULL;
	if (action->status == CALL_BLOCKED)
		return "If the arguments were wrong, reply with a corrected tool call. Otherwise say that it was not done, and why.";
	if (action->status != CALL_FAILED)
		return NULL;
	return psprintf(
		"The call failed%s. Do not write an answer yet. Reply with nothing but a tool call: one that looks up what you guessed, or this one corrected. Only if it cannot be done, say why.",
		action->kind == CALL_CHILD || action->kind == CALL_MCP ? "" : ", and nothing was changed");
}

char *
wording_edit(const Call *action)
{
	return psprintf("A person changed the arguments to %s. That is their decision: do not make "
					"the original call again.",
					excerpt_arguments(action->name, action->args));
}

char *
wording_consent(const Run *run, const Call *action)
{
	const Call *decisions[] = {approval_last_confirmation(run, action),
							   run_last_child(run, action, PURPOSE_APPROVE)};
	List *sentences = NIL;

	for (size_t i = decisions[0] == decisions[1]; i < lengthof(decisions); i++)
	{
		const Call *decision = decisions[i];

		if (decision == NULL || decision->status != CALL_CONFIRMED)
			continue;
		sentences =
			lappend(sentences, approval_is_confirmation(decision) ? "The user confirmed this call."
																  : "A person approved this call.");
		if (decision->detail.comment)
			sentences =
				lappend(sentences, psprintf("They wrote: %s",
											json_write(json_new_string(text_clip(
												decision->detail.comment, MAX_COMMENT_BYTES)))));
	}
	return sentences ? names_join(sentences, " ") : NULL;
}
