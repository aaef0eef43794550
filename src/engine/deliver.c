/*
 * deliver.c
 *		Takes a run's events to the hooks that want them.
 *
 * Each hook has its own line in each run, of which only the head is attempted.
 * That keeps the events in order, and keeps a failing hook out of the others' way.
 */
#include "postgres.h"

#include "commands/async.h"
#include "foreign/foreign.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "apply/delivery.h"
#include "engine/attempt.h"
#include "engine/deliver.h"
#include "engine/shortage_wait.h"
#include "function/role.h"
#include "gate/gate.h"
#include "hook/payload.h"
#include "report/event.h"
#include "shmem/pause.h"
#include "shmem/wake.h"
#include "store/delivery.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/backoff.h"
#include "util/settings.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define FIRST_BACKOFF_MS 500
#define LONGEST_BACKOFF_MS (INT64CONST(1000) * 10 * SECS_PER_MINUTE)
#define LONGEST_RETRY_AFTER_MS (INT64CONST(1000) * SECS_PER_HOUR)

/*
 * A delivery's time for retries may run out while it waits behind others, or while the server
 * is down.  It still gets this many attempts.
 */
#define FEWEST_ATTEMPTS 3

/*
 * No run begins once harness.max_in_flight requests are open.  So that a server which never
 * answers cannot cause that, its deliveries get only one share of the limit.
 */
#define SHARES_OF_REQUESTS 16
#define SHORTEST_WAIT_FOR_ROOM_MS 50

#define MAX_REASON_BYTES 2000

/* NOTIFY_PAYLOAD_MAX_LENGTH, which is private to async.c. */
#define MAX_PAYLOAD_BYTES (BLCKSZ - NAMEDATALEN - 128 - 1)

static Event *
event_of(const Call *delivery)
{
	Event *event = palloc(sizeof(Event));

	*event = (Event){.run_id = delivery->run_id,
					 .id = json_get_int(delivery->args, "id", 0),
					 .type = json_get_string(delivery->args, "type"),
					 .data = json_get(delivery->args, "data"),
					 .created_at = delivery->created_at};
	return event;
}

/* The list of hooks is cached, while a lookup of a name that is undefined reads the table. */
const HookDef *
deliver_hook(const Run *run, const Call *delivery)
{
	foreach_ptr(const HookDef, hook, definition_hooks())
	{
		if (strcmp(hook->name, delivery->name) == 0 &&
			hook_wants(hook, run->agent, json_get_string(delivery->args, "type")))
			return hook;
	}
	return NULL;
}

static bool
has_timed_out(const Call *delivery)
{
	return delivery->attempts > 0 && text_equal(delivery->reason_code, "timeout");
}

/*
 * A run cannot advance while a hook's function executes for it.  So a function that timed out
 * is not tried again until the run has ended or awaits a person.
 */
static bool
awaits_idle_run(const Run *run, const Call *delivery)
{
	const HookDef *hook;

	if (!has_timed_out(delivery) || run_has_ended(run) || status_awaits_person(run->status))
		return false;
	hook = deliver_hook(run, delivery);
	return hook && hook->function;
}

/* Each hook's oldest open delivery, unless that is in flight or cannot be attempted. */
static List *
heads_of_lines(const Batch *batch, const Run *run)
{
	List *heads = NIL;

	foreach_ptr(Call, delivery, batch_may_call(batch, run) ? run->delivery_heads : NIL)
	{
		if (delivery->ticket == 0 && !awaits_idle_run(run, delivery))
			heads = lappend(heads, delivery);
	}
	return heads;
}

static int64
backoff_ms(int64 failures, int64 retry_after_ms)
{
	int64 own_ms = backoff_after_failures(failures, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);

	return Max(own_ms, Min(retry_after_ms, LONGEST_RETRY_AFTER_MS));
}

static bool
is_out_of_time(const Batch *batch, const Call *delivery)
{
	return delivery->attempts >= FEWEST_ATTEMPTS &&
		   batch->now - delivery->started_at >= harness_delivery_retry_s * USECS_PER_SEC;
}

static void
take_reply(Batch *batch, Run *run, Call *delivery, const HookReply *reply)
{
	Outcome outcome = outcome_confirmed(NULL);
	TimestampTz due_at = 0;

	if (!reply->delivered)
		outcome =
			outcome_of(CALL_FAILED, reply->reason_code, text_clip(reply->reason, MAX_REASON_BYTES));
	if (!reply->delivered && reply->retryable && !is_out_of_time(batch, delivery))
	{
		outcome.status = CALL_INTENDED;
		due_at = TimestampTzPlusMilliseconds(batch->now,
											 backoff_ms(delivery->attempts, reply->retry_after_ms));
	}
	apply_delivery_outcome(batch, run, delivery, outcome, due_at);
}

