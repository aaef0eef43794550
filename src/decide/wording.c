/*
 * wording.c
 *		What the harness says to the model that acts or plans.
 */
#include "postgres.h"

#include "decide/effect.h"
#include "decide/excerpt.h"
#include "decide/internal.h"
#include "decide/prerequisite.h"
#include "decide/replan.h"
#include "decide/shown.h"
#include "decide/wording.h"
#include "gate/scope.h"
#include "tool/artifact.h"
#include "tool/tool.h"
#include "util/text.h"

/* How much of steps other than its own inputs a step is told. */
#define STEPS_RECALLED 10
#define STEPS_OUTLINED 50

#define EARLIER_TRIES_TOKENS 1000

char *
wording_system(const Situation *situation)
{
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoString(&out, situation->agent->instructions);
	excerpt_section(&out, "Keep to these constraints at all times:",
					excerpt_bullets(situation->contract->constraints));
	return out.data;
}

static char *
context_results(const Situation *situation, const Step *step)
{
	const Run *run = situation->run;
	int count = list_length(situation->contract->context);
	int64 tokens = situation_page_tokens(situation) / Max(count, 1);
	List *lines = NIL;

	foreach_newest(const Call, call, run->calls)
	{
		const char *text;

		if (call->purpose != PURPOSE_CONTEXT || list_length(lines) == count)
			continue;
		text = json_display(call->result);
		if (text[artifact_fit(text, tokens)] != '\0')
			text = artifact_page(artifact_name_for_result(call), text, 0, tokens,
								 shown_tool(run, step, "read_artifact"));
		lines = lcons(
			psprintf("%s %s: %s", call->name, excerpt_arguments(call->name, call->args), text),
			lines);
	}
	return names_join(lines, "\n");
}

static char *
criteria_texts(const List *requirements)
{
	List *texts = NIL;

	foreach_ptr(const Requirement, required, requirements)
	{
		if (!required->is_critique && !required->is_claim)
			texts = lappend(texts, unconstify(char *, required->criterion->text));
	}
	return excerpt_bullets(texts);
}

/* The plan so far, and what each step has really done. */
static void
append_past(StringInfo out, const Situation *situation)
{
	List *effects = effects_standing(situation->run);
	List *lines = NIL;

	foreach_ptr(const Step, step, present_steps(situation->run))
	{
		lines = lappend(
			lines, psprintf("- %s (%s)", json_write(step->spec), step_status_names[step->status]));
		if (step->output)
			lines = lappend(lines, psprintf("  Its result: %s", json_display(step->output)));
		foreach_ptr(const Effect, effect, effects)
		{
			if (effect->step_id == step->id)
				lines = lappend(lines, psprintf("  It did, %s: %s",
												effect->compensate ? "undoably" : "for good",
												effect_describe(effect_json(effect))));
		}
	}
	foreach_ptr(const Effect, effect, effects)
	{
		if (!list_member_ptr(present_steps(situation->run),
							 run_step(situation->run, effect->step_id)))
			lines = lappend(lines, psprintf("- %s, left by an earlier plan, %s: %s",
											replan_handle(situation->run, effect),
											effect->compensate ? "undoably" : "for good",
											effect_describe(effect_json(effect))));
	}
	if (situation->run->steps == NIL && situation->contract->plan)
		lines = lappend(lines, psprintf("Not begun: %s", json_write(situation->contract->plan)));
	excerpt_section(out,
					"The plan so far:", excerpt_lines(lines, situation_page_tokens(situation)));
	excerpt_section(out, "Why it must be revised:",
					excerpt_bullets(json_as_names(json_get(situation->run->replan, "reasons"))));
}

