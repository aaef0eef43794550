/*
 * fork.c
 *		Forks: dry runs that begin as a past run did.
 */
#include "postgres.h"

#include "apply/apply.h"
#include "decide/shown.h"
#include "engine/fork.h"
#include "store/run.h"
#include "util/text.h"

/* The contract's keys that place a run in the live world, or in time. */
static const char *const keys_of_live_run[] = {"task_id",  "thread_id", "history",
											   "start_at", "continues", "traceparent"};

static void
refuse_change(const char *key, const char *why)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("invalid contract at \"%s\": %s", key, why));
}

/* What the original's starter asked for, with the changes laid over it. */
static Json *
contract_of(const Run *original, const Json *changes, bool is_next_turn)
{
	static const char *const owners[] = {"tenant_id", "user_id"};
	Json *contract = contract_unmerge(definition_agent_version(original->agent_version)->contract,
									  original->contract_json);

	for (size_t i = 0; i < lengthof(keys_of_live_run); i++)
	{
		if (json_get(changes, keys_of_live_run[i]))
			refuse_change(keys_of_live_run[i], "it does not apply to a fork");
		json_remove(contract, keys_of_live_run[i]);
	}
	for (size_t i = 0; i < lengthof(owners); i++)
	{
		const Json *owner = json_get(original->contract_json, owners[i]);

		if (json_get(changes, owners[i]) && !json_equal(json_get(changes, owners[i]), owner))
			refuse_change(owners[i], "a fork has its original's");
		json_set(contract, owners[i], owner);
	}
	if (json_get(changes, "dry_run") && !json_get_bool(changes, "dry_run"))
		refuse_change("dry_run", "a fork is always a dry run");
	if (json_get(contract, "budget"))
		json_remove(json_get(contract, "budget"), "deadline_at");
	json_remove(contract, "attachments");
	if (original->messages == NIL)
		json_set(contract, "history", json_get(original->contract_json, "history"));
	if (original->contract->on_failure == ON_FAILURE_KEEP_CONFIRMED)
		json_set_string(contract, "on_failure", "keep_confirmed");
	if (is_next_turn)
		json_remove(contract, "plan");
	json_foreach(value, changes)
		json_set(contract, json_key(value, changes), value);
	return json_set_bool(contract, "dry_run", true);
}

/* All that a model was shown up to that message of the run, and perhaps the message itself. */
static Json *
prelude_to(const Run *original, const Message *last, bool includes_last)
{
	Run then = *original;
	Json *prelude = json_new_array();
	List *shown;

	then.messages = NIL;
	foreach_ptr(Message, message, original->messages)
	{
		if (message->id <= last->id)
			then.messages = lappend(then.messages, message);
	}
	shown = shown_messages(&then, run_step(original, last->step_id));
	foreach_ptr(const Message, message, includes_last ? shown : list_delete_last(shown))
		json_push(prelude, shown_message_to_json(message));
	return prelude;
}

static bool
is_reply(const Message *message)
{
	return message->role == MESSAGE_ASSISTANT;
}

static Json *
replies_up_to(const Run *original, int64 at)
{
	Json *replies = json_new_array();

	foreach_ptr(const Message, message, original->messages)
	{
		const Call *call = run_call(original, message->call_id);
		Json *reply;

		/* The run's final answer is not replayed, or the fork would have nothing left to try. */
		if (!is_reply(message) || message->id > at ||
			(message == llast(original->messages) && !message->tool_calls))
			continue;
		reply = shown_message_to_json(message);
		json_set_bool(reply, "is_cut_off", call->detail.finish == FINISH_LENGTH);
		json_push(replies, json_set_string(reply, "model", call->name));
	}
	return replies;
}

/* The files that came with the news of that number.  The goal counts as number 0. */
static Json *
files_with(const Run *original, int news)
{
	Json *files = NULL;

	json_foreach(description, original->attachments)
	{
		if (json_get_int(description, "news", 0) == news)
			files = json_push(files ? files : json_new_array(), description);
	}
	return files;
}

/* A run with a plan gets no message for its news, so there the time says when it came. */
static Json *
news_of(const Run *original)
{
	List *told = NIL;
	Json *all = json_new_array();

	foreach_ptr(Message, message, original->messages)
	{
		if (message->purpose == SAYS_NEWS)
			told = lappend(told, message);
	}
	foreach_ptr(const Event, event, original->news ? store_events_after(original->id, 0) : NIL)
	{
		const Message *telling =
			json_length(all) < list_length(told) ? list_nth(told, json_length(all)) : NULL;
		Json *news = json_copy(event->data);
		int replies = 0;

		if (strcmp(event->type, "run.message") != 0)
			continue;
		foreach_ptr(const Message, message, original->messages)
			replies += is_reply(message) && (telling ? message->id < telling->id
													 : message->created_at <= event->created_at);
		json_set(news, "attachments", files_with(original, json_length(all) + 1));
		json_push(all, json_set_int(news, "after", replies));
	}
	return all;
}

