/*
 * inbox.c
 *		The commands that wait for the next batches of their runs.
 */
#include "postgres.h"

#include "store/inbox.h"
#include "store/table.h"
#include "util/ids.h"

void
inbox_post(int64 run_id, const Json *command)
{
	static Statement statement = {"INSERT INTO harness.inbox (run_id, command) VALUES ($1, $2)",
								  {INT8OID, JSONOID}};

	STATEMENT_RUN(&statement, PARAM_INT(run_id), param_text(json_write(command)));
}

static List *
read_commands(Rows rows)
{
	List *commands = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		Command *command = palloc(sizeof(Command));

		command->run_id = rows_int(&rows, i, "run_id");
		command->body = json_parse_stored(rows_text(&rows, i, "command"));
		commands = lappend(commands, command);
	}
	return commands;
}

List *
inbox_take(const List *run_ids)
{
	static Statement statement = {
		"WITH taken AS (DELETE FROM harness.inbox WHERE run_id = ANY ($1) RETURNING *) "
		"SELECT run_id, command FROM taken ORDER BY id",
		{INT8ARRAYOID}};

	/* Every batch asks, and there is seldom anything. */
	if (run_ids == NIL || table_is_empty("inbox"))
		return NIL;
	return read_commands(STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids))));
}

List *
inbox_peek(int64 run_id)
{
	static Statement statement = {
		"SELECT run_id, command FROM harness.inbox WHERE run_id = $1 ORDER BY id",
		{INT8OID},
		.latest = true};

	return read_commands(STATEMENT_RUN(&statement, PARAM_INT(run_id)));
}

void
inbox_discard_for_ended(const List *run_ids)
{
	static Statement statement = {
		"DELETE FROM harness.inbox i WHERE run_id = ANY ($1) "
		"AND (SELECT finished_at FROM harness.run r WHERE r.id = i.run_id) IS NOT NULL",
		{INT8ARRAYOID}};

	if (run_ids != NIL)
		STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids)));
}

/* A restored run has no queue entry, and keeps its commands until it is resumed. */
List *
inbox_addressees(int limit)
{
	static Statement statement = {
		"SELECT run_id FROM (SELECT DISTINCT run_id FROM harness.inbox ORDER BY run_id OFFSET 0) i "
		"WHERE EXISTS (SELECT FROM harness.queue q WHERE q.run_id = i.run_id OFFSET 0)"
		"  OR (SELECT finished_at FROM harness.run r WHERE r.id = i.run_id) IS NOT NULL "
		"LIMIT $1",
		{INT8OID}};

	if (table_is_empty("inbox"))
		return NIL;
	return rows_ids(STATEMENT_RUN(&statement, PARAM_INT(limit)), "run_id");
}
