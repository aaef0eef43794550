/*
 * admit.h
 *		The start guards, for a text that a person sends to a run that has started.
 */
#ifndef HARNESS_GATE_ADMIT_H
#define HARNESS_GATE_ADMIT_H

#include "store/record.h"

/* Raises an error unless the start guards that read the goal would let "text" pass as one. */
extern void admit_text(const Run *run, const char *text);

#endif /* HARNESS_GATE_ADMIT_H */
