/*
 * dispatcher.h
 *		The background worker that does all network I/O.
 */
#ifndef HARNESS_DISPATCHER_H
#define HARNESS_DISPATCHER_H

/* For _PG_init(), while libraries are being preloaded. */
extern void dispatcher_register(void);

#endif /* HARNESS_DISPATCHER_H */
