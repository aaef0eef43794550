/*
 * job.c
 *		The calls of one run that execute users' code in one transaction.
 */
#include "postgres.h"

#include "access/xact.h"
#include "budget/recount.h"
#include "engine/doubt.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "decide/effect.h"
#include "decide/status.h"
#include "decide/subject.h"
#include "decide/wording.h"
#include "engine/advance.h"
#include "engine/attempt.h"
#include "engine/command.h"
#include "engine/deliver.h"
#include "engine/job.h"
#include "engine/model_call.h"
#include "engine/shortage_wait.h"
#include "engine/shortfall.h"
#include "engine/start.h"
#include "function/role.h"
#include "gate/gate.h"
#include "gate/guard.h"
#include "gate/relatives.h"
#include "gate/undone.h"
#include "shmem/wake.h"
#include "shmem/watchdog.h"
#include "store/family.h"
#include "store/key_lock.h"
#include "store/origin.h"
#include "store/run.h"
#include "tool/criterion.h"
#include "tool/tool.h"
#include "tool/undo.h"
#include "util/ids.h"
#include "util/settings.h"
#include "util/text.h"

/* A hook that is quicker than this is not worth a command. */
#define LEAST_EXCUSED_MS 100

/* One call of a job, and what came of it. */
typedef struct Attempt
{
	Batch *batch;
	Run *run;
	Call *call;
	Snapshot snapshot; /* the job's */
	Gate gate;
	const HookDef *hook;
	ModelReply *reply;
	int64 child_id;
	int64 timeout_ms;
	Patience patience;
	WatchdogAlarm alarm;
	ShortageListener listener;
} Attempt;

const ToolDef *
job_tool_of(const Call *call)
{
	return call_is_action(call) ? definition_tool(call->name) : NULL;
}

static bool
only_reads(const Call *call)
{
	if (call_is_action(call))
		return job_tool_of(call) && tool_changes_no_table(job_tool_of(call)) &&
			   !call->detail.effect;
	return call->purpose == PURPOSE_CHECK && call->kind != CALL_MODEL;
}

static void
add_call(Job *job, Call *call)
{
	const ToolDef *tool = job_tool_of(call);

	job->calls = lappend(job->calls, call);
	job->role = effect_role(job->run, call, NULL);
	job->tool = tool ? call->name : job->tool;
	if (tool && gate_is_guarded(job->run, tool))
	{
		job->is_guarded = true;
		foreach_ptr(const GuardDef, guard,
					list_concat(guards_for(job->run, tool, GUARD_BEFORE),
								guards_for(job->run, tool, GUARD_AFTER)))
		{
			if (!guard->logs)
				job->guard_keys = ids_append(job->guard_keys, key_for("guard", guard->name));
		}
		job->budget_keys = list_concat(job->budget_keys, gate_lock_keys(job->run, call, tool));
	}
	if (undo_is_opened_by(job->run, call))
		job->budget_keys =
			list_concat(job->budget_keys, undone_lock_keys(undo_effects_of(job->run, call)));
	if (call->kind != CALL_MODEL)
		job->isolation =
			job->is_guarded || !only_reads(call) ? XACT_SERIALIZABLE : XACT_REPEATABLE_READ;
}

static Job *
new_job(Run *run)
{
	Job *job = palloc(sizeof(Job));

	*job = (Job){.run = run, .isolation = XACT_READ_COMMITTED};
	return job;
}

Job *
job_next_own(const Batch *batch, Run *run)
{
	Job *job = new_job(run);

	foreach_ptr(Call, call,
				run_is_paused(run) || !batch_may_call(batch, run) ? NIL : run->open_calls)
	{
		if (call_phase(call) != PHASE_FOR_JOB)
			continue;

		/* A call that is put off holds up those after it.  call_is_due() has the other rules of
		 * order. */
		if (call->due_at > batch->now)
			break;
		if (!call_is_due(run, call, batch->now))
			continue;
		if (job->calls != NIL && !(only_reads(call) && only_reads(linitial(job->calls))))
			break;
		add_call(job, call);
	}
	return job->calls ? job : NULL;
}

static Job *
delivery_job(Run *run, const List *deliveries)
{
	Job *job = deliveries ? new_job(run) : NULL;

	foreach_ptr(Call, delivery, deliveries)
		add_call(job, delivery);
	return job;
}