static const Message *
message_of(const Run *run, int64 id)
{
	foreach_ptr(const Message, message, run->messages)
	{
		if (message->id == id)
			return message;
	}
	return NULL;
}

Fork *
fork_prepare(int64 run_id, int64 at, const AgentDef *agent, const Json *changes)
{
	Run *original = run_allocate(CurrentMemoryContext, run_id);
	Fork *fork = palloc0(sizeof(Fork));
	const Message *last;

	store_load(list_make1(original));
	if (!run_has_model(original) || original->parent_call_id != 0)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot fork run " INT64_FORMAT, run_id),
				run_has_model(original)
					? errdetail("It is a child run. Fork its parent, run " INT64_FORMAT ".",
								original->parent_id)
					: errdetail("It is an undo or a call of call_tool(), and has no model."));

	/* This reads the thread. */
	batch_situation(batch_begin(list_make1(original), true), original);
	last = message_of(original, at);

	fork->original = original;
	fork->agent = agent ? agent : definition_require_agent(original->agent);
	fork->is_next_turn = last != NULL && json_get(changes, "user_goal") != NULL;
	fork->contract = contract_of(original, changes, fork->is_next_turn);
	fork->attachments = fork->is_next_turn ? NULL : files_with(original, 0);
	fork->taken = json_new_object();
	if (fork->is_next_turn)
	{
		/* No provider takes a call without its result. */
		foreach_ptr(const Message, message, original->messages)
		{
			if (message->id > last->id && message->step_id == last->step_id &&
				message->role != MESSAGE_TOOL)
				break;
			if (message->id > last->id && message->step_id == last->step_id)
				last = message;
		}
		json_set(fork->taken, "prelude", prelude_to(original, last, last->tool_calls == NULL));
	}
	else if (original->messages != NIL)
	{
		json_set(fork->taken, "prelude", prelude_to(original, linitial(original->messages), false));
		json_set(fork->taken, "replies", replies_up_to(original, at));
		json_set(fork->taken, "news", news_of(original));
	}
	return fork;
}

static int
count_replies(const Run *run)
{
	int count = 0;

	foreach_ptr(const Message, message, run->messages)
		count += is_reply(message);
	return count;
}

ModelReply *
fork_recorded_reply(const Run *run, const Call *call, int64 *recorded_id, const char **author)
{
	const Json *replies = json_get(run->fork, "replies");
	const Json *recorded =
		replies && call_converses(call) ? json_at(replies, count_replies(run)) : NULL;
	ModelReply *reply;

	if (recorded == NULL)
		return NULL;
	*recorded_id = json_get_int(recorded, "call", 0);
	*author = json_get_string(recorded, "origin");
	reply = palloc0(sizeof(ModelReply));
	reply->text = json_get_string(recorded, "text");
	json_foreach(stored, json_get(recorded, "tool_calls"))
	{
		ModelToolCall *tool_call = palloc(sizeof(ModelToolCall));

		*tool_call = (ModelToolCall){json_get_string(stored, "id"), json_get_string(stored, "name"),
									 json_get_string(stored, "arguments")};
		reply->tool_calls = lappend(reply->tool_calls, tool_call);
	}
	reply->native =
		model_restore_native(json_get(recorded, "native"), reply->text, reply->tool_calls);
	reply->finish = json_get_bool(recorded, "is_cut_off") ? MODEL_FINISH_LENGTH
					: reply->tool_calls					  ? MODEL_FINISH_TOOL_CALLS
														  : MODEL_FINISH_STOP;
	return reply;
}

bool
fork_reply_was_anothers(const Run *run, const Call *call)
{
	json_foreach(reply, json_get(run->fork, "replies"))
	{
		if (json_get_int(reply, "call", 0) == call->detail.recorded)
			return !text_equal(json_get_string(reply, "model"), call->name);
	}
	return false;
}

/*
 * News cancels the calls that have yet to be made, so it waits for their results.  A
 * fork that answers sooner than its original is sent the next news then.
 */
const Json *
fork_due_news(const Run *run)
{
	const Json *next = json_at(json_get(run->fork, "news"), json_length(run->news));
	const Message *last = next && run->messages ? llast(run->messages) : NULL;
	const Step *step = last ? run_step(run, last->step_id) : NULL;

	if (last == NULL || last->tool_calls || run->open_calls != NIL || run_is_stopping(run))
		return NULL;
	if (count_replies(run) >= json_get_int(next, "after", 0) ||
		(is_reply(last) && step && step->is_final))
		return next;
	return NULL;
}
