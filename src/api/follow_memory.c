/*
 * follow_memory.c
 *		What a session remembers of the runs that it follows, from one call to the next.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "api/access.h"
#include "api/follow_memory.h"
#include "store/installation.h"
#include "util/text.h"

/* Twice what one call can follow. */
#define MOST_KNOWN 2000

static MemoryContext memory;
static HTAB *known_runs;

/*
 * Forgets all runs if there are too many, or if what is known may be wrong.  It may be wrong
 * after the extension is created anew, which reuses ids.  It may also be wrong in or after a
 * transaction that has written, since its changes are announced only if it commits.
 */
void
follow_memory_tidy(void)
{
	static uint64 generation;
	static bool is_provisional;
	HASHCTL control = {.keysize = sizeof(int64), .entrysize = sizeof(KnownRun)};
	bool has_written = TransactionIdIsValid(GetTopTransactionIdIfAny());

	if (known_runs != NULL && generation == installation_get()->generation && !is_provisional &&
		!has_written && hash_get_num_entries(known_runs) <= MOST_KNOWN)
		return;
	if (memory == NULL)
		memory =
			AllocSetContextCreate(TopMemoryContext, "harness followed runs", ALLOCSET_SMALL_SIZES);
	known_runs = NULL;
	MemoryContextReset(memory);
	generation = installation_get()->generation;
	is_provisional = has_written;
	control.hcxt = memory;
	known_runs =
		hash_create("harness followed runs", 16, &control, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

static KnownRun *
remember(const Run *record)
{
	List *tools = record->tool_versions ? record->tool_versions->keys : NIL;
	MemoryContext caller = MemoryContextSwitchTo(memory);
	KnownRun copy = {.run_id = record->id,
					 .started_by_id = record->started_by_id,
					 .started_by = pstrdup(record->started_by),
					 .tenant_id = text_copy(record->tenant_id)};
	KnownRun *known;

	foreach_ptr(const char, name, tools)
		copy.tools = lappend(copy.tools, pstrdup(name));
	MemoryContextSwitchTo(caller);

	known = hash_search(known_runs, &record->id, HASH_ENTER, NULL);
	*known = copy;
	return known;
}

/* The user, the tenant and the grants may all be others than at the last call. */
KnownRun *
follow_memory_run(int64 run_id)
{
	KnownRun *known = hash_search(known_runs, &run_id, HASH_FIND, NULL);

	if (known == NULL || !access_may_read(&(Run){.started_by_id = known->started_by_id,
												 .started_by = known->started_by,
												 .tenant_id = known->tenant_id}))
		return remember(access_read_run(run_id));
	return known;
}
