/*
 * start.c
 *		Makes new runs, refusing at once all that is sure to fail.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "apply/apply.h"
#include "apply/key.h"
#include "decide/replan.h"
#include "definition/check.h"
#include "endpoint/endpoint.h"
#include "engine/attachment.h"
#include "engine/deliver.h"
#include "engine/dry_start.h"
#include "engine/login.h"
#include "engine/outside.h"
#include "engine/run_lock.h"
#include "engine/start.h"
#include "engine/task.h"
#include "function/role.h"
#include "function/row_security.h"
#include "gate/admit.h"
#include "gate/approval.h"
#include "gate/gate.h"
#include "gate/scope.h"
#include "shmem/wake.h"
#include "store/attachment.h"
#include "store/change.h"
#include "store/installation.h"
#include "store/origin.h"
#include "store/queue.h"
#include "store/run.h"
#include "store/separation.h"
#include "store/thread.h"
#include "tool/coerce.h"
#include "tool/tool.h"
#include "trace/context.h"
#include "util/settings.h"
#include "util/text.h"

const char *
start_tenant(const char *given)
{
	const Run *inside = gate_current_run();
	const char *tenant = inside ? inside->tenant_id : NULL;
	const char *setting = separation_tenant_setting();

	/* Inside a run the setting proves nothing: a tool can set it. */
	if (tenant == NULL && setting != NULL)
	{
		tenant = text_copy(GetConfigOption(setting, true, false));
		if (tenant == NULL || *tenant == '\0')
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("no tenant is set in \"%s\"", setting),
					errhint("Set it first: harness.tenant_setting names it as the tenant."));
		check_id(&(Checker){.subject = "tenant"}, json_new_string(tenant), setting);
	}
	if (tenant && given && strcmp(tenant, given) != 0)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("tenant_id \"%s\" differs from the current tenant \"%s\"", given, tenant),
				errhint("Leave tenant_id out."));
	return tenant ? tenant : given;
}

/* However a run comes to start another, that one stays under its limits. */
static void
place_below(Run *run, const Run *parent, const Call *call)
{
	run->parent_id = parent->id;
	run->root_id = parent->root_id;
	run->depth = parent->depth + 1;
	run->era = parent->era;
	run->caller = parent->caller;
	run->outer_accounts = budget_accounts_for_child(parent, call);
	run->key_seed = key_seed_below(parent, call, gate_count_started_run());
	if (run->depth >= harness_max_run_depth)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("runs are starting each other more than %d deep", harness_max_run_depth),
				errdetail("The chain began with run " INT64_FORMAT ".", run->root_id),
				errhint("Break the cycle of triggers and tools, or raise harness.max_run_depth."));
}

static Run *
new_run(Json *contract, Oid starter)
{
	Run *run = run_allocate(CurrentMemoryContext, store_next_id("run_id"));

	contract_fill_defaults(contract);
	run->contract_json = contract;
	apply_loaded(run);
	run->root_id = run->id;
	run->origin = origin_current();
	run->era = origin_era();
	run->role_id = run->started_by_id = starter;
	run->role = run->started_by = GetUserNameFromId(starter, false);
	run->tenant_id = run->contract->tenant_id;
	run->user_id = run->contract->user_id;
	run->task_id = run->contract->task_id;
	run->thread_id = run->contract->thread_id;
	run->created_at = GetCurrentTimestamp();
	if (gate_current_run())
		place_below(run, gate_current_run(), gate_current_call());
	dry_start(run, gate_current_run());
	return run;
}

/* The values of the settings that a run takes from its starter. */
static Json *
capture_settings(void)
{
	const char *tenant_setting = separation_tenant_setting();
	List *names = list_concat(separation_captured_settings(), row_security_settings());
	Json *settings = json_new_object();

	separation_keep();

	/* A time without an offset must mean what it means to whoever started the run. */
	names = lappend(names, "TimeZone");
	if (tenant_setting != NULL)
		names = lappend(names, pstrdup(tenant_setting));
	foreach_ptr(char, name, names)
		json_set_string(settings, name, text_copy(GetConfigOption(name, true, false)));
	return settings;
}

