/*
 * outside.c
 *		What an outside agent is offered, and which of its calls are one and the same.
 *
 * A client that loses a reply sends its request again, and nothing in the request
 * tells that from a second intent.  So an equal write is taken for the same one,
 * unless it names the first call in "repeat_of".  That request can be sent again
 * too: by then the first call is no longer the newest.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/key.h"
#include "definition/contract.h"
#include "engine/outside.h"
#include "gate/scope.h"
#include "store/key_lock.h"
#include "store/outside.h"
#include "store/run.h"
#include "tool/tool.h"
#include "tool/value.h"
#include "util/ids.h"
#include "util/text.h"

/* How long a call that has ended is remembered.  No client waits this long to try again. */
#define MEMORY_MS (INT64CONST(1000) * SECS_PER_HOUR)

Json *
outside_contract(const Outsider *outsider)
{
	const Json *contract = outsider->agent->contract;
	const char *key = json_is(json_get(contract, "plan"), JSON_KIND_ARRAY)	 ? "plan"
					  : json_length(json_get(contract, "plan_criteria")) > 0 ? "plan_criteria"
																			 : NULL;

	if (key)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot offer the tools of agent \"%s\" to an outside agent",
					   outsider->agent->name),
				errdetail("Its contract has \"%s\", and an outside agent cannot be held to a plan.",
						  key),
				errhint("Define an agent for the outside one, without that key."));
	return contract_for_lone_call(contract);
}

/* These work on the conversation or the plan of a run, and a lone call has neither. */
static bool
needs_own_model(const ToolDef *tool)
{
	return tool_is_builtin(tool, "replan") || tool_is_builtin(tool, "write_note") ||
		   tool_is_builtin(tool, "save_artifact") || tool_is_builtin(tool, "read_artifact");
}

/* An outside agent often acts for no user in particular, and can still use the other tools. */
static bool
lacks_memory(const Run *run, const ToolDef *tool)
{
	return (tool_is_builtin(tool, "remember") || tool_is_builtin(tool, "recall")) &&
		   run->user_id == NULL && !definition_require_agent(run->agent)->shared_memory;
}

bool
outside_offers(const Run *run, const ToolDef *tool)
{
	return !needs_own_model(tool) && !lacks_memory(run, tool);
}

List *
outside_tools(const Run *run)
{
	List *tools = NIL;

	foreach_ptr(ToolDef, tool, scope_tools(run, NULL))
	{
		if (outside_offers(run, tool))
			tools = lappend(tools, tool);
	}
	return tools;
}

/* Whether another agent has a tool of that name is not given away. */
void
outside_require_tool(const Run *run, const char *name)
{
	const ToolDef *tool = scope_agents_tool(run, name);
	List *names = NIL;

	if (tool && outside_offers(run, tool))
		return;
	foreach_ptr(const ToolDef, offered, outside_tools(run))
		names = lappend(names, unconstify(char *, offered->name));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION), errmsg("there is no tool \"%s\"", name),
			names ? errhint("The tools are: %s.", names_join(names, ", ")) : 0);
}

bool
outside_tool_acts(const ToolDef *tool)
{
	return tool->kind == TOOL_AGENT || tool_writes(tool);
}

/* Without a user_id, only the settings that row policies read say who is asking. */
static const char *
tool_key(const Outsider *outsider, const Run *run, const char *tool)
{
	Json *settings = run->user_id ? json_new_object() : json_copy(run->settings);
	Json *who = json_new_object();

	json_remove(settings, "TimeZone");
	json_set(who, "settings", settings);
	json_set_string(who, "role", run->started_by);
	json_set_string(who, "tenant", run->tenant_id);
	json_set_string(who, "user", run->user_id);
	json_set_string(who, "agent", run->agent);
	json_set_string(who, "caller", run->caller);
	json_set(who, "input", json_get(outsider->contract, "input"));
	json_set_bool(who, "dry_run", run_is_dry(run));
	return text_sha256(
		json_write(json_from_jsonb(json_to_jsonb(json_set_string(who, "tool", tool)))));
}

static const PlannedCall *
listed_call(const Run *run)
{
	return linitial(plan_read_step(json_at(json_get(run->contract_json, "plan"), 0))->calls);
}

bool
outside_made_call(const Outsider *outsider, const Run *run, const Run *call)
{
	return call->tool_key && call->started_by_id == run->started_by_id &&
		   strcmp(call->tool_key, tool_key(outsider, run, listed_call(call)->tool)) == 0;
}

