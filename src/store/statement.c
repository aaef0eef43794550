/*
 * statement.c
 *		Runs the engine's SQL as prepared plans, as the extension's owner.
 */
#include "postgres.h"

#include "access/heaptoast.h"
#include "access/htup_details.h"
#include "catalog/namespace.h"
#include "jit/jit.h"
#include "miscadmin.h"
#include "optimizer/cost.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/plancache.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "function/role.h"
#include "store/installation.h"
#include "store/statement.h"
#include "util/ids.h"

NullableDatum
param_text(const char *string)
{
	return string ? PARAM(CStringGetTextDatum(string)) : PARAM_NULL;
}

static int
count_parameters(const Statement *statement)
{
	int count = 0;

	while (count < MAX_STATEMENT_PARAMETERS && OidIsValid(statement->types[count]))
		count++;
	return count;
}

static void
prepare(Statement *statement, uint64 generation)
{
	SPIPlanPtr plan = SPI_prepare_cursor(statement->sql, count_parameters(statement),
										 statement->types, CURSOR_OPT_GENERIC_PLAN);

	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", statement->sql);
	if (statement->plan)
		SPI_freeplan(statement->plan);
	statement->plan = plan;
	statement->planned_for = generation;
}

/*
 * pg_repack and some kinds of ALTER TABLE rewrite a table, and an older snapshot
 * then finds its rows missing or out of date.  So the snapshot comes after the
 * locks.  Getting the plan takes those, and they outlast it.
 */
static void
lock_relations(const Statement *statement)
{
	ReleaseCachedPlan(SPI_plan_get_cached_plan(statement->plan), CurrentResourceOwner);
}

static Rows
execute(Statement *statement, const NullableDatum *parameters)
{
	MemoryContext caller = CurrentMemoryContext;
	uint64 generation = installation_get()->generation;
	Datum values[MAX_STATEMENT_PARAMETERS];
	char nulls[MAX_STATEMENT_PARAMETERS];
	Rows rows = {0};
	int status;

	for (int i = 0; i < count_parameters(statement); i++)
	{
		values[i] = parameters[i].value;
		nulls[i] = parameters[i].isnull ? 'n' : ' ';
	}

	SPI_connect();
	if (statement->planned_for != generation)
		prepare(statement, generation);
	lock_relations(statement);
	PushActiveSnapshot(statement->latest ? GetLatestSnapshot() : GetTransactionSnapshot());
	status = SPI_execute_snapshot(statement->plan, values, nulls, GetActiveSnapshot(),
								  InvalidSnapshot, false, true, 0);
	if (status < 0)
		elog(ERROR, "could not execute \"%s\": %s", statement->sql, SPI_result_code_string(status));

	rows.count = (int) SPI_processed;
	if (SPI_tuptable != NULL && rows.count > 0)
	{
		MemoryContextSwitchTo(caller);
		rows.descriptor = CreateTupleDescCopy(SPI_tuptable->tupdesc);
		rows.tuples = palloc(rows.count * sizeof(HeapTuple));
		for (int i = 0; i < rows.count; i++)
		{
			HeapTuple tuple = SPI_tuptable->vals[i];

			/* A TOASTed value can be fetched only under the snapshot that found it. */
			rows.tuples[i] = HeapTupleHasExternal(tuple)
								 ? toast_flatten_tuple(tuple, rows.descriptor)
								 : heap_copytuple(tuple);
		}
	}
	PopActiveSnapshot();
	SPI_finish();
	return rows;
}

/*
 * Every statement is written for an index, and its plan outlives the time when
 * the tables were small.  A sequential scan would also take a predicate lock on
 * a whole table.  The variables are set directly, since this is the hot path.
 */
static Rows
execute_on_indexes(Statement *statement, const NullableDatum *parameters)
{
	bool *const switches[] = {&enable_seqscan,	 &enable_bitmapscan, &enable_hashjoin,
							  &enable_mergejoin, &enable_indexscan,	 &jit_enabled};
	bool saved[lengthof(switches)];
	Rows rows;

	for (size_t i = 0; i < lengthof(switches); i++)
	{
		saved[i] = *switches[i];
		*switches[i] = false;
	}
	enable_bitmapscan = statement->by_bitmap;
	enable_indexscan = !statement->by_bitmap;
	PG_TRY();
	{
		rows = execute(statement, parameters);
	}
	PG_FINALLY();
	{
		for (size_t i = 0; i < lengthof(switches); i++)
			*switches[i] = saved[i];
	}
	PG_END_TRY();
	return rows;
}

/* After an error, the abort of the (sub)transaction restores user and search path. */
Rows
statement_run(Statement *statement, const NullableDatum *parameters)
{
	Oid user;
	int context;
	int settings_level = 0;
	Rows rows;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(installation_get()->owner, context | SECURITY_LOCAL_USERID_CHANGE);
	if (strcmp(namespace_search_path, SAFE_SEARCH_PATH) != 0)
	{
		settings_level = NewGUCNestLevel();
		set_config_option("search_path", SAFE_SEARCH_PATH, PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
	}

	rows = execute_on_indexes(statement, parameters);

	if (settings_level != 0)
		AtEOXact_GUC(true, settings_level);
	SetUserIdAndSecContext(user, context);
	return rows;
}

static int
column_number(const Rows *rows, const char *column)
{
	int number = SPI_fnumber(rows->descriptor, column);

	if (number <= 0)
		elog(ERROR, "result has no column \"%s\"", column);
	return number;
}

NullableDatum
rows_datum(const Rows *rows, int row, const char *column, Oid type)
{
	int number = column_number(rows, column);
	NullableDatum datum;

	if (SPI_gettypeid(rows->descriptor, number) != type)
		elog(ERROR, "column \"%s\" is not of type %s", column, format_type_be(type));
	datum.value = heap_getattr(rows->tuples[row], number, rows->descriptor, &datum.isnull);
	return datum;
}

char *
rows_text(const Rows *rows, int row, const char *column)
{
	bool is_json = SPI_gettypeid(rows->descriptor, column_number(rows, column)) == JSONOID;
	NullableDatum datum = rows_datum(rows, row, column, is_json ? JSONOID : TEXTOID);

	return datum.isnull ? NULL : TextDatumGetCString(datum.value);
}

int64
rows_int(const Rows *rows, int row, const char *column)
{
	NullableDatum datum = rows_datum(rows, row, column, INT8OID);

	return datum.isnull ? 0 : DatumGetInt64(datum.value);
}

TimestampTz
rows_time(const Rows *rows, int row, const char *column)
{
	NullableDatum datum = rows_datum(rows, row, column, TIMESTAMPTZOID);

	return datum.isnull ? 0 : DatumGetTimestampTz(datum.value);
}

bool
rows_bool(const Rows *rows, int row, const char *column)
{
	NullableDatum datum = rows_datum(rows, row, column, BOOLOID);

	return !datum.isnull && DatumGetBool(datum.value);
}

List *
rows_ids(Rows rows, const char *column)
{
	List *ids = NIL;

	for (int i = 0; i < rows.count; i++)
		ids = ids_append(ids, rows_int(&rows, i, column));
	return ids;
}
