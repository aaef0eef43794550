/*
 * arrival.h
 *		Hands the reply to a request to the call or delivery that sent it.
 */
#ifndef HARNESS_ENGINE_ARRIVAL_H
#define HARNESS_ENGINE_ARRIVAL_H

#include "apply/batch.h"

/* The reply to a ticket; NULL if the request was lost.  An unknown ticket is passed over. */
extern void arrival_take(Batch *batch, Run *run, int64 ticket, const HttpReply *reply);

#endif /* HARNESS_ENGINE_ARRIVAL_H */
