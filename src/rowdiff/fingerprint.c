/*
 * fingerprint.c
 *		Sums up what an execution did, less the values that may differ.
 *
 * A fingerprint has the rules of variation.h, and digests of a rehearsal in which each
 * value that those rules explain is left out.  Of a new id, it keeps which rows share it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "rowdiff/token.h"
#include "rowdiff/variation.h"

/*
 * 0.1.0 stored places without their causes.  For its approvals, assume the causes that can be
 * verified from the value alone.
 */
#define UNSTATED_CAUSES (CAUSE_OWN | CAUSE_SEQUENCE | CAUSE_UUID)

typedef struct Digesting
{
	Rules rules;
	const Execution *execution;
	const Execution *baseline;
	bool is_outline;
	HTAB *baseline_uuids; /* their hashes */
	Links links;
	int row;			 /* the index of the one in hand */
	StringInfoData text; /* of that row */
} Digesting;

static bool
is_new_id(const Digesting *digesting, const char *text, uint64 place)
{
	HTAB *sources = digesting->rules.sources;

	foreach_ptr(const char, name,
				diff_sequences_of(text, digesting->baseline, digesting->execution))
	{
		uint64 hash = place_within(place, name);

		if (sources == NULL || hash_search(sources, &hash, HASH_FIND, NULL))
			return true;
	}
	return false;
}

/* No generator gives the same UUID twice, so one that the baseline wrote too was there before. */
static bool
is_new_uuid(const Digesting *digesting, const char *text)
{
	uint64 hash = place_within(0, text);

	return token_is_uuid(text) && !hash_search(digesting->baseline_uuids, &hash, HASH_FIND, NULL);
}

static HTAB *
uuids_of(const Execution *execution)
{
	HTAB *uuids = diff_create_hash("harness diff UUIDs", sizeof(uint64), sizeof(uint64));

	foreach_ptr(const RowChange, change, execution ? execution->changes : NIL)
	{
		List *found = token_find_uuids(change->new_values);

		CHECK_FOR_INTERRUPTS();
		foreach_ptr(const char, uuid, found)
		{
			uint64 hash = place_within(0, uuid);

			hash_search(uuids, &hash, HASH_ENTER, NULL);
		}
		list_free_deep(found);
	}
	return uuids;
}

/* A copy of a UUID may be spelled in another way. */
static uint64
hash_uuid(const char *text)
{
	uint64 hash = 0;

	for (; *text; text++)
	{
		if (*text != '-')
			hash = place_within(hash, (char[]){(char) pg_ascii_tolower(*text), '\0'});
	}
	return hash;
}

/*
 * Records that the current row mentions a new id.  Two sequences may give out the same number,
 * so the number counts as an id of every sequence that feeds its place.
 */
static void
link_id(Digesting *digesting, const char *text, uint64 place)
{
	const Rules *rules = &digesting->rules;
	uint64 position = rules->ids_in_any_order ? place : (uint64) digesting->text.len;
	List *names = NIL;

	/* The digests of 0.1.0 have no links. */
	if (rules->sources == NULL)
		return;
	if (token_is_uuid(text))
	{
		links_add(&digesting->links, hash_uuid(text), digesting->row, position);
		return;
	}
	foreach_ptr(const SequenceState, state, digesting->execution->sequences)
	{
		uint64 source = place_within(place, state->name);

		if (hash_search(rules->sources, &source, HASH_FIND, NULL))
			names = lappend(names, unconstify(char *, state->name));
	}
	foreach_ptr(const char, name, rules->skips_ambiguous && list_length(names) > 1 ? NIL : names)
		links_add(&digesting->links, place_within(strtoi64(text, NULL, 10), name), digesting->row,
				  position);
}

/* What stands for a value that may differ, or NULL. */
static const char *
stand_in(Digesting *digesting, const Json *value, uint64 place, int causes)
{
	const char *text = value->text ? value->text : "";
	uint64 hash = place_within(place, json_write(value));
	int offset;

	if (value->kind == JSON_KIND_NULL || hash_search(digesting->rules.kept, &hash, HASH_FIND, NULL))
		return NULL;
	if ((causes & CAUSE_OWN) && value_is_own(value, digesting->execution))
		return "?";
	if (((causes & CAUSE_UUID) && is_new_uuid(digesting, text)) ||
		((causes & CAUSE_SEQUENCE) && is_new_id(digesting, text, place)))
	{
		link_id(digesting, text, place);
		return "?";
	}
	offset = offset_find(rules_place(&digesting->rules, place), value, digesting->execution);
	if (offset >= 0)
		return psprintf("?%d", offset);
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
digest_execution(Rules rules, const Execution *execution, const Execution *baseline,
				 bool is_outline)
{
	Digesting digesting = {rules,	   execution,		   baseline,
						   is_outline, uuids_of(baseline), links_create()};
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
		digesting.row = i;
		digests[i] = digest_row(&digesting, list_nth(execution->changes, i));
		MemoryContextReset(scratch);
	}
	links_apply(&digesting.links, digests);
	qsort(digests, count, sizeof(Digest), diff_compare_digests);
	all = diff_digest((const char *) digests, count * sizeof(Digest));
	hex_encode((const char *) &all, sizeof(all), hex);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	hash_destroy(digesting.baseline_uuids);
	pfree(digests);
	return hex;
}

static Json *
hash_to_json(uint64 hash)
{
	return json_new_string(psprintf(UINT64_FORMAT, hash));
}

