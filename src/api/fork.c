/*
 * fork.c
 *		fork(), evaluate() and request().
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/start.h"
#include "engine/request.h"
#include "engine/start.h"
#include "store/run.h"
#include "util/ids.h"

#define MAX_REPETITIONS 1000
#define MAX_FORKS 100000

PG_FUNCTION_INFO_V1(harness_fork);
PG_FUNCTION_INFO_V1(harness_evaluate);
PG_FUNCTION_INFO_V1(harness_request);

static const AgentDef *
optional_agent(FunctionCallInfo fcinfo, int position)
{
	const char *name = optional_name(fcinfo, position);

	return name ? definition_require_agent(name) : NULL;
}

static Fork *
prepare(int64 run_id, int64 at, const AgentDef *agent, const Json *changes)
{
	Fork *fork = fork_prepare(run_id, at, agent, changes);

	fork->is_admins = access_has(ACCESS_ADMIN);
	return fork;
}

/* A point in a thread may be named with any of its runs. */
static int64
run_with_message(const Run *named, int64 message_id)
{
	int64 id = store_run_of_message(named, message_id);

	if (id == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("message " INT64_FORMAT " is not in run " INT64_FORMAT " or its thread",
					   message_id, named->id),
				errhint("Give \"at\" an id from harness.messages."));
	return id;
}

Datum
harness_fork(PG_FUNCTION_ARGS)
{
	int64 at = PG_ARGISNULL(1) ? 0 : PG_GETARG_INT64(1);
	const Run *named;
	int64 id;

	access_require_run_command("fork a run");
	named = access_steer_run(required_bigint(fcinfo, 0, "run"));
	id = start_fork(prepare(PG_ARGISNULL(1) ? named->id : run_with_message(named, at), at,
							optional_agent(fcinfo, 2),
							contract_check(optional_json(fcinfo, 3, "contract"))));
	api_report_no_workers(WARNING);
	PG_RETURN_INT64(id);
}

static List *
distinct_runs(ArrayType *array)
{
	Datum *items;
	bool *nulls;
	int count;
	List *ids = NIL;

	deconstruct_array(array, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE, &items,
					  &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (nulls[i])
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("argument \"runs\" must not contain nulls"));
		ids = ids_append_unique(ids, DatumGetInt64(items[i]));
	}

	/* An evaluation of nothing would pass any assertion. */
	if (ids == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"runs\" must not be empty"));
	return ids;
}

Datum
harness_evaluate(PG_FUNCTION_ARGS)
{
	const char *name = required_name(fcinfo, 0, "name");
	int repetitions = PG_ARGISNULL(3) ? 1 : PG_GETARG_INT32(3);
	int64 evaluation_id = FIRST_OF_EVALUATION;
	List *runs;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness evaluation", ALLOCSET_DEFAULT_SIZES);

	access_require_run_command("fork a run");
	if (repetitions < 1 || repetitions > MAX_REPETITIONS)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"repetitions\" must be between 1 and %d", MAX_REPETITIONS));
	required_datum(fcinfo, 1, "runs");
	runs = distinct_runs(argument_array(fcinfo, 1));
	if (list_length(runs) * repetitions > MAX_FORKS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("an evaluation cannot have more than %d forks", MAX_FORKS),
				errhint("Give fewer runs or repetitions, or make several evaluations."));
	foreach_ptr(const int64, id, runs)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);
		Fork *fork;

		if (!run_has_ended(access_steer_run(*id)))
			ereport(
				ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot evaluate against run " INT64_FORMAT ", which has not ended", *id));
		fork = prepare(*id, 0, optional_agent(fcinfo, 2), NULL);
		json_set_string(fork->taken, "evaluation", name);
		for (int repetition = 1; repetition <= repetitions; repetition++)
		{
			int64 fork_id;

			CHECK_FOR_INTERRUPTS();
			json_set_int(fork->taken, "repetition", repetition);
			fork->evaluation_id = evaluation_id;
			fork_id = start_fork(fork);
			if (evaluation_id == FIRST_OF_EVALUATION)
				evaluation_id = fork_id;
		}
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
	}
	api_report_no_workers(WARNING);
	PG_RETURN_INT64(evaluation_id);
}

/* A request holds the agent's instructions, and only monitors may read definitions. */
Datum
harness_request(PG_FUNCTION_ARGS)
{
	int64 call_id = required_bigint(fcinfo, 0, "model_call");
	int64 run_id;
	const char *request;

	access_require(ACCESS_MONITOR);
	access_refuse_inside_run("read a request");
	run_id = store_run_of_call(call_id);
	if (run_id == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("model call " INT64_FORMAT " does not exist", call_id));
	request = request_rebuild(access_read_run(run_id)->id, call_id);
	if (request == NULL)
		PG_RETURN_NULL();
	PG_RETURN_TEXT_P(cstring_to_text(request));
}
