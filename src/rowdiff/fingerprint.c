/*
 * fingerprint.c
 *		Sums up what an execution did, less the values that may differ.
 *
 * A fingerprint has the rules of variation.h, and digests of a rehearsal in which each
 * value that those rules explain is left out.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "rowdiff/token.h"
#include "rowdiff/variation.h"

/* 0.1.0 stored places without causes.  Its approvals hold for those that a value itself bears out.
 */
#define UNSTATED_CAUSES (CAUSE_OWN | CAUSE_SEQUENCE | CAUSE_UUID)

typedef struct Digesting
{
	Rules rules;
	const Execution *execution;
	bool is_outline;
	StringInfoData text; /* of the row in hand */
} Digesting;

/* What stands for a value that may differ, or NULL. */
static const char *
stand_in(const Digesting *digesting, const Json *value, uint64 place, int causes)
{
	const char *text = value->text ? value->text : "";
	uint64 hash = place_within(place, json_write(value));
	int64 minutes;

	if (value->kind == JSON_KIND_NULL || hash_search(digesting->rules.kept, &hash, HASH_FIND, NULL))
		return NULL;
	if (((causes & CAUSE_OWN) && value_is_own(value, digesting->execution)) ||
		((causes & CAUSE_UUID) && token_is_uuid(text)) ||
		((causes & CAUSE_SEQUENCE) && token_is_integer(text)))
		return "?";
	if ((causes & CAUSE_CLOCK) && value_minutes_ahead(value, digesting->execution, &minutes))
		return psprintf("?" INT64_FORMAT, minutes);
	return (causes & CAUSE_NOW) && digesting->is_outline ? "?" : NULL;
}

static void
append_value(Digesting *digesting, const Json *value, uint64 place)
{
	int causes = rules_causes(&digesting->rules, place);
	const char *symbol = causes != 0 ? stand_in(digesting, value, place, causes) : NULL;
	const Json *parts = symbol ? NULL : place_split(value, (causes & CAUSE_IN_TOKEN) != 0);

	check_stack_depth();
	if (symbol)
		appendStringInfoString(&digesting->text, symbol);
	else if (parts == NULL)
		json_append_text(&digesting->text, value);
	else
	{
		appendStringInfo(&digesting->text, "(%d", value->kind);
		for (int i = 0; i < json_length(parts); i++)
		{
			json_append_text(&digesting->text,
							 json_new_string(parts->keys ? list_nth(parts->keys, i) : ""));
			append_value(digesting, list_nth(parts->items, i),
						 place_of_part(place, value, parts, i));
		}
		appendStringInfoChar(&digesting->text, ')');
	}
}

static Digest
digest_row(Digesting *digesting, const RowChange *change)
{
	const Json *row = json_parse_stored(change->new_values);

	initStringInfo(&digesting->text);
	appendBinaryStringInfo(&digesting->text, (const char *) &change->target, sizeof(Digest));
	json_foreach(value, row)
	{
		json_append_text(&digesting->text, json_new_string(json_key(value, row)));
		append_value(digesting, value, place_within(place_of_row(change), json_key(value, row)));
	}
	return diff_digest(digesting->text.data, digesting->text.len);
}

/* The order of the changes does not count. */
static char *
digest_execution(Rules rules, const Execution *execution, bool is_outline)
{
	Digesting digesting = {rules, execution, is_outline};
	int count = list_length(execution->changes);
	Digest *digests = palloc(count * sizeof(Digest));
	char *hex = palloc0(2 * sizeof(Digest) + 1);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Digest all;

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		digests[i] = digest_row(&digesting, list_nth(execution->changes, i));
		MemoryContextReset(scratch);
	}
	qsort(digests, count, sizeof(Digest), diff_compare_digests);
	all = diff_digest((const char *) digests, count * sizeof(Digest));
	hex_encode((const char *) &all, sizeof(all), hex);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	pfree(digests);
	return hex;
}

static Json *
hash_to_json(uint64 hash)
{
	return json_new_string(psprintf(UINT64_FORMAT, hash));
}

Json *
diff_fingerprint(const Execution *const *probes)
{
	const Execution *first = probes[PROBE_FIRST];
	Rules rules = variation_learn(probes);
	Json *fingerprint =
		json_set_string(json_new_object(), "digest", digest_execution(rules, first, true));
	Json *places = json_new_array();
	Json *kept = json_new_array();
	HASH_SEQ_STATUS scan;

	hash_seq_init(&scan, rules.places);
	for (Place *place; (place = hash_seq_search(&scan)) != NULL;)
		json_push(places, json_set_int(json_set(json_new_object(), "id", hash_to_json(place->id)),
									   "causes", place->causes));
	hash_seq_init(&scan, rules.kept);
	for (uint64 *hash; (hash = hash_seq_search(&scan)) != NULL;)
		json_push(kept, hash_to_json(*hash));

	if (rules.follows_now)
	{
		json_set_string(fingerprint, "exact", digest_execution(rules, first, false));
		json_set_int(fingerprint, "now", first->now);
		json_set_int(fingerprint, "statement_time", first->statement_time);
	}
	return json_set(json_set(fingerprint, "places", places), "kept", kept);
}

static Rules
rules_of(const Json *fingerprint)
{
	Rules rules = rules_create();

	json_foreach(place, json_get(fingerprint, "places"))
		rules_add(&rules, strtou64(json_get_string(place, "id"), NULL, 10),
				  (int) json_get_int(place, "causes", UNSTATED_CAUSES));
	json_foreach(kept, json_get(fingerprint, "kept"))
	{
		uint64 hash = strtou64(kept->text, NULL, 10);

		hash_search(rules.kept, &hash, HASH_ENTER, NULL);
	}
	return rules;
}

char *
diff_outline(const Json *fingerprint, const Execution *execution)
{
	return digest_execution(rules_of(fingerprint), execution, true);
}

char *
diff_exact_digest(const Json *fingerprint, const Execution *execution)
{
	return digest_execution(rules_of(fingerprint), execution, false);
}
