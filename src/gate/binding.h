/*
 * binding.h
 *		Sums up all that decides where a call goes and what it executes.
 */
#ifndef HARNESS_GATE_BINDING_H
#define HARNESS_GATE_BINDING_H

#include "definition/definition.h"

/* A digest.  An approval holds only while it is the same. */
extern const char *binding_of(const ToolDef *tool);

#endif /* HARNESS_GATE_BINDING_H */
