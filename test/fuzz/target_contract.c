/*
 * target_contract.c
 *		Contracts, which a user writes, and plans, which a model writes.
 */
#include "postgres.h"

#include "definition/contract_parts.h"
#include "fuzz.h"

typedef Json *Combine(const Json *outer, const Json *inner);

typedef struct Combination
{
	Combine *combine;
	const Json *outer;
	const Json *inner;
	Json *result;
} Combination;

static void
run_combination(void *argument)
{
	Combination *combination = argument;

	combination->result = combination->combine(combination->outer, combination->inner);
}

/* NULL if it refuses its input with an error that a user can read. */
static Json *
attempt(Combine *combine, const Json *outer, const Json *inner)
{
	Combination combination = {combine, outer, inner};

	return is_accepted(run_combination, &combination) ? combination.result : NULL;
}

static Json *
check_inner(const Json *outer, const Json *inner)
{
	return contract_check(inner);
}

static Json *
check_outer_as_agents(const Json *outer, const Json *inner)
{
	return check_agent_contract(&(Checker){.subject = "agent"}, outer, "contract");
}

static void
read_steps(const Json *plan)
{
	json_foreach(step, plan)
		require(plan_read_step(step)->id != NULL);
}

static void
read_contract(Json *contract)
{
	if (contract == NULL)
		return;
	contract_fill_defaults(contract);
	require_storable_json(contract);
	read_steps(contract_read(contract)->plan);
}

static Json *
take_contract(Bytes *input)
{
	Json *normal = attempt(check_inner, NULL, take_json(input));

	if (normal == NULL)
		return NULL;
	require(json_equal(normal, contract_check(normal)));
	require(contract_is_meant(json_write(normal)) == (json_length(normal) > 0));
	return normal;
}

/* A fork takes a run's contract apart and merges it again, and must end up with the same one. */
static void
examine_fork(const Json *agents, const Json *runs)
{
	Json *merged = json_copy(attempt(contract_merge, agents, runs));
	Json *again;

	if (merged == NULL)
		return;
	contract_fill_defaults(merged);
	again = json_copy(contract_merge(agents, contract_unmerge(agents, merged)));
	contract_fill_defaults(again);
	require(json_equal(merged, again));
}

/* Two contracts, a line each: the second is laid over the first. */
void
fuzz_contract(Bytes input)
{
	Json *outer = take_contract(&input);
	Json *inner = take_contract(&input);

	if (outer == NULL || inner == NULL)
		return;
	if (attempt(check_outer_as_agents, outer, NULL) != NULL)
	{
		examine_fork(outer, inner);
		read_contract(attempt(contract_merge, contract_for_lone_call(outer), inner));
	}
	read_contract(attempt(contract_merge, outer, inner));
	read_contract(attempt(contract_inherit, outer, inner));
	read_contract(attempt(contract_continue, outer, inner));
}

void
fuzz_plan(Bytes input)
{
	const Json *steps = take_json(&input);
	List *problems = NIL;
	Json *plan;

	if (steps == NULL)
		return;
	plan = plan_check_generated(steps, &problems);
	require((plan == NULL) == (problems != NIL));
	foreach_ptr(const char, problem, problems)
		require_storable_text(problem);
	require_storable_json(plan);
	read_steps(plan);
}
