/*
 * predicate.h
 *		Keeps the conditions of the record's partial indexes compiled, from one write to the next.
 */
#ifndef HARNESS_STORE_PREDICATE_H
#define HARNESS_STORE_PREDICATE_H

#include "nodes/execnodes.h"

/* For a table whose indexes are open.  The executor compiles those that this leaves out. */
extern void predicates_supply(ResultRelInfo *target);

#endif /* HARNESS_STORE_PREDICATE_H */
