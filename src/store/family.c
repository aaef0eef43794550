/*
 * family.c
 *		Reads a run and its child runs as they were at one instant.
 *
 * store_load() takes a snapshot for each table, which is right for a run's
 * owner.  A reader has no lock on the run, so it gets all in one statement.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/typcache.h"

#include "store/family.h"
#include "store/mapping.h"

/* Reads a column that holds a table's whole row.  Returns false if it is null. */
static bool
read_whole_row(const Rows *rows, int row, const Mapping *mapping, void *record)
{
	bool isnull;
	Datum datum = SPI_getbinval(rows->tuples[row], rows->descriptor,
								SPI_fnumber(rows->descriptor, mapping->table), &isnull);
	HeapTupleData tuple = {0};
	HeapTuple tuples[] = {&tuple};
	Rows inner = {.count = 1, .tuples = tuples};

	if (isnull)
		return false;
	tuple.t_data = DatumGetHeapTupleHeader(datum);
	tuple.t_len = HeapTupleHeaderGetDatumLength(tuple.t_data);
	inner.descriptor = lookup_rowtype_tupdesc(HeapTupleHeaderGetTypeId(tuple.t_data),
											  HeapTupleHeaderGetTypMod(tuple.t_data));
	mapping_read(mapping, &inner, 0, record);
	ReleaseTupleDesc(inner.descriptor);
	return true;
}

static void *
copy_of(const void *record, size_t size)
{
	return memcpy(palloc(size), record, size);
}

/* Rows come run by run, and the run's own row first. */
static void
read_row(Family *family, const Rows *rows, int row)
{
	Run *owner = family->runs ? llast(family->runs) : NULL;
	Run run = {.memory = CurrentMemoryContext};
	Step step = {0};
	Call call = {0};
	Message message = {0};
	Event event = {0};

	if (read_whole_row(rows, row, &run_mapping, &run))
		family->runs = lappend(family->runs, copy_of(&run, sizeof(Run)));
	else if (owner == NULL)
		elog(ERROR, "a run's record begins without the run");
	else if (read_whole_row(rows, row, &step_mapping, &step))
		owner->steps = lappend(owner->steps, copy_of(&step, sizeof(Step)));
	else if (read_whole_row(rows, row, &call_mapping, &call))
		owner->calls = lappend(owner->calls, copy_of(&call, sizeof(Call)));
	else if (read_whole_row(rows, row, &message_mapping, &message))
		owner->messages = lappend(owner->messages, copy_of(&message, sizeof(Message)));
	else if (read_whole_row(rows, row, &event_mapping, &event))
		family->events = lappend(family->events, copy_of(&event, sizeof(Event)));
	else
		json_push(family->artifacts, json_parse_stored(rows_text(rows, row, "artifact")));
}

Family
store_family(int64 run_id, bool with_history)
{
	static Statement statement = {
		"WITH RECURSIVE family (id) AS (SELECT $1 UNION ALL "
		"SELECT r.id FROM family f JOIN harness.run r ON r.parent_id = f.id "
		"WHERE r.parent_call_id IS NOT NULL) "
		"SELECT part.* FROM family f, LATERAL ("
		"SELECT 0::bigint AS id, r AS run, NULL::harness.step AS step, NULL::harness.call AS call, "
		"NULL::harness.message AS message, NULL::harness.event AS event, NULL::json AS artifact "
		"FROM harness.run r WHERE r.id = f.id "
		"UNION ALL SELECT s.id, NULL, s, NULL, NULL, NULL, NULL "
		"FROM harness.step s WHERE s.run_id = f.id "
		"UNION ALL SELECT c.id, NULL, NULL, c, NULL, NULL, NULL "
		"FROM harness.call c WHERE c.run_id = f.id AND c.kind <> 'hook' "
		"UNION ALL SELECT m.id, NULL, NULL, NULL, m, NULL, NULL "
		"FROM harness.message m WHERE m.run_id = f.id AND $2 "
		"UNION ALL SELECT e.id, NULL, NULL, NULL, NULL, e, NULL "
		"FROM harness.event e WHERE e.run_id = f.id AND $2 "
		"UNION ALL SELECT a.id, NULL, NULL, NULL, NULL, NULL, "
		"json_build_object('id', a.id, 'run_id', f.id, "
		"'name', a.name, 'media_type', a.media_type, "
		"'bytes', coalesce(octet_length(a.content), octet_length(a.bytes), 0)) "
		"FROM harness.artifacts a WHERE a.run_id = f.id) part ORDER BY f.id, part.id",
		{INT8OID, BOOLOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(run_id), PARAM(BoolGetDatum(with_history)));
	Family family = {.artifacts = json_new_array()};

	if (rows.count == 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("run " INT64_FORMAT " does not exist", run_id));
	for (int i = 0; i < rows.count; i++)
		read_row(&family, &rows, i);
	return family;
}