void
deliver_record(Batch *batch, Run *run, Call *delivery, Outcome outcome)
{
	const char *code =
		text_equal(outcome.reason_code, "tool_error") ? "hook_error" : outcome.reason_code;
	bool is_hopeless = text_equal(code, "crashed") || text_equal(code, "too_deep");

	apply_delivery_attempt(batch, run, delivery, NULL, 0);
	take_reply(
		batch, run, delivery,
		&(HookReply){outcome.status == CALL_CONFIRMED, !is_hopeless, -1, code, outcome.reason});
	wake_watchers_at_commit(run->id);
}

typedef struct RequestDraft
{
	const HookDef *hook;
	const Run *run;
	const Call *delivery;
	const char *problem;
	HttpRequest *request;
} RequestDraft;

static void
write_request(void *argument)
{
	RequestDraft *draft = argument;

	draft->request = hook_request(draft->hook, draft->run, event_of(draft->delivery),
								  draft->delivery->detail.key, &draft->problem);
}

static bool
has_room(const Batch *batch, const HookDef *hook)
{
	Oid server = get_foreign_server_oid(hook->server, true);
	int open = batch->count_deliveries(server);

	foreach_ptr(const Outbound, outbound, batch->requests)
		open += outbound->request->server == server;
	return open < Max(harness_max_in_flight / SHARES_OF_REQUESTS, 1);
}

static void
wait_for_room(Batch *batch, Run *run, Call *delivery)
{
	int64 age_ms = TimestampDifferenceMilliseconds(delivery->started_at, batch->now);
	int64 wait_ms = backoff_while_waiting(age_ms, SHORTEST_WAIT_FOR_ROOM_MS, LONGEST_BACKOFF_MS);
	bool has_failed = delivery->attempts > 0;

	apply_wait(batch, run, delivery, TimestampTzPlusMilliseconds(batch->now, wait_ms),
			   has_failed ? delivery->reason_code : "server_busy",
			   has_failed ? delivery->reason : "Its server has yet to answer earlier deliveries.");
}

static void
take_error(Batch *batch, Run *run, Call *delivery, const ErrorData *error)
{
	const Shortage *shortage = shortage_of_error(error);

	if (shortage == NULL ||
		shortage_wait(batch, run, delivery,
					  &(ShortTry){delivery->id, *shortage, batch->now, batch->now}) != NULL)
		deliver_record(batch, run, delivery, outcome_of(CALL_FAILED, "not_sent", error->message));
}

/* An error here must not fail the batch, which would in the end fail the run. */
static void
send_request(Batch *batch, Run *run, Call *delivery, const HookDef *hook)
{
	RequestDraft draft = {hook, run, delivery};
	ErrorData *error = subtransaction_try(write_request, &draft);

	if (error)
		take_error(batch, run, delivery, error);
	else if (draft.request)
	{
		draft.request->is_delivery = true;
		apply_delivery_attempt(batch, run, delivery, hook, attempt_send(batch, run, draft.request));
	}
	else if (draft.problem)
		deliver_record(batch, run, delivery, outcome_of(CALL_FAILED, "not_sent", draft.problem));
	else
		apply_delivery_outcome(batch, run, delivery, outcome_confirmed(NULL), 0);
}

static void
end_if_impossible(Batch *batch, Run *run, Call *delivery)
{
	const HookDef *hook = deliver_hook(run, delivery);

	if (hook == NULL)
		apply_delivery_outcome(batch, run, delivery,
							   outcome_of(CALL_CANCELLED, "hook_changed",
										  "The hook was undefined, or no longer wants this event."),
							   0);
	else if (hook->channel == NULL && !role_is_unchanged(run->role_id, run->role))
		apply_delivery_outcome(
			batch, run, delivery,
			outcome_of(CALL_FAILED, "role_changed",
					   psprintf("The role \"%s\" was dropped or renamed.", run->role)),
			0);
}

/*
 * Ends the deliveries whose hook or role is gone.  A hook may have many deliveries waiting, so
 * each is checked only when it becomes the oldest.
 */
static void
end_impossible_heads(Batch *batch, Run *run)
{
	for (int i = 0; i < list_length(run->delivery_heads);)
	{
		Call *head = list_nth(run->delivery_heads, i);

		if (head->status == CALL_INTENDED)
			end_if_impossible(batch, run, head);

		/* One that has ended is off the list, and its successor comes later in it. */
		if (call_is_open(head))
			i++;
	}
}

void
deliver_advance(Batch *batch, Run *run)
{
	end_impossible_heads(batch, run);

	/* A request may be made from the tables, so it waits until they have its event. */
	foreach_ptr(Call, head, batch->offline ? NIL : heads_of_lines(batch, run))
	{
		const HookDef *hook = deliver_hook(run, head);

		if (hook == NULL || hook->server == NULL || !head->row.stored || head->due_at > batch->now)
			continue;
		if (has_room(batch, hook))
			send_request(batch, run, head, hook);
		else
			wait_for_room(batch, run, head);
	}
}