/* Notifications take no time.  A hook's function may, so it waits until the run does. */
Job *
job_next(const Batch *batch, Run *run)
{
	Job *job = delivery_job(run, deliver_due_notifications(batch, run));

	if (job == NULL)
		job = job_next_own(batch, run);
	return job ? job : delivery_job(run, deliver_due_function(batch, run));
}

static Outcome
evaluate_check(const Run *run, const Call *check)
{
	CriterionKind kind = CRITERION_SCHEMA;

	if (subject_is_plan(check))
		return subject_check_plan(run, check);
	while (strcmp(criterion_kind_name(kind), check->name) != 0)
		kind++;
	return criterion_evaluate(kind, check->args,
							  subject_values(run, run_call(run, check->parent_id)));
}

static List *
earlier_children(const Run *run, const Call *call)
{
	List *children = NIL;

	foreach_ptr(const Call, other, run->calls)
	{
		int64 id = other->kind == CALL_CHILD ? other->detail.run_id : 0;

		if (id != 0 && other->step_id == call->step_id && !call_is_action(other))
			children = list_concat(children, list_truncate(store_family_calls(id).runs, 1));
	}
	return children;
}

static void
run_code(void *argument)
{
	Attempt *attempt = argument;
	Gate *gate = &attempt->gate;
	const Call *call = attempt->call;

	gate->keep = true;
	switch (call->kind)
	{
		case CALL_MODEL:
			attempt->reply = model_call_function(attempt->batch, attempt->run, call);
			break;
		case CALL_HOOK:
			deliver_to_function(attempt->hook, attempt->run, call);
			break;
		case CALL_HTTP:
		case CALL_MCP:
			gate_pass(gate);
			break;
		case CALL_SQL:
		case CALL_BUILTIN:
			if (call_is_action(call) || call->purpose == PURPOSE_ADMIT)
				gate_pass(gate);
			else
				gate->outcome = evaluate_check(attempt->run, call);
			break;
		case CALL_CHILD:
			/* A step that a plan gives to another agent passes no gate. */
			if (call_is_action(call))
				gate_pass(gate);
			else
				gate->answer = GATE_DELEGATE;
			break;
		case CALL_PERSON:
			elog(ERROR, "call " INT64_FORMAT " is a person's to answer", call->id);
	}
}

/* Everything in here runs as the run's role, in a subtransaction, under the watchdog. */
static void
make_call(Attempt *attempt)
{
	Gate *gate = &attempt->gate;
	const Call *call = attempt->call;

	if (run_is_dry(attempt->run) && call->kind != CALL_MODEL)
		gate_run_dry(gate, run_code, attempt);
	else
		run_code(attempt);

	if (gate->answer == GATE_DELEGATE && call_is_action(call))
		attempt->child_id = start_child(attempt->run, call, job_tool_of(call)->agent,
										json_get_string(gate->args, "goal"));
	else if (gate->answer == GATE_DELEGATE)
		attempt->child_id = start_child(
			attempt->run, call, call->name,
			wording_delegation(attempt->run, call, earlier_children(attempt->run, call)));
}

bool
job_error_is_transient(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE ||
		   error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;
}

static Oid
current_role_of(const Attempt *attempt)
{
	const char *name;
	Oid role = effect_role(attempt->run, attempt->call, &name);

	if (!role_is_unchanged(role, name))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("role \"%s\" was dropped or renamed", name));
	return role;
}

/* Returns the error that the call raised, or NULL. */
static ErrorData *
try_call(Attempt *attempt)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	int transaction_flags = MyXactFlags;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(caller);
	PG_TRY();
	{
		SavedRole saved = role_enter(current_role_of(attempt), attempt->run->settings,
									 attempt->run->agent != NULL || attempt->run->undoes != 0 ||
										 attempt->hook != NULL);

		PushCopiedSnapshot(attempt->snapshot);
		gate_set_current(&attempt->gate);
		shortage_listen(&attempt->listener);
		watchdog_watch(attempt->call->id, attempt->timeout_ms);
		watchdog_set_patience(attempt->patience);
		make_call(attempt);
		attempt->alarm = watchdog_relax();
		PopActiveSnapshot();
		role_leave(&saved);
	}
	PG_CATCH();
	{
		attempt->alarm = watchdog_relax();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	gate_set_current(NULL);
	MyXactFlags |= transaction_flags;

	/* Code that caught its cancellation and returned has still overrun. */
	if (error || attempt->alarm != ALARM_NONE || !attempt->gate.keep)
		RollbackAndReleaseCurrentSubTransaction();
	else
		ReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	return error;
}