static Run *
new_run_for_current_user(Json *contract)
{
	Run *run;

	json_set_string(contract, "tenant_id", start_tenant(json_get_string(contract, "tenant_id")));
	if (gate_current_run() && json_get(contract, "traceparent") == NULL)
		json_set_string(contract, "traceparent", trace_parent_below(gate_current_run(), 0));
	run = new_run(contract, GetUserId());
	run->settings = gate_current_run() ? gate_current_run()->settings : capture_settings();
	return run;
}

static void
check_model_server(const Run *run, const char *model_name)
{
	const ModelDef *model = definition_require_model(model_name);
	const char *problem;
	const Endpoint *endpoint;

	/* If it cannot be used, its fallback takes over. */
	if (model->server == NULL || model->fallback)
		return;
	endpoint = endpoint_find(model->server, &problem);
	if (endpoint == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("model \"%s\" has no usable server", model->name),
				errdetail_internal("%s", problem));
	if (server_aclcheck(endpoint->server, run->role_id, ACL_USAGE) != ACLCHECK_OK)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for foreign server %s", endpoint->name),
				errdetail("Model \"%s\" is behind it, and the run would act as role \"%s\".",
						  model->name, run->role),
				errhint("Grant that role USAGE on the server."));
}

/* Until the extension is updated, skip this check, so that it fails no application's write. */
static void
check_builtin_tools(const Run *run)
{
	bool is_outside_call = run->caller != NULL && run->parent_id == 0;

	foreach_ptr(const char, name, installation_awaits_update() ? NIL : run->tool_versions->keys)
	{
		const ToolDef *tool = definition_require_tool(name);

		if (is_outside_call && !outside_offers(run, tool))
			continue;
		if (tool->kind == TOOL_BUILTIN && scope_objection(run->contract, NULL, tool) == NULL)
			tool_check_reach(tool, run);
	}
}

static bool
reads_as_context(const Run *run, const char *tool)
{
	foreach_ptr(const PlannedCall, call, run->contract->context)
	{
		if (strcmp(call->tool, tool) == 0)
			return true;
	}
	return false;
}

/* In a thread, another agent may make the call that a tool waits for. */
static void
check_prerequisites(const Run *run)
{
	foreach_ptr(const ToolDef, tool, run->thread_id ? NIL : scope_tools(run, NULL))
	{
		foreach_ptr(const char, name, tool->after)
		{
			const ToolDef *first = scope_agents_tool(run, name);

			if ((first == NULL || scope_objection(run->contract, NULL, first)) &&
				!reads_as_context(run, name))
				ereport(
					ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("agent \"%s\" could never call tool \"%s\"", run->agent, tool->name),
					errdetail(
						"That tool is offered only after \"%s\", which this run may not call.",
						name),
					errhint(
						"Add it to the agent's tools and allow it in the contract, or read it as the contract's \"context\"."));
		}
	}
}

/* Puts the run under the agent's guards and budgets, with its tools and its role. */
static void
give_rules(Run *run, const AgentDef *agent)
{
	Json *versions = json_new_object();

	foreach_ptr(const char, name, agent->tools)
		json_set_int(versions, name, definition_require_tool(name)->version);
	run->agent = agent->name;
	run->agent_version = agent->version;
	run->tool_versions = versions;
	if (agent->run_as)
	{
		run->role = agent->run_as;
		run->role_id = get_role_oid(agent->run_as, false);
	}
	else
		login_check_policies(run);
	check_builtin_tools(run);
	check_prerequisites(run);
}

static void
give_agent(Run *run, const AgentDef *agent)
{
	const char *unpriced =
		contract_limits_cost(run->contract_json) ? definition_unpriced_model(agent) : NULL;

	if (unpriced)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot keep to max_cost, because model \"%s\" has no price", unpriced),
				errhint("Give the model a price in harness.define_model()."));
	give_rules(run, agent);
	check_model_server(run, agent->model);
}

