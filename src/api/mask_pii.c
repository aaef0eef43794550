/*
 * mask_pii.c
 *		harness.mask_pii().
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "util/compat.h"
#include "util/pii.h"

PG_FUNCTION_INFO_V1(harness_mask_pii);

Datum
harness_mask_pii(PG_FUNCTION_ARGS)
{
	PG_RETURN_TEXT_P(cstring_to_text(pii_mask(text_to_cstring(PG_GETARG_TEXT_PP(0)))));
}