static void
end_call(Batch *batch, Run *run, Call *call, const Outcome *outcome)
{
	switch (call->kind)
	{
		case CALL_MODEL:
			model_call_receive(batch, run, call,
							   model_failure(strcmp(outcome->reason_code, "tool_error") == 0
												 ? "function_error"
												 : outcome->reason_code,
											 outcome->reason, false));
			break;
		case CALL_HOOK:
			deliver_record(batch, run, call, *outcome);
			break;
		case CALL_SQL:
		case CALL_BUILTIN:
		case CALL_PERSON:
		case CALL_CHILD:
		case CALL_HTTP:
		case CALL_MCP:
			apply_outcome(batch, run, call, outcome);
			break;
	}
}

static void
add_review(Batch *batch, Run *run, const Call *action)
{
	CallDetail detail = {
		.criterion = "The call serves the goal, keeps to the constraints, and is borne out by the "
					 "recorded actions",
		.criterion_kind = "critique",
		.scope = SCOPE_ACTION};

	apply_call(batch, run,
			   &(Call){.step_id = action->step_id,
					   .parent_id = action->id,
					   .kind = CALL_MODEL,
					   .purpose = PURPOSE_CHECK,
					   .name = batch_situation(batch, run).judge,
					   .detail = detail});
}

static void
record_answer(Attempt *attempt)
{
	Batch *batch = attempt->batch;
	Run *run = attempt->run;
	Call *call = attempt->call;
	Gate *gate = &attempt->gate;
	Outcome stale = outcome_of(CALL_STALE, "stale",
							   "What the call would do, or what it needs, changed after it was "
							   "shown. Nothing was written.");

	switch (gate->answer)
	{
		case GATE_ENDED:
			apply_outcome(batch, run, call, &gate->outcome);
			break;
		case GATE_ASK:
			apply_call(batch, run, gate->question);
			break;
		case GATE_REVIEW:
			add_review(batch, run, call);
			break;
		case GATE_DELEGATE:
			apply_notes(run, call, NULL, &(CallDetail){.run_id = attempt->child_id});
			apply_attempt(batch, run, call, 0, NULL);
			break;
		case GATE_SEND:
			apply_attempt(batch, run, call, 0, gate->hold);
			doubt_if_lost_in_failover(batch, run, call);
			break;
		case GATE_AGAIN:
			if (gate->approval)
				apply_outcome(batch, run, gate->approval, &stale);
			break;
		case GATE_SHORTFALL:
			shortfall_handle(batch, run, call, gate->shortfall);
			break;
	}
}

/*
 * Waits for locks spend no runtime, so they may take a call past the end of that, though not
 * past its tool's timeout or deadline_at.  The run's clock has yet to learn of the job's.
 */
static void
job_attempt_set_timeout(Attempt *attempt, const Situation *situation)
{
	const Run *run = attempt->run;
	const ToolDef *tool = job_tool_of(attempt->call);
	TimestampTz deadline_at = run_is_stopping(run) ? 0 : run->contract->limits.deadline_at;
	int64 longest_ms = tool ? tool_timeout_ms(tool) : harness_tool_timeout_ms;
	int64 runtime_ms = attempt_runtime_left_ms(attempt->batch, run);

	if (deadline_at != 0)
		longest_ms =
			Min(longest_ms, TimestampDifferenceMilliseconds(situation->now, deadline_at) + 1);
	if (run->active_since != 0)
		runtime_ms += watchdog_job_time().locked_ms;

	/* A request in flight may be queueing, so it is not known how much time is left. */
	attempt->timeout_ms = run_is_stopping(run) || run_tickets(run) != NIL
							  ? longest_ms
							  : Min(longest_ms, Max(runtime_ms, 0) + 1);
	attempt->patience = (Patience){
		.kind = text_equal(attempt->call->reason_code, WAITS_OUT_SHORTAGE) ? PATIENCE_LONG
																		   : PATIENCE_SHORT,
		.extension_ms = longest_ms - attempt->timeout_ms};
}