/* A starter who could not become the run's role must not choose what that role executes. */
static void
refuse_borrowed_rights(const Run *run, const Contract *own)
{
	List *criteria = list_concat_copy(own->success_criteria, own->plan_criteria);
	const char *what = NULL;

	json_foreach(step, own->plan)
		criteria = list_concat(criteria, plan_read_step(step)->done_criteria);
	foreach_ptr(const Criterion, criterion, criteria)
	{
		if (criterion->kind == CRITERION_FUNCTION)
			what = "a function as a criterion";
		else if (criterion->kind == CRITERION_TOOL &&
				 !scope_agents_tool(run, criterion->value->text))
			what = "a tool that the agent does not have";
	}
	foreach_ptr(const PlannedCall, read, own->context)
	{
		if (!scope_agents_tool(run, read->tool))
			what = "a tool that the agent does not have";
	}
	if (what)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("this contract cannot name %s", what),
				errdetail("It would be executed as role \"%s\".", run->role),
				errhint("Put it in the agent's contract."));
}

static void
check_plan(const Run *run, bool trusted)
{
	List *problems = scope_check_plan(run, run->contract->plan, trusted);

	if (problems != NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid contract at \"plan\": it goes beyond the run's scope"),
				errdetail_internal("%s", names_join(problems, "\n")));
}

/* If a client sent the whole chat with each turn, the model would read it many times over. */
static void
check_history(const Run *run)
{
	if (run->contract->history && run->thread_id && thread_has_begun(run))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("invalid contract at \"history\": thread \"%s\" has begun already",
					   run->thread_id),
				errhint("Give it only with the first run of a thread."));
}

static int64
enqueue(Run *run, const Json *asked)
{
	int64 id = task_store_run(run, asked);
	TimestampTz start_at = run->contract->start_at;
	TimestampTz deadline_at = run->contract->limits.deadline_at;
	bool waits = start_at > run->created_at && (deadline_at == 0 || deadline_at > start_at);

	if (id == run->id)
	{
		check_history(run);
		deliver_check_start(run->agent);
		attachment_use(id, run->attachments);
		run->queue = (QueueEntry){.row.dirty = true,
								  .run_id = id,
								  .version = run->version,
								  .tenant = run->tenant_id ? run->tenant_id : "",
								  .priority = run->contract->priority,
								  .stage = waits ? STAGE_WAITING : STAGE_READY,
								  .wake_at = waits ? start_at : 0};
		queue_save(list_make1(run));

		/* The update wakes the workers, which until then would only start, complain and leave. */
		if (waits && !installation_awaits_update())
			wake_at_commit();
		else if (!installation_awaits_update())
			wake_for_new_run_at_commit();
	}
	MemoryContextDelete(run->memory);
	return id;
}

/* Locked, so that it is not retried or continued by another meanwhile. */
static const Run *
run_to_continue(const AgentDef *agent, const Json *contract)
{
	int64 id = json_get_int(contract, "continues", 0);
	const Run *earlier = store_peek(id);
	const char *tenant = start_tenant(json_get_string(contract, "tenant_id"));
	const char *problem = NULL;
	const Run *next;

	if (earlier == NULL || earlier->started_by_id != GetUserId() ||
		!role_is_unchanged(earlier->started_by_id, earlier->started_by) ||
		(tenant && !text_equal(tenant, earlier->tenant_id)))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("invalid contract at \"continues\": run " INT64_FORMAT " does not exist", id),
			errhint(
				"A run can continue only one that the same role started, for the same tenant."));

	earlier = run_lock(id);
	next = store_peek(store_continuation(id));
	if (!run_has_ended(earlier))
		problem = "It has not ended. Use harness.send() to tell it of a change.";
	else if (!run_has_model(earlier))
		problem = "It is an undo or a call of call_tool(), and has no model.";
	else if (!text_equal(earlier->agent, agent->name) || earlier->parent_call_id != 0)
		problem = "It is a child run, or another agent's.";
	else if (!installation_awaits_update() && change_open_undo(id) != 0)
		problem = "It is being undone.";
	else if (json_get(contract, "plan"))
		problem = "The plan is inherited, so the contract cannot give one.";
	else if (next && !(next->task_id && json_equal(json_get(next->contract_json, "task_id"),
												   json_get(contract, "task_id"))))
		problem =
			psprintf("Run " INT64_FORMAT " continues it already. Continue that one.", next->id);
	if (problem)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot continue run " INT64_FORMAT, id), errdetail_internal("%s", problem));
	return earlier;
}

