/*
 * pause.h
 *		harness.paused, as the workers see it.
 */
#ifndef HARNESS_SHMEM_PAUSE_H
#define HARNESS_SHMEM_PAUSE_H

#include "datatype/timestamp.h"

/* The reason_code of a run that waits for the pause to end. */
#define WAITS_FOR_PAUSE "harness_paused"

/* The time that such a run wakes at: always due, but not looked for during a pause. */
#define AFTER_THE_PAUSE DT_NOBEGIN

extern bool pause_is_on(void);

/* For the launcher, after it has read the settings.  True if that changed anything. */
extern bool pause_publish(void);

#endif /* HARNESS_SHMEM_PAUSE_H */
