/*
 * replan.c
 *		A new plan for a run that has done part of its old one.
 *
 * The model only names the steps that a change affects, and writes the steps
 * still to do.  Which steps depend on those, and what the passed ones were, comes
 * from the record, so no plan can rewrite the past.
 */
#include "postgres.h"

#include "decide/effect.h"
#include "decide/prerequisite.h"
#include "decide/replan.h"
#include "definition/contract.h"
#include "gate/scope.h"
#include "tool/tool.h"
#include "util/text.h"

int64
plan_version(const Run *run)
{
	return run->steps ? ((const Step *) llast(run->steps))->plan_version : 0;
}

bool
replan_limit_is_reached(const Run *run)
{
	/* The steps that a run inherits are its first version, and no plan of its own. */
	return plan_version(run) - (run->inherited ? 1 : 0) > run->contract->limits.max_replans;
}

bool
run_is_planned(const Run *run)
{
	return run->contract->plan || run->contract->auto_plan || run->inherited || run->replan ||
		   plan_version(run) > 1;
}

static bool
is_present(const Run *run, const Step *step)
{
	return step->status == STEP_PASSED || step->plan_version == plan_version(run);
}

List *
present_steps(const Run *run)
{
	List *steps = NIL;

	foreach_ptr(Step, step, run->steps)
	{
		if (is_present(run, step))
			steps = lappend(steps, step);
	}
	return steps;
}

const char *
replan_handle(const Run *run, const Effect *effect)
{
	const Step *step = run_step(run, effect->step_id);

	return step && is_present(run, step) ? step->plan->id
										 : psprintf("action-" INT64_FORMAT, effect->action_id);
}

static bool
names_an_effect(const Run *run, const char *handle)
{
	foreach_ptr(const Effect, effect, effects_standing(run))
	{
		if (strcmp(replan_handle(run, effect), handle) == 0)
			return true;
	}
	return false;
}

static const Step *
find_step(const List *steps, const char *id)
{
	foreach_ptr(const Step, step, steps)
	{
		if (text_equal(step->plan->id, id))
			return step;
	}
	return NULL;
}

static bool
comes_after_any(const Step *step, const List *ids)
{
	foreach_ptr(const char, id, step->plan->after)
	{
		if (names_contain(ids, id))
			return true;
	}
	return false;
}

/* The named steps, the failed ones, and all that depend on those. */
static List *
affected_steps(const Run *run, const List *steps, const Json *named, List **problems)
{
	List *ids = NIL;
	int known = -1;

	if (named && named->kind != JSON_KIND_ARRAY)
		*problems = lappend(*problems, "\"undo\" must be an array of step ids.");
	json_foreach(id, named)
	{
		if (find_step(steps, json_display(id)) == NULL && !names_an_effect(run, json_display(id)))
			*problems =
				lappend(*problems, psprintf("\"undo\" names \"%s\", which is no step of the plan.",
											json_display(id)));
		ids = lappend(ids, pstrdup(json_display(id)));
	}
	while (known != list_length(ids))
	{
		known = list_length(ids);
		foreach_ptr(const Step, step, steps)
		{
			if (!names_contain(ids, step->plan->id) &&
				(step->status == STEP_FAILED || comes_after_any(step, ids)))
				ids = lappend(ids, pstrdup(step->plan->id));
		}
	}
	return ids;
}

/* A passed step may be repeated word for word, as models do, but not changed. */
static bool
restates(const Json *written, const Step *kept, List **problems)
{
	json_foreach(value, written)
	{
		const char *key = json_key(value, written);

		if (strcmp(key, "id") == 0 || json_equal(value, json_get(kept->spec, key)))
			continue;
		*problems = lappend(
			*problems, psprintf("Step \"%s\" has passed, and the past cannot be rewritten. Leave "
								"it out, or name it in \"undo\".",
								kept->plan->id));
		return false;
	}
	return true;
}

static const Json *
given_plan(const Run *run)
{
	return run->contract->plan ? run->contract->plan : json_get(run->inherited, "given");
}

static const Json *
spec_with_id(const Json *plan, const Json *id)
{
	json_foreach(spec, plan)
	{
		if (json_equal(json_get(spec, "id"), id))
			return spec;
	}
	return NULL;
}