static void
append_planning(StringInfo out, const Situation *situation)
{
	List *tools = NIL;
	List *agents = NIL;

	foreach_ptr(const ToolDef, tool, scope_tools(situation->run, NULL))
	{
		const char *description = tool->description ? tool->description : "";

		if (scope_step_may_use(situation->run, tool))
			agents = lappend(agents, psprintf("%s: %s", tool->agent, description));
		else
			tools = lappend(
				tools,
				psprintf("%s: %s%s%s%s%s", tool->name, description,
						 tool->after
							 ? psprintf(" (Only after %s.)", names_join(tool->after, " and "))
							 : "",
						 !tool_writes(tool) ? ""
						 : tool->compensate ? " (It can be undone.)"
											: " (It cannot be undone.)",
						 situation->contract->approve_plan ? " Arguments: " : "",
						 situation->contract->approve_plan ? json_write(tool->input_schema) : ""));
	}
	excerpt_section(out, "The tools that steps can use:", excerpt_bullets(tools));
	excerpt_section(out, "The agents that a step can be given to:", excerpt_bullets(agents));
	excerpt_section(
		out, "The final answer will be checked against these criteria:",
		criteria_texts(requirements_for(situation->contract->success_criteria, SCOPE_RUN)));
	excerpt_section(
		out, "The plan must meet these criteria:",
		criteria_texts(requirements_for(situation->contract->plan_criteria, SCOPE_PLAN)));
	if (situation->run->replan)
		append_past(out, situation);
	excerpt_section(
		out,
		situation->run->steps == NIL && situation->run->inherited == NULL
			? "Do not do the work yet. Write a plan for it, in as few steps as it needs. "
			  "The last step gives the final answer. Give each step only \"id\" and "
			  "\"step\" unless it needs more. Reply with JSON alone, in this schema:"
			: "Revise the plan, keeping to every constraint. In \"undo\", name only the "
			  "steps that are affected. In \"steps\", write all that is still to do, "
			  "including what replaces an undone step; passed steps stay, and can be named "
			  "in \"after\". Reply with JSON alone, in this schema:",
		json_write(replan_schema(situation->run)));
}

/* Each step's brief is stored, so a long plan told whole would be stored once for each step. */
static List *
outline_around(const List *steps, const Step *step)
{
	int position = 0;
	int first;
	int end;
	List *lines = NIL;

	while (position < list_length(steps) && list_nth(steps, position) != step)
		position++;
	end = Min(Max(position - STEPS_OUTLINED / 2, 0) + STEPS_OUTLINED, list_length(steps));
	first = Max(end - STEPS_OUTLINED, 0);

	if (first > 0)
		lines = lappend(lines, psprintf("[%d earlier steps are left out]", first));
	for (int i = first; i < end; i++)
	{
		const Step *other = list_nth(steps, i);

		lines = lappend(lines, psprintf("%s. %s (%s)", other->plan->id, other->plan->title,
										step_status_names[other->status]));
	}
	if (end < list_length(steps))
		lines = lappend(lines, psprintf("[%d later steps are left out]", list_length(steps) - end));
	return lines;
}

static List *
results_of(const List *steps)
{
	List *lines = NIL;

	foreach_ptr(const Step, step, steps)
		lines = lappend(lines, psprintf("%s: %s", step->plan->id, json_display(step->output)));
	return lines;
}

static void
append_plan(StringInfo out, const Situation *situation, const Step *step)
{
	int64 page = situation_page_tokens(situation);
	List *steps = present_steps(situation->run);
	List *after = names_sorted(step->plan->after);
	List *inputs = NIL;
	List *others = NIL;

	foreach_ptr(Step, other, steps)
	{
		if (other->status != STEP_PASSED)
			continue;
		if (names_search(after, other->plan->id) >= 0)
			inputs = lappend(inputs, other);
		else if (step->plan->agent == NULL)
			others = lappend(others, other);
	}
	inputs = results_of(inputs);
	others = results_of(list_copy_tail(others, list_length(others) - STEPS_RECALLED));

	excerpt_section(out, "The plan:", excerpt_lines(outline_around(steps, step), page / 2));
	excerpt_section(out, "Results of earlier steps:", excerpt_lines(others, page / 4));
	excerpt_section(out,
					"Results of the steps that this one builds on:", excerpt_lines(inputs, page));
}

/* A model that does not know of a hidden tool makes one up. */
static void
append_prerequisites(StringInfo out, const Run *run, const Step *step)
{
	Json *waiting = json_new_object();

	foreach_ptr(const ToolDef, tool, step->plan->agent ? NIL : scope_tools(run, step->plan))
	{
		const char *unseen = names_join(prerequisites_unseen(run, tool), " and ");

		if (*unseen != '\0')
			json_set(waiting, unseen,
					 json_new_names(lappend(json_as_names(json_get(waiting, unseen)),
											unconstify(char *, tool->name))));
	}
	json_foreach(tools, waiting)
		appendStringInfo(out, "\n\nBefore you can call %s, call %s.",
						 names_join(json_as_names(tools), " or "), json_key(tools, waiting));
}

