/*
 * query.c
 *		The built-in "query" and "modify" tools: a sandbox for SQL that a model wrote.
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

		if (!row->tts_isnull[i] &&
			json_least_size(datum, TupleDescAttr(row->tts_tupleDescriptor, i)->atttypid) >
				(size_t) harness_max_result_kb * 1024)
			return NULL;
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

static void
refuse_superuser(const char *tool, const char *verb)
{
	if (superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("the %s tool cannot be used in a superuser's run", tool),
				errdetail("No privilege or row policy would limit what it %s.", verb),
				errhint("Start the run as an ordinary role, or give the agent a \"run_as\" role."));
}

/* A write must run to its end, however many of its rows can be shown. */
static bool
collect_returned_row(TupleTableSlot *row, void *argument)
{
	if (((Result *) argument)->note == NULL)
		collect_row(row, argument);
	return true;
}

static Json *
run_statement(const char *sql, const AllowList *sources, bool writes)
{
	ErrorContextCallback locator = {error_context_stack, locate_error, unconstify(char *, sql)};
	Result result = {.rows = json_new_array(), .bytes = ENVELOPE_BYTES};
	Json *json = json_new_object();
	int settings = NewGUCNestLevel();
	uint64 processed;

	result.scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness query row", ALLOCSET_DEFAULT_SIZES);
	error_context_stack = &locator;
	processed = query_execute(
		writes ? query_analyze_write(sql, sources) : query_analyze(sql, sources), sql, NULL,
		GetActiveSnapshot(), writes ? collect_returned_row : collect_row, &result);
	error_context_stack = locator.previous;
	MemoryContextDelete(result.scratch);
	AtEOXact_GUC(false, settings);

	json_set_int(json, "row_count", writes ? (int64) processed : json_length(result.rows));
	if (result.note)
		json_set_string(
			json_set_bool(json, "truncated", true), "note",
			writes
				? "The statement was made in full, but not all the rows that it returned are shown."
				: result.note);
	return json_set(json, "rows", result.rows);
}

Json *
query_run(const char *sql, const AllowList *sources)
{
	bool was_read_only = XactReadOnly;
	Json *result;

	refuse_superuser("query", "reads");

	/* After an error, the caller's subtransaction restores this and the settings. */
	XactReadOnly = true;
	result = run_statement(sql, sources, false);
	XactReadOnly = was_read_only;
	return result;
}

void
query_check_modified_rows(int64 count)
{
	if (count > harness_modify_max_rows)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the statement would change " INT64_FORMAT
					   " rows, and at most %d are allowed",
					   count, harness_modify_max_rows),
				errhint("Narrow it. Rows that triggers and cascades change count too."));
}

Json *
query_modify(const char *sql, const AllowList *sources)
{
	Json *result;

	refuse_superuser("modify", "changes");
	CommandCounterIncrement();
	PushCopiedSnapshot(GetTransactionSnapshot());
	result = run_statement(sql, sources, true);
	PopActiveSnapshot();
	CommandCounterIncrement();
	query_check_modified_rows(json_get_int(result, "row_count", 0));
	return result;
}
