/*
 * shortfall.h
 *		What becomes of a call for which a budget has no room.
 */
#ifndef HARNESS_ENGINE_SHORTFALL_H
#define HARNESS_ENGINE_SHORTFALL_H

#include "apply/batch.h"
#include "budget/budget.h"

extern void shortfall_handle(Batch *batch, Run *run, Call *call, const Shortfall *shortfall);

/* Appends the event that says which budget is spent. */
extern void shortfall_announce(Batch *batch, Run *run, const char *budget, const char *key);

#endif /* HARNESS_ENGINE_SHORTFALL_H */
