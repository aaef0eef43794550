/*
 * fingerprint.c
 *		Decides whether two executions of a tool did the same.
 *
 * A fingerprint is a digest of all changes, in which the new values that vary
 * between honest executions are blanked, together with the rules for blanking.
 *
 * A "place" is a column of a table under one operation, or a part of one: a
 * member of a JSON object or a composite, the elements of an array, the words
 * of a text.  So the amount in an outbox's payload counts although the id next
 * to it varies.  At a place where some row's value varied, every value is
 * blanked except null and those that other rows kept.  Where only now() moved a
 * number or a date, it may move on only at about the rate that was seen.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "rowdiff/internal.h"
#include "util/text.h"

/* What stood at a place in each execution of a dry run. */
typedef enum Probe
{
	FIRST,
	AGAIN,
	LATER,
	PROBES
} Probe;

typedef struct Values
{
	const Json *of[PROBES];
} Values;

typedef struct Place
{
	uint64 id;
	bool unbounded; /* it varies for another reason than now(), or is no quantity */
	bool is_time;
	int64 blanks;
	double sum;		  /* of the blanked quantities */
	double later_sum; /* the same, with the later now() */
} Place;

typedef struct Rules
{
	const Execution *executions[PROBES];
	bool learning; /* the values tell what to keep; otherwise "kept" does */
	HTAB *places;  /* of Place */
	HTAB *kept;	   /* hashes of a place and a value */
} Rules;

static Digest
digest_bytes(const char *bytes, size_t length)
{
	Datum input = PointerGetDatum(cstring_to_text_with_len(bytes, (int) length));
	bytea *output = DatumGetByteaPP(DirectFunctionCall1(sha256_bytea, input));
	Digest digest;

	memcpy(&digest, VARDATA_ANY(output), sizeof(digest));
	return digest;
}

static int
compare_digests(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(Digest));
}

static uint64
hash_within(uint64 place, const char *text)
{
	return hash_bytes_extended((const unsigned char *) text, (int) strlen(text) + 1, place);
}

static char *
hash_text(uint64 hash)
{
	return psprintf(UINT64_FORMAT, hash);
}

/* Sets the change's target, and returns its new values. */
static char *
summarize_change(const DiffTable *table, RowChange *change)
{
	RowImages row = diff_fetch(change);
	Json *key = json_new_array();
	Json *old = json_new_object();
	Json *new = json_new_object();
	const char *target;

	foreach_ptr(DiffColumn, column, row.old ? table->key : NIL)
		json_push(key, diff_old_value(&row, column));
	foreach_ptr(DiffColumn, column, table->columns)
	{
		if (!diff_column_changed(&row, column))
			continue;
		if (row.old)
			json_set(old, column->name, diff_old_value(&row, column));
		if (row.new)
			json_set(new, column->name, diff_new_value(&row, column));
	}
	target = psprintf("%s %s %s %s", diff_operation(change), table->name, json_write(key),
					  json_write(old));
	change->target = digest_bytes(target, strlen(target));
	return json_write(new);
}

/* Inserts into a table share their target, and so pair up in the order of writing. */
static int
compare_targets(const ListCell *left, const ListCell *right)
{
	const RowChange *a = lfirst(left);
	const RowChange *b = lfirst(right);
	int order = compare_digests(&a->target, &b->target);

	return order != 0 ? order : a->position - b->position;
}

/* Keeps what is needed of each change once its tuples are gone. */
void
diff_summarize(Execution *execution)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);
	int settings = NewGUCNestLevel();

	/* Not among the output settings, since people should see their own currency. */
	set_config_option("lc_monetary", "C", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
	foreach_ptr(DiffTable, table, execution->tables)
	{
		foreach_ptr(RowChange, change, table->changes)
		{
			diff_check_size(execution);
			MemoryContextSwitchTo(scratch);
			change->new_values =
				MemoryContextStrdup(execution->context, summarize_change(table, change));
			MemoryContextSwitchTo(execution->context);
			MemoryContextReset(scratch);
		}
		execution->changes = list_concat(execution->changes, table->changes);
	}
	list_sort(execution->changes, compare_targets);
	AtEOXact_GUC(false, settings);
	MemoryContextDelete(scratch);
}

bool
diff_same_rows(const Execution *a, const Execution *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, a->changes, right, b->changes)
	{
		if (compare_digests(&((RowChange *) lfirst(left))->target,
							&((RowChange *) lfirst(right))->target) != 0)
			return false;
	}
	return list_length(a->changes) == list_length(b->changes);
}

