/*
 * launcher.h
 *		The background worker that starts executors for the databases with work.
 */
#ifndef HARNESS_LAUNCHER_H
#define HARNESS_LAUNCHER_H

/* For _PG_init(), while libraries are being preloaded. */
extern void launcher_register(void);

#endif /* HARNESS_LAUNCHER_H */
