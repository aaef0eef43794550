/*
 * family.c
 *		Reads a run and its child runs as they were at one instant.
 *
 * store_load() takes a snapshot for each table, which is right for a run's
 * owner.  A reader has no lock on the run, so it gets all in one statement.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "store/family.h"
#include "store/mapping.h"
#include "store/table.h"
#include "util/text.h"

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

/* Asked for a whole run, harness.artifacts would search its messages once for each call. */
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
		"FROM (SELECT id FROM harness.call WHERE run_id = f.id "
		"  AND (name = 'save_artifact' OR purpose = 'context') UNION SELECT call_id "
		"  FROM harness.message WHERE run_id = f.id AND purpose = 'excerpt') candidate, "
		"LATERAL (SELECT * FROM harness.artifacts WHERE id = candidate.id OFFSET 0) a"
		") part ORDER BY f.id, part.id",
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

static Run *
run_in(const Rows *rows, int row)
{
	Run *run = copy_of(&(Run){.memory = CurrentMemoryContext}, sizeof(Run));

	mapping_read(&run_mapping, rows, row, run);
	return run;
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	int64 left = ((const Call *) lfirst(a))->id;
	int64 right = ((const Call *) lfirst(b))->id;

	return (left > right) - (left < right);
}

/* With a NULL tool, all are read whole. */
static List *
calls_concerning(const Run *run, const char *tool, Snapshot snapshot)
{
	Rows rows = table_find("call", "call_run", "run_id", run->id, snapshot);
	List *calls = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		const char *purpose = rows_text(&rows, i, "purpose");
		Call call = {.id = rows_int(&rows, i, "id"),
					 .created_at = rows_time(&rows, i, "created_at")};

		if (text_equal(purpose, call_purpose_names[PURPOSE_DELIVER]))
			continue;
		if (tool == NULL || text_equal(rows_text(&rows, i, "name"), tool) ||
			text_equal(purpose, call_purpose_names[PURPOSE_COMPENSATE]) ||
			text_equal(purpose, call_purpose_names[PURPOSE_ASK]))
			mapping_read(&call_mapping, &rows, i, &call);
		calls = lappend(calls, copy_of(&call, sizeof(Call)));
	}
	list_sort(calls, compare_ids);
	return calls;
}

static List *
with_descendants(Run *head, Snapshot snapshot)
{
	List *family = list_make1(head);

	/* The list grows while it is walked. */
	foreach_ptr(const Run, member, family)
	{
		Rows children = table_find("run", "run_parent", "parent_id", member->id, snapshot);

		for (int i = 0; i < children.count; i++)
		{
			if (rows_int(&children, i, "parent_call_id") != 0)
				family = lappend(family, run_in(&children, i));
		}
	}
	return family;
}

/* Follows the parents that wait for their children, as far as the snapshot shows them. */
static const Run *
highest_ancestor(const Run *run, Snapshot snapshot)
{
	while (run->parent_call_id != 0)
	{
		Rows parent = table_find("run", "run_pkey", "id", run->parent_id, snapshot);

		if (parent.count == 0)
			break;
		run = run_in(&parent, 0);
	}
	return run;
}

const Run *
store_family_head(const Run *run)
{
	Snapshot snapshot = table_register_snapshot(list_make1("run"));
	const Run *head = highest_ancestor(run, snapshot);

	UnregisterSnapshot(snapshot);
	return head->parent_call_id == 0 ? head : NULL;
}

List *
store_relatives(const Run *run, const char *tool)
{
	Snapshot snapshot = table_register_snapshot(list_make2("run", "call"));
	const Run *head = highest_ancestor(run, snapshot);
	List *relatives = NIL;

	foreach_ptr(Run, member, with_descendants(unconstify(Run *, head), snapshot))
	{
		if (member->id == run->id)
			continue;
		member->calls = calls_concerning(member, tool, snapshot);
		relatives = lappend(relatives, member);
	}
	UnregisterSnapshot(snapshot);
	return relatives;
}

Family
store_family_calls(int64 run_id)
{
	Snapshot snapshot = table_register_snapshot(list_make2("run", "call"));
	Rows head = table_find("run", "run_pkey", "id", run_id, snapshot);
	Family family = {head.count > 0 ? with_descendants(run_in(&head, 0), snapshot) : NIL};

	foreach_ptr(Run, member, family.runs)
		member->calls = calls_concerning(member, NULL, snapshot);
	UnregisterSnapshot(snapshot);
	return family;
}