/* A step of a new name gets no tool that every step of the given plan was denied. */
static void
confine(const Run *run, Json *step)
{
	Json *blocked =
		json_get(step, "blocked_tools") ? json_get(step, "blocked_tools") : json_new_array();

	foreach_ptr(const char, tool, run->tool_versions->keys)
	{
		bool was_allowed = false;

		json_foreach(spec, given_plan(run))
		{
			const PlanStep *given = plan_read_step(spec);

			was_allowed |= allow_list_permits(&given->allowed_tools, tool) &&
						   !names_contain(given->blocked_tools, tool);
		}
		if (!was_allowed)
			json_set(step, "blocked_tools", json_push(blocked, json_new_string(tool)));
	}
}

/* A step that is planned again keeps what the contract's plan asked of it. */
static void
keep_terms(const Run *run, Json *step)
{
	static const char *const terms[] = {"done_criteria", "allowed_tools", "blocked_tools",
										"budget"};
	const Json *given = spec_with_id(given_plan(run), json_get(step, "id"));

	for (size_t i = 0; given && i < lengthof(terms); i++)
		json_set(step, terms[i], json_get(given, terms[i]));
	if (given == NULL && given_plan(run))
		confine(run, step);
}

static List *
dropped_with_criteria(const Run *run, const Json *plan)
{
	List *dropped = NIL;

	json_foreach(given, given_plan(run))
	{
		if (json_length(json_get(given, "done_criteria")) > 0 &&
			!spec_with_id(plan, json_get(given, "id")))
			dropped = lappend(dropped, given);
	}
	return dropped;
}

/*
 * Only a person who accepts the plan, and is shown what it drops, can excuse a run from a
 * criterion.
 */
static void
require_checked_steps(const Run *run, const Json *plan, List **problems)
{
	if (run->contract->approve_plan)
		return;
	foreach_ptr(const Json, given, dropped_with_criteria(run, plan))
		*problems = lappend(
			*problems,
			psprintf(
				"The plan must keep a step with the id \"%s\": its criteria must still be met.",
				json_get_string(given, "id")));
}

static Json *
outline_of(const Step *step)
{
	Json *outline = json_set_string(json_new_object(), "id", step->plan->id);

	return json_set(json_set_string(outline, "step", step->plan->title), "after", json_new_array());
}

const Json *
replan_read(const Run *run, const Json *reply, Json **undone, List **problems)
{
	List *present = present_steps(run);
	List *affected = affected_steps(run, present, json_get(reply, "undo"), problems);
	List *kept = NIL;
	Json *draft = json_new_array();
	Json *fresh = json_new_array();
	Json *plan = json_new_array();
	const Json *checked;

	foreach_ptr(Step, step, present)
	{
		if (step->status != STEP_PASSED || names_contain(affected, step->plan->id))
			continue;
		kept = lappend(kept, step);
		json_push(draft, outline_of(step));
		json_push(plan, step->spec);
	}
	json_foreach(written, reply->kind == JSON_KIND_ARRAY ? reply : json_get(reply, "steps"))
	{
		const Json *id = json_get(written, "id");
		const Step *same = id ? find_step(kept, json_display(id)) : NULL;

		if (same == NULL)
			json_push(draft, written);
		else
			restates(written, same, problems);
	}
	if (*problems == NIL && json_length(draft) == 0 && (run->steps != NIL || run->inherited))
		checked = draft;
	else if (*problems != NIL || (checked = plan_check_generated(draft, problems)) == NULL)
		return NULL;

	fresh->items = list_copy_tail(checked->items, list_length(kept));
	*problems = scope_check_plan(run, fresh, false);
	json_foreach(step, fresh)
	{
		keep_terms(run, step);
		json_push(plan, step);
	}
	require_checked_steps(run, plan, problems);
	*undone = json_new_names(affected);
	return *problems ? NULL : plan;
}

Json *
replan_schema(const Run *run)
{
	Json *schema = plan_schema();
	Json *properties = json_get(schema, "properties");
	Json *step = json_get(json_get(json_get(properties, "steps"), "items"), "properties");
	Json *agents = json_new_array();
	Json *undo_first = json_parse_stored(
		"{\"undo\": {\"type\": \"array\", \"items\": {\"type\": \"string\"}, \"description\": \"Ids "
		"of the steps that are affected. They and the steps that come after them are undone.\"}}");

	foreach_ptr(const ToolDef, tool, scope_tools(run, NULL))
		json_push(agents, scope_step_may_use(run, tool) ? json_new_string(tool->agent) : NULL);
	if (json_length(agents) > 0)
		json_set(json_get(step, "agent"), "enum", agents);
	else
		json_remove(step, "agent");

	if (run->steps == NIL && run->inherited == NULL)
		return schema;
	json_remove(json_get(properties, "steps"), "minItems");
	return json_set(schema, "properties",
					json_set(undo_first, "steps", json_get(properties, "steps")));
}