/* Told that a fact "will be checked", a small model reports the fact, and calls nothing. */
static void
append_criteria(StringInfo out, const Situation *situation, const Step *step)
{
	bool has_tools = step->plan->agent || scope_tools(situation->run, step->plan) != NIL;
	List *of_data = NIL;
	List *others = NIL;

	foreach_ptr(Requirement, required, requirements_of_step(situation, step))
	{
		if (has_tools && criterion_reads_only_data(required->criterion))
			of_data = lappend(of_data, required);
		else if (required->criterion->value != situation->contract->output_schema ||
				 required->criterion->kind != CRITERION_SCHEMA)
			others = lappend(others, required);
	}
	excerpt_section(out, "Use your tools until this holds:", criteria_texts(of_data));
	excerpt_section(out,
					"Your work will be checked against these criteria:", criteria_texts(others));
}

static void
append_step(StringInfo out, const Situation *situation, const Step *step)
{
	const Contract *contract = situation->contract;
	List *calls = NIL;

	if (run_is_planned(situation->run))
	{
		append_plan(out, situation, step);
		excerpt_section(out,
						step->is_final
							? "Do this step now. It is the last: your reply is the final answer."
							: "Do this step now, and no other. Then reply with its result.",
						psprintf("%s. %s", step->plan->id, step->plan->title));
	}
	foreach_ptr(const PlannedCall, call, step->plan->calls)
		calls = lappend(calls, psprintf("%s %s", call->tool, json_write(call->args)));
	excerpt_section(out,
					"The step's input:", step->plan->input ? json_write(step->plan->input) : NULL);
	excerpt_section(out, "The calls that the plan lists for it:", excerpt_bullets(calls));
	append_criteria(out, situation, step);
	if (!step->is_final)
		return;
	excerpt_section(out, "The format of the answer:", contract->output_format);
	excerpt_section(
		out,
		"When you are done, answer with one JSON value alone. Do not repeat this schema, which it must match:",
		contract->output_schema ? json_write(contract->output_schema) : NULL);
}

/* How often each tool has written: that stays exact when the list of writes is cut. */
static char *
write_counts(const List *effects)
{
	Json *counts = json_new_object();
	List *parts = NIL;

	foreach_ptr(const Effect, effect, effects)
		json_set_int(counts, effect->tool, json_get_int(counts, effect->tool, 0) + 1);
	json_foreach(count, counts)
		parts = lappend(parts, psprintf("%s: %s", json_key(count, counts), count->text));
	return psprintf("Changes already made, from the record (%s). Do not make them again:",
					names_join(parts, ", "));
}

static List *
what_people_said(const Run *run)
{
	List *lines = NIL;

	foreach_ptr(const Call, call, run->calls)
	{
		const char *request = call->detail.request;
		const Call *parent = run_call(run, call->parent_id);

		if (call->kind != CALL_PERSON || call->purpose == PURPOSE_CHECK)
			continue;
		if (parent && parent->detail.withheld)
			continue;
		if (call->purpose == PURPOSE_ASK && call->status == CALL_CONFIRMED)
			lines =
				lappend(lines, psprintf("- %s Answer: %s", request, json_display(call->result)));
		else if (call->status == CALL_REJECTED)
			lines =
				lappend(lines, psprintf("- %s %s %s", request,
										call->name ? excerpt_arguments(call->name, call->args) : "",
										call->reason));
		else if (call->name && call->result)
			lines = lappend(lines, psprintf("- %s %s was changed to %s", request,
											excerpt_arguments(call->name, call->args),
											excerpt_arguments(call->name, call->result)));
	}
	return lines;
}

static void
append_facts(StringInfo out, const Situation *situation)
{
	int64 page = situation_page_tokens(situation);
	List *effects = effects_standing(situation->run);
	int omitted = excerpt_lines_beyond(list_length(effects), page / 3);
	List *writes = NIL;
	List *notes = NIL;
	List *artifacts = NIL;

	foreach_ptr(const Effect, effect, list_copy_tail(effects, omitted))
		writes = lappend(writes, psprintf("- %s", effect_describe(effect_json(effect))));
	foreach_ptr(const Call, call, situation->run->calls)
	{
		if (call->status != CALL_CONFIRMED || !call_is_action(call))
			continue;
		if (strcmp(call->name, "write_note") == 0)
			notes = lappend(notes, psprintf("- %s", json_get_string(call->args, "text")));
		else if (strcmp(call->name, "save_artifact") == 0)
			artifacts = lappend(artifacts, psprintf("- %s", json_get_string(call->args, "name")));
	}
	excerpt_section(out, write_counts(effects), excerpt_last_lines(writes, omitted, page / 3));
	excerpt_section(out, "What people have decided:",
					excerpt_lines(what_people_said(situation->run), page / 3));
	excerpt_section(out, "Your notes:", excerpt_lines(notes, page / 2));
	excerpt_section(out, "Saved artifacts:", excerpt_lines(artifacts, page / 8));
}

