/*
 * amount.c
 *		Exact arithmetic on numerics, such as the quantities that budgets count.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "util/amount.h"

static Datum
or_zero(Numeric amount)
{
	return NumericGetDatum(amount ? amount : int64_to_numeric(0));
}

Numeric
amount_add(Numeric a, Numeric b)
{
	return DatumGetNumeric(DirectFunctionCall2(numeric_add, or_zero(a), or_zero(b)));
}

Numeric
amount_subtract(Numeric a, Numeric b)
{
	return DatumGetNumeric(DirectFunctionCall2(numeric_sub, or_zero(a), or_zero(b)));
}

int
amount_compare(Numeric a, Numeric b)
{
	return DatumGetInt32(DirectFunctionCall2(numeric_cmp, or_zero(a), or_zero(b)));
}

Numeric
amount_copy(Numeric amount)
{
	return amount ? DatumGetNumericCopy(NumericGetDatum(amount)) : NULL;
}

char *
amount_text(Numeric amount)
{
	return numeric_normalize(DatumGetNumeric(or_zero(amount)));
}