int64
start_run(const AgentDef *agent, const Json *contract, const char *table)
{
	const Run *earlier = json_get(contract, "continues") ? run_to_continue(agent, contract) : NULL;
	Json *merged = contract_merge(agent->contract, contract);
	Run *run;
	bool borrows;

	if (earlier == NULL && json_get(merged, "user_goal") == NULL &&
		json_length(json_get(merged, "attachments")) > 0)
		json_set_string(merged, "user_goal", START_NO_TEXT);
	run = new_run_for_current_user(earlier ? contract_continue(earlier->contract_json, merged)
										   : merged);

	/* The model will read the earlier goal too, which may not have passed the start guards. */
	if (earlier && earlier->steps == NIL && earlier->messages == NIL)
		admit_text(earlier, earlier->contract->user_goal);
	run->task_table = run->task_id ? table : NULL;
	run->continues = earlier ? earlier->id : 0;
	run->inherited = earlier ? replan_bequest(earlier) : NULL;
	if (earlier)
		dry_start_continue(run, earlier, merged);
	if (run->contract->user_goal == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED), errmsg("a run needs a goal"),
				errhint("Give it as the argument \"goal\", or as user_goal in the contract."));
	give_agent(run, agent);
	attachments_give(run, agent, earlier);
	borrows = !member_can_set_role(run->started_by_id, run->role_id);
	if (borrows)
		refuse_borrowed_rights(run, contract_read(contract));
	check_plan(run, !borrows || json_get(agent->contract, "plan") != NULL);
	return enqueue(run, contract);
}

/* It reads as its original did, whoever forks it, so that row policies show it the same rows. */
int64
start_fork(const Fork *fork)
{
	const Run *original = fork->original;
	bool had_agents_role = definition_agent_version(original->agent_version)->run_as != NULL;
	Json *merged = contract_merge(fork->agent->contract, fork->contract);
	Run *run;
	bool borrows;

	if (json_get(merged, "user_goal") == NULL)
		json_set(merged, "user_goal", json_get(original->contract_json, "user_goal"));
	run = new_run(merged, GetUserId());
	run->role = had_agents_role ? original->started_by : original->role;
	run->role_id = had_agents_role ? original->started_by_id : original->role_id;
	run->settings = original->settings;
	run->inherited = fork->is_next_turn ? NULL : original->inherited;
	run->fork_of = original->id;
	run->fork = fork->taken;
	run->evaluation_id = fork->evaluation_id == FIRST_OF_EVALUATION ? run->id : fork->evaluation_id;
	give_agent(run, fork->agent);
	run->attachments = json_get(merged, "attachments")
						   ? attachments_check(run, fork->agent, json_get(merged, "attachments"))
						   : fork->attachments;
	json_foreach(message, json_get(fork->taken, "prelude"))
		attachment_use(run->id, json_get(message, "attachments"));
	borrows = !fork->is_admins && !member_can_set_role(run->started_by_id, run->role_id);
	if (borrows)
		refuse_borrowed_rights(run, contract_read(fork->contract));
	check_plan(run, !borrows || json_get(fork->agent->contract, "plan") != NULL);
	return enqueue(run, NULL);
}

static Json *
with_lone_call(const Json *contract, const char *tool, const Json *args, const char *goal)
{
	Json *merged = json_copy(contract);
	Json *call = json_set(json_set_string(json_new_object(), "tool", tool), "args", args);
	Json *step = json_set_string(json_set_string(json_new_object(), "id", "1"), "step", tool);

	json_set(step, "after", json_new_array());
	json_set(step, "calls", json_push(json_new_array(), call));
	json_set(merged, "plan", json_push(json_new_array(), step));
	return json_get(merged, "user_goal") ? merged : json_set_string(merged, "user_goal", goal);
}