TimestampTz
deliver_next_time(const Batch *batch, const Run *run, bool with_functions)
{
	TimestampTz next = 0;

	foreach_ptr(const Call, head, heads_of_lines(batch, run))
	{
		const HookDef *hook = with_functions ? NULL : deliver_hook(run, head);

		if (hook && hook->function)
			continue;
		if (next == 0 || head->due_at < next)
			next = Max(head->due_at, batch->now);
	}
	return next;
}

void
deliver_receive(Batch *batch, Run *run, int64 ticket, const HttpReply *reply)
{
	foreach_ptr(Call, delivery, run->deliveries)
	{
		HookReply read;

		if (delivery->ticket != ticket)
			continue;
		if (http_was_returned(reply))
		{
			apply_delivery_withdrawal(batch, run, delivery);
			return;
		}
		read = hook_read_reply(definition_hook_version(delivery->detail.version), reply);
		take_reply(batch, run, delivery, &read);
		return;
	}
}

static Call *
first_due(const Batch *batch, const Run *run, bool for_channel)
{
	foreach_ptr(Call, head, heads_of_lines(batch, run))
	{
		const HookDef *hook = head->due_at <= batch->now ? deliver_hook(run, head) : NULL;

		if (hook && (for_channel ? hook->channel : hook->function))
			return head;
	}
	return NULL;
}

List *
deliver_due_notifications(const Batch *batch, const Run *run)
{
	const Call *head = first_due(batch, run, true);
	List *line = NIL;

	foreach_ptr(Call, delivery, head ? run->deliveries : NIL)
	{
		if (delivery->status == CALL_INTENDED && strcmp(delivery->name, head->name) == 0)
			line = lappend(line, delivery);
	}
	return line;
}

List *
deliver_due_function(const Batch *batch, const Run *run)
{
	Call *head = first_due(batch, run, false);

	return head ? list_make1(head) : NIL;
}

bool
deliver_has_untried_function(const Run *run)
{
	foreach_ptr(const HookDef, hook, pause_is_on() || run->restored ? NIL : definition_hooks())
	{
		if (hook->function && store_delivery_is_untried(hook->name, run->id))
			return true;
	}
	return false;
}

void
deliver_notify(const HookDef *hook, const Run *run, const Call *delivery)
{
	const Event *event = event_of(delivery);
	Json *brief = json_set_int(json_new_object(), "id", event->id);
	char *payload;

	/* Every role may listen.  This is enough to look the event up, for one that may see it. */
	json_set_string(json_set_int(brief, "run_id", run->id), "type", event->type);
	payload = json_write(hook->content ? event_to_json(run, event) : brief);
	if (strlen(payload) > MAX_PAYLOAD_BYTES)
		payload = json_write(json_set_bool(brief, "truncated", true));
	Async_Notify(hook->channel, payload);
}

void
deliver_to_function(const HookDef *hook, const Run *run, const Call *delivery)
{
	Json *values = value_for_helper(&(CallValues){.run = run});

	json_set(values, "event", event_to_json(run, event_of(delivery)));
	json_set(values, "answer",
			 run_answer(run) ? json_new_string(run_answer(run)) : json_new_null());
	json_set(values, "output", run->output ? run->output : json_new_null());
	(void) tool_call_function(hook->function, hook->search_path, values, false);

	/* SET CONSTRAINTS lasts until the commit, which in a user's transaction is the user's. */
	if (role_has_adopted_session())
	{
		role_set("search_path", hook->search_path);
		role_fire_deferred_triggers();
	}
}

/*
 * A run ends only once.  So a hook that hears only endings starts at most one run for each run,
 * and their number cannot multiply.
 */
static bool
hears_only_endings(const HookDef *hook)
{
	foreach_ptr(const char, pattern, hook->events)
	{
		if (!event_ends_run(&(Event){.type = pattern}))
			return false;
	}
	return true;
}

void
deliver_check_start(const char *agent)
{
	const Call *call = gate_current_call();
	const HookDef *hook =
		call && call->kind == CALL_HOOK ? deliver_hook(gate_current_run(), call) : NULL;

	if (hook &&
		(hook->agent == NULL || (text_equal(hook->agent, agent) && !hears_only_endings(hook))))
		ereport(
			ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
			errmsg("hook \"%s\" cannot start a run whose events it would get", hook->name),
			errhint(
				"Give the hook an agent other than \"%s\", or that agent and only the events that end a run.",
				agent));
}

void
deliver_again(Batch *batch, Run *run, const Json *ids)
{
	json_foreach(id, ids)
	{
		Call *delivery = run_delivery(run, pg_strtoint64(id->text));

		if (delivery && (delivery->status == CALL_FAILED || delivery->status == CALL_INTENDED))
			apply_redelivery(batch, run, delivery);
	}
}
