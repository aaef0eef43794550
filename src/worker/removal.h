/*
 * removal.h
 *		Tells the workers when the extension, or its database, is dropped or updated.
 */
#ifndef HARNESS_REMOVAL_H
#define HARNESS_REMOVAL_H

/* Only when the library is preloaded. */
extern void removal_watch(void);

#endif /* HARNESS_REMOVAL_H */