/* The runs that the call has started count toward this one's limits. */
static void
share_limits(Attempt *attempt)
{
	budget_share(&attempt->batch->ledger, attempt->run);
	apply_notes(attempt->run, attempt->call, NULL, &(CallDetail){.started_runs = true});
}

/*
 * A tool's own timeout is its author's word on how long it may wait, for any lock but ours.
 * A hook's function holds up its run, so one that timed out has its own way to wait.
 */
static bool
lock_excuses_timeout(const Attempt *attempt)
{
	const ToolDef *tool = job_tool_of(attempt->call);

	if (attempt->hook)
		return false;
	if (tool == NULL || tool->timeout_ms == 0)
		return watchdog_was_blocked();
	return watchdog_was_blocked_by_keys() ||
		   (watchdog_broke_off_wait() &&
			attempt->call->detail.locked_ms + watchdog_job_time().locked_ms < tool->timeout_ms);
}

/*
 * Raises the shortage that the call has met, whatever its code made of that.  One that the
 * code probably caused is at last its own error, and at once where nothing can wait.
 */
static void
pass_on_shortage(const Attempt *attempt, ErrorData *error)
{
	const Batch *batch = attempt->batch;
	ErrorData *cause = attempt->listener.heard ? attempt->listener.heard : error;
	const Shortage *shortage = cause ? shortage_of_error(cause) : NULL;

	if (attempt->alarm == ALARM_NONE && shortage &&
		(shortage->blame != BLAME_WORK ||
		 (!batch->offline && shortage_wait_goes_on(attempt->call, shortage, batch->now))))
		ReThrowError(cause);

	if (attempt->alarm == ALARM_TIMEOUT && !batch->offline && lock_excuses_timeout(attempt))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg_internal("%s", shortage_of_lock_wait()->message));
}

/* Returns false if the call is to be made again later.  Otherwise *failure is set if it failed. */
static bool
job_attempt_make(Attempt *attempt, const Outcome **failure)
{
	Batch *batch = attempt->batch;
	ErrorData *error = try_call(attempt);
	Outcome *outcome = palloc(sizeof(Outcome));

	/* A cancellation that is not the watchdog's is the user's own, of drive() or call_tool(). */
	if (error && attempt->alarm == ALARM_NONE &&
		(job_error_is_transient(error) ||
		 (batch->offline && error->sqlerrcode == ERRCODE_QUERY_CANCELED)))
		ReThrowError(error);
	if (attempt->alarm == ALARM_TIMEOUT && attempt->gate.lacks_keys)
		gate_give_way();
	pass_on_shortage(attempt, error);

	batch->now = GetCurrentTimestamp();
	shortage_wait_end(batch, attempt->run, attempt->call);
	if (attempt->call->kind == CALL_MODEL)
		batch_lock(batch);
	if (attempt->alarm == ALARM_CANCELLED)
		return false;

	*failure = attempt->alarm == ALARM_TIMEOUT || error ? outcome : NULL;
	if (*failure == NULL && attempt->gate.keep && attempt->gate.runs_started > 0 &&
		attempt->child_id == 0)
		share_limits(attempt);
	if (attempt->alarm == ALARM_TIMEOUT)
		*outcome = outcome_of(CALL_FAILED, "timeout",
							  psprintf("The call timed out after " INT64_FORMAT
									   " ms, and nothing was changed.",
									   attempt->timeout_ms));
	else if (error)
		*outcome = gate_outcome_of_error(&attempt->gate, error);
	if (error && attempt->hook && error->sqlerrcode == ERRCODE_STATEMENT_TOO_COMPLEX)
		outcome->reason_code = "too_deep";
	return true;
}

