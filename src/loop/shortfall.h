/*
 * shortfall.h
 *		What becomes of a call for which a budget has no room.
 */
#ifndef HARNESS_SHORTFALL_H
#define HARNESS_SHORTFALL_H

#include "gate/budget.h"
#include "loop/turn.h"

extern void shortfall_handle(Turn *turn, Run *run, Call *call, const Shortfall *shortfall);

/* When to try again a call that waits for others: the longer it has waited, the less often. */
extern TimestampTz shortfall_next_try(const Turn *turn, const Call *call);

#endif /* HARNESS_SHORTFALL_H */
