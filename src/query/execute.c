/*
 * execute.c
 *		Runs an analyzed statement, and hands over its rows one by one.
 *
 * SPI would analyze the text anew, so that what runs need not be what was
 * checked, and would hold the whole result in memory.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "tcop/tcopprot.h"
#include "utils/snapmgr.h"

#include "query/execute.h"
#include "util/compat.h"

typedef struct RowReceiver
{
	DestReceiver receiver;
	RowHandler handler;
	void *argument;
	MemoryContext context;
} RowReceiver;

static bool
receive_row(TupleTableSlot *row, DestReceiver *receiver)
{
	RowReceiver *self = (RowReceiver *) receiver;
	MemoryContext executor_context = MemoryContextSwitchTo(self->context);
	bool more;

	slot_getallattrs(row);
	more = self->handler(row, self->argument);
	MemoryContextSwitchTo(executor_context);
	return more;
}

uint64
query_execute(Query *query, const char *source, ParamListInfo parameters, Snapshot snapshot,
			  RowHandler handler, void *argument)
{
	RowReceiver self = {*None_Receiver, handler, argument, CurrentMemoryContext};
	List *rewritten;
	uint64 processed;
	PlannedStmt *plan;
	QueryDesc *running;

	self.receiver.receiveSlot = receive_row;
	PushActiveSnapshot(snapshot);
	rewritten = pg_rewrite_query(query);
	if (list_length(rewritten) != 1 ||
		linitial_node(Query, rewritten)->querySource != QSRC_ORIGINAL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot run a statement that a rule replaces or adds to"));
	plan = pg_plan_query(linitial_node(Query, rewritten), source, 0, parameters);
	running = CreateQueryDesc(plan, source, GetActiveSnapshot(), InvalidSnapshot, &self.receiver,
							  parameters, NULL, 0);
	ExecutorStart(running, 0);
	executor_run_all(running);
	processed = running->estate->es_processed;
	ExecutorFinish(running);
	ExecutorEnd(running);
	FreeQueryDesc(running);
	PopActiveSnapshot();
	return processed;
}
