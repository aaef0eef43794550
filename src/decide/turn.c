/*
 * turn.c
 *		What a new turn of a chat means for the calls that earlier turns left pending.
 *
 * Whoever decides on a call must know all that the user has written since.  So new
 * words end a pending approval: it is asked anew with them, unless the judge finds
 * in them a yes or a no.  And a new call of the same tool replaces the old one,
 * since "make that 50" must not end in both.
 */
#include "postgres.h"

#include "decide/internal.h"
#include "gate/approval.h"
#include "store/history.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/text.h"

/* The judge must read all of a reply, since a condition may come at its end. */
#define MAX_READ_BYTES 2000
#define MAX_SHOWN_BYTES 2000

#define ALREADY_PENDING "already_pending"

static List *
other_runs(const Run *run)
{
	return run->history ? run->history->runs : NIL;
}

static bool
is_call_of(const Call *call, const ToolDef *tool, const Json *args)
{
	return call->purpose == PURPOSE_ACT && call->args && text_equal(call->name, tool->name) &&
		   json_equal(value_unbind(tool, call->args), value_unbind(tool, args));
}

/* The status is CALL_INTENDED unless the call is refused for repeating one of another run. */
Outcome
turn_screen(const Run *run, const ToolDef *tool, const Json *args)
{
	foreach_ptr(const Run, other, other_runs(run))
	{
		foreach_ptr(const Call, call, other->calls)
		{
			const Call *approval;

			if ((!call_is_open(call) && call->finished_at < run->created_at) ||
				!is_call_of(call, tool, args))
				continue;
			approval = run_last_child(other, call, PURPOSE_APPROVE);

			/* A typed yes counts only right after the question, so that can be put again. */
			if (approval && call_is_open(approval) && approval->detail.has_reader &&
				approval_is_confirmation(approval) && other->id < run->id)
				continue;
			if (call_is_open(call))
				return outcome_of(
					CALL_BLOCKED, ALREADY_PENDING,
					"The same call, made earlier in this conversation, is still waiting for "
					"a person. It was not made again.");

			/* The goal was written while that call was pending, so it does not ask for a second. */
			if (approval && call->wrote && call->status == CALL_CONFIRMED && !tool->repeatable &&
				run->news == NULL)
				return outcome_of(
					CALL_BLOCKED, "duplicate",
					"The same call was pending when the user last wrote, and has since been made. "
					"It was not made again.");
		}
	}
	return outcome_of(CALL_INTENDED, NULL, NULL);
}

/* A model that repeats a pending call shows that it is still wanted, beside any other. */
static bool
is_replaced(const Run *run, const Decision *decision, const Call *pending)
{
	const ToolDef *tool = definition_tool(pending->name);
	bool has_successor = false;

	foreach_ptr(const Call, action, decision->actions)
		has_successor |=
			action->status == CALL_INTENDED && strcmp(action->name, pending->name) == 0;
	if (!has_successor || tool == NULL || (tool->kind != TOOL_AGENT && !tool_writes(tool)))
		return false;

	foreach_ptr(const Call, action, list_concat_copy(run->calls, decision->actions))
	{
		if (text_equal(action->reason_code, ALREADY_PENDING) &&
			is_call_of(action, tool, pending->args))
			return false;
	}
	return true;
}

/* Has this run had words from the user since that call was asked for? */
static bool
has_newer_words(const Run *run, const Call *pending)
{
	foreach_newest(const Message, message, run->messages)
	{
		if (message->purpose == SAYS_NEWS && message->id > pending->message_id)
			return true;
	}
	return pending->run_id < run->id;
}

void
turn_replace_pending(const Run *run, Decision *decision)
{
	foreach_ptr(const Run, other, other_runs(run))
	{
		foreach_ptr(Call, call, other->calls)
		{
			if (call->status == CALL_INTENDED && call->purpose == PURPOSE_ACT &&
				call_is_action(call) && has_newer_words(run, call) &&
				is_replaced(run, decision, call))
				decision->replaced = lappend(decision->replaced, call);
		}
	}
}

/* A new id keeps out the decision of somebody who has read only the old approval. */
static void
ask_anew(Decision *decision, const Call *approval)
{
	Call *draft = approval_draft_again(approval);

	json_foreach(words, approval->detail.unread)
		approval_add_words(draft, text_clip(json_get_string(words, "text"), MAX_SHOWN_BYTES));
	decision_end_call(decision, approval,
					  outcome_of(CALL_STALE, "stale", "The user has written since it was asked."));
	decision->calls = lappend(decision->calls, draft);
}

static void
ask_judge(const Situation *situation, Decision *decision, const Call *approval, const Json *text)
{
	Call *check =
		decision_call(decision, CALL_MODEL, PURPOSE_CHECK, approval->step_id, situation->judge);

	check->parent_id = approval->id;
	check->args = text;
	check->detail = (CallDetail){.criterion = "The user's reply agrees to the pending call",
								 .criterion_kind = "reply",
								 .scope = SCOPE_ACTION};
}

/*
 * A "yes" confirms the call only if it is the first thing that the user wrote after being
 * asked.  Otherwise it may be the answer to something else.
 */
static bool
answers_the_question(const Call *approval, const Json *words)
{
	return approval_is_confirmation(approval) && approval->detail.said_since == NULL &&
		   json_get_int(words, "at", 0) > approval->created_at;
}

static void
confirm(const Run *run, Decision *decision, const Call *approval, const char *text)
{
	Outcome outcome = outcome_confirmed(NULL);

	outcome.detail =
		(CallDetail){.decided_by = run->started_by, .actor = run->user_id, .comment = text};
	decision_end_call(decision, approval, outcome);
}

/* The turn that brought the words answers them, so this run has nothing more to say. */
static void
withdraw(Decision *decision)
{
	decision->ending = palloc(sizeof(Ending));
	*decision->ending = (Ending){RUN_CANCELLED, SUPERSEDED,
								 "The user took the pending call back, so it was not made.",
								 .compensate = json_new_bool(false)};
}

void
turn_read_words(const Situation *situation, Decision *decision, const Call *approval)
{
	const Json *words = json_at(approval->detail.unread, 0);
	const Json *text = json_get(words, "text");
	const Call *check = run_last_child(situation->run, approval, PURPOSE_CHECK);
	bool is_for_judge = approval->detail.has_reader && situation->judge &&
						json_length(approval->detail.unread) == 1 &&
						json_get_bool(words, "is_typed") && strlen(text->text) <= MAX_READ_BYTES;
	Verdict verdict = is_for_judge && check ? check->verdict : VERDICT_NONE;

	if (is_for_judge && check == NULL)
		ask_judge(situation, decision, approval, text);
	else if (check && call_is_open(check))
		return;
	else if (verdict == VERDICT_PASS && answers_the_question(approval, words))
		confirm(situation->run, decision, approval, text->text);
	else if (json_get_bool(words, "is_news"))
		decision->news = text->text;
	else if (verdict == VERDICT_FAIL)
		withdraw(decision);
	else
		ask_anew(decision, approval);
}
