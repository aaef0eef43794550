/*
 * share.h
 *		How many of the server's worker slots the executors may have.
 */
#ifndef HARNESS_WORKER_SHARE_H
#define HARNESS_WORKER_SHARE_H

/* As of now: it changes as other workers come and go.  At least 1. */
extern int share_executor_limit(void);

#endif /* HARNESS_WORKER_SHARE_H */
