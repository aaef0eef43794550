/*
 * target_contract.c
 *		Contracts, which a user writes, and plans, which a model writes.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "definition/contract.h"
#include "fuzz.h"

typedef Json *Combine(const Json *outer, const Json *inner);

/* NULL if it refuses its input with an error that a user can read. */
static Json *
attempt(Combine *combine, const Json *outer, const Json *inner)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	Json *volatile result = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		result = combine(outer, inner);
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		if (ERRCODE_TO_CATEGORY(error->sqlerrcode) == ERRCODE_INTERNAL_ERROR)
			PG_RE_THROW();
		FlushErrorState();
		require_storable_text(error->message);
		require_storable_text(error->detail);
		require_storable_text(error->hint);
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return result;
}

static Json *
check_inner(const Json *outer, const Json *inner)
{
	return contract_check(inner);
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

	if (normal != NULL)
		require(json_equal(normal, contract_check(normal)));
	return normal;
}

/* Two contracts, a line each: the second is laid over the first. */
void
fuzz_contract(Bytes input)
{
	Json *outer = take_contract(&input);
	Json *inner = take_contract(&input);

	if (outer == NULL || inner == NULL)
		return;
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
