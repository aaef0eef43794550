/*
 * change.c
 *		The rows that calls changed, and what has been taken back.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/snapmgr.h"

#include "store/change.h"
#include "store/horizon.h"
#include "store/table.h"
#include "util/ids.h"
#include "util/text.h"

/* An update is filed under the key that the row has after it. */
void
change_store_entries(const Call *action, const Call *approval, const Json *entries)
{
	static Statement statement = {
		"INSERT INTO harness.change (run_id, action_id, ordinal, tool, approver, actor,"
		" table_name, table_ref, key_refs, op, key, old_values, new_values, hidden, clipped, changed_at) "
		"SELECT $1, $2, n, $3, $4, $5, entry ->> 'table', relation::bigint::harness.catalog_ref,"
		" ARRAY(SELECT (SELECT attnum::bigint << 32 | relation::bigint FROM pg_attribute"
		"   WHERE attrelid = relation AND attname = member::name)"
		"  FROM jsonb_object_keys(entry -> 'key') member)::harness.catalog_ref[], op,"
		" entry -> 'key' || CASE op WHEN 'update' THEN coalesce(moved, '{}') ELSE '{}' END,"
		" CASE WHEN op <> 'insert' THEN earlier END, CASE WHEN op <> 'delete' THEN later END,"
		" entry ? 'hidden', entry ? 'clipped', statement.at "
		"FROM (SELECT clock_timestamp() OFFSET 0) statement (at),"
		" json_array_elements($6::json) WITH ORDINALITY AS e (written, n),"
		" LATERAL (SELECT written::jsonb, written ->> 'op',"
		"  (written ->> 'table')::regclass::oid OFFSET 0) o (entry, op, relation),"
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

/* The numbers in JSON would be stale after a restore, so a column of their own has them too. */
void
change_store_images(const Call *action, const Json *images)
{
	static Statement statement = {"INSERT INTO harness.image (run_id, action_id, tables, refs) "
								  "VALUES ($1, $2, $3::json, $4::harness.catalog_ref[])",
								  {INT8OID, INT8OID, TEXTOID, INT8ARRAYOID}};
	List *refs = NIL;

	json_foreach(image, images)
	{
		const Json *named = json_get(image, "refs");

		foreach_ptr(const char, name, named->keys)
			refs = ids_append(refs, json_get_int(named, name, 0));
	}
	STATEMENT_RUN(&statement, PARAM_INT(action->run_id), PARAM_INT(action->id),
				  param_text(json_write(images)), PARAM(ids_to_array(refs)));
}

static Json *
images_in(const Rows *rows)
{
	Json *images = json_parse_stored(rows_text(rows, 0, "tables"));
	bool isnull;
	ArrayType *refs = DatumGetArrayTypeP(SPI_getbinval(
		rows->tuples[0], rows->descriptor, SPI_fnumber(rows->descriptor, "refs"), &isnull));
	ArrayIterator next = array_create_iterator(refs, 0, NULL);

	json_foreach(image, images)
	{
		Json *named = json_get(image, "refs");
		Datum ref;

		foreach_ptr(const char, name, named->keys)
		{
			if (array_iterate(next, &ref, &isnull) && !isnull)
				json_set_int(named, name, DatumGetInt64(ref));
			else
				json_set(named, name, json_new_null());
		}
	}
	return images;
}

Json *
change_load_images(int64 action_id)
{
	Snapshot snapshot = table_register_snapshot(list_make1("image"));
	Rows rows = table_find("image", "image_pkey", "action_id", action_id, snapshot);
	Json *images = rows.count > 0 ? images_in(&rows) : NULL;

	UnregisterSnapshot(snapshot);
	return images;
}

static bool
has_status(int64 action_id, CallStatus status)
{
	Snapshot snapshot = table_register_snapshot(list_make1("call"));
	Rows rows = table_find("call", "call_pkey", "id", action_id, snapshot);
	bool has =
		rows.count > 0 && text_equal(rows_text(&rows, 0, "status"), call_status_names[status]);

	UnregisterSnapshot(snapshot);
	return has;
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
	horizon_note_undone(action_id);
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
