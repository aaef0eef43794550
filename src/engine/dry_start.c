/*
 * dry_start.c
 *		Keeps a dry run apart from live ones, from its start.
 */
#include "postgres.h"

#include "definition/contract.h"
#include "engine/dry_start.h"
#include "store/dry_write.h"
#include "store/installation.h"
#include "util/text.h"

/* Dry runs have threads and tasks of their own, so that they join no live one and use up no id. */
#define DRY_PREFIX "dry_run:"

static bool
is_dry_id(const char *id)
{
	return id && text_has_prefix(id, DRY_PREFIX);
}

static void
refuse_dry_id(const char *key, const char *id)
{
	if (is_dry_id(id))
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("invalid contract at \"%s\": the prefix \"%s\" is reserved for dry runs",
					   key, DRY_PREFIX));
}

static const char *
own_id(const char *id)
{
	return id ? psprintf(DRY_PREFIX "%s", id) : NULL;
}

void
dry_start(Run *run, const Run *parent)
{
	if (!run->contract->dry_run)
	{
		refuse_dry_id("thread_id", run->thread_id);
		refuse_dry_id("task_id", run->task_id);
		return;
	}

	/* The tables of 0.1.0 could not say that it is a dry run. */
	installation_require_current();
	run->task_id = own_id(run->task_id);

	/* The caller may have read the thread's id from its last run. */
	if (!is_dry_id(run->thread_id))
		run->thread_id = own_id(run->thread_id);
	run->dry_root_id = parent ? parent->dry_root_id : 0;
	if (run->dry_root_id == 0 && run->thread_id)
		run->dry_root_id = dry_root_of_thread(run);
	if (run->dry_root_id == 0)
		run->dry_root_id = run->id;
}

void
dry_start_continue(Run *run, const Run *earlier, const Json *asked)
{
	if (json_get_bool(asked, "dry_run") != run_is_dry(earlier))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot continue run " INT64_FORMAT, earlier->id),
				errdetail("A dry run and a live run cannot continue each other."),
				run_is_dry(earlier)
					? 0
					: errhint("To try something from a live run, use harness.fork()."));
	run->dry_root_id = earlier->dry_root_id;
}
