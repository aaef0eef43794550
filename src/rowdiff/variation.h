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

/* In microseconds, both ends included. */
typedef struct Range
{
	int64 least;
	int64 most;
} Range;

/* A distance from clock_timestamp() that values at a place have.  See offset.c. */
typedef struct ClockOffset
{
	Range range; /* where it lies, given all the executions */
	Range span;	 /* where it lies, given only the first; spans never overlap */
	int64 unit;	 /* to which those times are rounded */
} ClockOffset;

typedef struct Place
{
	uint64 id;
	int causes;	   /* a set of Cause */
	List *offsets; /* for CAUSE_CLOCK: of ClockOffset, in order */
} Place;

typedef struct Rules
{
	HTAB *places;  /* of Place */
	HTAB *kept;	   /* hashes of a place and a value that did not vary there, while others did */
	HTAB *sources; /* hashes of a place and a sequence whose ids it gets; NULL for any */
	MemoryContext context;
	bool follows_now;
	bool ids_in_any_order; /* among the elements of an array */
	bool skips_ambiguous;  /* an id that may be of several sequences links no rows */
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
extern Place *rules_add(Rules *rules, uint64 id, int causes);
extern int rules_causes(const Rules *rules, uint64 id);
extern const Place *rules_place(const Rules *rules, uint64 id);

extern uint64 place_of_row(const RowChange *change);
extern uint64 place_within(uint64 place, const char *name);

/* A value's members, elements or words, or with "tokens" a word's tokens.  NULL for none. */
extern const Json *place_split(const Json *value, bool tokens);
extern uint64 place_of_part(uint64 place, const Json *value, const Json *parts, int index);

/* The coarsest precision, up to a second, that the time could have been rounded to. */
extern int64 time_unit(TimestampTz time);

extern bool value_is_own(const Json *value, const Execution *execution);

/* Is it clock_timestamp() in whole seconds?  That often stays the same all through a rehearsal. */
extern bool value_is_own_second(const Json *value, const Execution *execution);

/* offset.c.  False unless the values, one for each probe, are times at one offset. */
extern bool offset_measure(const Json *const *values, const Execution *const *probes,
						   ClockOffset *offset);

/* Adds the offset, or merges it with an equal one.  False if it is too close to another to tell. */
extern bool offset_add(Place *place, ClockOffset offset);

/* The index of the only one of the place's offsets that the value can have, or -1. */
extern int offset_find(const Place *place, const Json *value, const Execution *execution);

/* The new ids of an execution, and where its rows mention them. */
typedef struct Links
{
	HTAB *ids;
	List *mentions;
	MemoryContext context;
} Links;

/* links.c.  "id" is a hash, and "position" tells a row's mentions apart. */
extern Links links_create(void);
extern void links_add(Links *links, uint64 id, int row, uint64 position);

/* Changes the digests of the rows that mention any, and frees the links. */
extern void links_apply(Links *links, Digest *rows);

/* fingerprint.c */
extern Json *diff_fingerprint(const Execution *const *probes);

extern bool diff_has_new_ids(const Json *fingerprint);

/*
 * The digest of an execution under a fingerprint's rules.  An outline leaves out what follows
 * now().  Without a baseline, ids are taken to be new; see row_diff_baseline().
 */
extern char *diff_outline(const Json *fingerprint, const Execution *execution,
						  const Execution *baseline);
extern char *diff_exact_digest(const Json *fingerprint, const Execution *execution,
							   const Execution *baseline);

#endif /* HARNESS_ROWDIFF_VARIATION_H */
