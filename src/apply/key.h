/*
 * key.h
 *		The keys by which a receiver knows a repeated request.
 *
 * A database and a copy of it may both continue the same run.  So an action's key is
 * not random: the same intent gets the same key on every copy.
 */
#ifndef HARNESS_APPLY_KEY_H
#define HARNESS_APPLY_KEY_H

#include "store/record.h"

/* Both are UUIDs. */
extern const char *key_for_action(const Run *run, const Call *draft);
extern const char *key_random(void);

/*
 * The seed for the keys of the "number"th run that a call starts.  That run's id cannot serve,
 * because it would differ between copies of the database.
 */
extern const char *key_seed_below(const Run *parent, const Call *call, int number);

/* The order of keys and the form of numbers do not count. */
extern uint64 key_hash_of(const Json *value);

#endif /* HARNESS_APPLY_KEY_H */
