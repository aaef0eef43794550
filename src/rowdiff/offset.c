/*
 * offset.c
 *		Tells how far a time lies from the clock_timestamp() that it was computed from.
 *
 * No hook sees what the clock read.  But it was read after the first call was set up
 * and before the execution ended, so each value confines its offset to a range.  Two
 * values can have the same offset only if their ranges overlap.
 */
#include "postgres.h"

#include "rowdiff/token.h"
#include "rowdiff/variation.h"

static bool
read_time(const Json *value, const Execution *execution, TimestampTz *time)
{
	return execution->reads_clock && value->text && token_read_time(value->text, time);
}

/* Rounding to the nearest is rounding down at a greater offset, so one rule serves both. */
static Range
range_of(TimestampTz time, int64 unit, const Execution *execution)
{
	return (Range){time - execution->ended_at,
				   time + Min(unit, time_unit(time)) - execution->reads_from};
}

static bool
overlap(Range a, Range b)
{
	return a.least <= b.most && b.least <= a.most;
}

/* Returns false if nothing is left. */
static bool
narrow(Range *range, Range other)
{
	*range = (Range){Max(range->least, other.least), Min(range->most, other.most)};
	return range->least <= range->most;
}

bool
offset_measure(const Json *const *values, const Execution *const *probes, ClockOffset *offset)
{
	TimestampTz times[PROBES];

	offset->unit = USECS_PER_SEC;
	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
	{
		if (!read_time(values[probe], probes[probe], &times[probe]))
			return false;
		offset->unit = Min(offset->unit, time_unit(times[probe]));
	}

	/*
	 * offset_find() searches by the span before it knows the unit, so the span assumes the
	 * coarsest.
	 */
	offset->range = offset->span = range_of(times[PROBE_FIRST], USECS_PER_SEC, probes[PROBE_FIRST]);
	for (Probe probe = PROBE_FIRST; probe < PROBES; probe++)
	{
		if (!narrow(&offset->range, range_of(times[probe], offset->unit, probes[probe])))
			return false;
	}
	return true;
}

/* Counts the offsets whose spans overlap the range, and sets *first to where they would begin. */
static int
count_overlapping(const List *offsets, Range range, int *first)
{
	int end = list_length(offsets);

	*first = 0;
	while (*first < end)
	{
		int middle = *first + (end - *first) / 2;

		if (((const ClockOffset *) list_nth(offsets, middle))->span.most < range.least)
			*first = middle + 1;
		else
			end = middle;
	}
	while (end < list_length(offsets) &&
		   overlap(((const ClockOffset *) list_nth(offsets, end))->span, range))
		end++;
	return end - *first;
}

bool
offset_add(Place *place, ClockOffset offset)
{
	int index;
	int count = count_overlapping(place->offsets, offset.span, &index);
	ClockOffset *known;

	if (count == 0)
		place->offsets =
			list_insert_nth(place->offsets, index,
							memcpy(palloc(sizeof(ClockOffset)), &offset, sizeof(ClockOffset)));
	known = list_nth(place->offsets, index);
	known->span =
		(Range){Min(known->span.least, offset.span.least), Max(known->span.most, offset.span.most)};
	known->unit = Max(known->unit, offset.unit);
	return count <= 1 && narrow(&known->range, offset.range);
}

int
offset_find(const Place *place, const Json *value, const Execution *execution)
{
	TimestampTz time;
	const ClockOffset *offset;
	int index;

	if (!read_time(value, execution, &time) ||
		count_overlapping(place->offsets, range_of(time, USECS_PER_SEC, execution), &index) != 1)
		return -1;
	offset = list_nth(place->offsets, index);
	return overlap(offset->range, range_of(time, offset->unit, execution)) ? index : -1;
}