/* This and the next return whether the job should go on to its next call. */
static bool
perform_call(Batch *batch, const Job *job, Call *call, Snapshot snapshot)
{
	Run *run = job->run;
	Situation situation = batch_situation(batch, run);
	Attempt attempt = {batch, run, call, snapshot};
	const Outcome *failure;

	job_attempt_set_timeout(&attempt, &situation);
	attempt.gate = (Gate){run, call, situation_result_tokens(&situation, call), job->locks_late};
	Assert(call_phase(call) == PHASE_FOR_JOB);
	if (!job_attempt_make(&attempt, &failure))
		return false;

	apply_notes(run, call, attempt.gate.args, &attempt.gate.notes);
	apply_guard_log(batch, run, call, attempt.gate.guards.logged);
	if (failure)
		end_call(batch, run, call, failure);
	else if (attempt.reply)
		model_call_receive(batch, run, call, attempt.reply);
	else
		record_answer(&attempt);
	return !run_is_paused(run);
}

/*
 * The time that a hook's function takes should not count against the run's
 * runtime.  That figure is in the run's own row, which a job does not write, so
 * a command has the next batch take the time off.
 */
static bool
attempt_hook(Attempt *attempt, const Outcome **failure)
{
	Batch *batch = attempt->batch;
	TimestampTz began_at = batch->now;
	bool was_made = job_attempt_make(attempt, failure);
	int64 hook_ms = TimestampDifferenceMilliseconds(began_at, batch->now);

	if (attempt->run->active_since != 0 && hook_ms >= LEAST_EXCUSED_MS)
		apply_post(batch, attempt->run->id, json_set_int(command_new("hook_time"), "ms", hook_ms));
	return was_made;
}

/* The hook may have changed since the job was made.  Then the next batch sees to it. */
static bool
perform_delivery(Batch *batch, Run *run, Call *delivery, Snapshot snapshot)
{
	const HookDef *hook = deliver_hook(run, delivery);
	Attempt attempt = {batch,
					   run,
					   delivery,
					   snapshot,
					   .gate = {run, delivery},
					   .hook = hook,
					   .timeout_ms = harness_tool_timeout_ms};
	const Outcome *failure = NULL;

	if (hook == NULL || hook->server)
		return false;
	if (hook->channel)
		deliver_notify(hook, run, delivery);
	else if (!attempt_hook(&attempt, &failure))
		return false;
	deliver_record(batch, run, delivery, failure ? *failure : outcome_confirmed(NULL));
	return hook->channel != NULL;
}

void
job_lock(const Job *job, bool excludes_guards)
{
	/* Dry runs that see each other's writes roll them back, so no conflict between them would show.
	 */
	if (run_is_dry(job->run) && job->isolation == XACT_SERIALIZABLE)
		keys_lock(ids_append(NIL, key_for("dry", psprintf(INT64_FORMAT, job->run->dry_root_id))));
	foreach_ptr(const Call, call, job->calls)
	{
		if (call_is_action(call))
			budget_await_recount(call->name);
		if (call->purpose == PURPOSE_ACT && job_tool_of(call))
			relatives_lock(job->run, call, job_tool_of(call));
	}
	if (excludes_guards)
		keys_lock(job->guard_keys);
	else
		keys_lock_shared(job->guard_keys);
}

/*
 * Of several calls, the first is charged before the others are made.  An undo credits other keys.
 * A price counts toward a family's own limits, whose rows must be as the snapshot shows them.
 */
bool
job_can_lock_late(const Job *job)
{
	const Call *call = linitial(job->calls);

	return list_length(job->calls) == 1 && job_tool_of(call) &&
		   !undo_is_opened_by(job->run, call) &&
		   !(job_tool_of(call)->price && relatives_exist(job->run));
}

void
job_perform(Job *job, bool offline)
{
	Batch *batch = batch_begin(list_make1(job->run), offline);
	bool is_model = ((const Call *) linitial(job->calls))->kind == CALL_MODEL;
	Snapshot snapshot = RegisterSnapshot(GetTransactionSnapshot());

	foreach_ptr(Call, call, job->calls)
	{
		job->last_call_id = call->id;
		if (call->kind == CALL_HOOK ? !perform_delivery(batch, job->run, call, snapshot)
									: !perform_call(batch, job, call, snapshot))
			break;

		/* The next call's guards must find this one in calls_of(). */
		if (job->is_guarded)
			store_save_calls(job->run);
	}
	UnregisterSnapshot(snapshot);
	if (is_model)
		batch_save(batch);
	else
		batch_save_calls(batch);
}

void
job_fail(Batch *batch, const Job *job, const Call *call, Outcome outcome)
{
	end_call(batch, job->run, unconstify(Call *, call), &outcome);
}
