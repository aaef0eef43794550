/*
 * wording_result.c
 *		What the harness says in place of a call's result, or before it.
 */
#include "postgres.h"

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

char *
wording_edit(const Call *action)
{
	return psprintf("A person changed the arguments to %s. That is their decision: do not make "
					"the original call again.",
					json_write(action->args));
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