/* Seconds since the epoch, if the string is a date or a timestamp in ISO 8601. */
static bool
read_time(const char *text, double *seconds)
{
	int year, month, day;
	int hour = 0, minute = 0, zone_hour = 0, zone_minute = 0;
	double second = 0;
	char sign = '+';

	if (strlen(text) < 10 || text[4] != '-' || text[7] != '-' ||
		/* The widths rule out an overflow.  NOLINTNEXTLINE(cert-err34-c) */
		sscanf(text, "%4d-%2d-%2dT%2d:%2d:%lf%c%2d:%2d", &year, &month, &day, &hour, &minute,
			   &second, &sign, &zone_hour, &zone_minute) < 3)
		return false;
	minute += (sign == '-' ? 1 : -1) * (zone_hour * MINS_PER_HOUR + zone_minute);
	*seconds = (double) (date2j(year, month, day) - UNIX_EPOCH_JDATE) * SECS_PER_DAY +
			   hour * SECS_PER_HOUR + minute * SECS_PER_MINUTE + second;
	return true;
}

/* Without its sign, so that a debit and a credit do not cancel out.  NaN if it is no quantity. */
static double
magnitude(const Json *value)
{
	double seconds;

	if (value->kind == JSON_KIND_NUMBER)
		return fabs(strtod(value->text, NULL));
	return value->kind == JSON_KIND_STRING && read_time(value->text, &seconds) ? seconds : NAN;
}

static bool
same_text(const Json *a, const Json *b)
{
	return a == b || strcmp(json_write(a), json_write(b)) == 0;
}

static bool
mentions_session(const Rules *rules, const Json *value)
{
	const List *session_values = rules->executions[FIRST]->session_values;

	check_stack_depth();
	if (value->text)
		return names_contain(session_values, value->text);
	json_foreach(item, session_values ? value : NULL)
	{
		if (mentions_session(rules, item))
			return true;
	}
	return false;
}

static bool
varies(const Rules *rules, Values values)
{
	return !same_text(values.of[FIRST], values.of[AGAIN]) ||
		   !same_text(values.of[FIRST], values.of[LATER]) ||
		   mentions_session(rules, values.of[FIRST]);
}

/* A text of several words as an array of them; anything else as it is. */
static const Json *
split_words(const Json *value)
{
	if (value->kind != JSON_KIND_STRING || strchr(value->text, ' ') == NULL)
		return value;
	return json_new_names(names_split(value->text, ' '));
}

/* Splits each value, and tells whether all have the same parts. */
static bool
take_apart(Values *values)
{
	const Json *whole = values->of[FIRST];
	const Json *first = values->of[FIRST] = split_words(whole);

	if (json_length(first) == 0)
		return false;
	for (Probe probe = AGAIN; probe < PROBES; probe++)
	{
		const Json *other = values->of[probe];

		if (other->kind != whole->kind)
			return false;
		other = values->of[probe] = other == whole ? first : split_words(other);
		if (json_length(other) != json_length(first))
			return false;
		for (int i = 0; i < list_length(first->keys); i++)
		{
			if (strcmp(list_nth(first->keys, i), list_nth(other->keys, i)) != 0)
				return false;
		}
	}
	return true;
}

static Values
part_of(Values values, int index)
{
	for (Probe probe = FIRST; probe < PROBES; probe++)
		values.of[probe] = list_nth(values.of[probe]->items, index);
	return values;
}

static const char *
part_name(Values values, int index)
{
	return values.of[FIRST]->keys ? list_nth(values.of[FIRST]->keys, index) : "";
}

static Place *
enter_place(Rules *rules, uint64 id)
{
	bool found;
	Place *place = hash_search(rules->places, &id, HASH_ENTER, &found);

	if (!found)
		*place = (Place){.id = id};
	return place;
}

/* Enters the smallest places at which the values vary. */
static void
find_places(Rules *rules, Values values, uint64 id)
{
	check_stack_depth();
	if (!varies(rules, values))
		return;
	if (!take_apart(&values))
	{
		enter_place(rules, id);
		return;
	}
	for (int i = 0; i < json_length(values.of[FIRST]); i++)
		find_places(rules, part_of(values, i), hash_within(id, part_name(values, i)));
}

/* Decides about a value at a place where values vary, and does the bookkeeping. */
static bool
blank(Rules *rules, Place *place, Values values)
{
	const Json *value = values.of[FIRST];
	uint64 hash = hash_within(place->id, json_write(value));

	if (value->kind == JSON_KIND_NULL)
		return false;
	if (rules->learning && !varies(rules, values))
		hash_search(rules->kept, &hash, HASH_ENTER, NULL);
	else if (rules->learning || hash_search(rules->kept, &hash, HASH_FIND, NULL) == NULL)
	{
		place->blanks++;
		place->sum += magnitude(value);
		place->later_sum += magnitude(values.of[LATER]);
		place->is_time = value->kind == JSON_KIND_STRING;
		place->unbounded |= !same_text(value, values.of[AGAIN]) || mentions_session(rules, value);
		return true;
	}
	return false;
}

