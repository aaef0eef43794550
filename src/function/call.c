/*
 * call.c
 *		Calls a user's SQL function with JSON values.
 *
 * The call is an expression, built and evaluated on the spot.  No SQL is
 * parsed, so no name is looked up; no plan is kept, so none passes from one
 * role to the next.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_collate.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "function/function.h"
#include "function/type.h"
#include "json/convert.h"
#include "util/settings.h"

/* The result as JSON text, which is smaller than a tree and has a size to limit. */
typedef struct ResultWriter
{
	const Function *function;
	FmgrInfo *to_json;
	StringInfoData text;
} ResultWriter;

/* The schema comes first, as it does for a call in SQL. */
void
function_check_privileges(const Function *function)
{
	Oid schema = get_func_namespace(function->oid);
	AclResult result = schema_aclcheck(schema, GetUserId(), ACL_USAGE);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, OBJECT_SCHEMA, get_namespace_name(schema));
	result = function_aclcheck(function->oid, GetUserId(), ACL_EXECUTE);
	if (result != ACLCHECK_OK)
		aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function->oid));
}

static void
name_argument_in_error(void *name)
{
	errcontext("argument \"%s\"", (const char *) name);
}

static Expr *
constant_argument(const FunctionArgument *argument, const Json *value)
{
	ErrorContextCallback context = {.previous = error_context_stack,
									.callback = name_argument_in_error,
									.arg = unconstify(char *, argument->name)};
	Const *constant = makeNullConst(argument->type, -1, get_typcollation(argument->type));

	error_context_stack = &context;
	constant->constvalue = type_value_from_json(value, argument->type, -1, &constant->constisnull);
	error_context_stack = context.previous;
	return (Expr *) constant;
}

static Expr *
argument_expression(const Function *function, int position, const Json *values)
{
	const FunctionArgument *argument = list_nth(function->arguments, position);
	const Json *value = json_member(values, argument->name);

	if (argument->has_default && (value == NULL || (value->kind == JSON_KIND_NULL &&
													type_shape(argument->type) != SHAPE_ANY)))
		return expression_planner(function_default(function, position));
	if (value == NULL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("no value for argument \"%s\" of function %s", argument->name,
					   function->signature));
	return constant_argument(argument, value);
}

/* The call itself is not planned: that would parse a SQL function in the hope of inlining it. */
static Expr *
call_expression(const Function *function, const Json *values)
{
	FuncExpr *call = makeFuncExpr(function->oid, function->result_type, NIL, InvalidOid, InvalidOid,
								  COERCE_EXPLICIT_CALL);

	for (int i = 0; i < list_length(function->arguments); i++)
		call->args = lappend(call->args, argument_expression(function, i, values));
	call->funcretset = function->returns_set;
	call->funcvariadic = OidIsValid(get_func_variadictype(function->oid));
	call->funccollid = get_typcollation(function->result_type);
	call->inputcollid = select_common_collation(NULL, call->args, true);
	return (Expr *) call;
}

static void
writer_init(ResultWriter *writer, const Function *function)
{
	writer->function = function;
	writer->to_json = json_converter(function->result_type);
	initStringInfo(&writer->text);
}

static void
require_room(const ResultWriter *writer, size_t length)
{
	if (writer->text.len + length > (size_t) harness_max_result_kb * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("result of function %s is larger than %d kB", writer->function->signature,
					   harness_max_result_kb),
				errhint("Ask for less, or raise \"%s\".", "harness.max_result_size"));
}

static void
write_text(ResultWriter *writer, const char *text, size_t length)
{
	require_room(writer, length);
	appendBinaryStringInfo(&writer->text, text, (int) length);
}

static void
write_value(ResultWriter *writer, Datum value, bool isnull)
{
	text *json;

	if (isnull || writer->function->result_type == VOIDOID)
	{
		write_text(writer, "null", strlen("null"));
		return;
	}
	require_room(writer, json_least_size(value, writer->function->result_type));
	json = DatumGetTextPP(FunctionCall1(writer->to_json, value));
	write_text(writer, VARDATA_ANY(json), VARSIZE_ANY_EXHDR(json));
}

static void
write_row(ResultWriter *writer, Datum value, bool isnull)
{
	const char *column = writer->function->sole_column;

	if (column == NULL)
	{
		write_value(writer, value, isnull);
		return;
	}
	appendStringInfoChar(&writer->text, '{');
	escape_json(&writer->text, column);
	appendStringInfoChar(&writer->text, ':');
	write_value(writer, value, isnull);
	write_text(writer, "}", 1);
}

/* Asks for one row at a time, so that a function that can stop early does. */
static void
write_set(ResultWriter *writer, Expr *call, ExprContext *econtext)
{
	SetExprState *state = ExecInitFunctionResultSet(call, econtext, NULL);
	MemoryContext call_context = CurrentMemoryContext;
	ExprDoneCond progress = ExprMultipleResult;

	appendStringInfoChar(&writer->text, '[');
	MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);
	for (bool first = true; progress == ExprMultipleResult; first = false)
	{
		bool isnull;
		Datum value;

		CHECK_FOR_INTERRUPTS();
		ResetExprContext(econtext);
		value = ExecMakeFunctionResultSet(state, econtext, call_context, &isnull, &progress);
		if (progress == ExprEndResult)
			break;
		if (!first)
			appendStringInfoChar(&writer->text, ',');
		write_row(writer, value, isnull);
	}
	MemoryContextSwitchTo(call_context);
	write_text(writer, "]", 1);
}

static void
evaluate(ResultWriter *writer, Expr *call)
{
	ExprContext *econtext = CreateStandaloneExprContext();

	if (writer->function->returns_set)
		write_set(writer, call, econtext);
	else
	{
		bool isnull;
		Datum value = ExecEvalExprSwitchContext(ExecInitExpr(call, NULL), econtext, &isnull);

		write_value(writer, value, isnull);
	}
	FreeExprContext(econtext, true);
}

/* The active snapshot may date from before this transaction's latest writes. */
static void
push_snapshot(void)
{
	CommandCounterIncrement();
	PushCopiedSnapshot(ActiveSnapshotSet() ? GetActiveSnapshot() : GetTransactionSnapshot());
	UpdateActiveSnapshotCommandId();
}

Json *
function_call(const Function *function, const Json *values)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness call", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	ResultWriter writer;
	const char *problem;
	Json *result;

	function_check_privileges(function);
	push_snapshot();
	writer_init(&writer, function);
	evaluate(&writer, call_expression(function, values));
	PopActiveSnapshot();
	CommandCounterIncrement();

	MemoryContextSwitchTo(caller);
	result = json_parse(writer.text.data, writer.text.len, &problem);
	MemoryContextDelete(scratch);
	if (result == NULL)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot use the result of function %s", function->signature),
				errdetail_internal("%s", problem));
	return result;
}
