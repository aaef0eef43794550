/*
 * timeline.h
 *		What a run and its children did, as spans of time.
 */
#ifndef HARNESS_REPORT_TIMELINE_H
#define HARNESS_REPORT_TIMELINE_H

#include "store/family.h"

typedef enum Lane
{
	LANE_MODEL,
	LANE_TOOL,
	LANE_CHECK,
	LANE_REPAIR, /* also reconciling and compensating */
	LANE_WAIT,
	LANE_NONE /* an event, or a group of spans */
} Lane;

typedef struct Span
{
	Lane lane;
	const Run *run;
	const Step *step; /* that it is a part of, or NULL */
	const Call *call; /* or NULL */
	TimestampTz start;
	TimestampTz end;
	int64 order; /* among spans that start together */
	const char *title;
	const char *status; /* these two may be NULL */
	const char *note;
	bool is_notable; /* a reader who looks for trouble must see it */
	bool is_step;
	List *parts; /* of a step, or of a stretch in which nothing was notable */
} Span;

typedef struct Timeline
{
	TimestampTz start;
	TimestampTz end;
	List *spans; /* those without parts, by their start */
	List *tree;	 /* the same, gathered into steps and stretches */
	List *lulls; /* of Span: long times without work, which are drawn shortened */
	int64 drawn_lull;
} Timeline;

extern Timeline *timeline_build(const Family *family, TimestampTz now);

/* From 0 at its start to 100 at its end. */
extern double timeline_position(const Timeline *timeline, TimestampTz time);

#endif /* HARNESS_REPORT_TIMELINE_H */
