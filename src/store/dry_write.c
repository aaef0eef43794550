/*
 * dry_write.c
 *		What the calls of dry runs would have left behind.
 */
#include "postgres.h"

#include "utils/snapmgr.h"

#include "store/dry_write.h"
#include "store/table.h"

static NullableDatum
param_json(const Json *json)
{
	return param_text(json ? json_write(json) : NULL);
}

void
dry_write_add(const Run *run, const Call *call, const DryWrite *write)
{
	static Statement statement = {
		"INSERT INTO harness.dry_write (run_id, call_id, images, charges, memory, tables, recorded_charges) "
		"VALUES ($1, $2, $3, $4, $5, $6, $7)",
		{INT8OID, INT8OID, JSONOID, JSONOID, TEXTOID, JSONOID, JSONOID}};

	STATEMENT_RUN(&statement, PARAM_INT(run->id), PARAM_INT(call->id), param_json(write->images),
				  param_json(write->charges), param_text(write->memory),
				  param_json(json_new_names(write->tables)), param_json(write->recorded_charges));
}

static Json *
json_in_row(const Rows *rows, int row, const char *column)
{
	const char *text = rows_text(rows, row, column);

	return text ? json_parse_stored(text) : NULL;
}

static DryWrite *
write_in_row(const Rows *rows, int row)
{
	DryWrite *write = palloc(sizeof(DryWrite));

	*write = (DryWrite){json_in_row(rows, row, "images"),
						json_in_row(rows, row, "charges"),
						rows_text(rows, row, "memory"),
						json_as_names(json_in_row(rows, row, "tables")),
						json_in_row(rows, row, "recorded_charges"),
						rows_time(rows, row, "made_at"),
						rows_int(rows, row, "call_id")};
	return write;
}

static int
oldest_first(const ListCell *a, const ListCell *b)
{
	const DryWrite *left = lfirst(a);
	const DryWrite *right = lfirst(b);

	if (left->made_at != right->made_at)
		return timestamp_cmp_internal(left->made_at, right->made_at);
	return (left->call_id > right->call_id) - (left->call_id < right->call_id);
}

List *
dry_writes_seen_by(const Run *run)
{
	Snapshot snapshot = table_register_snapshot(list_make2("run", "dry_write"));
	Rows runs = table_find("run", "run_dry", "dry_root_id", run->dry_root_id, snapshot);
	List *writes = NIL;

	for (int i = 0; i < runs.count; i++)
	{
		Oid role = DatumGetObjectId(rows_datum(&runs, i, "role_id", REGROLEOID).value);
		Rows rows =
			table_find("dry_write", "dry_write_pkey", "run_id", rows_int(&runs, i, "id"), snapshot);

		for (int j = 0; j < rows.count; j++)
		{
			DryWrite *write = write_in_row(&rows, j);

			/* A memory belongs to a role, and a child may have another. */
			if (role != run->role_id)
				write->memory = NULL;
			writes = lappend(writes, write);
		}
	}
	UnregisterSnapshot(snapshot);
	list_sort(writes, oldest_first);
	return writes;
}

int64
dry_root_of_thread(const Run *run)
{
	static Statement statement = {
		"SELECT dry_root_id FROM harness.run WHERE thread_id = $1 AND started_by = $2 AND started_by_id = $3 "
		"AND tenant_id IS NOT DISTINCT FROM $4 AND user_id IS NOT DISTINCT FROM $5 ORDER BY id LIMIT 1",
		{TEXTOID, TEXTOID, REGROLEOID, TEXTOID, TEXTOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(run->thread_id), param_text(run->started_by),
							  PARAM(ObjectIdGetDatum(run->started_by_id)),
							  param_text(run->tenant_id), param_text(run->user_id));

	return rows.count > 0 ? rows_int(&rows, 0, "dry_root_id") : 0;
}
