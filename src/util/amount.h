/*
 * amount.h
 *		Exact arithmetic on numerics, such as the quantities that budgets count.
 */
#ifndef HARNESS_UTIL_AMOUNT_H
#define HARNESS_UTIL_AMOUNT_H

#include "utils/numeric.h"

/* These three treat a NULL argument as 0. */
extern Numeric amount_add(Numeric a, Numeric b);
extern Numeric amount_subtract(Numeric a, Numeric b);
extern int amount_compare(Numeric a, Numeric b);
extern Numeric amount_copy(Numeric amount);

/* Without trailing zeros, so that equal amounts read the same. */
extern char *amount_text(Numeric amount);

#endif /* HARNESS_UTIL_AMOUNT_H */
