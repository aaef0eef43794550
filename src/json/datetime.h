/*
 * datetime.h
 *		Times and intervals as JSON strings, which read the same in every session.
 */
#ifndef HARNESS_JSON_DATETIME_H
#define HARNESS_JSON_DATETIME_H

#include "datatype/timestamp.h"

#include "json/json.h"

/* In ISO 8601 and UTC. */
extern Json *timestamp_to_json(TimestampTz time);
extern TimestampTz timestamp_from_json(const Json *value);

/* NULL for 0, which is how the record says "no time". */
extern Json *optional_timestamp_to_json(TimestampTz time);

/* Intervals are kept in ISO 8601 form, which reads the same under every IntervalStyle. */
extern Json *interval_to_json(const Interval *interval);
extern Interval *interval_from_json(const Json *value);

/* Its length, if a day has 24 hours and a month 30 days. */
extern double interval_seconds(const Interval *interval);

#endif /* HARNESS_JSON_DATETIME_H */