/* The tools of the calls that a step lists; failing that, all that it may use. */
static List *
tools_of(const Run *run, const PlanStep *step)
{
	const AgentDef *agent = step->agent ? definition_agent(step->agent) : NULL;
	List *names = NIL;
	List *tools = NIL;

	foreach_ptr(const PlannedCall, call, step->calls)
		names = lappend(names, unconstify(char *, call->tool));
	names = list_concat(names, agent ? agent->tools : run->tool_versions->keys);
	foreach_ptr(const char, name, names)
	{
		const ToolDef *tool = definition_tool(name);

		if (tool && tool_writes(tool) && allow_list_permits(&step->allowed_tools, name) &&
			!names_contain(step->blocked_tools, name) &&
			!names_contain(run->contract->forbidden_actions, name))
			tools = list_append_unique_ptr(tools, unconstify(ToolDef *, tool));
	}
	return tools;
}

static Json *
recovery_of(const Run *run, const PlanStep *step)
{
	Json *entry =
		json_set_string(json_set_string(json_new_object(), "op", "add"), "step", step->id);
	Json *recovery = json_new_object();
	Json *irreversible = json_new_array();

	foreach_ptr(const ToolDef, tool, tools_of(run, step))
	{
		if (tool->compensate)
			json_set_string(recovery, tool->name, tool->compensate);
		else
			json_push(irreversible, json_new_string(tool->name));
	}
	json_set_string(entry, "agent", step->agent ? step->agent : run->agent);
	json_set(entry, "after", json_new_names(step->after));
	return json_set(json_set(entry, "recovery", recovery), "irreversible", irreversible);
}

static Json *
undoing_of(const Run *run, const char *handle)
{
	Json *entry = json_set_string(json_set_string(json_new_object(), "op", "undo"), "step", handle);
	Json *undone = json_new_array();
	Json *standing = json_new_array();

	foreach_ptr(const Effect, effect, effects_standing(run))
	{
		if (strcmp(replan_handle(run, effect), handle) == 0)
			json_push(effect->compensate ? undone : standing,
					  json_new_string(effect_describe_whole(effect_json(effect))));
	}
	return json_set(json_set(entry, "compensates", undone), "irreversible", standing);
}

Json *
replan_recovery(const Run *run, const Json *plan, const Json *undone)
{
	List *present = present_steps(run);
	List *undone_ids = json_as_names(undone);
	Json *entries = json_new_array();

	foreach_ptr(const char, handle, undone_ids)
	{
		const Step *step = find_step(present, handle);

		if (step == NULL || step->status != STEP_PENDING)
			json_push(entries, undoing_of(run, handle));
	}
	json_foreach(spec, plan)
	{
		const PlanStep *step = plan_read_step(spec);
		const Step *old = find_step(present, step->id);

		if (!old || old->status != STEP_PASSED || names_contain(undone_ids, step->id))
			json_push(entries, recovery_of(run, step));
	}
	foreach_ptr(const Json, given, dropped_with_criteria(run, plan))
	{
		Json *entry = json_set(json_set_string(json_new_object(), "op", "drop"), "step",
							   json_get(given, "id"));

		json_push(entries, json_set(entry, "done_criteria", json_get(given, "done_criteria")));
	}
	return entries;
}

Json *
replan_bequest(const Run *run)
{
	Json *bequest = run->inherited ? json_copy(run->inherited) : json_new_object();
	Json *goals = json_get(bequest, "goals") ? json_get(bequest, "goals") : json_new_array();
	Json *steps = json_new_array();

	json_push(goals, json_new_string(run->contract->user_goal));
	json_foreach(message, run->news)
		json_push(goals, message);
	foreach_ptr(const Step, step, run->steps)
	{
		if (step->status == STEP_PASSED)
			json_push(steps, json_set(json_set(json_new_object(), "spec", step->spec), "output",
									  step->output));
	}
	if (run->steps != NIL)
		json_set(bequest, "steps", steps);
	json_set(bequest, "seen",
			 json_new_names(names_distinct(list_concat(json_as_names(json_get(bequest, "seen")),
													   prerequisites_shown_in(run->messages)))));
	json_set(bequest, "given", run->contract->plan);
	return json_set(json_set(bequest, "goals", goals), "effects", effects_export(run));
}
