/*
 * variation.h
 *		Which new values may differ between a rehearsal and the real execution, and how.
 *
 * A "place" is a column of a table under one operation, or a part of one: a member of
 * a JSON object, the elements of an array, a word of a text, a token of that word.  A
 * rehearsal is executed several times.  Where a value varies, the cause must be one of
 * those below, and the real value is then held to that cause.
 */
#ifndef HARNESS_ROWDIFF_VARIATION_H
#define HARNESS_ROWDIFF_VARIATION_H

#include "rowdiff/internal.h"

typedef enum Cause
{
	CAUSE_OWN = 1 << 0, /* it is the execution's own time, transaction id or process id */
	CAUSE_SEQUENCE = 1 << 1,
	CAUSE_UUID = 1 << 2,
	CAUSE_CLOCK = 1 << 3,	/* it is a time at a fixed distance from clock_timestamp() */
	CAUSE_NOW = 1 << 4,		/* it follows from now(); see row_diff_foresee() */
	CAUSE_IN_TOKEN = 1 << 5 /* the word has a token that varies */
} Cause;

typedef struct Place
{
	uint64 id;
	int causes; /* a set of Cause */
} Place;

typedef struct Rules
{
	HTAB *places; /* of Place */
	HTAB *kept;	  /* hashes of a place and a value that did not vary there, while others did */
	bool follows_now;
} Rules;

/* The executions of a rehearsal.  One that failed or changed other rows is NULL. */
typedef enum Probe
{
	PROBE_FIRST,
	PROBE_AGAIN, /* at the same now() */
	PROBE_LATER, /* by a day and a half, if possible */
	PROBE_MINUTE_AFTER,
	PROBE_MINUTE_BEFORE,
	PROBES
} Probe;

/* variation.c.  Raises an error for a value that varies for no known cause. */
extern Rules variation_learn(const Execution *const *probes);

/* Has a value other than a time moved with now()?  Only the last two probes can then tell how. */
extern bool variation_needs_minutes(const Execution *const *probes);

/* pairing.c.  Sorts each execution's changes, so that the same row has the same index in all. */
extern void pair_inserts(const Execution *const *probes);

/* place.c */
extern Rules rules_create(void);
extern void rules_add(Rules *rules, uint64 id, int causes);
extern int rules_causes(const Rules *rules, uint64 id);

extern uint64 place_of_row(const RowChange *change);
extern uint64 place_within(uint64 place, const char *name);

/* A value's members, elements or words; with "tokens", a word's tokens too.  NULL if it has none.
 */
extern const Json *place_split(const Json *value, bool tokens);
extern uint64 place_of_part(uint64 place, const Json *value, const Json *parts, int index);

extern bool value_is_own(const Json *value, const Execution *execution);

/* Is it clock_timestamp() in whole seconds?  That is often the same in every execution of a
 * rehearsal. */
extern bool value_is_own_second(const Json *value, const Execution *execution);

/* For CAUSE_CLOCK.  False if the value is no time. */
extern bool value_minutes_ahead(const Json *value, const Execution *execution, int64 *minutes);

/* fingerprint.c */
extern Json *diff_fingerprint(const Execution *const *probes);

/* The digest of an execution under a fingerprint's rules.  An outline leaves out what follows
 * now(). */
extern char *diff_outline(const Json *fingerprint, const Execution *execution);
extern char *diff_exact_digest(const Json *fingerprint, const Execution *execution);

#endif /* HARNESS_ROWDIFF_VARIATION_H */
