/*
 * call.c
 *		The life cycle that all calls share.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/internal.h"
#include "apply/key.h"
#include "budget/budget.h"
#include "decide/effect.h"
#include "gate/approval.h"
#include "gate/family_index.h"
#include "gate/gate.h"
#include "gate/lookup.h"
#include "gate/room.h"
#include "gate/undone.h"
#include "store/change.h"
#include "store/mapping.h"
#include "store/run.h"
#include "tool/criterion.h"
#include "tool/undo.h"
#include "util/amount.h"
#include "util/fault.h"
#include "util/text.h"

const int call_transitions[CALL_STALE + 1] = {
	[CALL_INTENDED] = TO(CALL_ATTEMPTED) | TO(CALL_CONFIRMED) | TO(CALL_FAILED) | TO(CALL_BLOCKED) |
					  TO(CALL_REJECTED) | TO(CALL_CANCELLED),
	[CALL_ATTEMPTED] = TO(CALL_INTENDED) | TO(CALL_CONFIRMED) | TO(CALL_FAILED) |
					   TO(CALL_REJECTED) | TO(CALL_CANCELLED) | TO(CALL_EXPIRED) |
					   TO(CALL_UNKNOWN) | TO(CALL_STALE),
	[CALL_UNKNOWN] = TO(CALL_CONFIRMED) | TO(CALL_FAILED) | TO(CALL_INTENDED),

	/* Neither changes what happened: an action was undone, or an approval outlived its call. */
	[CALL_CONFIRMED] = TO(CALL_COMPENSATED) | TO(CALL_STALE),
};

static void
touch(Run *run, Call *call)
{
	apply_touch(run, &call->row, &run->unsaved_calls);
}

static void
announce_verdict(Batch *batch, Run *run, const Call *call)
{
	if (call->purpose == PURPOSE_CHECK && call_did_not_pass(call))
		apply_event(batch, run, "check.failed",
					json_set_string(json_set_int(json_new_object(), "check_id", call->id),
									"criterion", call->detail.criterion));
}

/* The same transition is another case for each kind and purpose, and each tool. */
#define FAULT_AT_COMMIT_OF(call, happening)                                                        \
	FAULT_AT_COMMIT("%s.%s.%s.%s", call_kind_names[(call)->kind],                                  \
					call_purpose_names[(call)->purpose],                                           \
					call_is_action(call) ? (call)->name : "-", happening)

static void
announce(Batch *batch, Run *run, const Call *call)
{
	const char *status = call_status_names[call->status];
	Json *data = json_new_object();

	FAULT_POINT(psprintf("%s.%s", call_kind_names[call->kind], status));
	FAULT_AT_COMMIT_OF(call, status);
	if (call_is_action(call))
	{
		json_set_string(json_set_int(data, "action_id", call->id), "tool", call->name);
		apply_event(batch, run, psprintf("action.%s", status),
					json_set_string(data, "reason_code", call->reason_code));
	}
	else if (call->kind == CALL_PERSON && call->purpose != PURPOSE_RESOLVE)
	{
		json_set_string(json_set_int(data, "approval_id", call->id), "kind",
						matter_names[call->detail.matter]);
		json_set_string(data, "tool", call->name);
		json_set_string(data, "risk_tier", call->detail.risk_tier);
		apply_event(batch, run, psprintf("approval.%s", approval_status_name(call)), data);
	}
	announce_verdict(batch, run, call);
}

static void
move(Batch *batch, Run *run, Call *call, CallStatus status)
{
	apply_check_transition("call", call->id, call_status_names, call_transitions, call->status,
						   status);
	call->status = status;
	if (!call_is_open(call) && call->finished_at == 0)
	{
		run->open_calls = list_delete_ptr(run->open_calls, call);
		call->finished_at = batch->now;
		apply_digest(call);
	}
	touch(run, call);
	announce(batch, run, call);
}

Call *
apply_call(Batch *batch, Run *run, const Call *draft)
{
	int64 id = store_next_id("call_id");
	MemoryContext caller;
	Call *call;

	if (draft->kind == CALL_CHILD)
		budget_share(&batch->ledger, run);

	caller = MemoryContextSwitchTo(run->memory);
	call = palloc(sizeof(Call));

	*call = *draft;
	mapping_own(&call_mapping, call);
	call->row = (RowState){0};
	call->id = id;
	call->run_id = run->id;
	call->tenant_id = run->tenant_id;
	call->created_at = batch->now;
	if (call->detail.timeout_ms != 0)
		call->due_at = TimestampTzPlusMilliseconds(batch->now, call->detail.timeout_ms);

	run->calls = lappend(run->calls, call);
	if (call_is_open(call))
		run->open_calls = lappend(run->open_calls, call);
	else
		call->finished_at = batch->now;
	MemoryContextSwitchTo(caller);

	apply_digest(call);
	touch(run, call);
	announce(batch, run, call);
	return call;
}

