/*
 * undo.c
 *		undo().
 */
#include "postgres.h"

#include "fmgr.h"
#include "utils/array.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/start.h"
#include "engine/run_lock.h"
#include "engine/undo.h"
#include "store/change.h"
#include "store/installation.h"
#include "store/run.h"
#include "util/ids.h"

PG_FUNCTION_INFO_V1(harness_undo);

static List *
read_actions(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *ids = NIL;
	Datum element;
	bool isnull;

	while (array_iterate(iterator, &element, &isnull))
		ids = ids_append(ids, isnull ? 0 : DatumGetInt64(element));
	if (ids == NIL || array_contains_nulls(array))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"actions\" must not be empty or contain nulls"),
				errhint("Leave it out to undo all of the run's actions."));
	return ids;
}

/* A run that continues another may compensate what that one did. */
static int64
open_continuation(int64 run_id)
{
	const Run *next = store_peek(store_continuation(run_id));

	while (next && run_has_ended(next))
		next = store_peek(store_continuation(next->id));
	return next ? next->id : 0;
}

/* Why it cannot be undone now, or NULL. */
static const char *
obstacle(const Run *run)
{
	int64 undoing = change_open_undo(run->id);
	int64 continuing = open_continuation(run->id);

	if (run_is_dry(run))
		return "It is a dry run, so it has changed nothing.";
	if (!run_has_ended(run))
		return "It has not ended. Use harness.cancel() to end it and compensate what it did.";
	if (run->parent_call_id != 0)
		return psprintf("Its parent answers for what it did. Undo run " INT64_FORMAT
						", and name the actions.",
						run->parent_id);
	if (undoing != 0)
		return psprintf("Run " INT64_FORMAT " is undoing it.", undoing);
	return continuing != 0
			   ? psprintf("Run " INT64_FORMAT " continues it, and has not ended.", continuing)
			   : NULL;
}

Datum
harness_undo(PG_FUNCTION_ARGS)
{
	int64 run_id = required_bigint(fcinfo, 0, "run");
	List *actions = PG_ARGISNULL(1) ? NIL : read_actions(argument_array(fcinfo, 1));
	const char *problem;
	const Run *run;
	int64 id;

	access_refuse_inside_run("undo a run");
	access_steer_run(run_id);
	installation_require_current();
	run = run_lock(run_id);
	problem = obstacle(run);
	if (problem)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot undo run " INT64_FORMAT, run_id), errdetail_internal("%s", problem));

	id = undo_start(run, actions, optional_label(fcinfo, 2));
	api_report_no_workers(WARNING);
	PG_RETURN_INT64(id);
}