char *
wording_brief(const Situation *situation, const Step *step)
{
	const Contract *contract = situation->contract;
	StringInfoData out;

	initStringInfo(&out);
	appendStringInfoString(&out, contract->user_goal);
	excerpt_section(&out, "This continues earlier work, whose goals still hold but for the above:",
					excerpt_bullets(json_as_names(json_get(situation->run->inherited, "goals"))));

	/* The one conversation of a run without a plan gets the news as messages. */
	if (run_is_planned(situation->run) || situation->run->messages != NIL)
		excerpt_section(&out, "What has changed since the start:",
						excerpt_bullets(json_as_names(situation->run->news)));

	/* Another agent gets the input as its own, and none of this one's private work. */
	if (step == NULL || step->plan->agent == NULL)
	{
		excerpt_section(&out, "Details of this request, for your use:",
						contract->input ? json_write(contract->input) : NULL);
		excerpt_section(&out, "Context, read from the database at one instant:",
						context_results(situation, step));
		append_facts(&out, situation);
	}
	if (step)
	{
		append_step(&out, situation, step);
		append_prerequisites(&out, situation->run, step);
	}
	else
		append_planning(&out, situation);
	return out.data;
}

char *
wording_summary(const Situation *situation, const Step *step, const char *summary)
{
	int64 page = situation_page_tokens(situation);
	const Message *repair = NULL;
	List *said = NIL;
	List *results = NIL;
	StringInfoData out;

	foreach_ptr(const Message, message, situation->run->messages)
	{
		if (message->step_id == (step ? step->id : 0) && message->purpose == SAYS_REPAIR)
			repair = message;
	}
	foreach_ptr(const Message, message, shown_messages(situation->run, step))
	{
		if (message->role == MESSAGE_ASSISTANT)
			said = results = NIL;
		if (message->role == MESSAGE_TOOL)
			results = excerpt_message(results, message);
		else if (message != repair && message->purpose != SAYS_SUMMARY)
			said = excerpt_message(said, message);
	}
	initStringInfo(&out);
	appendStringInfoString(&out, wording_brief(situation, step));
	excerpt_section(&out,
					"You have been working on this. The conversation grew too long, and this is a "
					"summary of it. Where it differs from the above, the above is right:",
					artifact_clip(summary, page / 2));

	excerpt_section(&out, "Go on from its last turn, which was:", excerpt_lines(said, page / 2));

	/* The model has not seen these yet, and they were capped when they arrived. */
	excerpt_section(&out, "The results of its calls, in order:", names_join(results, "\n"));
	excerpt_section(&out, "Your last answer was sent back:",
					repair ? artifact_clip(repair->text, page / 2) : NULL);
	return out.data;
}

char *
wording_delegation(const Run *run, const Call *call, const List *earlier)
{
	const Message *last = run_last_message(run, call->step_id);
	const Message *brief = last;
	List *writes = NIL;
	StringInfoData out;

	foreach_newest(const Message, message, run->messages)
		brief = message->step_id == call->step_id ? message : brief;
	initStringInfo(&out);
	appendStringInfoString(&out, brief->text);
	foreach_ptr(const Run, child, earlier)
	{
		foreach_ptr(const Call, action, child->calls)
		{
			if (action->wrote)
				writes = lappend(writes, excerpt_action(action));
		}
	}
	excerpt_section(&out, "Earlier tries at this step made these changes. Do not make them again:",
					excerpt_lines(writes, EARLIER_TRIES_TOKENS));
	if (last->purpose == SAYS_REPAIR)
	{
		const Call *refused = run_call(run, run_call(run, last->call_id)->parent_id);

		excerpt_section(&out, "The last try answered:", json_display(refused->result));
		appendStringInfo(&out, "\n\n%s", last->text);
	}
	return out.data;
}
