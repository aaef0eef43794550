/*
 * event.c
 *		An event, with as much of the record as its receiver needs to act on it.
 *
 * The run may have gone on since the event.  What came later is left out, so
 * that a message never contradicts its own type.  Members are named as the
 * columns of the views are.
 */
#include "postgres.h"

#include "json/datetime.h"
#include "report/event.h"
#include "report/internal.h"

Json *
event_to_json(const Run *run, const Event *event)
{
	Json *json = json_set_int(json_new_object(), "id", event->id);

	json_set_int(json, "run_id", run->id);
	json_set_string(json, "type", event->type);
	json_set(json, "data", event->data);
	json_set(json, "created_at", optional_timestamp_to_json(event->created_at));
	json_set_string(json, "agent", run->agent);
	json_set_string(json, "tenant_id", run->tenant_id);
	json_set_string(json, "user_id", run->user_id);
	json_set_string(json, "task_id", run->task_id);
	json_set_string(json, "thread_id", run->thread_id);
	return json_set(json, "parent_id", run->parent_id ? json_new_int(run->parent_id) : NULL);
}

bool
event_ends_run(const Event *event)
{
	return strcmp(event->type, "run.completed") == 0 || strcmp(event->type, "run.failed") == 0 ||
		   strcmp(event->type, "run.cancelled") == 0;
}

static const char *
status_in(const Event *event)
{
	return strchr(event->type, '.') + 1;
}

static Json *
describe_approval(const Call *call, const Event *event)
{
	Json *approval = json_set_int(json_new_object(), "id", call->id);

	json_set_string(approval, "status", status_in(event));
	json_set_string(approval, "requested_action", call->detail.request);
	report_add_terms(approval, call);
	json_set(approval, "args", call->args);
	json_set(approval, "diff", call->diff);
	if (strcmp(status_in(event), "pending") == 0)
		return json_set(approval, "expires_at", optional_timestamp_to_json(call->due_at));
	report_add_decision(approval, call);
	return json_set(approval, call->purpose == PURPOSE_ASK ? "answer" : "edited_args",
					call->result);
}

static Json *
describe_action(const Call *call, const Event *event)
{
	Json *action = json_set_int(json_new_object(), "id", call->id);

	json_set_string(action, "tool", call->name);

	/* A check's arguments hold an answer that has not been accepted, so they are left out. */
	json_set(action, "args", call->purpose == PURPOSE_CHECK ? NULL : call->args);
	if (strcmp(event->type, "action.confirmed") == 0)
		json_set(action, "result", call->detail.withheld ? NULL : call->result);
	else if (!call_is_open(call) && strcmp(status_in(event), call_status_names[call->status]) == 0)
		json_set_string(action, "reason", call->reason);
	return action;
}

/* What awaited harness.resolve() at that time. */
static Json *
list_unresolved(const Run *run, TimestampTz time)
{
	Json *list = json_new_array();

	foreach_ptr(const Call, call, run->calls)
	{
		Json *entry;

		if (call->purpose != PURPOSE_RESOLVE || call->created_at > time ||
			(call->finished_at != 0 && call->finished_at <= time))
			continue;
		entry = json_set_int(json_new_object(), "action_id", call->parent_id);
		json_set_string(entry, "kind", matter_names[call->detail.matter]);
		json_push(list, json_set_string(entry, "text", call->detail.request));
	}
	return list;
}

static Json *
describe_run(const Run *run, const Event *event)
{
	Json *json = json_set_int(json_new_object(), "id", run->id);

	json_set(json, "status", json_get(event->data, "status"));
	json_set(json, "reason_code", json_get(event->data, "reason_code"));
	if (!event_ends_run(event))
		return json_set(json, "unresolved", list_unresolved(run, event->created_at));

	/* If the run has been retried since the event, its row no longer describes this ending. */
	if (run->finished_at != event->created_at)
		return json;
	json_set_string(json, "reason", run->reason);
	json_set_string(json, "answer", run_answer(run));
	json_set(json, "output", run->output);
	json_set_int(json, "tokens", run->tokens);
	return json_set(json, "cost", json_new_numeric(run->cost));
}

Json *
event_subject(const Run *run, const Event *event)
{
	Json *subject = json_set(json_new_object(), "event", event_to_json(run, event));
	const Call *approval = run_call(run, json_get_int(event->data, "approval_id", 0));
	const Call *action = run_call(run, json_get_int(event->data, "action_id", 0));

	if (approval != NULL)
		json_set(subject, "approval", describe_approval(approval, event));
	else if (action != NULL)
		json_set(subject, "action", describe_action(action, event));
	else if (event_ends_run(event) || strcmp(event->type, "run.unresolved") == 0)
		json_set(subject, "run", describe_run(run, event));
	return subject;
}
