/*
 * fault.h
 *		Named points at which a test can make the process fail.
 *
 * They exist only in builds with HARNESS_FAULT_POINTS.  A file in the data
 * directory named "harness_fault.POINT" arms a point once.  It holds "error",
 * "exit" (as for SIGTERM) or "crash" (as for SIGKILL).
 *
 * FAULT_AT_COMMIT attaches a name to the current transaction.  While
 * the data directory has a directory "harness_stops", the server is stopped just
 * before the first commit that carries a name, and just after it; the files
 * "before.NAME" and "after.NAME" there record that.
 */
#ifndef HARNESS_UTIL_FAULT_H
#define HARNESS_UTIL_FAULT_H

#ifdef HARNESS_FAULT_POINTS
extern void fault_point(const char *name);
extern void fault_at_commit(const char *format, ...) pg_attribute_printf(1, 2);
#define FAULT_POINT(name) fault_point(name)
#define FAULT_AT_COMMIT(...) fault_at_commit(__VA_ARGS__)
#else
#define FAULT_POINT(name) ((void) 0)
#define FAULT_AT_COMMIT(...) ((void) 0)
#endif

#endif /* HARNESS_UTIL_FAULT_H */
