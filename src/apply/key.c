/*
 * key.c
 *		The keys by which a receiver knows a repeated request.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "apply/key.h"
#include "util/amount.h"
#include "util/text.h"

/* Both parts are stored by start(), so every copy that has the run has them. */
static const char *
seed_of(const Run *run)
{
	return run->key_seed ? run->key_seed
						 : psprintf(INT64_FORMAT " " INT64_FORMAT, run->id, run->created_at);
}

uint64
key_hash_of(const Json *value)
{
	uint64 hash;

	check_stack_depth();
	if (json_is(value, JSON_KIND_NUMBER) && strpbrk(value->text, ".eE"))
		return json_hash(&(Json){JSON_KIND_NUMBER, .text = amount_text(json_as_numeric(value))});
	if (json_length(value) == 0)
		return json_hash(value);

	hash = value->kind;
	for (int i = 0; i < json_length(value); i++)
		hash += text_hash(value->keys ? list_nth(value->keys, i) : psprintf("%d", i),
						  key_hash_of(list_nth(value->items, i)));
	return hash;
}

/* Some receivers insist on version 4. */
static char *
uuid_from(const char *text)
{
	const char *hex = text_sha256(text);

	return psprintf("%.8s-%.4s-4%.3s-a%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15, hex + 18);
}

static bool
is_taken(const Run *run, const char *key)
{
	foreach_ptr(const Call, call, run->calls)
	{
		if (call_is_action(call) && strcmp(call->idempotency_key, key) == 0)
			return true;
	}
	return false;
}

/* A call that the run makes a second time is a second intent, so each key leads to a next. */
const char *
key_for_action(const Run *run, const Call *draft)
{
	const char *key = uuid_from(
		psprintf("%s %s " UINT64_FORMAT, seed_of(run), draft->name, key_hash_of(draft->args)));

	while (is_taken(run, key))
		key = uuid_from(key);
	return key;
}

const char *
key_random(void)
{
	LOCAL_FCINFO(no_arguments, 0);

	InitFunctionCallInfoData(*no_arguments, NULL, 0, InvalidOid, NULL, NULL);
	return DatumGetCString(DirectFunctionCall1(uuid_out, gen_random_uuid(no_arguments)));
}

/*
 * On another copy of the database, the model would word a child's goal differently.  So a
 * child's seed depends only on its agent, and on how many children of that agent came before
 * it.
 */
const char *
key_seed_below(const Run *parent, const Call *call, int number)
{
	if (call->kind == CALL_HOOK)
		return key_random();
	if (call->kind != CALL_CHILD)
		return uuid_from(psprintf("%s %s %d", seed_of(parent),
								  call_is_action(call) ? call->idempotency_key : key_random(),
								  number));

	foreach_ptr(const Call, other, parent->calls)
		number += other->detail.run_id != 0 && strcmp(other->name, call->name) == 0;
	return uuid_from(psprintf("%s %s %s %d", seed_of(parent),
							  call_is_action(call) ? "tool" : "step", call->name, number));
}