static void
append_blanked(StringInfo out, Rules *rules, Values values, uint64 id)
{
	const Json *value = values.of[FIRST];
	Place *place = hash_search(rules->places, &id, HASH_FIND, NULL);

	check_stack_depth();
	if (place && blank(rules, place, values))
		appendStringInfoChar(out, '?');
	else if (place || !take_apart(&values))
		json_append_text(out, value);
	else
	{
		appendStringInfo(out, "(%d", value->kind);
		for (int i = 0; i < json_length(values.of[FIRST]); i++)
		{
			json_append_text(out, json_new_string(part_name(values, i)));
			append_blanked(out, rules, part_of(values, i), hash_within(id, part_name(values, i)));
		}
		appendStringInfoChar(out, ')');
	}
}

static const RowChange *
change_at(const Rules *rules, Probe probe, int index)
{
	return list_nth(rules->executions[probe]->changes, index);
}

static Values
row_values(const Rules *rules, int index)
{
	const char *first = change_at(rules, FIRST, index)->new_values;
	Values values = {{json_parse_stored(first)}};

	for (Probe probe = AGAIN; probe < PROBES; probe++)
	{
		const char *text = change_at(rules, probe, index)->new_values;

		values.of[probe] = strcmp(text, first) == 0 ? values.of[FIRST] : json_parse_stored(text);
	}
	return values;
}

static uint64
row_place(const RowChange *change)
{
	const DiffHeap *heap = change->old.heap ? change->old.heap : change->new.heap;

	return hash_within(hash_within(0, heap->table->name), diff_operation(change));
}

/* Tells the approver which of the values shown will be others in the end. */
static void
mark_entry(const Rules *rules, Json *entry, const char *column)
{
	MemoryContext context;

	if (json_member(json_member(entry, "changes"), column) == NULL)
		return;
	context = MemoryContextSwitchTo(rules->executions[FIRST]->context);
	if (json_member(entry, "may_differ") == NULL)
		json_set(entry, "may_differ", json_new_array());
	json_push(json_member(entry, "may_differ"), json_new_string(pstrdup(column)));
	MemoryContextSwitchTo(context);
}

/* Columns are compared by name: one that is null in some execution is missing there. */
static Values
column_of(Values row, int index)
{
	const char *name = part_name(row, index);

	for (Probe probe = FIRST; probe < PROBES; probe++)
	{
		const Json *value = json_member(row.of[probe], name);

		row.of[probe] = value ? value : json_new_null();
	}
	return row;
}

static void
learn_row(Rules *rules, int index)
{
	const RowChange *change = change_at(rules, FIRST, index);
	Values row = row_values(rules, index);

	for (int i = 0; i < json_length(row.of[FIRST]); i++)
	{
		Values column = column_of(row, i);

		if (!varies(rules, column))
			continue;
		find_places(rules, column, hash_within(row_place(change), part_name(row, i)));
		mark_entry(rules, change->entry, part_name(row, i));
	}
}

static Digest
digest_row(Rules *rules, int index)
{
	const RowChange *change = change_at(rules, FIRST, index);
	Values row = row_values(rules, index);
	StringInfoData text;

	initStringInfo(&text);
	appendBinaryStringInfo(&text, (const char *) &change->target, sizeof(Digest));
	for (int i = 0; i < json_length(row.of[FIRST]); i++)
	{
		json_append_text(&text, json_new_string(part_name(row, i)));
		append_blanked(&text, rules, column_of(row, i),
					   hash_within(row_place(change), part_name(row, i)));
	}
	return digest_bytes(text.data, text.len);
}

/* The digest of all changes and gaps, whatever their order. */
static char *
digest_execution(Rules *rules)
{
	const Execution *execution = rules->executions[FIRST];
	int rows = list_length(execution->changes);
	int count = 0;
	Digest *digests = palloc((rows + list_length(execution->gaps)) * sizeof(Digest));
	char *hex = palloc0(2 * sizeof(Digest) + 1);
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness diff row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext context = MemoryContextSwitchTo(scratch);
	Digest all;

	for (int i = 0; rules->learning && i < rows; i++)
	{
		CHECK_FOR_INTERRUPTS();
		learn_row(rules, i);
		MemoryContextReset(scratch);
	}
	for (int i = 0; i < rows; i++)
	{
		CHECK_FOR_INTERRUPTS();
		digests[count++] = digest_row(rules, i);
		MemoryContextReset(scratch);
	}
	foreach_ptr(Json, gap, execution->gaps)
	{
		const char *text = json_write(gap);

		digests[count++] = digest_bytes(text, strlen(text));
	}
	qsort(digests, count, sizeof(Digest), compare_digests);
	all = digest_bytes((const char *) digests, count * sizeof(Digest));
	hex_encode((const char *) &all, sizeof(all), hex);

	MemoryContextSwitchTo(context);
	MemoryContextDelete(scratch);
	pfree(digests);
	return hex;
}

