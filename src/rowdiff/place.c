/*
 * place.c
 *		The places of a row, and what a value at one says about its execution.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "rowdiff/token.h"
#include "rowdiff/variation.h"
#include "util/text.h"

Rules
rules_create(void)
{
	return (Rules){diff_create_hash("harness diff places", sizeof(uint64), sizeof(Place)),
				   diff_create_hash("harness diff kept values", sizeof(uint64), sizeof(uint64)),
				   diff_create_hash("harness diff sources", sizeof(uint64), sizeof(uint64)),
				   CurrentMemoryContext};
}

Place *
rules_add(Rules *rules, uint64 id, int causes)
{
	bool found;
	Place *place = hash_search(rules->places, &id, HASH_ENTER, &found);

	if (!found)
		*place = (Place){id};
	place->causes |= causes;
	rules->follows_now |= (causes & CAUSE_NOW) != 0;
	return place;
}

const Place *
rules_place(const Rules *rules, uint64 id)
{
	return hash_search(rules->places, &id, HASH_FIND, NULL);
}

int
rules_causes(const Rules *rules, uint64 id)
{
	const Place *place = rules_place(rules, id);

	return place ? place->causes : 0;
}

uint64
place_within(uint64 place, const char *name)
{
	return hash_bytes_extended((const unsigned char *) name, (int) strlen(name) + 1, place);
}

uint64
place_of_row(const RowChange *change)
{
	const DiffHeap *heap = change->old.heap ? change->old.heap : change->new.heap;

	return place_within(place_within(0, heap->table->name), diff_operation(change));
}

const Json *
place_split(const Json *value, bool tokens)
{
	const Json *parts;

	if (value->kind != JSON_KIND_STRING)
		return json_length(value) > 0 ? value : NULL;

	parts = strchr(value->text, ' ') ? token_split_words(value->text) : NULL;
	if (json_length(parts) <= 1 && tokens)
		parts = token_split_word(value->text);
	return json_length(parts) > 1 ? parts : NULL;
}

/* An array's elements share a place, as a table's rows do. */
uint64
place_of_part(uint64 place, const Json *value, const Json *parts, int index)
{
	if (value->kind == JSON_KIND_STRING)
		return hash_combine64(place, index + 1);
	return place_within(place, parts->keys ? list_nth(parts->keys, index) : "");
}

int64
time_unit(TimestampTz time)
{
	int64 unit = USECS_PER_SEC;

	while (time % unit != 0)
		unit /= 10;
	return unit;
}

static bool
is_during(double time, const Execution *execution, double tolerance)
{
	return time >= (double) execution->began_at - tolerance &&
		   time <= (double) execution->ended_at + tolerance;
}

/* Many tables keep a time as the seconds or milliseconds since 1970. */
static bool
is_own_epoch(const char *number, const Execution *execution)
{
	double epoch = (double) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
	double value = strtod(number, NULL);

	return is_during(epoch + value * USECS_PER_SEC, execution, USECS_PER_SEC) ||
		   is_during(epoch + value * 1000, execution, 1000);
}

/* A time without an offset is in UTC or in the tool's zone. */
bool
value_is_own_second(const Json *value, const Execution *execution)
{
	TimestampTz time;

	if (!execution->reads_clock || value->text == NULL || strchr(value->text, '.'))
		return false;
	if (!token_read_time(value->text, &time))
		return value->kind == JSON_KIND_NUMBER && is_own_epoch(value->text, execution);
	return is_during((double) time, execution, USECS_PER_SEC) ||
		   is_during((double) (time - execution->utc_offset), execution, USECS_PER_SEC);
}

bool
value_is_own(const Json *value, const Execution *execution)
{
	TimestampTz time;

	if (value->text == NULL)
		return false;
	if (value_is_own_second(value, execution))
		return true;
	if (token_read_time(value->text, &time))
		return time == execution->now || time == execution->statement_time ||
			   is_during((double) time, execution,
						 execution->reads_clock ? (double) time_unit(time) : 0);
	return names_contain(execution->session_values, value->text) ||
		   (value->kind == JSON_KIND_NUMBER && is_own_epoch(value->text, execution));
}
