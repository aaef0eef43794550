/*
 * decision.c
 *		Builds a Decision.
 */
#include "postgres.h"

#include "decide/internal.h"
#include "tool/tool.h"

bool
decision_is_empty(const Decision *decision)
{
	return !decision->begin && decision->steps == NIL && decision->step_to_start == 0 &&
		   decision->step_passed == 0 && decision->call_endings == NIL &&
		   decision->cleared == NIL && decision->messages == NIL && decision->calls == NIL &&
		   decision->actions == NIL && decision->ending == NULL &&
		   decision->compensation_settled == 0 && decision->replan == NULL &&
		   decision->news == NULL && !decision->finish;
}

static Call *
draft_call(CallKind kind, CallPurpose purpose, int64 step_id, const char *name)
{
	Call *draft = palloc0(sizeof(Call));

	draft->kind = kind;
	draft->purpose = purpose;
	draft->step_id = step_id;
	draft->name = name;
	return draft;
}

Call *
decision_call(Decision *decision, CallKind kind, CallPurpose purpose, int64 step_id,
			  const char *name)
{
	decision->calls = lappend(decision->calls, draft_call(kind, purpose, step_id, name));
	return llast(decision->calls);
}

Call *
decision_action(Decision *decision, CallPurpose purpose, int64 step_id, const char *tool,
				const Json *args)
{
	const ToolDef *definition = definition_tool(tool);
	Call *draft =
		draft_call(definition ? call_kind_of(definition) : CALL_SQL, purpose, step_id, tool);

	draft->args = args;
	decision->actions = lappend(decision->actions, draft);
	return draft;
}

Message *
decision_say(Decision *decision, int64 step_id, MessagePurpose purpose, const char *text)
{
	Message *draft = palloc0(sizeof(Message));
	bool is_result = purpose == SAYS_RESULT || purpose == SAYS_EXCERPT || purpose == SAYS_ERROR;

	draft->step_id = step_id;
	draft->role = is_result ? MESSAGE_TOOL : MESSAGE_USER;
	draft->purpose = purpose;
	draft->content = text;
	decision->messages = lappend(decision->messages, draft);
	return draft;
}

void
decision_end_call(Decision *decision, const Call *call, Outcome outcome)
{
	CallEnding *ending = palloc(sizeof(CallEnding));

	*ending = (CallEnding){call->id, outcome};
	decision->call_endings = lappend(decision->call_endings, ending);
}

Ending *
decision_fail(Decision *decision, int64 step_id, const char *reason_code, const char *reason)
{
	decision->ending = palloc(sizeof(Ending));
	*decision->ending = (Ending){RUN_FAILED, reason_code, reason, .step_id = step_id};
	return decision->ending;
}

void
decision_reach_limit(Decision *decision, const char *limit, const char *reason)
{
	decision_fail(decision, 0, "budget_exhausted", reason);
	decision->spent_limit = limit;
}

/* The guards of a compensation run as the role that made it, which its effect names. */
void
decision_screen(Decision *decision, const Call *action)
{
	Call *screening = decision_call(decision, CALL_BUILTIN, PURPOSE_ADMIT, action->step_id, NULL);

	screening->parent_id = action->id;
	screening->detail.effect = action->detail.effect;
}

const Call *
latest_call_after(const Run *run, const Message *message)
{
	foreach_newest(const Call, call, run->calls)
	{
		if (call->id <= message->call_id)
			break;
		if (call->message_id != message->id || call_is_action(call))
			continue;

		/* What succeeded before a retry() still stands. */
		if (call->status == CALL_CANCELLED)
			return NULL;
		return call->id > run->retried_after || call->status == CALL_CONFIRMED ? call : NULL;
	}
	return NULL;
}
