/*
 * fault.c
 *		Named points at which a test can make the process fail.
 */
#include "postgres.h"

#include "util/fault.h"

#ifdef HARNESS_FAULT_POINTS

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "access/xact.h"
#include "access/xlog.h"
#include "nodes/pg_list.h"
#include "utils/memutils.h"

static List *carried; /* in TopTransactionContext */

void
fault_point(const char *name)
{
	char path[MAXPGPATH];
	char action[16] = {0};
	int file;
	ssize_t length;

	snprintf(path, sizeof(path), "harness_fault.%s", name);
	file = open(path, O_RDONLY);
	if (file < 0)
		return;
	length = read(file, action, sizeof(action) - 1);
	close(file);

	/* Only one process succeeds in removing it. */
	if (length <= 0 || unlink(path) != 0)
		return;
	if (strcmp(action, "crash") == 0)
		(void) raise(SIGKILL);
	elog(strcmp(action, "exit") == 0 ? FATAL : ERROR, "fault point \"%s\" reached", name);
}

/* Records a stop for each name that the transaction carries.  True if any had none before. */
static bool
record_stop(const char *side)
{
	bool is_new = false;
	ListCell *cell;

	foreach(cell, carried)
	{
		char path[MAXPGPATH];
		int file;

		snprintf(path, sizeof(path), "harness_stops/%s.%s", side, (const char *) lfirst(cell));
		file = open(path, O_WRONLY | O_CREAT | O_EXCL, S_IRUSR | S_IWUSR);
		if (file >= 0)
			close(file);
		is_new |= file >= 0;
	}
	return is_new;
}

static void
at_transaction_end(XactEvent event, void *argument)
{
	if (event == XACT_EVENT_PRE_COMMIT && record_stop("before"))
		(void) raise(SIGKILL);
	if (event == XACT_EVENT_COMMIT && record_stop("after"))
	{
		/*
		 * Unflushed, an asynchronous commit would be lost, and this would only test the stop
		 * before the commit again.
		 */
		XLogFlush(XactLastCommitEnd);
		(void) raise(SIGKILL);
	}
	if (event != XACT_EVENT_PRE_COMMIT)
		carried = NIL;
}

void
fault_at_commit(const char *format, ...)
{
	static bool registered;
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);
	char name[MAXPGPATH];
	va_list arguments;

	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	carried = lappend(carried, pstrdup(name));
	MemoryContextSwitchTo(caller);
}

#endif /* HARNESS_FAULT_POINTS */
