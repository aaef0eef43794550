/*
 * status.c
 *		A run's status and its next waking, both derived from its open calls.
 */
#include "postgres.h"

#include "decide/status.h"
#include "store/thread.h"
#include "util/text.h"

static bool
waits_for_another_call(const Run *run, const Call *call)
{
	/* Only a tool's call or an admission is ever asked about. */
	if (call->kind == CALL_MODEL)
		return false;
	foreach_newest(const Call, other, run->open_calls)
	{
		if (other->id <= call->id)
			break;
		if (other->parent_id == call->id)
			return true;
	}
	return false;
}

/* A write waits for those before it in its reply.  So does a read, unless a person holds them. */
static bool
waits_in_line(const Run *run, const Call *call)
{
	if (!call_is_action(call) || call->message_id == 0 || call->status != CALL_INTENDED)
		return false;

	foreach_ptr(const Call, earlier, run->open_calls)
	{
		if (earlier == call)
			break;
		if (!earlier->detail.is_ordered || earlier->message_id != call->message_id)
			continue;

		/* Child runs work side by side. */
		if (call->kind == CALL_CHILD && earlier->kind == CALL_CHILD &&
			earlier->status == CALL_ATTEMPTED)
			continue;
		return call->detail.is_ordered ||
			   (earlier->kind != CALL_CHILD && !waits_for_another_call(run, earlier));
	}
	return false;
}

bool
call_is_due(const Run *run, const Call *call, TimestampTz now)
{
	return call->due_at <= now && !waits_in_line(run, call) && !waits_for_another_call(run, call);
}

bool
reason_is_trouble(const char *reason_code)
{
	return text_equal(reason_code, WAITS_FOR_SERVER) ||
		   text_equal(reason_code, WAITS_OUT_SHORTAGE) || text_equal(reason_code, WAITS_FOR_PLACE);
}

static Standing
standing_for_person(const Call *call)
{
	const char *matter = matter_names[call->detail.matter];

	if (call->purpose == PURPOSE_RESOLVE)
		return (Standing){RUN_UNRESOLVED, matter, call->detail.request};
	return (Standing){
		call->purpose == PURPOSE_ASK ? RUN_WAITING_FOR_INPUT : RUN_WAITING_FOR_APPROVAL, matter,
		psprintf("Approval " INT64_FORMAT " awaits a person: %s", call->id,
				 text_clip(call->detail.request, 200))};
}

/* What the run would be if this were its only open call. */
static Standing
standing_of(const Call *call)
{
	switch (call->kind)
	{
		case CALL_PERSON:
			/* What the user has written is to be read first. */
			return call->detail.unread ? (Standing){RUN_RUNNING} : standing_for_person(call);
		case CALL_CHILD:
			for (RunStatus status = RUN_WAITING_FOR_APPROVAL; status <= RUN_PAUSED; status++)
			{
				if (text_equal(call->reason_code, run_status_names[status]))
					return (Standing){status, status == RUN_PAUSED ? PAUSED_BY_CHILD : "child",
									  call->reason};
			}
			break;
		case CALL_MODEL:
		case CALL_SQL:
		case CALL_BUILTIN:
		case CALL_HTTP:
		case CALL_MCP:
		case CALL_HOOK:
			break;
	}
	if (text_equal(call->reason_code, WAITS_FOR_PERIOD))
		return (Standing){RUN_QUEUED, WAITS_FOR_PERIOD, call->reason};
	if (reason_is_trouble(call->reason_code))
		return (Standing){RUN_QUEUED, call->reason_code, call->reason};
	return (Standing){RUN_RUNNING};
}

static Standing
working(const Run *run)
{
	if (run_is_stopping(run))
		return (Standing){RUN_COMPENSATING, run->stop_code, run->stop_reason};
	foreach_ptr(const Call, call, run->open_calls)
	{
		if (call->purpose == PURPOSE_COMPENSATE)
			return (Standing){RUN_COMPENSATING};
	}
	foreach_ptr(const Step, step, run->steps)
	{
		if (step->status == STEP_RUNNING && step->retry_count > 0)
			return (Standing){RUN_REPAIRING};
	}
	return (Standing){RUN_RUNNING};
}

Standing
status_derive(const Situation *situation)
{
	const Run *run = situation->run;
	Standing waiting = {RUN_RUNNING};
	bool jobs_are_held_up = false;

	if (run_is_paused(run))
		return (Standing){run->status, run->reason_code, run->reason};
	if (situation->run_ahead != 0 && run->open_calls == NIL)
		return (Standing){RUN_QUEUED, WAITS_FOR_THREAD,
						  psprintf("It waits for run " INT64_FORMAT ", ahead of it in its thread.",
								   situation->run_ahead)};
	if (run->started_at == 0)
		return (Standing){RUN_QUEUED};

	foreach_ptr(const Call, call, run->open_calls)
	{
		Standing standing = standing_of(call);
		bool is_for_job = call_phase(call) == PHASE_FOR_JOB;

		if (waits_in_line(run, call) || waits_for_another_call(run, call) ||
			(is_for_job && jobs_are_held_up))
			continue;

		/*
		 * A wait for an executor is shown as "queued" to stop the run's clock.  A stopping run
		 * has no time limit, and each return to "compensating" would append another event.
		 */
		if (standing.status == RUN_RUNNING ||
			(run_is_stopping(run) && text_equal(standing.reason_code, WAITS_FOR_PLACE)))
			return working(run);
		jobs_are_held_up |= is_for_job && reason_is_trouble(call->reason_code);
		if (!status_awaits_person(waiting.status))
			waiting = standing;
	}
	return waiting.status == RUN_RUNNING ? working(run) : waiting;
}

static TimestampTz
sooner(TimestampTz a, TimestampTz b)
{
	return a == 0 || (b != 0 && b < a) ? b : a;
}

TimestampTz
status_next_waking(const Situation *situation)
{
	const Run *run = situation->run;
	TimestampTz next = situation_deadline(situation);

	if (run->started_at == 0 && !run_is_paused(run) &&
		situation->contract->start_at > situation->now)
		next = sooner(next, situation->contract->start_at);
	foreach_ptr(const Call, call, run->open_calls)
	{
		if (call->kind == CALL_PERSON || (call->due_at > situation->now && !run_is_paused(run)))
			next = sooner(next, call->due_at);
	}
	return next;
}
