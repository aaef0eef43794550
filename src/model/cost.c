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

/* A prompt that passes a tier's threshold pays that tier's rates for every token. */
static const ModelPrice *
price_for_prompt(const ModelPrice *base, int64 input_tokens)
{
	const ModelPrice *price = base;

	foreach_ptr(const ModelPrice, tier, base->tiers)
	{
		if (input_tokens > tier->above && tier->above > price->above)
			price = tier;
	}
	return price;
}

Numeric
model_cost(const ModelDef *model, const ModelUsage *usage)
{
	const ModelPrice *price = model->price;
	int64 uncached = usage->input_tokens - usage->cached_tokens - usage->cache_write_tokens;
	Datum cost;

	if (price == NULL)
		return NULL;
	price = price_for_prompt(price, usage->input_tokens);
	cost = price_of(Max(uncached, 0), price->input);
	cost = plus(cost, price_of(usage->cached_tokens, price->cached_input));
	cost = plus(cost, price_of(usage->cache_write_tokens, price->cache_write));
	return DatumGetNumeric(plus(cost, price_of(usage->output_tokens, price->output)));
}

static Numeric
worst_at(const ModelPrice *price, int64 input_tokens, int64 output_tokens)
{
	Numeric rate = dearer(price->input, dearer(price->cached_input, price->cache_write));

	return DatumGetNumeric(
		plus(price_of(input_tokens, rate), price_of(output_tokens, price->output)));
}

/* The prompt may turn out shorter, and so fall in any tier up to its own. */
Numeric
model_worst_cost(const ModelDef *model, int64 input_tokens, int64 output_tokens)
{
	Numeric worst;

	if (model->price == NULL)
		return NULL;
	worst = worst_at(model->price, input_tokens, output_tokens);
	foreach_ptr(const ModelPrice, tier, model->price->tiers)
	{
		if (input_tokens > tier->above)
			worst = dearer(worst, worst_at(tier, input_tokens, output_tokens));
	}
	return worst;
}