void
apply_action(Batch *batch, Run *run, const Call *draft)
{
	Call action = *draft;

	action.idempotency_key = key_for_action(run, draft);
	action.detail.dry_run = run_is_dry(run);
	apply_call(batch, run, &action);
}

static void
set_reason(Run *run, Call *call, const char *reason_code, const char *reason)
{
	call->reason_code = apply_keep_text(run, reason_code);
	call->reason = apply_keep_text(run, reason);
}

void
apply_counted(Run *run, Call *call)
{
	Assert(call_phase(call) == PHASE_NEW && call->kind != CALL_MODEL);
	call->attempts = 1;
	touch(run, call);
}

/*
 * A SQL tool still has its rows locked here, so two writes to one row are numbered in their
 * order.
 */
static void
number_write(Call *call)
{
	call->detail.write_number = store_next_id("write_number");
}

static void
begin_at(Call *call, TimestampTz time)
{
	call->started_at = time;
	if (call_is_action(call))
		lookup_note_begun(call);
}

void
apply_attempt(Batch *batch, Run *run, Call *call, int64 ticket, const Json *hold)
{
	Assert(call->hold == NULL && call->ticket == 0);
	call->attempts += call->kind == CALL_MODEL;
	call->ticket = ticket;
	call->hold = apply_keep_json(run, hold);
	call->due_at = 0;
	if (call->started_at == 0)
		begin_at(call, batch->now);

	/* It may be long before a request is known to have written. */
	if (call->detail.writes)
		number_write(call);
	set_reason(run, call, NULL, NULL);
	move(batch, run, call, CALL_ATTEMPTED);
	family_index_note(run, call);
}

/* A child's call stays attempted while its run waits; any other is to be attempted again. */
void
apply_wait(Batch *batch, Run *run, Call *call, TimestampTz until, const char *reason_code,
		   const char *reason)
{
	call->due_at = until;
	if (!text_equal(call->reason_code, reason_code) || !text_equal(call->reason, reason))
		set_reason(run, call, reason_code, reason);
	if (call->status == CALL_ATTEMPTED && call->kind == CALL_MODEL && call->hold == NULL)
		move(batch, run, call, CALL_INTENDED);
	touch(run, call);
}

void
apply_ticket(Run *run, Call *call, int64 ticket)
{
	Assert(call_is_remote(call) && call->status == CALL_ATTEMPTED);

	/* The first attempt was counted before the gate. */
	call->attempts += ticket != 0 && call_has_had_setback(call);
	call->ticket = ticket;
	call->due_at = 0;
	touch(run, call);
	if (ticket != 0)
		FAULT_AT_COMMIT_OF(call, "sent");
}

/* It undoes the counting of apply_attempt() or apply_ticket(). */
void
apply_withdrawal(Run *run, Call *call)
{
	call->attempts -= call->kind == CALL_MODEL || call_has_had_setback(call);
	if (call->attempts == 0)
		call->started_at = 0;
	call->ticket = 0;
	touch(run, call);
}

/* A check that could not be made has not passed. */
static Verdict
verdict_of(const Call *call, const Outcome *outcome)
{
	/*
	 * A receiver may report "not found" as an error, so without a result the recorded response
	 * is read instead.
	 */
	if (call->purpose == PURPOSE_RECONCILE)
	{
		const Json *said = outcome->result ? outcome->result : call->detail.response;

		return said ? criterion_read_reconciliation(call->detail.effect, said) : VERDICT_UNSURE;
	}
	if (call->purpose == PURPOSE_CHECK && call_is_action(call) && outcome->result)
		return call->detail.withheld ? VERDICT_NONE : criterion_read_tool_result(outcome->result);
	if (outcome->verdict != VERDICT_NONE || call->purpose != PURPOSE_CHECK ||
		call->kind == CALL_MODEL || outcome->status == CALL_CANCELLED ||
		outcome->status == CALL_UNKNOWN)
		return outcome->verdict;
	return call->kind == CALL_PERSON && outcome->status == CALL_CONFIRMED ? VERDICT_PASS
																		  : VERDICT_FAIL;
}

static void
add_cost(Run *run, Call *call, Numeric cost)
{
	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	if (cost)
		call->cost = amount_add(call->cost, cost);
	MemoryContextSwitchTo(caller);
}

static void
settle_tool(Batch *batch, Run *run, Call *call, const Outcome *outcome)
{
	const ToolDef *tool = gate_passed_tool(call);
	CallValues values = {run, tool, call->args,
						 outcome->status == CALL_CONFIRMED ? outcome->result : NULL};
	Json *spent = budget_settle_tool(&batch->ledger, call->hold, &values);

	if (tool->compensate)
		apply_notes(run, call, NULL, &(CallDetail){.charged = spent});
	add_cost(run, call, values.result ? tool->price : NULL);
	call->hold = NULL;
	call->ticket = 0;
}

