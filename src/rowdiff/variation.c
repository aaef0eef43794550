/*
 * variation.c
 *		Finds out why values differ among a rehearsal's executions.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "rowdiff/token.h"
#include "rowdiff/variation.h"
#include "util/text.h"

/* What stood at a place in each execution. */
typedef struct Values
{
	const Json *of[PROBES];
} Values;

typedef struct Study
{
	const Execution *probes[PROBES]; /* the first stands in for any that is missing */
	Rules rules;
	bool needs_minutes;
	const RowChange *change;
	const char *column;
} Study;

/* Returns whether anything at the place, or below it, may differ. */
typedef bool Visit(Study *study, Values values, uint64 place);

static bool
differs(Values values, Probe probe)
{
	return values.of[probe] != values.of[PROBE_FIRST] &&
		   strcmp(json_write(values.of[probe]), json_write(values.of[PROBE_FIRST])) != 0;
}

/*
 * Does the value hold the transaction id, the process id or the clock's second?  These may be
 * the same all through a rehearsal, and still differ in the real execution.
 */
static bool
mentions_session(const Study *study, const Json *value)
{
	const Execution *first = study->probes[PROBE_FIRST];

	check_stack_depth();
	if (first->session_values == NIL && !first->reads_clock)
		return false;
	json_foreach(part, place_split(value, true))
	{
		if (mentions_session(study, part))
			return true;
	}
	return value_is_own_second(value, first) ||
		   (value->text && names_contain(first->session_values, value->text));
}

static bool
varies(const Study *study, Values values)
{
	return differs(values, PROBE_AGAIN) || differs(values, PROBE_LATER) ||
		   mentions_session(study, values.of[PROBE_FIRST]);
}

/* Splits each value, and tells whether all have the same parts. */
static bool
take_apart(Values values, Values *parts)
{
	const Json *whole = values.of[PROBE_FIRST];
	const Json *first = place_split(whole, true);

	for (Probe probe = PROBE_FIRST; first && probe < PROBES; probe++)
	{
		const Json *other = values.of[probe] == whole ? first : place_split(values.of[probe], true);

		if (values.of[probe]->kind != whole->kind || json_length(other) != json_length(first))
			return false;
		for (int i = 0; i < list_length(first->keys); i++)
		{
			if (strcmp(list_nth(first->keys, i), list_nth(other->keys, i)) != 0)
				return false;
		}
		parts->of[probe] = other;
	}
	return first != NULL;
}

static bool
visit_parts(Study *study, Values values, Values parts, uint64 place, Visit *visit)
{
	bool may_differ = false;

	check_stack_depth();
	for (int i = 0; i < json_length(parts.of[PROBE_FIRST]); i++)
	{
		Values part;

		for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
			part.of[probe] = list_nth(parts.of[probe]->items, i);
		may_differ |= visit(study, part,
							place_of_part(place, values.of[PROBE_FIRST], parts.of[PROBE_FIRST], i));
	}
	return may_differ;
}

/* The causes that explain the value in one execution, among those that need no comparison. */
static int
causes_in(const Study *study, Values values, Probe probe)
{
	const Execution *first = study->probes[PROBE_FIRST];
	const Execution *execution = study->probes[probe];
	const char *text = values.of[probe]->text ? values.of[probe]->text : "";
	int causes = value_is_own(values.of[probe], execution) ? CAUSE_OWN : 0;

	if (token_is_uuid(text))
		causes |= CAUSE_UUID;
	if (diff_sequences_of(text, execution == first ? NULL : first, execution) != NIL)
		causes |= CAUSE_SEQUENCE;
	return causes;
}

static void
refuse(const Study *study, bool is_time)
{
	const DiffHeap *heap =
		study->change->old.heap ? study->change->old.heap : study->change->new.heap;

	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("cannot show what the tool would write to column \"%s\" of table %s", study->column,
			   heap->table->name),
		is_time
			? errdetail(
				  "Its rows hold times whose distances from clock_timestamp() are too close to tell apart.")
			: errdetail(
				  "It differs from one execution to the next, and is no id from a sequence, random UUID or time at a fixed distance from the clock."),
		errhint(PREVIEW_HINT));
}

/* For a value with no parts.  0 if it is to be compared exactly. */
static int
cause_of(Study *study, Values values)
{
	int causes = ~0;
	ClockOffset offset;
	TimestampTz time;

	if (!varies(study, values))
		return 0;
	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
		causes &= causes_in(study, values, probe);

	if (causes & CAUSE_OWN)
		return CAUSE_OWN;
	if (differs(values, PROBE_AGAIN) && offset_measure(values.of, study->probes, &offset))
		return CAUSE_CLOCK;
	if (differs(values, PROBE_AGAIN) && causes == 0)
		refuse(study, false);
	if (differs(values, PROBE_AGAIN))
		return causes;
	if (values.of[PROBE_FIRST]->text && token_read_time(values.of[PROBE_FIRST]->text, &time))
		return CAUSE_NOW;

	/*
	 * The value depends on now(), but is not a time.  If it changes only by the day, it is
	 * compared exactly, and the approver is asked again tomorrow.  If it changes every minute,
	 * as interest may, no approval would ever match, so it is allowed to follow now().
	 */
	study->needs_minutes = true;
	return differs(values, PROBE_MINUTE_AFTER) && differs(values, PROBE_MINUTE_BEFORE) ? CAUSE_NOW
																					   : 0;
}