Run *
start_lone_call(const ToolDef *tool, const Json *args, const Json *contract)
{
	Run *run = new_run_for_current_user(
		with_lone_call(contract, tool->name, args, psprintf("Call %s.", tool->name)));
	int64 id;

	run->tool_versions = json_set_int(json_new_object(), tool->name, tool->version);
	if (tool_is_remote(tool))
		return run_allocate(CurrentMemoryContext, enqueue(run, NULL));
	id = task_store_run(run, NULL);
	return id == run->id ? run : run_allocate(CurrentMemoryContext, id);
}

static Run *
draft_for_outsider(const Outsider *outsider, const Json *asked)
{
	Run *run = new_run_for_current_user(contract_merge(outside_contract(outsider), asked));

	run->caller = outsider->caller;
	give_rules(run, outsider->agent);
	return run;
}

const Run *
start_outside_draft(const Outsider *outsider)
{
	return draft_for_outsider(outsider, outsider->contract);
}

int64
start_outside_call(const Outsider *outsider, const char *name, const Json *written, int64 repeat_of,
				   bool *is_new)
{
	const ToolDef *tool =
		names_contain(outsider->agent->tools, name) ? definition_tool(name) : NULL;
	const char *problem;
	const Json *args = coerce_arguments(tool, json_write(written), &problem);
	const Json *asked =
		with_lone_call(outsider->contract, name, args,
					   psprintf("Call %s, for the outside agent \"%s\".", name, outsider->caller));
	Run *run = draft_for_outsider(outsider, asked);
	int64 new_id = run->id;
	int64 id;

	outside_require_tool(run, name);
	id = outside_place_call(outsider, run, tool, args, repeat_of);
	if (id == 0)
		id = enqueue(run, asked);
	*is_new = id == new_id;
	return id;
}

int64
start_undo(const Run *target, Json *contract, const Json *orders)
{
	Run *run = new_run(contract, GetUserId());

	run->undoes = target->id;
	run->caller = run->started_by_id == target->started_by_id ? target->caller : NULL;
	run->inherited = orders;
	run->role = target->role;
	run->role_id = target->role_id;
	run->settings = target->settings;
	run->tool_versions = json_set_int(json_new_object(), UNDO_TOOL, 0);
	return enqueue(run, NULL);
}

int64
start_child(const Run *parent, const Call *call, const char *agent_name, const char *goal)
{
	const AgentDef *agent = definition_require_agent(agent_name);
	const Step *step = run_step(parent, call->step_id);
	Json *own = json_new_object();
	Run *run;

	json_set(own, "input", parent->contract->input);
	json_set(own, "priority", json_get(parent->contract_json, "priority"));
	json_set(own, "on_failure", json_get(parent->contract_json, "on_failure"));
	json_set(own, "on_budget", json_get(parent->contract_json, "on_budget"));
	if (parent->contract->critique == CRITIQUE_ACTIONS)
		json_set(own, "critique", json_get(parent->contract_json, "critique"));
	if (step && call->purpose == PURPOSE_ACT)
		json_set(own, "forbidden_actions", json_get(step->spec, "blocked_tools"));
	if (step && !call_is_action(call))
		json_set(own, "allowed_tools", json_get(step->spec, "allowed_tools"));
	own = contract_inherit(parent->contract_json, contract_merge(agent->contract, own));
	json_set_string(own, "user_goal", goal);
	if (json_get(own, "on_failure") == NULL &&
		parent->contract->on_failure == ON_FAILURE_KEEP_CONFIRMED)
		json_set_string(own, "on_failure", "keep_confirmed");
	json_set_string(own, "traceparent", trace_parent_below(parent, call->id));

	/* Whoever started the parent sees and steers its children. */
	run = new_run(own, parent->role_id);
	run->started_by = parent->started_by;
	run->started_by_id = parent->started_by_id;
	run->settings = parent->settings;
	Assert(gate_current_call() == call);
	run->parent_call_id = call->id;
	run->approved_calls = approval_calls_for_child(parent, call);
	give_agent(run, agent);
	attachments_give(run, agent, parent);
	check_plan(run, true);
	return enqueue(run, NULL);
}
