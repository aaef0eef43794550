/*
 * delivery.h
 *		Finds deliveries across runs.
 */
#ifndef HARNESS_STORE_DELIVERY_H
#define HARNESS_STORE_DELIVERY_H

#include "json/json.h"

typedef struct Undelivered
{
	int64 run_id;
	const Json *ids; /* an array */
} Undelivered;

/*
 * The deliveries that have failed, or wait with no request on its way, as one
 * Undelivered for each run, ordered by run.  NULL and 0 match everything,
 * but one of the three must be given.
 */
extern List *store_undelivered(const char *hook, int64 run_id, int64 delivery_id);

/* Whether that hook's next delivery in the run is with the workers, untried and not put off. */
extern bool store_delivery_is_untried(const char *hook, int64 run_id);

#endif /* HARNESS_STORE_DELIVERY_H */
