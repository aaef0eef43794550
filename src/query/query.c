/*
 * query.c
 *		The built-in "query" tool: a sandbox for SQL that a model wrote.
 *
 * The text is parsed once and the tree that was checked is the one that runs.
 * The server adds the rest: a read-only transaction, privileges, row policies.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "json/convert.h"
#include "query/execute.h"
#include "query/internal.h"
#include "util/settings.h"
#include "util/text.h"

/* Room for what surrounds the rows. */
#define ENVELOPE_BYTES 256

typedef struct ResultColumn
{
	FmgrInfo *converter; /* NULL where to_json() would run a cast that is not allowed */
	Oid output_function;
} ResultColumn;

typedef struct Result
{
	List *names;
	List *columns; /* of ResultColumn */
	Json *rows;
	size_t bytes;
	const char *note; /* why rows were left out */
	MemoryContext scratch;
} Result;

List *
query_split_name(const char *name)
{
	List *parts;

	if (!SplitIdentifierString(pstrdup(name), '.', &parts) || list_length(parts) > 2)
		return NIL;
	return parts;
}

/* In an object a second column of the same name would replace the first. */
static char *
unique_name(const List *taken, const char *name)
{
	char *unique = pstrdup(name);

	for (int number = 2; names_contain(taken, unique); number++)
		unique = psprintf("%s_%d", name, number);
	return unique;
}

static void
describe_result(Result *result, TupleDesc row)
{
	for (int i = 0; i < row->natts; i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(row, i);
		ResultColumn *column = palloc0(sizeof(ResultColumn));
		bool is_varlena;

		if (OidIsValid(query_forbidden_json_cast(attribute->atttypid)))
			getTypeOutputInfo(attribute->atttypid, &column->output_function, &is_varlena);
		else
			column->converter = json_converter(attribute->atttypid);
		result->columns = lappend(result->columns, column);
		result->names =
			lappend(result->names, unique_name(result->names, NameStr(attribute->attname)));
	}
}

/* The row as an object, or NULL as soon as it is too large for the result. */
static Json *
convert_row(Result *result, TupleTableSlot *row)
{
	Json *object = json_new_object();

	for (int i = 0; i < list_length(result->columns); i++)
	{
		const ResultColumn *column = list_nth(result->columns, i);
		const char *name = list_nth(result->names, i);
		Datum datum = row->tts_values[i];
		Json *value;

		if (column->converter || row->tts_isnull[i])
			value = json_convert(column->converter, datum, row->tts_isnull[i]);
		else
			value = json_new_string(OidOutputFunctionCall(column->output_function, datum));

		result->bytes += strlen(json_write(json_set(json_new_object(), name, value))) + 1;
		if (result->bytes > (size_t) harness_max_result_kb * 1024)
			return NULL;
		json_set(object, name, value);
	}
	return object;
}

static bool
collect_row(TupleTableSlot *row, void *argument)
{
	Result *result = argument;
	MemoryContext context;
	Json *object;

	if (json_length(result->rows) == harness_query_max_rows)
	{
		result->note = psprintf("Only the first %d rows are shown. Filter or aggregate, or page "
								"with ORDER BY and OFFSET.",
								harness_query_max_rows);
		return false;
	}
	if (result->columns == NIL)
		describe_result(result, row->tts_tupleDescriptor);

	context = MemoryContextSwitchTo(result->scratch);
	object = convert_row(result, row);
	MemoryContextSwitchTo(context);
	if (object == NULL)
		result->note = psprintf("The next row would make the result larger than %d kB. Select "
								"fewer columns, or shorten long values with left().",
								harness_max_result_kb);
	json_push(result->rows, json_copy(object));
	MemoryContextReset(result->scratch);
	return object != NULL;
}

/* A position refers to the model's text, not to the statement that the client sent. */
static void
locate_error(void *sql)
{
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(sql);
	}
}

Json *
query_run(const char *sql, const AllowList *sources)
{
	ErrorContextCallback locator = {error_context_stack, locate_error, unconstify(char *, sql)};
	Result result = {.rows = json_new_array(), .bytes = ENVELOPE_BYTES};
	Json *json = json_new_object();
	bool was_read_only = XactReadOnly;
	int settings;

	if (superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the query tool cannot be used in a superuser's run"),
				errdetail("No privilege or row policy would limit what it reads."),
				errhint("Start the run as an ordinary role, or give the agent a \"run_as\" role."));

	/* After an error, the caller's subtransaction restores both. */
	settings = NewGUCNestLevel();
	XactReadOnly = true;
	result.scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness query row", ALLOCSET_DEFAULT_SIZES);

	error_context_stack = &locator;
	query_execute(query_analyze(sql, sources), sql, NULL, GetActiveSnapshot(), collect_row,
				  &result);
	error_context_stack = locator.previous;

	MemoryContextDelete(result.scratch);
	AtEOXact_GUC(false, settings);
	XactReadOnly = was_read_only;

	json_set_int(json, "row_count", json_length(result.rows));
	if (result.note)
		json_set_string(json_set_bool(json, "truncated", true), "note", result.note);
	return json_set(json, "rows", result.rows);
}
