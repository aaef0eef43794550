/*
 * converse.c
 *		One conversation with the model: ask, call its tools, give it the results.
 *
 * Each step has a conversation, and so has the planner.  It is only ever added
 * to, and its last message tells what comes next.
 */
#include "postgres.h"

#include "decide/internal.h"
#include "decide/prerequisite.h"
#include "decide/prompt.h"
#include "decide/remake.h"
#include "decide/replan.h"
#include "decide/shown.h"
#include "decide/wording.h"
#include "gate/scope.h"
#include "tool/artifact.h"
#include "tool/coerce.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/text.h"

#define MAX_NAME_BYTES 200

/*
 * A reply that reaches the output cap before it has any text costs the whole cap, and asking
 * the model to think less seldom helps.  So it gets few retries.
 */
#define MAX_RETRIES_OF_SPENT_CAP 1

static char *
tools_on_offer(const Run *run, const Step *step)
{
	List *names = NIL;

	foreach_ptr(const ToolDef, tool, prerequisites_ready_tools(run, step))
		names = lappend(names, unconstify(char *, tool->name));
	return names ? psprintf("The tools are: %s.", names_join(names, ", ")) : "There are no tools.";
}

/* What can be refused without running anything.  The status is CALL_INTENDED if nothing is. */
static Outcome
screen(const Situation *situation, const Message *reply, const Call *action,
	   const char *syntax_problem)
{
	const Run *run = situation->run;
	const Step *step = run_step(run, reply->step_id);
	const ToolDef *tool = scope_agents_tool(run, action->name);
	const char *objection;
	List *unseen;

	if (run_call(run, reply->call_id)->detail.finish == FINISH_LENGTH)
		return outcome_of(CALL_FAILED, "cut_off",
						  "Your reply was cut off at the output limit, so this call was not made. "
						  "Try again with a shorter reply.");
	if (tool == NULL || step == NULL)
		return outcome_of(
			definition_tool(action->name) ? CALL_BLOCKED : CALL_FAILED,
			definition_tool(action->name) ? "scope" : "unknown_tool",
			psprintf("There is no tool \"%s\". %s", action->name, tools_on_offer(run, step)));
	objection = scope_objection(situation->contract, step->plan, tool);
	if (objection)
		return outcome_of(CALL_BLOCKED, "scope", objection);
	unseen = prerequisites_unseen(run, tool);
	if (unseen != NIL)
		return prerequisites_refusal(unseen);
	if (!json_is(action->args, JSON_KIND_OBJECT))
		return outcome_of(CALL_FAILED, "invalid_arguments",
						  syntax_problem
							  ? psprintf("The arguments are not valid JSON. %s", syntax_problem)
							  : "The arguments must be a JSON object.");
	return turn_screen(run, tool, action->args);
}

static bool
may_write(const Call *action)
{
	const ToolDef *tool = definition_tool(action->name);

	return tool && (tool->kind == TOOL_AGENT || tool_writes(tool));
}

static void
add_action(const Situation *situation, Decision *decision, const Message *reply, int ordinal)
{
	const Json *call = json_at(reply->tool_calls, ordinal);
	const char *written = json_get_string(call, "arguments");
	const char *problem = NULL;
	const Json *args = coerce_arguments(
		scope_agents_tool(situation->run, json_get_string(call, "name")), written, &problem);
	Call *action;
	Outcome screened;

	action = decision_action(decision, PURPOSE_ACT, reply->step_id,
							 text_clip(json_get_string(call, "name"), MAX_NAME_BYTES),
							 args ? args : json_new_string(written));
	action->parent_id = reply->call_id;
	action->message_id = reply->id;
	action->ordinal = ordinal;

	screened = screen(situation, reply, action, args ? NULL : problem);
	action->status = screened.status;
	action->reason_code = screened.reason_code;
	action->reason = screened.reason;
	action->detail.is_ordered = json_length(reply->tool_calls) > 1 && may_write(action);
}

/* In a chat, a model that does not know of an approval would go on to ask for one. */
static const char *
preface_to_result(const Run *run, const Call *action)
{
	const char *consent = run->thread_id ? wording_consent(run, action) : NULL;

	if (!action->detail.edited)
		return consent;
	return consent ? psprintf("%s %s", consent, wording_edit(action)) : wording_edit(action);
}

