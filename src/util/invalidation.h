/*
 * invalidation.h
 *		Tells the library's caches when a relation has changed.
 *
 * A backend has ten relcache callbacks for the server and all its libraries
 * together, and ends with FATAL at the eleventh.  So we register only one.
 */
#ifndef HARNESS_UTIL_INVALIDATION_H
#define HARNESS_UTIL_INVALIDATION_H

/* "relation" is InvalidOid if any may have changed. */
typedef void (*InvalidationListener)(Oid relation);

/* Has the function called for the rest of the process.  Asking again changes nothing. */
extern void invalidation_listen(InvalidationListener listener);

#endif /* HARNESS_UTIL_INVALIDATION_H */
