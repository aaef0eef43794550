/*
 * hook_subject.h
 *		An event, with as much of the record as its receiver needs to act on it.
 */
#ifndef HARNESS_HOOK_SUBJECT_H
#define HARNESS_HOOK_SUBJECT_H

#include "store/record.h"

/* An object of objects: "event", and one of "approval", "action" and "run" if it is about that. */
extern Json *hook_subject(const Run *run, const Event *event);

/* Is it the event with which a run ends?  A failed run may be retried, and end again. */
extern bool event_ends_run(const Event *event);

/* In ISO 8601 and UTC; NULL for 0. */
extern Json *hook_time(TimestampTz time);

#endif /* HARNESS_HOOK_SUBJECT_H */
