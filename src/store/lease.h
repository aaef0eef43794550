/*
 * lease.h
 *		The leases behind claim().
 */
#ifndef HARNESS_LEASE_H
#define HARNESS_LEASE_H

#include "store/record.h"

/* Takes or renews a lease within the run's tenant.  False if another run has it. */
extern bool lease_take(Run *run, const char *resource, TimestampTz now, TimestampTz expires_at);

#endif /* HARNESS_LEASE_H */
