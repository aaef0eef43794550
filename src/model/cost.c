/*
 * cost.c
 *		What tokens cost, in exact decimal arithmetic.
 */
#include "postgres.h"

#include "utils/fmgrprotos.h"

#include "model/model.h"

#define MILLION_DIGITS 6

static Datum
price_of(int64 tokens, Numeric per_million)
{
	Numeric millions = int64_div_fast_to_numeric(tokens, MILLION_DIGITS);

	return DirectFunctionCall2(numeric_mul, NumericGetDatum(millions),
							   NumericGetDatum(per_million));
}

static Datum
plus(Datum a, Datum b)
{
	return DirectFunctionCall1(numeric_trim_scale, DirectFunctionCall2(numeric_add, a, b));
}

static Numeric
dearer(Numeric a, Numeric b)
{
	return DatumGetNumeric(
		DirectFunctionCall2(numeric_larger, NumericGetDatum(a), NumericGetDatum(b)));
}

Numeric
model_cost(const ModelDef *model, const ModelUsage *usage)
{
	const ModelPrice *price = model->price;
	int64 uncached = usage->input_tokens - usage->cached_tokens - usage->cache_write_tokens;
	Datum cost;

	if (price == NULL)
		return NULL;
	cost = price_of(Max(uncached, 0), price->input);
	cost = plus(cost, price_of(usage->cached_tokens, price->cached_input));
	cost = plus(cost, price_of(usage->cache_write_tokens, price->cache_write));
	return DatumGetNumeric(plus(cost, price_of(usage->output_tokens, price->output)));
}

Numeric
model_worst_cost(const ModelDef *model, int64 input_tokens, int64 output_tokens)
{
	const ModelPrice *price = model->price;
	Numeric rate;

	if (price == NULL)
		return NULL;
	rate = dearer(price->input, dearer(price->cached_input, price->cache_write));
	return DatumGetNumeric(
		plus(price_of(input_tokens, rate), price_of(output_tokens, price->output)));
}
