/*
 * event.h
 *		An event, with as much of the record as its receiver needs to act on it.
 */
#ifndef HARNESS_REPORT_EVENT_H
#define HARNESS_REPORT_EVENT_H

#include "store/record.h"

/*
 * What a function's "event" argument, a notification and a webhook's data are
 * made from.  Of the run it reads only what never changes.
 */
extern Json *event_to_json(const Run *run, const Event *event);

/* An object of objects: "event", and one of "approval", "action" and "run" if it is about that. */
extern Json *event_subject(const Run *run, const Event *event);

/* Is it the event with which a run ends?  A failed run may be retried, and end again. */
extern bool event_ends_run(const Event *event);

#endif /* HARNESS_REPORT_EVENT_H */
