/*
 * key.h
 *		The keys by which a receiver knows a repeated request.
 *
 * A copy of the database may go on with a run that its source went on with too.  So an
 * action's key is no random number: the same intent gets the same key on every copy.
 */
#ifndef HARNESS_APPLY_KEY_H
#define HARNESS_APPLY_KEY_H

#include "store/record.h"

/* Both are UUIDs. */
extern const char *key_for_action(const Run *run, const Call *draft);
extern const char *key_random(void);

/* For the "number"th run that a call starts.  Each copy would give that run another id. */
extern const char *key_seed_below(const Run *parent, const Call *call, int number);

/* The order of keys and the form of numbers do not count. */
extern uint64 key_hash_of(const Json *value);

#endif /* HARNESS_APPLY_KEY_H */
