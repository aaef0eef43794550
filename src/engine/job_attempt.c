/*
 * job_attempt.c
 *		Executes one call of a job: as its role, in a subtransaction, under the watchdog.
 */
#include "postgres.h"

#include "access/xact.h"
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
#include "engine/deliver.h"
#include "engine/job.h"
#include "engine/job_attempt.h"
#include "engine/model_call.h"
#include "engine/shortage_wait.h"
#include "engine/start.h"
#include "function/role.h"
#include "store/family.h"
#include "tool/criterion.h"
#include "tool/tool.h"
#include "util/settings.h"
#include "util/text.h"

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

static Oid
current_role_of(const Attempt *attempt)
{
	const char *name;
	Oid role = effect_role(attempt->run, attempt->call, &name);

	role_require_unchanged(role, name);
	return role;
}

/*
 * Returns the error that the call raised, or NULL.  subtransaction_try() would not do: the
 * watchdog must be relaxed before a rollback, and only the call's end tells whether to keep it.
 */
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

/*
 * The timeout is the least of the tool's timeout, the time until deadline_at, and the runtime that
 * the run has left.  Waits for locks spend no runtime, so they may extend the timeout up to the
 * lesser of the first two.  The run's clock has not yet been corrected for this job's earlier
 * waits, so those are added back here.
 */
void
job_attempt_set_timeout(Attempt *attempt, const Situation *situation)
{
	const Run *run = attempt->run;
	const ToolDef *tool = job_tool_of(attempt->call);
	int64 longest_ms = job_ms_before_deadline(
		run, tool ? tool_timeout_ms(tool) : harness_tool_timeout_ms, situation->now);
	int64 runtime_ms = attempt_runtime_left_ms(attempt->batch, run);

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
 * Should a call that timed out be tried again, because it was waiting for a lock?
 *
 * A tool's own timeout is its author's limit on such waits too.  So that tool is excused only if
 * it waited for our keys, or if the watchdog broke its wait off before the timeout was used up.  A
 * hook's function is never excused: it holds up its run, and deliveries have their own retries.
 */
static bool
lock_excuses_timeout(const Attempt *attempt)
{
	const ToolDef *tool = job_tool_of(attempt->call);

	if (attempt->hook)
		return false;
	if (tool == NULL || tool->timeout_ms == 0)
		return watchdog_was_blocked() || watchdog_waited_long();
	return watchdog_was_blocked_by_keys() ||
		   (watchdog_broke_off_wait() &&
			attempt->call->detail.locked_ms + watchdog_job_time().locked_ms < tool->timeout_ms);
}

/*
 * Raises the shortage that the call met, even if its code caught the error, so that the job is
 * tried again.  A shortage that the code probably caused is left as the call's own error once the
 * wait for it is over, or at once in a user's transaction, which cannot wait.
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

bool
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

	/* The time ran out in the wait for a late lock.  That is not the tool's fault, so retry. */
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
