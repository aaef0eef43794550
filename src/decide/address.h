/*
 * address.h
 *		Tells the model of the addresses that came with a tool's result.
 */
#ifndef HARNESS_DECIDE_ADDRESS_H
#define HARNESS_DECIDE_ADDRESS_H

#include "decide/decide.h"

/* "text", which shows the action's result, with what came beside that. */
extern const char *address_result(const Run *run, const Call *action, const char *text);

/* Adds to the decision's messages, and returns it. */
extern Decision *address_results(const Run *run, Decision *decision);

#endif /* HARNESS_DECIDE_ADDRESS_H */
