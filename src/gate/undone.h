/*
 * undone.h
 *		Records that a write has been taken back.
 */
#ifndef HARNESS_GATE_UNDONE_H
#define HARNESS_GATE_UNDONE_H

#include "store/ledger.h"
#include "tool/value.h"

/*
 * Credits the effect's budgets: with all that it was charged if its rows were
 * restored, and else with what the compensation says. If the effect is itself
 * an undo, what that took back stands, and is charged, once more. The caller
 * marks the effect's own action.
 */
extern void undone_credit(Ledger *ledger, const Json *effect, const CallValues *compensation);

/* The budget keys that crediting these effects will need. */
extern List *undone_lock_keys(const Json *effects);

#endif /* HARNESS_GATE_UNDONE_H */