static void
add_rule(Study *study, Values values, uint64 id, int causes)
{
	Place *place = rules_add(&study->rules, id, causes);
	ClockOffset offset;

	if (causes & CAUSE_SEQUENCE)
	{
		const Execution *again = study->probes[PROBE_AGAIN];
		List *names =
			diff_sequences_of(values.of[PROBE_AGAIN]->text, study->probes[PROBE_FIRST], again);

		foreach_ptr(
			const char, name,
			diff_narrow_sequences(names, again, study->change->new.heap->table->oid, study->column))
		{
			uint64 hash = place_within(id, name);

			hash_search(study->rules.sources, &hash, HASH_ENTER, NULL);
		}
	}
	if ((causes & CAUSE_CLOCK) && offset_measure(values.of, study->probes, &offset))
	{
		MemoryContext caller = MemoryContextSwitchTo(study->rules.context);

		if (!offset_add(place, offset))
			refuse(study, true);
		MemoryContextSwitchTo(caller);
	}
}

static bool
find_causes(Study *study, Values values, uint64 place)
{
	Values parts;
	int causes;

	if (!varies(study, values))
		return false;
	if (!take_apart(values, &parts))
		causes = cause_of(study, values);
	else if (!visit_parts(study, values, parts, place, find_causes))
		causes = 0;
	else if (place_split(values.of[PROBE_FIRST], false))
		return true;
	else
		causes = CAUSE_IN_TOKEN;

	if (causes != 0)
		add_rule(study, values, place, causes);
	return causes != 0;
}

/*
 * Records the values that stayed the same at a place where other rows' values vary.  All rows
 * share their places, so otherwise an id in one row would let an amount in another row change.
 */
static bool
find_kept(Study *study, Values values, uint64 place)
{
	Values parts;
	bool has_parts = take_apart(values, &parts);

	if ((rules_causes(&study->rules, place) & ~CAUSE_IN_TOKEN) != 0 &&
		(has_parts || cause_of(study, values) == 0))
	{
		uint64 hash = place_within(place, json_write(values.of[PROBE_FIRST]));

		hash_search(study->rules.kept, &hash, HASH_ENTER, NULL);
	}
	if (has_parts)
		visit_parts(study, values, parts, place, find_kept);
	return false;
}

/* Tells the approver which of the values shown will be others in the end. */
static void
mark_entry(const Study *study)
{
	Json *entry = study->change->entry;
	MemoryContext caller;

	if (json_member(json_member(entry, "changes"), study->column) == NULL ||
		names_contain(json_as_names(json_member(entry, "may_differ")), study->column))
		return;

	caller = MemoryContextSwitchTo(study->probes[PROBE_FIRST]->context);
	if (json_member(entry, "may_differ") == NULL)
		json_set(entry, "may_differ", json_new_array());
	json_push(json_member(entry, "may_differ"), json_new_string(pstrdup(study->column)));
	MemoryContextSwitchTo(caller);
}

static void
visit_row(Study *study, int index, Visit *visit)
{
	const Json *rows[PROBES];

	study->change = list_nth(study->probes[PROBE_FIRST]->changes, index);
	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
	{
		const char *text =
			((RowChange *) list_nth(study->probes[probe]->changes, index))->new_values;

		rows[probe] = probe != PROBE_FIRST && strcmp(text, study->change->new_values) == 0
						  ? rows[PROBE_FIRST]
						  : json_parse_stored(text);
	}

	/* Columns go by name: one that is null in some execution is missing there. */
	foreach_ptr(const char, column, rows[PROBE_FIRST]->keys)
	{
		Values values;

		for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
			values.of[probe] = json_member(rows[probe], column) ? json_member(rows[probe], column)
																: json_new_null();
		study->column = column;
		if (visit(study, values, place_within(place_of_row(study->change), column)))
			mark_entry(study);
	}
}

static void
visit_rows(Study *study, Visit *visit)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (int i = 0; i < list_length(study->probes[PROBE_FIRST]->changes); i++)
	{
		CHECK_FOR_INTERRUPTS();
		visit_row(study, i, visit);
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static Study
study_causes(const Execution *const *probes)
{
	Study study = {.rules = rules_create()};

	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
		study.probes[probe] = probes[probe] ? probes[probe] : probes[PROBE_FIRST];
	visit_rows(&study, find_causes);
	return study;
}

bool
variation_needs_minutes(const Execution *const *probes)
{
	return study_causes(probes).needs_minutes;
}

Rules
variation_learn(const Execution *const *probes)
{
	Study study = study_causes(probes);

	if (hash_get_num_entries(study.rules.places) > 0)
		visit_rows(&study, find_kept);
	return study.rules;
}
