/*
 * recover.c
 *		Decides on unknown outcomes and on compensation.
 *
 * Both go the same way: ask the receiver if a tool can, and otherwise a person.
 */
#include "postgres.h"

#include "decide/effect.h"
#include "decide/internal.h"
#include "gate/approval.h"
#include "util/ids.h"
#include "util/text.h"

static Call *
add_recovery(const Situation *situation, Decision *decision, CallPurpose purpose, int64 step_id,
			 const Json *effect, const char *tool)
{
	Call *call = decision_action(decision, purpose, step_id, tool,
								 effect_arguments(situation->run, effect, tool));

	call->detail.effect = effect;
	return call;
}

/*
 * After a failover, a call may be looked into, found not to have been made, and then sent.
 * Inquiries from before that say nothing about its outcome, so they are ignored.
 */
static const Call *
last_inquiry(const Run *run, const Call *call, CallPurpose purpose)
{
	const Call *inquiry = run_last_child(run, call, purpose);

	return inquiry && inquiry->id > call->detail.cleared_after ? inquiry : NULL;
}

/* The call that asks the receiver how the effect stands, once it has ended; else NULL. */
static const Call *
reconciliation(const Situation *situation, Decision *decision, const Call *parent,
			   const Json *effect)
{
	const Call *check = last_inquiry(situation->run, parent, PURPOSE_RECONCILE);

	if (check == NULL)
		add_recovery(situation, decision, PURPOSE_RECONCILE, parent->step_id, effect,
					 json_get_string(effect, "reconcile"))
			->parent_id = parent->id;
	return check && !call_is_open(check) ? check : NULL;
}

/* Without a failed_if, the best that a receiver can do is not to show the effect. */
static bool
shows_absence(const Call *check)
{
	return check->verdict == VERDICT_FAIL ||
		   (check->verdict == VERDICT_UNSURE && check->status == CALL_CONFIRMED &&
			!json_get(check->detail.effect, "failed_if"));
}

static void
ask_to_resolve(Decision *decision, const Call *call, Matter matter, const char *request)
{
	Call *question = approval_draft(PURPOSE_RESOLVE, matter, RISK_HIGH, request, NULL);

	question->detail.timeout_ms = 0;
	question->detail.undoes = call_recovered_action(call);
	question->parent_id = call->id;
	question->step_id = call->step_id;
	decision->calls = lappend(decision->calls, question);
}

static bool
resolved_as(const Call *resolution, Resolution outcome)
{
	return resolution && resolution->detail.outcome == outcome;
}

static void
settle_unknown(Decision *decision, const Call *action, bool happened, const Json *result,
			   Resolver resolver)
{
	Outcome outcome =
		happened ? outcome_confirmed(result ? result : json_new_null())
				 : outcome_of(CALL_FAILED, "not_done",
							  psprintf("No reply came, and %s that the call had no effect.",
									   resolver == RESOLVER_PERSON ? "a person found"
																   : "the receiver later said"));

	outcome.wrote = happened;
	outcome.detail.resolved_by = resolver;
	decision_end_call(decision, action, outcome);
}

/* If the call was only held back, it is made now; returns whether that is so. */
static bool
clear_if_unsent(const Run *run, Decision *decision, const Call *action)
{
	if (!action->detail.is_unsent ||
		(run_is_stopping(run) && action->purpose != PURPOSE_COMPENSATE))
		return false;
	decision->cleared = ids_append(decision->cleared, action->id);
	return true;
}

void
recover_unknown(const Situation *situation, Decision *decision, const Call *action)
{
	const Call *resolution = last_inquiry(situation->run, action, PURPOSE_RESOLVE);
	const Json *undone = action->purpose == PURPOSE_COMPENSATE ? action->detail.effect : NULL;
	const Call *check = NULL;

	if (resolved_as(resolution, RESOLUTION_FAILED) &&
		clear_if_unsent(situation->run, decision, action))
		return;
	if (resolution)
	{
		if (!call_is_open(resolution))
			settle_unknown(decision, action,
						   resolved_as(resolution, RESOLUTION_CONFIRMED) ||
							   resolved_as(resolution, RESOLUTION_COMPENSATED),
						   resolution->result, RESOLVER_PERSON);
		return;
	}
	if (action->detail.reconcile)
	{
		check = reconciliation(situation, decision, action, effect_of(situation->run, action));
		if (check == NULL ||
			(check->verdict == VERDICT_FAIL && clear_if_unsent(situation->run, decision, action)))
			return;
	}
	else if (json_get(undone, "reconcile"))
	{
		/* A compensation has happened if what it was to undo is gone. */
		const Call *state = reconciliation(situation, decision, action, undone);

		if (state == NULL ||
			(state->verdict == VERDICT_PASS && clear_if_unsent(situation->run, decision, action)))
			return;
		if (state->verdict == VERDICT_FAIL)
		{
			/* The look-up says nothing of what came back, so it is no result to credit. */
			settle_unknown(decision, action, true, NULL, RESOLVER_RECONCILE);
			return;
		}
	}
	if (check && (check->verdict == VERDICT_PASS || check->verdict == VERDICT_FAIL))
		settle_unknown(decision, action, check->verdict == VERDICT_PASS, check->result,
					   RESOLVER_RECONCILE);
	else
		ask_to_resolve(decision, action, MATTER_UNKNOWN_OUTCOME,
					   psprintf("Action " INT64_FORMAT ", a call of \"%s\", may or may not have "
								"happened. %s",
								action->id, action->name, action->reason));
}

