/*
 * family_index.h
 *		Tells, without reading a family, that none of its other runs has made a call.
 *
 * A family may have a thousand runs, and nearly all of their writes differ.  So each
 * call that could be repeated is filed under its arguments, and the family is read
 * only for a call whose arguments have all been seen.
 */
#ifndef HARNESS_GATE_FAMILY_INDEX_H
#define HARNESS_GATE_FAMILY_INDEX_H

#include "tool/value.h"

/* Call this whenever a call is attempted, or gets an outcome. */
extern void family_index_note(const Run *run, const Call *call);

/* True if no other run of the family has made this call; false if one may have. */
extern bool family_index_rules_out(const CallValues *values);

#endif /* HARNESS_GATE_FAMILY_INDEX_H */
