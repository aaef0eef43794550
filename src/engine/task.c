/*
 * task.c
 *		A task_id stands for one request, which is run once.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "definition/definition.h"
#include "engine/task.h"
#include "store/installation.h"
#include "store/run.h"
#include "util/text.h"

/* The agent may have been redefined since the first run, which does not change the request. */
static Json *
contract_as_then(const Run *first, const Run *run, const Json *asked)
{
	const Run *earlier;
	const Json *agents;
	Json *contract;

	if (asked == NULL || first->agent_version == run->agent_version)
		return json_copy(run->contract_json);
	agents = definition_agent_version(first->agent_version)->contract;
	contract = contract_merge(run_has_model(run) ? agents : contract_for_lone_call(agents), asked);
	earlier = run->continues ? store_peek(run->continues) : NULL;
	if (earlier != NULL)
		contract = contract_continue(earlier->contract_json, contract);
	contract_fill_defaults(contract);
	return contract;
}

/* A client that tries again has a new trace, and may work out its deadline and priority anew. */
static Json *
what_matters(Json *contract, const Json *budget)
{
	Json *limits = json_copy(budget);

	json_remove(contract, "tenant_id");
	json_remove(contract, "traceparent");
	json_remove(contract, "priority");
	json_remove(contract, "budget");
	if (limits != NULL)
		json_remove(limits, "deadline_at");
	return json_set(contract, "budget", limits);
}

/* Without a user_id, only the settings that row policies read say who is asking. */
static const char *
differing_setting(const Run *first, const Run *run)
{
	json_foreach(value, run->user_id ? NULL : first->settings)
	{
		const char *name = json_key(value, first->settings);

		if (strcmp(name, "TimeZone") != 0 && !json_equal(value, json_get(run->settings, name)))
			return name;
	}
	return NULL;
}

/* The name of something in which the two requests differ, or NULL. */
static const char *
difference(const Run *first, const Run *run, const Json *asked)
{
	Json *now = contract_as_then(first, run, asked);
	const Json *then = what_matters(json_copy(first->contract_json), first->task_budget);

	now = what_matters(now, first->task_budget ? json_get(now, "budget") : NULL);
	foreach_ptr(const char, key, list_concat_copy(then->keys, now->keys))
	{
		if (!json_equal(json_get(then, key), json_get(now, key)))
			return key;
	}
	if (differing_setting(first, run))
		return differing_setting(first, run);
	return text_equal(first->caller, run->caller) || run_has_model(run) ? NULL : "caller";
}

/* 0.1.0 did not record a trigger's table, and the application may have called start() itself. */
static const Run *
same_request_without_table(const Run *run, const Json *asked)
{
	const Run *first = store_task_is_known(run->task_id) ? store_run_of_task(run, NULL) : NULL;

	return first && difference(first, run, asked) == NULL ? first : NULL;
}

int64
task_store_run(Run *run, const Json *asked)
{
	const Run *first = NULL;
	const char *differs;

	if (run->task_id != NULL)
		run->task_budget = json_get(run->contract_json, "budget");
	if (run->task_table != NULL)
		first = same_request_without_table(run, asked);
	if (first != NULL)
		return first->id;

	first = store_create(run);
	differs = first == run ? NULL : difference(first, run, asked);

	/* Until the extension is updated, a trigger only warns, so that its write does not fail. */
	if (differs != NULL)
		ereport(run->task_table && installation_awaits_update() ? WARNING : ERROR,
				errcode(ERRCODE_UNIQUE_VIOLATION),
				run_has_model(run)
					? errmsg("task_id \"%s\" was used for a different request", run->task_id)
					: errmsg("task_id \"%s\" was used for a different call", run->task_id),
				errdetail("That was run " INT64_FORMAT ", which differs in \"%s\".", first->id,
						  !run_has_model(run) && strcmp(differs, "plan") == 0 ? "args" : differs),
				errhint("Give each request its own task_id."));
	return first->id;
}