static char *
what_stands(const Situation *situation, const Call *compensation, const char *problem)
{
	List *standing = NIL;

	foreach_ptr(const Effect, effect, effects_standing(situation->run))
		standing = lappend(
			standing, psprintf("action " INT64_FORMAT " (%s)", effect->action_id, effect->tool));
	return psprintf("Action " INT64_FORMAT
					" could not be compensated by \"%s\". %s Still standing: %s.",
					call_recovered_action(compensation), compensation->name, problem,
					names_join(standing, ", "));
}

/* Have the "after" guards of a remote compensation spoken?  A refusal is put in *problem. */
static bool
is_screened(const Situation *situation, Decision *decision, const Call *compensation,
			const char **problem)
{
	const Call *screening = run_last_child(situation->run, compensation, PURPOSE_ADMIT);

	if (!compensation->detail.withheld)
		return true;
	if (screening == NULL)
		decision_screen(decision, compensation);
	if (screening == NULL || call_is_open(screening))
		return false;
	*problem = screening->reason;
	return true;
}

/* The receiver's word that it was undone is checked, where there is a tool for that. */
static void
follow_compensation(const Situation *situation, Decision *decision, const Call *compensation)
{
	const Json *effect = compensation->detail.effect;
	const Call *resolution = last_inquiry(situation->run, compensation, PURPOSE_RESOLVE);
	const char *problem = compensation->status == CALL_CONFIRMED ? NULL : compensation->reason;
	bool by_person = resolved_as(resolution, RESOLUTION_COMPENSATED) ||
					 resolved_as(resolution, RESOLUTION_STANDS);
	bool needs_checking = !by_person && compensation->detail.resolved_by == RESOLVER_NONE;

	if (resolution && call_is_open(resolution))
		return;
	if (needs_checking && problem == NULL &&
		!is_screened(situation, decision, compensation, &problem))
		return;
	if (needs_checking && problem == NULL && json_get(effect, "reconcile") &&
		!run_is_dry(situation->run))
	{
		const Call *check = reconciliation(situation, decision, compensation, effect);

		if (check == NULL)
			return;
		if (check->verdict == VERDICT_PASS)
			problem = "The receiver still shows it.";
		else if (!shows_absence(check))
			problem = psprintf("Its state could not be checked afterwards: %s",
							   check->status == CALL_CONFIRMED ? json_write(check->result)
															   : check->reason);
	}

	if (problem && !by_person && !run_is_dry(situation->run))
		ask_to_resolve(decision, compensation, MATTER_COMPENSATION_FAILED,
					   what_stands(situation, compensation, problem));
	else
	{
		decision->compensation_settled = compensation->id;
		decision->effect_stands =
			by_person ? resolved_as(resolution, RESOLUTION_STANDS) : problem != NULL;
	}
}

void
recover_undo(const Situation *situation, Decision *decision, const Effect *effect)
{
	if (effect->compensation == NULL)
		add_recovery(situation, decision, PURPOSE_COMPENSATE, effect->step_id, effect_json(effect),
					 effect->compensate);
	else if (!call_is_open(effect->compensation))
		follow_compensation(situation, decision, effect->compensation);
}

/* A run that continues another never undoes the writes that it inherited, however it ends. */
static const Effect *
next_to_undo(const Run *run)
{
	List *effects = effects_standing(run);
	bool keeps_confirmed =
		run->stop_status == RUN_FAILED && run->contract->on_failure == ON_FAILURE_KEEP_CONFIRMED;

	/* A compensation that a replan began is seen through, even if the rest is kept. */
	foreach_newest(const Effect, effect, effects)
	{
		if (effect->compensation && effect_is_undoable(effect))
			return effect;
	}
	foreach_newest(const Effect, effect, run->stop_compensates ? effects : NIL)
	{
		/* What the user confirmed may rest on all that came before it. */
		if (keeps_confirmed && effect_is_confirmed(effect))
			break;
		if (!effect->inherited && effect_is_undoable(effect))
			return effect;
	}
	return NULL;
}

void
recover_stopping(const Situation *situation, Decision *decision)
{
	const Effect *effect;

	if (situation->run->open_calls != NIL)
		return;
	effect = next_to_undo(situation->run);
	if (effect)
		recover_undo(situation, decision, effect);
	else
		decision->finish = true;
}
