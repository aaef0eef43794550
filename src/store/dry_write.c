/*
 * dry_write.c
 *		What the calls of dry runs would have left behind.
 */
#include "postgres.h"

#include "store/dry_write.h"
#include "store/statement.h"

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

/* A memory belongs to a role, and a child may have another. */
List *
dry_writes_seen_by(const Run *run)
{
	static Statement statement = {
		"SELECT w.images, w.charges, w.tables, w.recorded_charges,"
		" CASE WHEN r.role_id = $2 THEN w.memory END AS memory "
		"FROM harness.run r, LATERAL (SELECT * FROM harness.dry_write WHERE run_id = r.id OFFSET 0) w "
		"WHERE r.dry_root_id = $1 ORDER BY w.made_at, w.call_id",
		{INT8OID, REGROLEOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run->dry_root_id),
							  PARAM(ObjectIdGetDatum(run->role_id)));
	List *writes = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		DryWrite *write = palloc(sizeof(DryWrite));

		*write = (DryWrite){json_in_row(&rows, i, "images"), json_in_row(&rows, i, "charges"),
							rows_text(&rows, i, "memory"),
							json_as_names(json_in_row(&rows, i, "tables")),
							json_in_row(&rows, i, "recorded_charges")};
		writes = lappend(writes, write);
	}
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
