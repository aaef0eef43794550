/*
 * retention.c
 *		Removes old records, a bounded portion at a time.
 */
#include "postgres.h"

#include "definition/definition.h"
#include "engine/retention.h"
#include "store/attachment.h"
#include "store/prune.h"
#include "util/ids.h"
#include "util/subtransaction.h"

#define STRETCH_RUNS 250

/* A family goes whole.  One that is larger than a portion loses its leaves first. */
static List *
take_what_fits(Sweep *sweep, const List *lineages)
{
	int64 room = sweep->max_runs - sweep->removed;
	List *taken = NIL;

	foreach_ptr(Lineage, lineage, lineages)
	{
		if (list_length(lineage->ids) > room)
		{
			sweep->is_full = true;
			sweep->after_id = lineage->root_id - 1;
			if (room < sweep->max_runs)
				break;
			lineage->ids = list_truncate(lineage->ids, (int) room);
			return list_make1(lineage);
		}
		room -= list_length(lineage->ids);
		taken = lappend(taken, lineage);
	}
	return taken;
}

static bool
has_any(const Lineage *lineage, const List *ids)
{
	foreach_ptr(int64, id, ids)
	{
		if (ids_contain(lineage->ids, *id))
			return true;
	}
	return false;
}

/* Until its runs were locked, a family could be retried or continued, so it is checked again. */
static List *
lock_and_check(const List *lineages, TimestampTz cutoff)
{
	List *ids = NIL;
	List *roots = NIL;
	List *still_unneeded = NIL;
	List *doomed = NIL;
	List *busy;

	foreach_ptr(const Lineage, lineage, lineages)
	{
		ids = list_concat(ids, lineage->ids);
		roots = ids_append(roots, lineage->root_id);
	}
	busy = prune_try_lock(ids);
	foreach_ptr(const Lineage, lineage, prune_unneeded(roots, cutoff))
		still_unneeded = ids_append(still_unneeded, lineage->root_id);

	foreach_ptr(Lineage, lineage, lineages)
	{
		if (ids_contain(still_unneeded, lineage->root_id) && !has_any(lineage, busy))
			doomed = lappend(doomed, lineage);
	}
	return doomed;
}

static void
delete_runs(void *ids)
{
	prune_delete_runs(ids);
	prune_check_deferred_keys();
}

/*
 * A user's foreign key or trigger may keep a run, which then stays whole.  Such
 * families are found by halving the list.  Returns how many runs were removed.
 */
static int
delete_unreferenced(const List *lineages)
{
	int half = list_length(lineages) / 2;
	List *ids = NIL;
	ErrorData *error;

	foreach_ptr(const Lineage, lineage, lineages)
		ids = list_concat(ids, lineage->ids);
	error = ids ? subtransaction_try(delete_runs, ids) : NULL;
	if (error == NULL)
		return list_length(ids);
	if (error->sqlerrcode != ERRCODE_FOREIGN_KEY_VIOLATION &&
		error->sqlerrcode != ERRCODE_RESTRICT_VIOLATION &&
		error->sqlerrcode != ERRCODE_TRIGGERED_ACTION_EXCEPTION)
		ReThrowError(error);
	if (half == 0)
		return 0;
	return delete_unreferenced(list_truncate(list_copy(lineages), half)) +
		   delete_unreferenced(list_copy_tail(lineages, half));
}

bool
retention_sweep(Sweep *sweep)
{
	Stretch stretch = prune_stretch(sweep->after_id, STRETCH_RUNS, sweep->cutoff);
	List *lineages = stretch.roots ? prune_unneeded(stretch.roots, sweep->cutoff) : NIL;
	List *doomed;

	sweep->after_id = stretch.is_last ? 0 : stretch.last_id;
	lineages = take_what_fits(sweep, lineages);
	doomed = lineages ? lock_and_check(lineages, sweep->cutoff) : NIL;
	sweep->removed += delete_unreferenced(doomed);

	/* A large family that is locked or referenced must not hold up all that come after it. */
	if (sweep->is_full && sweep->removed == 0)
	{
		sweep->after_id = ((const Lineage *) llast(lineages))->root_id;
		sweep->is_full = false;
		return true;
	}
	return sweep->is_full || !stretch.is_last;
}

/* The windows that began before this had ended by the cutoff.  DT_NOBEGIN spares them all. */
static TimestampTz
first_window_to_keep(const WindowedBudget *windowed, TimestampTz cutoff)
{
	const BudgetDef *budget = definition_budget(windowed->name);
	TimestampTz start;
	TimestampTz end;

	/* One that was undefined lately may come back, and find what it had counted. */
	if (budget == NULL)
		return windowed->has_versions ? DT_NOBEGIN : cutoff;
	budget_window(budget, cutoff, &start, &end);
	return TIMESTAMP_IS_NOBEGIN(start) ? cutoff : start;
}

bool
retention_tidy(TimestampTz cutoff, int64 limit)
{
	foreach_ptr(const WindowedBudget, budget, prune_windowed_budgets())
		limit -= prune_windows(budget->name, first_window_to_keep(budget, cutoff), limit);
	limit -= attachment_prune(cutoff, limit);
	return prune_definitions(cutoff, limit) == limit;
}
