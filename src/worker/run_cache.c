/*
 * run_cache.c
 *		The runs that an executor has in memory.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "engine/restore.h"
#include "exchange/exchange.h"
#include "store/run.h"
#include "worker/run_cache.h"

#define CACHE_BYTES ((Size) 8 * 1024 * 1024)

/* So many are kept even if no reply is due for them, in case they come back. */
#define RECENT_RUNS 64

static MemoryContext cache_memory;
static HTAB *entries;
static dlist_head oldest_first = DLIST_STATIC_INIT(oldest_first);
static Size total_bytes;

CachedRun *
run_cache_entry(int64 run_id)
{
	CachedRun *entry;
	bool found;

	if (entries == NULL)
	{
		HASHCTL control = {.keysize = sizeof(int64), .entrysize = sizeof(CachedRun)};

		cache_memory =
			AllocSetContextCreate(TopMemoryContext, "harness runs", ALLOCSET_SMALL_SIZES);
		entries = hash_create("harness runs", 256, &control, HASH_ELEM | HASH_BLOBS);
	}
	entry = hash_search(entries, &run_id, HASH_ENTER, &found);
	if (found)
		dlist_delete(&entry->by_age);
	else
	{
		*entry = (CachedRun){.run_id = run_id, .bytes = sizeof(CachedRun)};
		total_bytes += entry->bytes;
	}
	dlist_push_tail(&oldest_first, &entry->by_age);
	return entry;
}

List *
run_cache_load(const List *queue_entries, int64 token)
{
	List *runs = NIL;
	List *stale = NIL;

	foreach_ptr(const QueueEntry, queued, queue_entries)
	{
		CachedRun *entry = run_cache_entry(queued->run_id);

		/* An owner's jobs write calls without raising the version. */
		bool had_other_owner = queued->owner != 0 && queued->owner != token;

		if (had_other_owner || queued->failures > 0)
			run_cache_distrust(entry);
		if (entry->run == NULL)
			entry->run = run_allocate(cache_memory, queued->run_id);
		if (entry->run->version != queued->version)
			stale = lappend(stale, entry->run);
		entry->run->queue = *queued;
		runs = lappend(runs, entry->run);
	}
	store_load(stale);

	foreach_ptr(Run, run, runs)
	{
		if (!run->row.stored)
			elog(ERROR, "run " INT64_FORMAT " is queued, but does not exist", run->id);
		run->queue.tenant = run->tenant_id ? run->tenant_id : "";
	}
	return restore_pass_over(runs);
}

void
run_cache_distrust(CachedRun *entry)
{
	if (entry->run)
		MemoryContextDelete(entry->run->memory);
	entry->run = NULL;
}

void
run_cache_set_job_error(CachedRun *entry, const char *message)
{
	if (entry->job_error)
		pfree(entry->job_error);
	entry->job_error = message ? MemoryContextStrdup(cache_memory, message) : NULL;
}

void
run_cache_set_short_try(CachedRun *entry, const ShortTry *failed)
{
	if (entry->short_try)
		pfree(entry->short_try);
	entry->short_try = NULL;
	if (failed)
		entry->short_try =
			memcpy(MemoryContextAlloc(cache_memory, sizeof(ShortTry)), failed, sizeof(ShortTry));
}

static void
forget(CachedRun *entry)
{
	run_cache_distrust(entry);
	run_cache_set_job_error(entry, NULL);
	run_cache_set_short_try(entry, NULL);
	total_bytes -= entry->bytes;
	dlist_delete(&entry->by_age);
	hash_search(entries, &entry->run_id, HASH_REMOVE, NULL);
}

static bool
is_expected(const CachedRun *entry)
{
	foreach_ptr(int64, ticket, entry->run ? run_tickets(entry->run) : NIL)
	{
		if (exchange_has(*ticket))
			return true;
	}
	return entry->kept || entry->job_error != NULL || entry->short_try != NULL ||
		   entry->conflicts > 0;
}

void
run_cache_trim(const List *run_ids)
{
	dlist_mutable_iter iterator;

	foreach_ptr(int64, run_id, run_ids)
	{
		CachedRun *entry = run_cache_entry(*run_id);

		total_bytes -= entry->bytes;
		entry->bytes = sizeof(CachedRun);
		if (entry->run)
			entry->bytes += MemoryContextMemAllocated(entry->run->memory, false);
		total_bytes += entry->bytes;
		if (entry->run && run_has_ended(entry->run) && !entry->run->queue.row.stored)
			forget(entry);
	}

	dlist_foreach_modify(iterator, &oldest_first)
	{
		CachedRun *entry = dlist_container(CachedRun, by_age, iterator.cur);

		/* One run may be larger than the cache, and is the dearest to load. */
		if (!dlist_has_next(&oldest_first, iterator.cur))
			break;
		if (total_bytes <= CACHE_BYTES &&
			(hash_get_num_entries(entries) <= RECENT_RUNS || is_expected(entry)))
			break;
		if (!entry->kept)
			forget(entry);
	}
}
