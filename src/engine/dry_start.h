/*
 * dry_start.h
 *		Keeps a dry run apart from live ones, from its start.
 */
#ifndef HARNESS_ENGINE_DRY_START_H
#define HARNESS_ENGINE_DRY_START_H

#include "store/record.h"

/* For a new run.  "parent" is the one that starts it, or NULL. */
extern void dry_start(Run *run, const Run *parent);

/* For a run that continues another.  "asked" is its own contract, merged with its agent's. */
extern void dry_start_continue(Run *run, const Run *earlier, const Json *asked);

#endif /* HARNESS_ENGINE_DRY_START_H */
