/*
 * prompt.c
 *		Assembles a model's request from the record.
 *
 * The system prompt and the tools are fixed for a step, and messages are only
 * appended, so each request begins with the bytes of the one before.  Where
 * that cannot hold, as between the runs of a thread, a running hash shows which
 * replies have lost the prefix that their signatures were made for.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "utils/memutils.h"

#include "decide/attachment.h"
#include "decide/prerequisite.h"
#include "decide/prompt.h"
#include "decide/replan.h"
#include "decide/shown.h"
#include "decide/wording.h"
#include "gate/scope.h"
#include "util/text.h"

/* For the judge and the summariser, when the window is not known or is huge. */
#define MOST_REVIEW_TOKENS 100000
#define LEAST_REVIEW_TOKENS 256
#define REVIEW_OVERHEAD_TOKENS 400
#define TOKENS_PER_MESSAGE 8
#define LEAST_SUMMARY_WORDS 20

/* The members of a ModelMessage that a reply has for the model that wrote it. */
typedef struct Replay
{
	List *tool_calls;
	const Json *native;
	const Json *written;
} Replay;

char *
prompt_author(const ModelDef *model)
{
	return model->server ? psprintf("%s/%s", model->server, model->model) : pstrdup(model->name);
}

bool
prompt_can_shrink(const Situation *situation, const Step *step)
{
	foreach_ptr(const Message, message, shown_messages(situation->run, step))
	{
		if (message->role == MESSAGE_ASSISTANT)
			return true;
	}
	return false;
}

static ModelMessage *
add_message(ModelRequest *request, ModelRole role, const char *text)
{
	ModelMessage *message = palloc0(sizeof(ModelMessage));

	message->role = role;
	message->text = text;
	request->messages = lappend(request->messages, message);
	return message;
}

/*
 * Turns that were written before the call with this id go without their
 * reasoning.  A provider refuses reasoning that it cannot verify, and then takes
 * what it writes afterwards; one that refuses twice takes none at all.
 */
static int64
reasoning_refused_before(const Run *run, const ModelDef *model)
{
	int64 refusal = 0;

	foreach_ptr(const Call, call, run->calls)
	{
		if (call->kind == CALL_MODEL && text_equal(call->reason_code, REPLAY_REFUSED) &&
			strcmp(call->name, model->name) == 0)
			refusal = refusal == 0 ? call->id : PG_INT64_MAX;
	}
	return refusal;
}

/* Another model gets ids of our own: nine letters and digits, which every provider takes. */
static List *
calls_of_reply(const Message *reply, bool keeps_ids)
{
	List *calls = NIL;

	json_foreach(stored, reply->tool_calls)
	{
		ModelToolCall *call = palloc(sizeof(ModelToolCall));

		call->id = keeps_ids ? json_get_string(stored, "id")
							 : psprintf("%06x%03x", (unsigned int) (reply->id & 0xFFFFFF),
										list_length(calls));
		call->name = json_get_string(stored, "name");
		call->arguments = json_get_string(stored, "arguments");
		calls = lappend(calls, call);
	}
	return calls;
}

/* Every later request has the reply in the same form, so that is kept with it. */
static const Replay *
replay_of(Message *reply)
{
	MemoryContext caller;
	Replay *replay;

	if (reply->replay != NULL)
		return reply->replay;
	caller = MemoryContextSwitchTo(GetMemoryChunkContext(reply));
	replay = palloc(sizeof(Replay));
	replay->tool_calls = calls_of_reply(reply, true);
	replay->native = model_restore_native(reply->native, reply->text, replay->tool_calls);
	replay->written = model_write_native(replay->native);
	MemoryContextSwitchTo(caller);
	reply->replay = replay;
	return replay;
}

static ModelMessage *
add_reply(ModelRequest *request, Message *reply, bool is_replayed, uint64 prefix)
{
	ModelMessage *message = add_message(request, MODEL_ROLE_ASSISTANT, reply->text);
	const Replay *replay = is_replayed && reply->native ? replay_of(reply) : NULL;

	message->tool_calls = replay ? replay->tool_calls : calls_of_reply(reply, false);
	message->native = replay ? replay->native : NULL;
	message->written = replay ? replay->written : NULL;
	message->detached = reply->prefix != (int64) prefix;
	message->estimate = replay && !message->detached ? &reply->estimate : NULL;
	return message;
}

