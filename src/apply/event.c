/*
 * event.c
 *		What a change makes known: an event for people and hooks, or a command for another run.
 */
#include "postgres.h"

#include "apply/delivery.h"
#include "apply/internal.h"
#include "store/event.h"
#include "store/inbox.h"

/* An event lives only until it is saved, which is in this transaction. */
void
apply_event(Batch *batch, Run *run, const char *type, const Json *data)
{
	Event *event = palloc(sizeof(Event));

	*event = (Event){.run_id = run->id,
					 .id = event_next_id(),
					 .type = type,
					 .data = data ? data : json_new_object(),
					 .created_at = batch->now};
	apply_touch(run, &event->row, &run->unsaved_events);
	apply_deliveries(batch, run, event);
}

void
apply_post(Batch *batch, int64 run_id, const Json *command)
{
	Command *post = palloc(sizeof(Command));

	*post = (Command){run_id, command};
	batch->commands = lappend(batch->commands, post);
}

/* A call may pass the gate several times, and each guard is announced once. */
void
apply_guard_log(Batch *batch, Run *run, Call *call, const Json *logged)
{
	const Call *action = call_is_action(call) ? call : run_call(run, call->parent_id);

	json_foreach(reason, logged)
	{
		const char *guard = json_key(reason, logged);
		Json *known = call->detail.logged ? json_copy(call->detail.logged) : json_new_object();
		Json *data = json_set_string(json_new_object(), "guard", guard);

		if (json_get(known, guard))
			continue;
		apply_notes(run, call, NULL, &(CallDetail){.logged = json_set(known, guard, reason)});
		if (action)
			json_set_string(json_set_int(data, "action_id", action->id), "tool", action->name);
		apply_event(batch, run, "guard.logged", json_set(data, "reason", reason));
	}
}