static const char *
with_advice(const Call *action, const char *failure)
{
	const char *advice = wording_advice(action);

	return advice ? psprintf("%s\n%s", failure, advice) : failure;
}

static Message *
add_result(const Situation *situation, Decision *decision, const Call *action)
{
	int64 tokens = situation_result_tokens(situation, action);
	const Step *step = run_step(situation->run, action->step_id);
	const char *preface = preface_to_result(situation->run, action);
	bool is_usable = call_has_usable_result(action);
	bool says_nothing = is_usable && action->wrote && action->result->kind == JSON_KIND_NULL;
	const char *text = says_nothing ? WORDING_DONE
					   : is_usable	? json_display(action->result)
									: wording_failure(situation->run, action);
	MessagePurpose purpose = is_usable ? SAYS_RESULT : SAYS_ERROR;

	if (purpose == SAYS_ERROR)
		text = with_advice(action, artifact_clip(text, tokens));
	else if (text[artifact_fit(text, tokens)] != '\0' && !text_equal(action->name, "read_artifact"))
	{
		purpose = SAYS_EXCERPT;
		text = artifact_page(artifact_name_for_result(action), text, 0, tokens,
							 shown_tool(situation->run, step, "read_artifact"));
	}
	if (preface)
		text = psprintf("%s\n%s", preface, text);
	return decision_say(decision, action->step_id, purpose,
						purpose == SAYS_RESULT && !preface && !says_nothing ? NULL : text);
}

/* Whether the action's result has yet to pass its "after" guards. */
static bool
awaits_screening(const Run *run, const Call *action)
{
	const Call *screening = run_last_child(run, action, PURPOSE_ADMIT);

	if (screening)
		return call_is_open(screening);
	return action->status == CALL_CONFIRMED && action->detail.withheld && !run_is_stopping(run);
}

/* The results go in together, in the order of the calls, when the last has ended. */
void
converse_answer_calls(const Situation *situation, Decision *decision, const Message *reply)
{
	List *actions = remake_latest_actions(situation->run, reply);
	List *due = remake_due(situation->run, actions);

	if (actions == NIL)
	{
		for (int i = 0; i < json_length(reply->tool_calls); i++)
			add_action(situation, decision, reply, i);
		turn_replace_pending(situation->run, decision);
		return;
	}
	foreach_ptr(const Call, action, due)
		add_action(situation, decision, reply, (int) action->ordinal);
	if (due != NIL)
		return;

	/* Writes end in their order, so the last one is the quickest to show that some are open. */
	foreach_newest(const Call, action, actions)
	{
		if (call_is_open(action) || awaits_screening(situation->run, action))
			return;
	}
	foreach_ptr(const Call, action, actions)
		add_result(situation, decision, action)->call_id = action->id;
}

static bool
is_unusable(const Call *model_call)
{
	return model_call->detail.finish == FINISH_LENGTH || model_call->detail.empty;
}

static bool
spent_cap(const Call *model_call)
{
	return model_call->detail.finish == FINISH_LENGTH && model_call->detail.empty;
}

/* Why the conversation is given up, if too many of its latest replies were unusable, or NULL. */
static const char *
too_many_unusable(const Situation *situation, int64 step_id)
{
	const Run *run = situation->run;
	int count = 0;
	int spent = 0;
	int stray = 0;

	foreach_newest(const Message, message, run->messages)
	{
		const Call *call;

		if (message->step_id != step_id || message->role != MESSAGE_ASSISTANT)
			continue;
		call = run_call(run, message->call_id);
		if (message->call_id <= run->retried_after || !is_unusable(call))
			break;
		count++;
		spent += spent_cap(call);
		stray += call->detail.stray_call;
	}
	if (count <= situation->contract->limits.max_retries && spent <= MAX_RETRIES_OF_SPENT_CAP)
		return NULL;
	if (spent > MAX_RETRIES_OF_SPENT_CAP || spent == count)
		return wording_cap_spent;
	if (stray > 0)
		return "The model kept writing tool calls as text. Its server may need a tool-call parser for this model.";
	return "The model's replies kept being cut off at the output limit, or empty.";
}

static const char *
notice_of_unusable(const Call *reply)
{
	if (spent_cap(reply))
		return "You reached the output limit before you wrote anything. Think less, then call a tool or give your answer.";
	if (reply->detail.finish == FINISH_LENGTH)
		return "Your reply was cut off at the output limit. Give it again, shorter.";
	if (reply->detail.stray_call)
		return "Your reply had a tool call in its text, so no call was made. Reply with nothing but that call, or give your answer without it.";
	return "Your reply was empty. Call a tool, or give your answer.";
}