static uint64
hash_message(uint64 hash, const Message *message)
{
	return message->is_retold ? text_hash(message->text, hash) : hash_combine64(hash, message->id);
}

static uint64
add_conversation(ModelRequest *request, const Run *run, const Step *step, const ModelDef *model,
				 uint64 hash)
{
	List *messages = shown_messages(run, step);
	const char *author = prompt_author(model);
	int64 refusal = reasoning_refused_before(run, model);
	Showing *showing = attachments_choose(run, model, messages, request);

	for (int i = 0; i < list_length(messages);)
	{
		Message *stored = list_nth(messages, i++);
		bool is_replayed = text_equal(stored->author, author) && stored->call_id >= refusal;
		ModelMessage *message = stored->role == MESSAGE_ASSISTANT
									? add_reply(request, stored, is_replayed, hash)
									: add_message(request, MODEL_ROLE_USER, stored->text);

		hash = attachments_show(showing, stored, message, hash_message(hash, stored));
		foreach_ptr(const ModelToolCall, call, message->tool_calls)
		{
			Message *next = list_nth(messages, i++);
			ModelMessage *result = add_message(request, MODEL_ROLE_TOOL, next->text);

			Assert(next->role == MESSAGE_TOOL);
			result->tool_call_id = call->id;
			result->estimate = &next->estimate;
			result->is_error = next->purpose == SAYS_ERROR;
			hash = attachments_show(showing, next, result, hash_message(hash, next));
		}
	}
	return hash;
}

/* What a reply in that conversation may be: calls of these tools, or an answer of this schema. */
static ModelRequest *
offer(const Run *run, const Step *step, const List *tools)
{
	ModelRequest *request = palloc0(sizeof(ModelRequest));

	foreach_ptr(const ToolDef, tool, tools)
	{
		ModelTool *offered = palloc(sizeof(ModelTool));

		*offered = (ModelTool){tool->name, tool->description, tool->flat_schema};
		request->tools = lappend(request->tools, offered);
	}
	if (step == NULL)
		request->output_schema = replan_schema(run);
	else if (step->is_final)
		request->output_schema = run->contract->output_schema;
	return request;
}

ModelRequest *
prompt_offer(const Run *run, const Call *call)
{
	const Step *step = run_step(run, call->step_id);
	ModelRequest *request;

	if (!call_converses(call))
		return palloc0(sizeof(ModelRequest));
	request = offer(run, step, step ? scope_tools(run, step->plan) : NIL);
	foreach_ptr(const Message, message, shown_messages(run, step))
	{
		if (message->role != MESSAGE_ASSISTANT)
			add_message(request, MODEL_ROLE_USER, message->text);
	}
	return request;
}

/* All of a step's request but its messages. */
static ModelRequest *
frame_request(const Situation *situation, const Step *step, const char *author, uint64 *hash)
{
	List *tools = prerequisites_ready_tools(situation->run, step);
	ModelRequest *request = offer(situation->run, step, tools);
	const char *system = wording_system(situation);

	*hash = text_hash(system, text_hash(author, 0));
	request->system = *system ? system : NULL;
	foreach_ptr(const ToolDef, tool, tools)
		*hash = hash_combine64(text_hash(tool->name, *hash), tool->version);
	return request;
}

static ModelRequest *
conversation_request(const Situation *situation, const Step *step, const ModelDef *model,
					 int64 *prefix)
{
	uint64 hash;
	ModelRequest *request = frame_request(situation, step, prompt_author(model), &hash);

	*prefix = (int64) add_conversation(request, situation->run, step, model, hash);

	/* Without tools, the first reply is the answer. */
	request->is_last = request->tools == NIL && list_length(request->messages) == 1 &&
					   situation->run->thread_id == NULL;
	return request;
}

static int64
room_for_prompt(const ModelDef *model)
{
	return model->context_tokens - Min(model->max_output_tokens, model->context_tokens / 4);
}

/*
 * A cheap, high estimate of the request's size.  A message without an estimate counts one token
 * for each byte.
 */
