/*
 * fault.h
 *		Named points at which a test can make the process fail.
 *
 * They exist only in builds with HARNESS_FAULT_POINTS.  A file in the data
 * directory named "harness_fault.POINT" arms a point once.  It holds "error",
 * "exit" (as for SIGTERM) or "crash" (as for SIGKILL).
 */
#ifndef HARNESS_FAULT_H
#define HARNESS_FAULT_H

#ifdef HARNESS_FAULT_POINTS
extern void fault_point(const char *name);
#define FAULT_POINT(name) fault_point(name)
#else
#define FAULT_POINT(name) ((void) 0)
#endif

#endif /* HARNESS_FAULT_H */
