/*
 * delivery.h
 *		Changes to the deliveries in a run's record.  They append no events.
 */
#ifndef HARNESS_APPLY_DELIVERY_H
#define HARNESS_APPLY_DELIVERY_H

#include "apply/batch.h"
#include "definition/hook.h"

/* Adds a delivery for each hook that wants the event. */
extern void apply_deliveries(Batch *batch, Run *run, const Event *event);

/* Counts an attempt.  One with a ticket is a request, made from that definition. */
extern void apply_delivery_attempt(Batch *batch, Run *run, Call *delivery, const HookDef *hook,
								   int64 ticket);

/* Takes back an attempt whose request harness.paused kept from being sent. */
extern void apply_delivery_withdrawal(Batch *batch, Run *run, Call *delivery);

/* With the status CALL_INTENDED, it is tried again at "due_at". */
extern void apply_delivery_outcome(Batch *batch, Run *run, Call *delivery, Outcome outcome,
								   TimestampTz due_at);

/* Makes a failed or waiting delivery due now, and resets its count of attempts. */
extern void apply_redelivery(Batch *batch, Run *run, Call *delivery);

#endif /* HARNESS_APPLY_DELIVERY_H */
