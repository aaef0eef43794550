/*
 * shortage.c
 *		Recognises the errors which mean that the server is short of a resource.
 */
#include "postgres.h"

#include <sys/resource.h>

#include "mb/pg_wchar.h"
#include "storage/proc.h"

#include "util/shortage.h"
#include "util/text.h"

static const struct
{
	const char *name;
	const char *advice;
} resources[] = {
	[RESOURCE_DISK] = {"disk space", "Free some, or enlarge the file system."},
	[RESOURCE_MEMORY] = {"memory", "Free some, or raise the limit on it."},
	[RESOURCE_SHARED_MEMORY] = {"dynamic shared memory",
								"Enlarge /dev/shm, or lower harness.max_in_flight."},
	[RESOURCE_PREDICATE_LOCKS] = {"predicate locks",
								  "End the oldest serializable transaction, which harness.doctor() "
								  "names, or raise max_pred_locks_per_transaction."},
	[RESOURCE_LOCK_TABLE] = {"room in the lock table",
							 "End the transaction that has the most rows in pg_locks, or raise "
							 "max_locks_per_transaction."},
	[RESOURCE_LOCK] = {"a lock", "Look in pg_locks for the transaction that holds it."},
	[RESOURCE_CONNECTIONS] = {"a connection",
							  "Close some connections to that server, or raise its limit on them."},
	[RESOURCE_OTHER] = {"a resource of the server", "Supply what the error names."},
};

const char *
resource_name(Resource resource)
{
	return resources[resource].name;
}

const char *
resource_advice(Resource resource)
{
	return resources[resource].advice;
}

Shortage *
shortage_new(Resource resource, Blame blame, const char *message)
{
	Shortage *shortage = palloc0(sizeof(Shortage));

	shortage->resource = resource;
	shortage->blame = blame;
	memcpy(shortage->message, message,
		   pg_mbcliplen(message, (int) strlen(message), SHORTAGE_MESSAGE_SIZE - 1));
	return shortage;
}

char *
shortage_describe(const Shortage *shortage)
{
	return psprintf("It waits for %s: %s", resource_name(shortage->resource), shortage->message);
}

Shortage *
shortage_of_lock_wait(void)
{
	return shortage_new(RESOURCE_LOCK, BLAME_UNKNOWN, "another transaction holds it");
}

/*
 * One SQLSTATE covers several resources, and messages may be translated.  So we tell the resources
 * apart by the source file that raised the error.
 */
static bool
is_from(const ErrorData *error, const char *file)
{
	return text_equal(error->filename, file);
}

bool
error_was_raised_by_user(const ErrorData *error)
{
	return text_equal(error->funcname, "exec_stmt_raise");
}

/* temp_file_limit applies to each process, so waiting would not help the same work. */
static bool
passed_temp_file_limit(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_CONFIGURATION_LIMIT_EXCEEDED && is_from(error, "fd.c");
}

bool
error_is_codes_own(const ErrorData *error)
{
	return error_was_raised_by_user(error) || passed_temp_file_limit(error);
}

/* libpq gives no SQLSTATE for a refused connection, so dblink and postgres_fdw only quote it. */
static bool
tells_of_full_server(const char *detail)
{
	return detail &&
		   (strstr(detail, "too many clients") || strstr(detail, "too many connections") ||
			strstr(detail, "remaining connection slots"));
}

static Resource
resource_of(const ErrorData *error)
{
	bool is_dynamic =
		is_from(error, "dsa.c") || is_from(error, "dsm.c") || is_from(error, "dsm_impl.c");

	if (error->elevel != ERROR)
		return RESOURCE_NONE;
	switch (error->sqlerrcode)
	{
		case ERRCODE_LOCK_NOT_AVAILABLE:
			return RESOURCE_LOCK;
		case ERRCODE_TOO_MANY_CONNECTIONS:
			return RESOURCE_CONNECTIONS;
		case ERRCODE_SQLCLIENT_UNABLE_TO_ESTABLISH_SQLCONNECTION:
			return tells_of_full_server(error->detail) ? RESOURCE_CONNECTIONS : RESOURCE_NONE;
		case ERRCODE_PROGRAM_LIMIT_EXCEEDED:
			/* The queue of notifications is full. */
			return text_equal(error->funcname, "PreCommit_Notify") ? RESOURCE_OTHER : RESOURCE_NONE;
		case ERRCODE_DISK_FULL:
			return is_dynamic ? RESOURCE_SHARED_MEMORY : RESOURCE_DISK;
		case ERRCODE_OUT_OF_MEMORY:
			return is_dynamic					   ? RESOURCE_SHARED_MEMORY
				   : is_from(error, "predicate.c") ? RESOURCE_PREDICATE_LOCKS
				   : is_from(error, "lock.c")	   ? RESOURCE_LOCK_TABLE
												   : RESOURCE_MEMORY;
		default:
			if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_INSUFFICIENT_RESOURCES ||
				passed_temp_file_limit(error))
				return RESOURCE_NONE;
			return is_dynamic ? RESOURCE_SHARED_MEMORY : RESOURCE_OTHER;
	}
}

static bool
has_limit(int resource)
{
	struct rlimit limit;

	return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

Shortage *
shortage_of_error(const ErrorData *error)
{
	Resource resource = resource_of(error);
	bool is_own;

	if (resource == RESOURCE_NONE)
		return NULL;
	is_own = error_was_raised_by_user(error) ||
			 (resource == RESOURCE_MEMORY && (has_limit(RLIMIT_AS) || has_limit(RLIMIT_DATA)));
	return shortage_new(resource, is_own ? BLAME_WORK : BLAME_UNKNOWN, error->message);
}

/*
 * Did the code itself ask not to wait for the lock, with NOWAIT or its own lock_timeout?  Then it
 * expects the error, which is no shortage.
 */
static bool
is_asked_for(const ShortageListener *listener, const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE &&
		   !(text_equal(error->funcname, "ProcessInterrupts") &&
			 LockTimeout == listener->lock_timeout);
}

static void
hear(void *argument)
{
	ShortageListener *listener = argument;
	int category = ERRCODE_TO_CATEGORY(geterrcode());
	MemoryContext caller;
	ErrorData *error;

	if (listener->heard ||
		(category != ERRCODE_INSUFFICIENT_RESOURCES && category != ERRCODE_CONNECTION_EXCEPTION &&
		 geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE))
		return;

	caller = MemoryContextSwitchTo(listener->memory);
	error = CopyErrorData();
	if (resource_of(error) != RESOURCE_NONE && !error_was_raised_by_user(error) &&
		!is_asked_for(listener, error))
		listener->heard = error;
	else
		FreeErrorData(error);
	MemoryContextSwitchTo(caller);
}

void
shortage_listen(ShortageListener *listener)
{
	*listener = (ShortageListener){
		{error_context_stack, hear, listener}, CurrentMemoryContext, LockTimeout};
	error_context_stack = &listener->callback;
}
