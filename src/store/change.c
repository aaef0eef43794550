/*
 * change.c
 *		The rows that calls changed, and what has been taken back.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "store/change.h"
#include "store/statement.h"
#include "util/text.h"

/* An update is filed under the key that the row has after it. */
void
change_store_entries(const Call *action, const Call *approval, const Json *entries)
{
	static Statement statement = {
		"INSERT INTO harness.change (run_id, action_id, ordinal, tool, approver, actor,"
		" table_name, op, key, old_values, new_values, hidden, clipped, changed_at) "
		"SELECT $1, $2, n, $3, $4, $5, entry ->> 'table', op,"
		" entry -> 'key' || CASE op WHEN 'update' THEN coalesce(moved, '{}') ELSE '{}' END,"
		" CASE WHEN op <> 'insert' THEN earlier END, CASE WHEN op <> 'delete' THEN later END,"
		" entry ? 'hidden', entry ? 'clipped', statement.at "
		"FROM (SELECT clock_timestamp() OFFSET 0) statement (at),"
		" json_array_elements($6::json) WITH ORDINALITY AS e (written, n),"
		" LATERAL (SELECT written::jsonb, written ->> 'op' OFFSET 0) o (entry, op),"
		" LATERAL (SELECT jsonb_object_agg(name, pair -> 0), jsonb_object_agg(name, pair -> 1),"
		"  jsonb_object_agg(name, pair -> 1) FILTER (WHERE entry -> 'key' ? name)"
		"  FROM jsonb_each(entry -> 'changes') c (name, pair)) v (earlier, later, moved)",
		{INT8OID, INT8OID, TEXTOID, TEXTOID, TEXTOID, TEXTOID}};

	if (json_length(entries) > 0)
		STATEMENT_RUN(
			&statement, PARAM_INT(action->run_id), PARAM_INT(action->id), param_text(action->name),
			param_text(approval ? approval->detail.decided_by : NULL),
			param_text(approval ? approval->detail.actor : NULL), param_text(json_write(entries)));
}

void
change_store_images(const Call *action, const Json *images)
{
	static Statement statement = {
		"INSERT INTO harness.image (run_id, action_id, tables) VALUES ($1, $2, $3::json)",
		{INT8OID, INT8OID, TEXTOID}};

	STATEMENT_RUN(&statement, PARAM_INT(action->run_id), PARAM_INT(action->id),
				  param_text(json_write(images)));
}

Json *
change_load_images(int64 action_id)
{
	static Statement statement = {
		"SELECT tables FROM harness.image WHERE action_id = $1", {INT8OID}, .latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(action_id));

	return rows.count > 0 ? json_parse_stored(rows_text(&rows, 0, "tables")) : NULL;
}

static bool
has_status(int64 action_id, CallStatus status)
{
	static Statement statement = {
		"SELECT status FROM harness.call WHERE id = $1", {INT8OID}, .latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(action_id));

	return rows.count > 0 && text_equal(rows_text(&rows, 0, "status"), call_status_names[status]);
}

bool
change_action_stands(int64 action_id)
{
	return has_status(action_id, CALL_CONFIRMED);
}

bool
change_action_was_undone(int64 action_id)
{
	return has_status(action_id, CALL_COMPENSATED);
}

void
change_mark_action(int64 action_id, bool stands)
{
	static Statement statement = {
		"UPDATE harness.call SET status = $2, revision = revision + 1 WHERE id = $1 AND status = $3",
		{INT8OID, TEXTOID, TEXTOID}};

	STATEMENT_RUN(&statement, PARAM_INT(action_id),
				  param_text(call_status_names[stands ? CALL_CONFIRMED : CALL_COMPENSATED]),
				  param_text(call_status_names[stands ? CALL_COMPENSATED : CALL_CONFIRMED]));
}

int64
change_open_undo(int64 run_id)
{
	static Statement statement = {
		"SELECT id FROM harness.run WHERE undoes = $1 AND finished_at IS NULL",
		{INT8OID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run_id));

	return rows.count > 0 ? rows_int(&rows, 0, "id") : 0;
}

bool
change_run_was_undone(int64 run_id)
{
	static Statement statement = {
		"SELECT FROM harness.run r WHERE undoes = $1"
		" AND EXISTS (SELECT FROM harness.call WHERE run_id = r.id AND wrote OFFSET 0)",
		{INT8OID},
		.latest = true};

	return STATEMENT_RUN(&statement, PARAM_INT(run_id)).count > 0;
}
