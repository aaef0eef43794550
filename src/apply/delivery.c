/*
 * delivery.c
 *		Changes to the deliveries in a run's record.
 *
 * A delivery is a call named after its hook.  Its arguments are a copy of the
 * event, so that a job need read no table, and its started_at is when it was
 * last made due afresh.
 */
#include "postgres.h"

#include "apply/delivery.h"
#include "apply/internal.h"
#include "apply/key.h"
#include "store/mapping.h"
#include "store/run.h"

const int delivery_transitions[CALL_STALE + 1] = {
	[CALL_INTENDED] = TO(CALL_INTENDED) | TO(CALL_ATTEMPTED) | TO(CALL_CONFIRMED) |
					  TO(CALL_FAILED) | TO(CALL_CANCELLED),
	[CALL_ATTEMPTED] = TO(CALL_INTENDED) | TO(CALL_CONFIRMED) | TO(CALL_FAILED),
	[CALL_FAILED] = TO(CALL_INTENDED),
};

static void
move(Batch *batch, Run *run, Call *delivery, CallStatus status)
{
	apply_check_transition("delivery", delivery->id, call_status_names, delivery_transitions,
						   delivery->status, status);
	delivery->status = status;
	delivery->finished_at = call_is_open(delivery) ? 0 : batch->now;
	run_note_delivery(run, delivery);
	apply_touch(run, &delivery->row, &run->unsaved_calls);
}

static void
add_delivery(Batch *batch, Run *run, const HookDef *hook, const Event *event)
{
	Json *args = json_set_int(json_new_object(), "id", event->id);
	Call draft = {.id = store_next_id("call_id"),
				  .run_id = run->id,
				  .tenant_id = run->tenant_id,
				  .kind = CALL_HOOK,
				  .purpose = PURPOSE_DELIVER,
				  .name = hook->name,
				  .args = json_set(json_set_string(args, "type", event->type), "data", event->data),
				  .detail.key = key_random(),
				  .created_at = event->created_at,
				  .started_at = batch->now};
	MemoryContext caller = MemoryContextSwitchTo(run->memory);
	Call *delivery = palloc(sizeof(Call));

	*delivery = draft;
	mapping_own(&call_mapping, delivery);
	run->deliveries = lappend(run->deliveries, delivery);
	MemoryContextSwitchTo(caller);
	run_note_delivery(run, delivery);
	apply_touch(run, &delivery->row, &run->unsaved_calls);
}

void
apply_deliveries(Batch *batch, Run *run, const Event *event)
{
	foreach_ptr(const HookDef, hook, run_is_dry(run) ? NIL : definition_hooks())
	{
		if (hook_wants(hook, run->agent, event->type))
			add_delivery(batch, run, hook, event);
	}
}

void
apply_delivery_attempt(Batch *batch, Run *run, Call *delivery, const HookDef *hook, int64 ticket)
{
	delivery->attempts++;
	if (ticket == 0)
		return;
	delivery->ticket = ticket;
	delivery->due_at = 0;
	apply_notes(run, delivery, NULL, &(CallDetail){.version = hook->version});
	move(batch, run, delivery, CALL_ATTEMPTED);
}

void
apply_delivery_withdrawal(Batch *batch, Run *run, Call *delivery)
{
	delivery->attempts--;
	delivery->ticket = 0;
	move(batch, run, delivery, CALL_INTENDED);
}

void
apply_delivery_outcome(Batch *batch, Run *run, Call *delivery, Outcome outcome, TimestampTz due_at)
{
	delivery->ticket = 0;
	delivery->due_at = due_at;
	delivery->reason_code = apply_keep_text(run, outcome.reason_code);
	delivery->reason = apply_keep_text(run, outcome.reason);
	move(batch, run, delivery, outcome.status);
}

void
apply_redelivery(Batch *batch, Run *run, Call *delivery)
{
	delivery->attempts = delivery->recoveries = 0;
	delivery->due_at = 0;
	delivery->started_at = batch->now;
	move(batch, run, delivery, CALL_INTENDED);
}