static Call *
add_model_call(const Situation *situation, Decision *decision, const Message *last,
			   CallPurpose purpose)
{
	Call *call = decision_call(decision, CALL_MODEL, purpose, last->step_id, situation->model);

	call->message_id = last->id;
	return call;
}

static bool
overflowed(const Call *call)
{
	return text_equal(call->reason_code, "context_overflow");
}

/* A summary replaces the history only if it is whole.  Each new try reads less. */
static void
take_summary(const Situation *situation, Decision *decision, const Step *step, const Message *last,
			 const Call *call)
{
	if (call->status == CALL_CONFIRMED && !is_unusable(call))
		decision_say(decision, last->step_id, SAYS_SUMMARY,
					 wording_summary(situation, step, json_display(call->result)))
			->call_id = call->id;
	else if (call->status != CALL_CONFIRMED && !overflowed(call))
		decision_fail(decision, last->step_id, call->reason_code, call->reason);
	else if (call->id <= situation->run->retried_after)
		add_model_call(situation, decision, last, PURPOSE_SUMMARISE);
	else if (call->ordinal >= situation->contract->limits.max_retries)
		decision_fail(
			decision, last->step_id, "summary_failed",
			psprintf("The history is too long, and the model gave no complete summary of it.%s%s",
					 spent_cap(call) ? " " : "", spent_cap(call) ? wording_cap_spent : ""));
	else
		add_model_call(situation, decision, last, PURPOSE_SUMMARISE)->ordinal = call->ordinal + 1;
}

static void
ask_model(const Situation *situation, Decision *decision, const Step *step, const Message *last)
{
	const Run *run = situation->run;
	const Call *call = latest_call_after(run, last);
	CallPurpose purpose = step ? PURPOSE_ACT : PURPOSE_PLAN;
	const char *unusable;

	if (call && call_is_open(call))
		return;
	if (call && call->purpose == PURPOSE_SUMMARISE)
		take_summary(situation, decision, step, last, call);
	else if (call && call->kind == CALL_MODEL)
	{
		/* With nothing left to summarise, summarising again would never end. */
		if (overflowed(call) && prompt_can_shrink(situation, step))
			add_model_call(situation, decision, last, PURPOSE_SUMMARISE);
		else
			decision_fail(decision, last->step_id, call->reason_code, call->reason);
	}
	else if ((unusable = too_many_unusable(situation, last->step_id)) != NULL)
		decision_fail(decision, last->step_id, "unusable_replies", unusable);
	else if (makes_progress(situation, decision, last))
		add_model_call(situation, decision, last,
					   prompt_wants_summary(situation, step) ? PURPOSE_SUMMARISE : purpose);
}

/* A run without a plan has nothing to plan again, so its model is simply told. */
static const char *
untold_news(const Run *run)
{
	int told = 0;

	foreach_ptr(const Message, message, run->news ? run->messages : NIL)
		told += message->purpose == SAYS_NEWS;
	return json_as_string(json_at(run->news, told));
}

const Message *
converse(const Situation *situation, Decision *decision, const Step *step)
{
	int64 step_id = step ? step->id : 0;
	const Message *last = run_last_message(situation->run, step_id);
	const Call *reply =
		last && last->role == MESSAGE_ASSISTANT ? run_call(situation->run, last->call_id) : NULL;
	const Message *unanswered = last ? remake_unanswered_reply(situation->run, last) : NULL;

	if (last == NULL)
		decision_say(decision, step_id, SAYS_BRIEF, wording_brief(situation, step));
	else if (unanswered)
		converse_answer_calls(situation, decision, unanswered);
	else if (step && !run_is_planned(situation->run) && untold_news(situation->run))
		decision_say(decision, step_id, SAYS_NEWS, untold_news(situation->run))->call_id =
			last->call_id;
	else if (reply == NULL || reply->detail.finish == FINISH_PAUSED)
		ask_model(situation, decision, step, last);
	else if (is_unusable(reply))
		decision_say(decision, step_id, SAYS_NOTICE, notice_of_unusable(reply))->call_id =
			reply->id;
	else
		return last;
	return NULL;
}
