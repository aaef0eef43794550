/*
 * shortage.h
 *		Recognises the errors which mean that the server is short of a resource.
 *
 * A "shortage" is something that the server lacks, such as disk space.  A budget that has no
 * room is a "shortfall" instead.
 */
#ifndef HARNESS_UTIL_SHORTAGE_H
#define HARNESS_UTIL_SHORTAGE_H

#define SHORTAGE_MESSAGE_SIZE 256

typedef enum Resource
{
	RESOURCE_NONE,
	RESOURCE_DISK,
	RESOURCE_MEMORY,
	RESOURCE_SHARED_MEMORY,
	RESOURCE_PREDICATE_LOCKS,
	RESOURCE_LOCK_TABLE,
	RESOURCE_LOCK,
	RESOURCE_CONNECTIONS,
	RESOURCE_OTHER
} Resource;

/* Could the work that met the shortage be its cause?  That decides how long it may wait. */
typedef enum Blame
{
	BLAME_UNKNOWN,
	BLAME_WORK,	 /* probably: it raised the error itself, or reached its process's own limit */
	BLAME_SERVER /* no: it was held back before it began */
} Blame;

typedef struct Shortage
{
	Resource resource;
	Blame blame;
	char message[SHORTAGE_MESSAGE_SIZE];
} Shortage;

/* NULL if the error is of another kind. */
extern Shortage *shortage_of_error(const ErrorData *error);

extern Shortage *shortage_new(Resource resource, Blame blame, const char *message);

/* For work that spends its time waiting for a lock. */
extern Shortage *shortage_of_lock_wait(void);

/* Does the error come from a PL/pgSQL RAISE? */
extern bool error_was_raised_by_user(const ErrorData *error);

/* Did users' code cause the error itself, by a RAISE or by exceeding temp_file_limit? */
extern bool error_is_codes_own(const ErrorData *error);

/* The reason of a call or a run that waits. */
extern char *shortage_describe(const Shortage *shortage);

/* What is lacking, to follow "waits for"; and a sentence on what to do about it. */
extern const char *resource_name(Resource resource);
extern const char *resource_advice(Resource resource);

/*
 * Applications often catch every error, as with WHEN OTHERS, and would turn a shortage
 * into a refusal or a wrong result.  A listener notes it as it is raised.
 */
typedef struct ShortageListener
{
	ErrorContextCallback callback;
	MemoryContext memory;
	int lock_timeout; /* as it was before the code could set its own */
	ErrorData *heard; /* the first such error, or NULL */
} ShortageListener;

/* Call it inside a PG_TRY, whose end takes the listener off the stack. */
extern void shortage_listen(ShortageListener *listener);

#endif /* HARNESS_UTIL_SHORTAGE_H */
