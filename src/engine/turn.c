/*
 * turn.c
 *		Brings what a user writes to the approvals that are pending in their thread.
 *
 * The words travel as a "hear" command, once they have passed the start guards.
 * decide/turn.c says what comes of them.
 */
#include "postgres.h"

#include "decide/replan.h"
#include "engine/command.h"
#include "engine/stop.h"
#include "engine/turn.h"
#include "gate/approval.h"
#include "store/thread.h"

Json *
turn_set_origin(Json *command, TimestampTz at, bool is_typed)
{
	return json_set_bool(json_set_int(command, "at", at), "is_typed", is_typed);
}

static Json *
new_words(const char *text, TimestampTz at, bool is_typed)
{
	return turn_set_origin(json_set_string(command_new("hear"), "text", text), at, is_typed);
}

void
turn_tell_thread(Batch *batch, const Situation *situation, const Decision *decision)
{
	const Run *run = situation->run;

	foreach_ptr(int64, id, decision->tells_thread ? situation->unaware : NIL)
		apply_post(
			batch, *id,
			json_set_int(new_words(run->contract->user_goal, run->created_at, run->parent_id == 0),
						 "turn", run->id));
	foreach_ptr(const Call, action, decision->replaced)
		apply_post(batch, action->run_id,
				   json_set_int(command_new("withdraw"), "call", action->id));
}

/* The words answer this run, so they confirm nothing in another. */
void
turn_tell_others(Batch *batch, const Run *run, const char *text)
{
	foreach_ptr(int64, id, run->thread_id ? thread_open_turns(run) : NIL)
		apply_post(batch, *id, new_words(text, 0, false));
}

static void
add_unread(Run *run, Call *approval, const Json *words)
{
	Json *unread = approval->detail.unread ? json_copy(approval->detail.unread) : json_new_array();

	apply_notes(run, approval, NULL, &(CallDetail){.unread = json_push(unread, words)});
}

/* A turn tells its goal again whenever it is advanced, until it finds that it was heard. */
void
turn_hear(Batch *batch, Run *run, const Json *words)
{
	int64 turn = run->thread_id ? json_get_int(words, "turn", 0) : 0;

	if (turn != 0 && turn <= run->heard_turn)
		return;
	if (turn != 0)
	{
		apply_heard_turn(run, turn);
		apply_post(batch, turn, command_new("wake"));
	}
	command_children(batch, run, words);
	foreach_ptr(Call, call, run->open_calls)
	{
		if (approval_heeds_user(run, call))
			add_unread(run, call, words);
	}
}

void
turn_withdraw(Batch *batch, Run *run, const Json *command)
{
	const Call *action = run_call(run, json_get_int(command, "call", 0));

	if (action && action->status == CALL_INTENDED)
		stop_run(
			batch, run,
			&(Ending){
				RUN_CANCELLED, SUPERSEDED,
				psprintf(
					"A later call of %s replaced the pending one, and no pending call of that turn was made. "
					"Whatever is still wanted must be asked for again.",
					action->name),
				.compensate = json_new_bool(false)});
}

static bool
has_begun_to_plan(const Run *run)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->purpose == PURPOSE_CHECK)
			return true;
	}
	return run->steps != NIL || run->messages != NIL;
}

/* A run that has not begun to plan or work finds the news in its first brief. */
void
turn_interrupt(Batch *batch, Run *run, const char *message)
{
	apply_new_intent(run);
	if (run_is_stopping(run) || !has_begun_to_plan(run))
		return;
	if (run_is_planned(run))
		apply_replan(run, message);
	stop_stale_calls(batch, run, "A new message came before it was made.");
}

static Call *
confirmation_to_type(const Run *run)
{
	foreach_ptr(Call, call, run->open_calls)
	{
		if (call->detail.has_reader && approval_is_confirmation(call) &&
			call->detail.unread == NULL)
			return call;
	}
	return NULL;
}

void
turn_take_news(Batch *batch, Run *run, const Json *command)
{
	const char *message = json_get_string(command, "message");
	Json *words =
		new_words(message, json_get_int(command, "at", 0), json_get_bool(command, "is_typed"));
	Call *confirmation = confirmation_to_type(run);

	apply_news(batch, run, message, json_get(command, "attachments"));
	command_children(batch, run, words);

	turn_tell_others(batch, run, message);

	if (confirmation)
		add_unread(run, confirmation, json_set_bool(json_copy(words), "is_news", true));
	else
		turn_interrupt(batch, run, message);
}