static int64
rough_tokens(const Situation *situation, const Step *step)
{
	uint64 hash;
	int64 tokens = model_estimate_prompt(frame_request(situation, step, NULL, &hash));

	foreach_ptr(const Message, message, shown_messages(situation->run, step))
	{
		tokens += attachments_likely_tokens(message);
		if (message->estimate != 0)
			tokens += message->estimate;
		else
			tokens += TOKENS_PER_MESSAGE +
					  (int64) (strlen(message->text) + strlen(json_write(message->native)) +
							   strlen(json_write(message->tool_calls)));
	}
	return tokens;
}

static bool
prompt_nears_window(const Situation *situation, const Step *step)
{
	const ModelDef *model = definition_model(situation->model);
	const ModelRequest *request;
	int64 prefix;

	if (model == NULL || model->context_tokens == 0 ||
		2 * rough_tokens(situation, step) <= room_for_prompt(model))
		return false;
	request = conversation_request(situation, step, model, &prefix);
	return model_estimate_prompt(request) - attachments_margin(request) > room_for_prompt(model);
}

/* A summary repeats the first message and keeps the last turn, so those free no room. */
bool
prompt_wants_summary(const Situation *situation, const Step *step)
{
	int64 freed = 0;
	int64 last_turn = 0;

	if (!prompt_nears_window(situation, step))
		return false;
	foreach_ptr(const Message, message, list_copy_tail(shown_messages(situation->run, step), 1))
	{
		if (message->role == MESSAGE_ASSISTANT)
		{
			freed += last_turn;
			last_turn = 0;
		}
		last_turn +=
			TOKENS_PER_MESSAGE + model_estimate_text(message->text) +
			attachments_likely_tokens(message) +
			(message->tool_calls ? model_estimate_text(json_write(message->tool_calls)) : 0);
	}
	return freed > situation_page_tokens(situation) / 2;
}

static int64
review_tokens(const ModelDef *model)
{
	if (model->context_tokens == 0)
		return MOST_REVIEW_TOKENS;
	return Min(Max(room_for_prompt(model) - REVIEW_OVERHEAD_TOKENS, LEAST_REVIEW_TOKENS),
			   MOST_REVIEW_TOKENS);
}

/*
 * A conversation that overflowed is too long to be read whole, whatever the window is said to
 * be.
 */
static char *
summary_question(const Situation *situation, const Call *call, const ModelDef *model)
{
	const Step *step = run_step(situation->run, call->step_id);
	int64 tokens = review_tokens(model);
	int64 shrinking = Min(call->ordinal, 8); /* each try reads half, and is to write half */
	int64 prefix;

	if (!prompt_nears_window(situation, step))
		tokens =
			Min(tokens,
				model_estimate_prompt(conversation_request(situation, step, model, &prefix)) / 2);
	return wording_summariser(
		situation, shown_messages(situation->run, step), tokens >> shrinking,
		Max((model->max_output_tokens / 3) >> shrinking, LEAST_SUMMARY_WORDS));
}

ModelRequest *
prompt_build(const Situation *situation, const Call *call, const ModelDef *model, int64 *prefix)
{
	ModelRequest *request;

	*prefix = 0;
	if (call_converses(call))
		return conversation_request(situation, run_step(situation->run, call->step_id), model,
									prefix);

	request = palloc0(sizeof(ModelRequest));
	request->is_last = true;
	if (call->purpose == PURPOSE_SUMMARISE)
	{
		request->system = wording_summariser_system;
		add_message(request, MODEL_ROLE_USER, summary_question(situation, call, model));
	}
	else if (call_checks_claim(call))
	{
		request->system = wording_claim_system;
		request->output_schema = wording_claim_schema();
		add_message(request, MODEL_ROLE_USER, wording_claim(situation, call, review_tokens(model)));
	}
	else
	{
		bool reads_reply = run_call(situation->run, call->parent_id)->kind == CALL_PERSON;

		request->system = reads_reply ? wording_reader_system : wording_judge_system;
		request->output_schema = wording_verdict_schema();
		add_message(request, MODEL_ROLE_USER,
					reads_reply ? wording_reader(situation, call, review_tokens(model))
								: wording_judge(situation, call, review_tokens(model)));
		if (!reads_reply)
			attachments_show_to_judge(situation->run, model,
									  review_tokens(model) - model_estimate_prompt(request),
									  request);
	}
	return request;
}