static Json *
hashes_to_json(HTAB *hashes)
{
	Json *array = json_new_array();
	HASH_SEQ_STATUS scan;

	hash_seq_init(&scan, hashes);
	for (uint64 *hash; (hash = hash_seq_search(&scan)) != NULL;)
		json_push(array, hash_to_json(*hash));
	return array;
}

static void
read_hashes(HTAB *hashes, const Json *array)
{
	json_foreach(item, array)
	{
		uint64 hash = strtou64(item->text, NULL, 10);

		hash_search(hashes, &hash, HASH_ENTER, NULL);
	}
}

static Json *
place_to_json(const Place *place)
{
	Json *json = json_set(json_new_object(), "id", hash_to_json(place->id));
	Json *offsets = place->offsets ? json_new_array() : NULL;

	foreach_ptr(const ClockOffset, offset, place->offsets)
	{
		Json *item = json_set_int(json_new_object(), "unit", offset->unit);

		json_set_int(item, "least", offset->range.least);
		json_push(offsets, json_set_int(item, "most", offset->range.most));
	}
	return json_set(json_set_int(json, "causes", place->causes), "offsets", offsets);
}

static void
read_place(Rules *rules, const Json *json)
{
	Place *place = rules_add(rules, strtou64(json_get_string(json, "id"), NULL, 10),
							 (int) json_get_int(json, "causes", UNSTATED_CAUSES));

	json_foreach(item, json_get(json, "offsets"))
	{
		ClockOffset *offset = palloc(sizeof(ClockOffset));
		Range range = {json_get_int(item, "least", 0), json_get_int(item, "most", 0)};

		*offset = (ClockOffset){range, range, json_get_int(item, "unit", 1)};
		place->offsets = lappend(place->offsets, offset);
	}
}

static bool
probes_agree(Rules rules, const Execution *const *probes)
{
	const char *first = digest_execution(rules, probes[PROBE_FIRST], NULL, true);

	for (Probe probe = PROBE_AGAIN; probe <= PROBE_LATER; probe++)
	{
		if (probes[probe] && strcmp(digest_execution(rules, probes[probe], NULL, true), first) != 0)
			return false;
	}
	return true;
}

/*
 * Links may differ among the executions by chance, in two ways.  An array may be sorted by
 * random UUIDs; its order is then ignored.  And new sequences give out the same numbers until
 * they drift apart; a later execution is then more like the real one.  Returns the execution
 * that the real one must match.
 */
static const Execution *
allow_for_chance(Rules *rules, const Execution *const *probes)
{
	Rules unordered = *rules;
	Rules unambiguous = *rules;

	unordered.ids_in_any_order = unambiguous.skips_ambiguous = true;
	if (probes_agree(*rules, probes))
		return probes[PROBE_FIRST];
	rules->ids_in_any_order = probes_agree(unordered, probes);
	return probes[PROBE_LATER] && probes_agree(unambiguous, probes) ? probes[PROBE_LATER]
																	: probes[PROBE_FIRST];
}

Json *
diff_fingerprint(const Execution *const *probes)
{
	const Execution *execution = probes[PROBE_FIRST];
	Rules rules = variation_learn(probes);
	Json *places = json_new_array();
	Json *fingerprint = json_set(json_new_object(), "places", places);
	HASH_SEQ_STATUS scan;

	hash_seq_init(&scan, rules.places);
	for (Place *place; (place = hash_seq_search(&scan)) != NULL;)
		json_push(places, place_to_json(place));

	if (diff_has_new_ids(fingerprint))
		execution = allow_for_chance(&rules, probes);
	json_set_string(fingerprint, "digest", digest_execution(rules, execution, NULL, true));
	if (rules.follows_now)
	{
		/* The exact digest must come from an execution at the now() that the approver saw. */
		if (execution == probes[PROBE_LATER])
			execution = probes[PROBE_AGAIN] ? probes[PROBE_AGAIN] : probes[PROBE_FIRST];
		json_set_string(fingerprint, "exact", digest_execution(rules, execution, NULL, false));
		json_set_int(fingerprint, "now", execution->now);
		json_set_int(fingerprint, "statement_time", execution->statement_time);
	}
	if (rules.ids_in_any_order)
		json_set_bool(fingerprint, "ids_in_any_order", true);
	json_set(fingerprint, "kept", hashes_to_json(rules.kept));
	return json_set(fingerprint, "sources", hashes_to_json(rules.sources));
}

static Rules
rules_of(const Json *fingerprint)
{
	Rules rules = rules_create();

	json_foreach(place, json_get(fingerprint, "places"))
		read_place(&rules, place);
	read_hashes(rules.kept, json_get(fingerprint, "kept"));
	read_hashes(rules.sources, json_get(fingerprint, "sources"));
	rules.ids_in_any_order = json_get(fingerprint, "ids_in_any_order") != NULL;

	/* 0.1.0 did not store the sources. */
	if (json_get(fingerprint, "sources") == NULL)
		rules.sources = NULL;
	return rules;
}

bool
diff_has_new_ids(const Json *fingerprint)
{
	json_foreach(place, json_get(fingerprint, "places"))
	{
		if (json_get_int(place, "causes", UNSTATED_CAUSES) & (CAUSE_SEQUENCE | CAUSE_UUID))
			return true;
	}
	return false;
}

char *
diff_outline(const Json *fingerprint, const Execution *execution, const Execution *baseline)
{
	return digest_execution(rules_of(fingerprint), execution, baseline, true);
}

char *
diff_exact_digest(const Json *fingerprint, const Execution *execution, const Execution *baseline)
{
	return digest_execution(rules_of(fingerprint), execution, baseline, false);
}