static const Run *
load(int64 id)
{
	Run *run = run_allocate(CurrentMemoryContext, id);

	store_load(list_make1(run));
	if (!run->row.stored && store_peek(id) != NULL)
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("could not serialize access due to a concurrent call"),
				errhint("The transaction might succeed if retried."));
	return run->row.stored ? run : NULL;
}

static bool
was_rejected(const Run *run)
{
	const Call *action = run_lone_action(run);

	return action && action->status == CALL_REJECTED && text_equal(action->reason_code, "rejected");
}

/* Does the earlier call answer for an equal one that comes now? */
static bool
still_counts(const Run *earlier, const ToolDef *tool, TimestampTz now)
{
	const Call *action = run_lone_action(earlier);

	/* A read must be fresh, so it joins only one that a person has yet to allow. */
	if (!outside_tool_acts(tool))
		return !run_has_ended(earlier) && (action == NULL || call_is_open(action)) &&
			   (tool->risk > RISK_LOW || status_awaits_person(earlier->status));
	if (!run_has_ended(earlier))
		return true;
	if (action == NULL || TimestampDifferenceExceeds(earlier->finished_at, now, MEMORY_MS))
		return false;
	return action->status == CALL_CONFIRMED || json_length(action->detail.effects) > 0 ||
		   was_rejected(earlier);
}

/*
 * Finds the earlier equal call that still counts.  A new call is made while an equal one counts
 * only as a repeat of it, so only the newest and those that it repeats need be checked.
 */
static const Run *
equal_call(const Outsider *outsider, const Run *run, const ToolDef *tool)
{
	const Json *args = value_unbind(tool, listed_call(run)->args);

	for (int64 id = store_newest_equal_call(run); id != 0;)
	{
		const Run *earlier = load(id);

		if (earlier == NULL || !outside_made_call(outsider, run, earlier) ||
			!json_equal(value_unbind(tool, listed_call(earlier)->args), args))
			break;
		if (still_counts(earlier, tool, run->created_at))
			return earlier;
		id = earlier->repeats;
	}
	return NULL;
}

static void
object(Run *run, const char *objector, const char *reason)
{
	run->objections = json_set_string(
		run->objections ? json_copy(run->objections) : json_new_object(), objector, reason);
}

/* As with our own models, a person decides unless the tool or another write explains the repeat. */
static void
mark_repeat(Run *run, const ToolDef *tool, const Run *earlier)
{
	run->repeats = earlier->id;
	if (was_rejected(earlier))
		object(run, "a repeat",
			   psprintf("It repeats the call of run " INT64_FORMAT ", which was rejected.",
						earlier->id));
	else if (outside_tool_acts(tool) && !tool->repeatable && !store_other_call_came_after(earlier))
		object(run, "a repeat",
			   psprintf("It repeats the call of run " INT64_FORMAT ", which %s.", earlier->id,
						run_has_ended(earlier) ? "was made and stands" : "had not ended"));
}

/* The gate cannot see the outside agent's conversation, so its recent calls stand for that. */
static const Json *
unseen_results(const Outsider *outsider, const Run *run, const ToolDef *tool)
{
	List *unseen = NIL;

	foreach_ptr(char, name, tool->after)
	{
		TimestampTz seen_at = store_last_result_at(tool_key(outsider, run, name));

		if (seen_at == 0 || TimestampDifferenceExceeds(seen_at, run->created_at, MEMORY_MS))
			unseen = lappend(unseen, name);
	}
	return unseen ? json_new_names(unseen) : NULL;
}

int64
outside_place_call(const Outsider *outsider, Run *run, const ToolDef *tool, const Json *args,
				   int64 repeat_of)
{
	const Run *earlier;

	run->tool_key = tool_key(outsider, run, tool->name);
	run->unseen = unseen_results(outsider, run, tool);

	/* There is no plan to accept, so each write is put to a person. */
	if (outside_tool_acts(tool) && json_get_bool(outsider->agent->contract, "approve_plan"))
		object(run, "the contract", "The agent's contract has approve_plan.");

	/* A caller that names its requests says itself which are the same. */
	if (run->task_id)
		return 0;

	run->call_key = text_sha256(
		psprintf("%s " UINT64_FORMAT, run->tool_key, key_hash_of(value_unbind(tool, args))));
	keys_lock(ids_append(NIL, key_for("outside call", run->call_key)));
	earlier = equal_call(outsider, run, tool);
	if (earlier && earlier->id != repeat_of)
		return earlier->id;
	if (earlier)
		mark_repeat(run, tool, earlier);
	return 0;
}
