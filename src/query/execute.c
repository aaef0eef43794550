/*
 * execute.c
 *		Runs an analyzed SELECT row by row.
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

void
query_execute(Query *query, const char *source, ParamListInfo parameters, Snapshot snapshot,
			  RowHandler handler, void *argument)
{
	RowReceiver self = {*None_Receiver, handler, argument, CurrentMemoryContext};
	PlannedStmt *plan;
	QueryDesc *running;

	self.receiver.receiveSlot = receive_row;
	PushActiveSnapshot(snapshot);
	plan = pg_plan_query(linitial_node(Query, pg_rewrite_query(query)), source, 0, parameters);
	running = CreateQueryDesc(plan, source, GetActiveSnapshot(), InvalidSnapshot, &self.receiver,
							  parameters, NULL, 0);
	ExecutorStart(running, 0);
	executor_run_all(running);
	ExecutorFinish(running);
	ExecutorEnd(running);
	FreeQueryDesc(running);
	PopActiveSnapshot();
}
