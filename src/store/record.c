/*
 * record.c
 *		Questions about a run's record in memory.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "store/record.h"
#include "util/amount.h"
#include "util/ids.h"
#include "util/text.h"

/* Each list is in the order of its enum, and ends with NULL. */
const char *const run_status_names[] = {"queued",
										"running",
										"repairing",
										"compensating",
										"waiting_for_approval",
										"waiting_for_input",
										"unresolved",
										"paused",
										"completed",
										"failed",
										"cancelled",
										NULL};
const char *const step_status_names[] = {"pending", "running",	   "passed",	"failed",
										 "skipped", "compensated", "cancelled", NULL};
const char *const message_role_names[] = {"user", "assistant", "tool", NULL};
const char *const message_purpose_names[] = {"brief",	"reply",  "result", "excerpt",
											 "error",	"notice", "repair", "guidance",
											 "summary", "news",	  "replan", NULL};
const char *const queue_stage_names[] = {"ready", "active", "waiting", "slow", NULL};

Run *
run_allocate(MemoryContext parent, int64 id)
{
	MemoryContext memory = AllocSetContextCreate(parent, "harness run", ALLOCSET_SMALL_SIZES);
	Run *run = MemoryContextAllocZero(memory, sizeof(Run));

	run->memory = memory;
	run->id = id;
	return run;
}

bool
run_has_ended(const Run *run)
{
	return run->status >= RUN_COMPLETED;
}

const char *
run_ruling_agent(const Run *run)
{
	return run->undoes != 0 ? json_get_string(run->inherited, "agent") : run->agent;
}

bool
run_is_stopping(const Run *run)
{
	return run->stop_status != RUN_QUEUED;
}

bool
run_is_dry(const Run *run)
{
	return run->dry_root_id != 0;
}

bool
run_has_model(const Run *run)
{
	return run->agent != NULL && run->tool_key == NULL;
}

Call *
run_lone_action(const Run *run)
{
	foreach_newest(Call, call, run->calls)
	{
		if (call_is_action(call) && call->purpose == PURPOSE_ACT && call->id > run->retried_after)
			return call;
	}
	return NULL;
}

bool
run_is_paused(const Run *run)
{
	return run->status == RUN_PAUSED && !text_equal(run->reason_code, PAUSED_BY_CHILD);
}

bool
status_awaits_person(RunStatus status)
{
	return status >= RUN_WAITING_FOR_APPROVAL && status <= RUN_UNRESOLVED;
}

Step *
run_step(const Run *run, int64 id)
{
	foreach_ptr(Step, step, run->steps)
	{
		if (step->id == id)
			return step;
	}
	return NULL;
}

/* The position of the first call whose id is not below "id". */
static int
call_position(const List *calls, int64 id)
{
	int low = 0;
	int high = list_length(calls);

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (((Call *) list_nth(calls, middle))->id < id)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static Call *
find_call(const List *calls, int64 id)
{
	int position = call_position(calls, id);
	Call *call = position < list_length(calls) ? list_nth(calls, position) : NULL;

	return call && call->id == id ? call : NULL;
}

Call *
run_call(const Run *run, int64 id)
{
	return find_call(run->calls, id);
}

Call *
run_delivery(const Run *run, int64 id)
{
	return find_call(run->deliveries, id);
}

static Call *
next_in_line(const Run *run, const Call *delivery)
{
	for (int i = call_position(run->deliveries, delivery->id); i < list_length(run->deliveries);
		 i++)
	{
		Call *next = list_nth(run->deliveries, i);

		if (call_is_open(next) && strcmp(next->name, delivery->name) == 0)
			return next;
	}
	return NULL;
}

void
run_note_delivery(Run *run, Call *delivery)
{
	Call *head = NULL;
	bool is_head;
	Call *successor;
	MemoryContext caller;

	foreach_ptr(Call, other, run->delivery_heads)
	{
		if (strcmp(other->name, delivery->name) == 0)
			head = other;
	}
	is_head = head && head->id == delivery->id;
	if (!is_head && (!call_is_open(delivery) || (head && head->id < delivery->id)))
		return;

	successor = next_in_line(run, delivery);
	caller = MemoryContextSwitchTo(run->memory);
	run->delivery_heads = list_delete_ptr(run->delivery_heads, head);
	if (successor)
		run->delivery_heads = list_insert_nth(
			run->delivery_heads, call_position(run->delivery_heads, successor->id), successor);
	MemoryContextSwitchTo(caller);
}

Message *
run_last_message(const Run *run, int64 step_id)
{
	foreach_newest(Message, message, run->messages)
	{
		if (message->step_id == step_id)
			return message;
	}
	return NULL;
}

Message *
run_reply(const Run *run, int64 model_call_id)
{
	foreach_newest(Message, message, run->messages)
	{
		if (message->role == MESSAGE_ASSISTANT && message->call_id == model_call_id)
			return message;
	}
	return NULL;
}

Call *
run_last_child(const Run *run, const Call *parent, CallPurpose purpose)
{
	foreach_newest(Call, call, run->calls)
	{
		if (call->id <= parent->id)
			break;
		if (call->parent_id == parent->id && call->purpose == purpose)
			return call;
	}
	return NULL;
}

List *
run_children(const Run *run, int64 parent_id)
{
	List *children = NIL;

	for (int i = call_position(run->calls, parent_id); i < list_length(run->calls); i++)
	{
		Call *call = list_nth(run->calls, i);

		if (call->parent_id == parent_id)
			children = lappend(children, call);
	}
	return children;
}

static List *
tickets_of(const List *calls)
{
	List *tickets = NIL;

	foreach_ptr(const Call, call, calls)
	{
		if (call->ticket != 0)
			tickets = ids_append(tickets, call->ticket);
	}
	return tickets;
}

List *
run_tickets(const Run *run)
{
	return tickets_of(run->open_calls);
}

List *
run_delivery_tickets(const Run *run)
{
	return tickets_of(run->deliveries);
}

bool
run_needs_queue(const Run *run)
{
	return !run_has_ended(run) || run->delivery_heads != NIL;
}

const char *
run_message_text(const Run *run, const Message *message)
{
	return message->content ? message->content
							: json_display(run_call(run, message->call_id)->result);
}

int64
run_active_ms(const Run *run, TimestampTz now)
{
	return run->active_ms +
		   (run->active_since ? TimestampDifferenceMilliseconds(run->active_since, now) : 0);
}

void
run_add_up_spending(Run *run)
{
	Numeric cost = NULL;
	MemoryContext caller;

	run->tokens = run->tool_calls = 0;
	foreach_ptr(const Call, call, run->calls)
	{
		run->tokens += call->input_tokens + call->output_tokens;
		run->tool_calls += call_is_action(call) && call->attempts > 0;
		if (call->cost)
			cost = amount_add(cost, call->cost);
	}
	if (cost == run->cost || (cost && run->cost && amount_compare(cost, run->cost) == 0))
		return;
	caller = MemoryContextSwitchTo(run->memory);
	run->cost = amount_copy(cost);
	MemoryContextSwitchTo(caller);
}

int64
run_last_call_id(const Run *run)
{
	return run->calls ? ((const Call *) llast(run->calls))->id : 0;
}

const char *
run_answer(const Run *run)
{
	return run->status == RUN_COMPLETED ? run->last_answer : NULL;
}

const char *
run_shown_reason(const Run *run)
{
	foreach_newest(const Call, call, run->reason ? run->calls : NIL)
	{
		if (call->detail.told && call->reason && strstr(run->reason, call->reason))
			return call->detail.told;
	}
	return run->reason;
}