/* Much time may have passed, so the call goes through the gate again. */
void
apply_clearance(Batch *batch, Run *run, Call *call)
{
	Assert(call->detail.is_unsent);
	if (call->hold)
		settle_tool(batch, run, call, &(Outcome){CALL_FAILED});
	call->detail.is_unsent = false;
	call->detail.cleared_after = run_last_call_id(run);
	call->started_at = 0;
	set_reason(run, call, NULL, NULL);
	move(batch, run, call, CALL_INTENDED);
}

/* A tool that is a criterion gets its verdict only now that its guards have seen the result. */
static void
end_screening(Batch *batch, Run *run, const Call *screening)
{
	Call *action = run_call(run, screening->parent_id);
	bool passed = screening->status == CALL_CONFIRMED;

	action->detail.withheld = !passed;
	touch(run, action);
	if (action->purpose != PURPOSE_CHECK)
		return;
	action->verdict = passed ? criterion_read_tool_result(action->result) : VERDICT_FAIL;
	announce_verdict(batch, run, action);
}

/* For an action of another run. */
static void
announce_undone(Batch *batch, Run *run, const Json *effect)
{
	Json *data = json_set(json_new_object(), "action_id", json_get(effect, "action"));

	apply_event(batch, run, "action.compensated", json_set(data, "tool", json_get(effect, "tool")));
}

/* The hold of a call whose outcome is unknown stays. */
void
apply_outcome(Batch *batch, Run *run, Call *call, const Outcome *outcome)
{
	if (call->hold && call_is_remote(call) && outcome->status != CALL_UNKNOWN)
		settle_tool(batch, run, call, outcome);
	if (call->hold && outcome->status != CALL_UNKNOWN)
		elog(ERROR, "call " INT64_FORMAT " cannot end with an open hold", call->id);

	set_reason(run, call, outcome->reason_code, outcome->reason);
	apply_notes(run, call, NULL, &outcome->detail);
	add_cost(run, call, outcome->cost);
	call->verdict = verdict_of(call, outcome);
	call->wrote = outcome->wrote;
	if (call->wrote && call->detail.write_number == 0)
		number_write(call);
	if (call_is_action(call))
		call->detail.result_bytes = room_taken_by(outcome);
	if (outcome->result)
		call->result = apply_keep_json(run, apply_result_files(run, call, outcome));
	if (outcome->diff)
		call->diff = apply_keep_json(run, outcome->diff);
	if (outcome->started_at)
		begin_at(call, outcome->started_at);
	move(batch, run, call, outcome->status);
	family_index_note(run, call);

	if (call->purpose == PURPOSE_ADMIT && call->parent_id != 0 && call->status != CALL_CANCELLED)
		end_screening(batch, run, call);
	json_foreach(effect,
				 call->wrote && undo_is_opened_by(run, call) ? undo_effects_of(run, call) : NULL)
		announce_undone(batch, run, effect);
}

/* The action may be a child's, or that of the run which this one continues.  Those have ended. */
void
apply_compensation(Batch *batch, Run *run, Call *compensation, bool stands)
{
	const Json *effect = compensation->detail.effect;
	int64 action_id = json_get_int(effect, "action", 0);
	Call *own = run_call(run, action_id);
	const Call *resolution = run_last_child(run, compensation, PURPOSE_RESOLVE);

	Assert(compensation->purpose == PURPOSE_COMPENSATE && !call_is_open(compensation));
	apply_notes(run, compensation, NULL,
				&(CallDetail){.settled = stands ? RESOLUTION_STANDS : RESOLUTION_COMPENSATED});

	/* The new plan was made on the footing that this would be undone. */
	if (stands && run->replan && !run_is_stopping(run))
		apply_replan(run, psprintf("This could not be undone, and still stands: %s",
								   effect_describe(effect)));
	if (stands)
		return;
	if (!run_is_dry(run))
		undone_credit(&batch->ledger, effect,
					  &(CallValues){run, NULL, compensation->args,
									resolution ? resolution->result : compensation->result});
	if (own)
	{
		move(batch, run, own, CALL_COMPENSATED);
		return;
	}

	/* A fork inherits what its original did, and those live actions stay as they are. */
	if (json_get_int(effect, "run", 0) >= run->dry_root_id)
		change_mark_action(action_id, false);
	announce_undone(batch, run, effect);
}

void
apply_recovery(Run *run, Call *call)
{
	call->recoveries++;
	touch(run, call);
}

void
apply_usage(Run *run, Call *call, const ModelUsage *usage, Numeric cost)
{
	call->hold = NULL;
	call->ticket = 0;
	call->input_tokens += usage->input_tokens;
	call->cached_tokens += usage->cached_tokens;
	call->cache_write_tokens += usage->cache_write_tokens;
	call->output_tokens += usage->output_tokens;
	add_cost(run, call, cost);
	touch(run, call);
}
