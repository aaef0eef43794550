/*
 * undo.c
 *		The one step of a run that takes another back.
 *
 * Its first call is shown to an approver. If all the actions are undone from
 * their rows, that call does it, in one transaction. Otherwise it is rolled
 * back, and the actions are compensated one by one, as those of a saga are.
 */
#include "postgres.h"

#include "decide/effect.h"
#include "decide/internal.h"
#include "util/text.h"

static Json *
describe(const Json *effect)
{
	Json *entry = json_set(json_new_object(), "action", json_get(effect, "action"));

	return json_set(entry, "tool", json_get(effect, "tool"));
}

static bool
is_among(const List *effects, int64 action_id)
{
	foreach_ptr(const Effect, effect, effects)
	{
		if (effect->action_id == action_id)
			return true;
	}
	return false;
}

static void
conclude(const Run *run, Decision *decision, const Step *step, const List *standing)
{
	Json *undone = json_new_array();
	Json *not_undone = json_copy(json_get(run->inherited, "not_undone"));
	List *sentences = NIL;

	json_foreach(effect, json_get(run->inherited, "restores"))
		json_push(undone, describe(effect));
	json_foreach(effect, json_get(run->inherited, "effects"))
	{
		if (!is_among(standing, json_get_int(effect, "action", 0)))
			json_push(undone, describe(effect));
		else
			json_push(not_undone,
					  json_set_string(describe(effect), "reason", "a person let it stand"));
	}

	json_foreach(entry, undone)
		sentences = lappend(sentences, psprintf("Action " INT64_FORMAT " (%s) was undone.",
												json_get_int(entry, "action", 0),
												json_get_string(entry, "tool")));
	json_foreach(entry, not_undone)
		sentences = lappend(sentences, effect_describe_lasting(entry));

	if (json_length(undone) == 0 && sentences != NIL)
	{
		decision_fail(decision, step->id, "irreversible", names_join(sentences, "\n"));
		return;
	}
	decision->step_passed = step->id;
	decision->step_value =
		json_set(json_set(json_new_object(), "undone", undone), "not_undone", not_undone);
	decision->ending = palloc(sizeof(Ending));
	*decision->ending =
		(Ending){RUN_COMPLETED,
				 .answer = sentences ? names_join(sentences, "\n") : "There was nothing to undo.",
				 .output = decision->step_value};
}

void
decide_undo(const Situation *situation, Decision *decision, const Step *step)
{
	const Run *run = situation->run;
	const Call *first = run->calls ? linitial(run->calls) : NULL;
	bool has_work = json_get(run->inherited, "restores") || json_get(run->inherited, "effects");
	List *effects;

	if (first == NULL && has_work)
	{
		decision_action(decision, PURPOSE_ACT, step->id, UNDO_TOOL, json_new_object());
		return;
	}
	if (first && first->status != CALL_CONFIRMED)
	{
		if (!call_is_open(first))
			decision_fail(decision, step->id, first->reason_code, first->reason);
		return;
	}

	if (run->open_calls != NIL)
		return;
	effects = effects_standing(run);
	foreach_newest(const Effect, effect, effects)
	{
		if (effect->inherited && effect_is_undoable(effect))
		{
			recover_undo(situation, decision, effect);
			return;
		}
	}
	conclude(run, decision, step, effects);
}
