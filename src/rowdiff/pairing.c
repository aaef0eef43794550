/*
 * pairing.c
 *		Lines up the rows that a rehearsal's executions insert.
 *
 * A query that groups, joins or sorts by new ids writes its rows in another order each
 * time.  So rows are paired by the columns that hold the same values in every execution.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "rowdiff/variation.h"

typedef struct ColumnSums
{
	uint64 place;
	uint64 of[PROBES]; /* the sum of its values' hashes, which no order changes */
} ColumnSums;

typedef struct Pairing
{
	const Execution *const *probes;
	HTAB *columns; /* of ColumnSums */
} Pairing;

typedef void Visit(const Pairing *pairing, Probe probe, RowChange *insert, ColumnSums *sums,
				   uint64 hash);

static void
add_to_column(const Pairing *pairing, Probe probe, RowChange *insert, ColumnSums *sums, uint64 hash)
{
	sums->of[probe] += hash;
}

static void
add_to_likeness(const Pairing *pairing, Probe probe, RowChange *insert, ColumnSums *sums,
				uint64 hash)
{
	for (Probe other = PROBE_FIRST; other < PROBES; other++)
	{
		if (pairing->probes[other] && sums->of[other] != sums->of[probe])
			return;
	}
	insert->likeness += hash;
}

static void
visit_insert(const Pairing *pairing, Probe probe, RowChange *insert, Visit *visit)
{
	const Json *row = json_parse_stored(insert->new_values);

	insert->likeness = 0;
	json_foreach(value, row)
	{
		uint64 place = place_within(place_of_row(insert), json_key(value, row));
		bool found;
		ColumnSums *sums = hash_search(pairing->columns, &place, HASH_ENTER, &found);

		if (!found)
			*sums = (ColumnSums){place};
		visit(pairing, probe, insert, sums, place_within(place, json_write(value)));
	}
}

static void
visit_inserts(const Pairing *pairing, Visit *visit)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
	{
		foreach_ptr(RowChange, change,
					pairing->probes[probe] ? pairing->probes[probe]->changes : NIL)
		{
			CHECK_FOR_INTERRUPTS();
			if (change->old.heap == NULL)
				visit_insert(pairing, probe, change, visit);
			MemoryContextReset(scratch);
		}
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

void
pair_inserts(const Execution *const *probes)
{
	Pairing pairing = {
		probes, diff_create_hash("harness diff columns", sizeof(uint64), sizeof(ColumnSums))};

	visit_inserts(&pairing, add_to_column);
	visit_inserts(&pairing, add_to_likeness);
	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
	{
		if (probes[probe])
			diff_sort_changes(probes[probe]->changes);
	}
	hash_destroy(pairing.columns);
}