static Rules
begin_rules(const Execution *first, const Execution *again, const Execution *later)
{
	return (Rules){
		.executions = {first, again ? again : first, later ? later : first},
		.learning = again || later,
		.places = diff_create_hash("harness diff places", sizeof(uint64), sizeof(Place)),
		.kept = diff_create_hash("harness diff kept values", sizeof(uint64), sizeof(uint64)),
	};
}

static double
seconds_between(TimestampTz from, TimestampTz to)
{
	return (double) (to - from) / USECS_PER_SEC;
}

static Json *
real_to_json(double value)
{
	return json_new_string(psprintf("%.17g", value));
}

static double
real_member(const Json *object, const char *key)
{
	return strtod(json_get_string(object, key), NULL);
}

/* Empty where any value will do. */
static Json *
describe_place(const Rules *rules, const Place *place)
{
	Json *json = json_new_object();
	double shift = seconds_between(rules->executions[FIRST]->now, rules->executions[LATER]->now);
	double drift = place->later_sum - place->sum;

	if (place->unbounded || place->blanks == 0 || !isfinite(drift))
		return json;
	drift /= place->blanks;
	json_set(json, "mean", real_to_json(place->sum / place->blanks));
	json_set(json, "drift", real_to_json(drift));
	json_set(json, "shift", real_to_json(shift));
	return json_set_bool(json, "follows_clock", place->is_time && fabs(drift - shift) <= 1);
}

/* "again" and "later" changed the same rows as "first", or are NULL. */
Json *
diff_fingerprint(const Execution *first, const Execution *again, const Execution *later)
{
	Rules rules = begin_rules(first, again, later);
	Json *fingerprint = json_set_string(json_new_object(), "digest", digest_execution(&rules));
	Json *places = json_new_array();
	Json *kept = json_new_array();
	HASH_SEQ_STATUS scan;

	hash_seq_init(&scan, rules.places);
	for (Place *place; (place = hash_seq_search(&scan)) != NULL;)
		json_push(places,
				  json_set_string(describe_place(&rules, place), "id", hash_text(place->id)));
	hash_seq_init(&scan, rules.kept);
	for (uint64 *hash; (hash = hash_seq_search(&scan)) != NULL;)
		json_push(kept, json_new_string(hash_text(*hash)));

	json_set_int(fingerprint, "now", first->now);
	return json_set(json_set(fingerprint, "places", places), "kept", kept);
}

static bool
drift_is_explained(const Json *approved, const Place *actual, double elapsed)
{
	double mean;
	double drift;
	double reach;
	double rounding;

	if (json_get(approved, "mean") == NULL)
		return true;
	mean = real_member(approved, "mean");
	drift = actual->sum / actual->blanks - mean;

	/* An interval of days is an hour longer or shorter across a change to summer time. */
	if (json_get_bool(approved, "follows_clock"))
		return fabs(drift - elapsed) <= SECS_PER_HOUR + 1;

	/* It moves in steps: allow one, and then twice the rate that was seen. */
	reach =
		real_member(approved, "drift") * (1 + 2 * fabs(elapsed) / real_member(approved, "shift"));
	rounding = fabs(mean) * 1e-9;
	return drift >= Min(reach, 0) - rounding && drift <= Max(reach, 0) + rounding;
}

static Place *
place_described(Rules *rules, const Json *description)
{
	return enter_place(rules, strtou64(json_get_string(description, "id"), NULL, 10));
}

bool
diff_fingerprint_matches(const Json *fingerprint, const Execution *actual)
{
	Rules rules = begin_rules(actual, NULL, NULL);
	double elapsed = seconds_between(json_get_int(fingerprint, "now", 0), actual->now);

	json_foreach(place, json_get(fingerprint, "places"))
		place_described(&rules, place);
	json_foreach(kept, json_get(fingerprint, "kept"))
	{
		uint64 hash = strtou64(kept->text, NULL, 10);

		hash_search(rules.kept, &hash, HASH_ENTER, NULL);
	}

	if (!text_equal(digest_execution(&rules), json_get_string(fingerprint, "digest")))
		return false;
	json_foreach(place, json_get(fingerprint, "places"))
	{
		if (!drift_is_explained(place, place_described(&rules, place), elapsed))
			return false;
	}
	return true;
}
