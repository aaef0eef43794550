/*
 * budget_window.c
 *		Finds a budget's periods, on the wall clock of its time zone.
 */
#include "postgres.h"

#include "utils/datetime.h"
#include "utils/timestamp.h"

#include "definition/definition.h"

/* Periods of a fixed length are counted from 2000-01-03, so that weeks start on Monday. */
#define FIRST_MONDAY (2 * USECS_PER_DAY)

static int64
offset_at(TimestampTz time, pg_tz *zone)
{
	pg_time_t seconds = timestamptz_to_time_t(time);

	return pg_localtime(&seconds, zone)->tm_gmtoff * USECS_PER_SEC;
}

/*
 * Converts a time on the zone's clocks to an instant.  If the clocks show that time twice, or
 * skip it, it is read with the offset from before the change.
 */
static TimestampTz
from_wall_clock(Timestamp wall, pg_tz *zone)
{
	int64 offset_before = offset_at(wall - USECS_PER_DAY, zone);
	int64 offset_after = offset_at(wall + USECS_PER_DAY, zone);

	if (offset_at(wall - offset_before, zone) == offset_before ||
		offset_at(wall - offset_after, zone) != offset_after)
		return wall - offset_before;
	return wall - offset_after;
}

/* Months are counted from January of the year 0. */
static int
month_of(Timestamp time)
{
	int year;
	int month;
	int day;

	j2date((int) ((time + POSTGRES_EPOCH_JDATE * USECS_PER_DAY) / USECS_PER_DAY), &year, &month,
		   &day);
	return year * MONTHS_PER_YEAR + month - 1;
}

static Timestamp
start_of_month(int month)
{
	int julian_day = date2j(month / MONTHS_PER_YEAR, month % MONTHS_PER_YEAR + 1, 1);

	return (julian_day - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
}

/*
 * When clocks change, the boundary that a clock shows last may be an hour earlier or later in
 * real time.  Then "now" lies in a neighbour of the period that begins at that boundary.
 */
static void
long_window(const BudgetDef *budget, TimestampTz now, Timestamp boundary, TimestampTz *start,
			TimestampTz *end)
{
	while (from_wall_clock(boundary, budget->zone) > now)
		boundary -= budget->period_usecs;
	while (from_wall_clock(boundary + budget->period_usecs, budget->zone) <= now)
		boundary += budget->period_usecs;
	*start = from_wall_clock(boundary, budget->zone);
	*end = from_wall_clock(boundary + budget->period_usecs, budget->zone);
}

void
budget_window(const BudgetDef *budget, TimestampTz now, TimestampTz *start, TimestampTz *end)
{
	int64 length = budget->period_usecs;
	Timestamp wall;

	if (budget->period_months == 0 && length == 0)
	{
		TIMESTAMP_NOBEGIN(*start);
		TIMESTAMP_NOEND(*end);
		return;
	}

	wall = now + offset_at(now, budget->zone);
	if (budget->period_months != 0)
	{
		int first = month_of(wall) / budget->period_months * budget->period_months;

		*start = from_wall_clock(start_of_month(first), budget->zone);
		*end = from_wall_clock(start_of_month(first + budget->period_months), budget->zone);
	}
	else
	{
		int64 elapsed = ((wall - FIRST_MONDAY) % length + length) % length;

		/*
		 * When clocks go back, an hour is shown twice.  A period of up to an hour must start
		 * anew in the repeated hour, so it is counted back from "now" instead.
		 */
		if (length <= USECS_PER_HOUR)
		{
			*start = now - elapsed;
			*end = *start + length;
		}
		else
			long_window(budget, now, wall - elapsed, start, end);
	}
}
