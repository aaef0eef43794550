/*
 * timeline.c
 *		What a run and its children did, as spans of time.
 */
#include "postgres.h"

#include "common/string.h"
#include "miscadmin.h"
#include "utils/timestamp.h"

#include "definition/contract.h"
#include "report/internal.h"
#include "report/timeline.h"
#include "util/text.h"

/* A shorter gap is only the engine's overhead between one call and the next. */
#define SHORTEST_LULL USECS_PER_SEC

/* A list longer than LONGEST_UNFOLDED folds its quiet stretches of SHORTEST_STRETCH or more. */
#define LONGEST_UNFOLDED 24
#define SHORTEST_STRETCH 4

static Span *
add_span(Timeline *timeline, const Span *draft)
{
	Span *span = palloc(sizeof(Span));

	*span = *draft;
	span->end = Max(span->start, span->end);
	timeline->spans = lappend(timeline->spans, span);
	return span;
}

/* What is still open has lasted until the timeline's end. */
static TimestampTz
or_end(const Timeline *timeline, TimestampTz time)
{
	return time != 0 ? time : timeline->end;
}

static Lane
lane_of(const Call *call)
{
	if (call->kind == CALL_PERSON || call->kind == CALL_CHILD)
		return LANE_WAIT;
	switch (call->purpose)
	{
		case PURPOSE_RECONCILE:
		case PURPOSE_COMPENSATE:
			return LANE_REPAIR;
		case PURPOSE_CHECK:
		case PURPOSE_ADMIT:
			return LANE_CHECK;
		case PURPOSE_APPROVE:
		case PURPOSE_ASK:
		case PURPOSE_RESOLVE:
			return LANE_WAIT;
		case PURPOSE_ACT:
		case PURPOSE_CONTEXT:
		case PURPOSE_PLAN:
		case PURPOSE_SUMMARISE:
		case PURPOSE_DELIVER:
			return call->kind == CALL_MODEL ? LANE_MODEL : LANE_TOOL;
	}
	pg_unreachable();
}

static const char *
title_of(const Call *call)
{
	const char *name = call->name ? call->name : "guards";

	switch (call->purpose)
	{
		case PURPOSE_APPROVE:
			return "Approval";
		case PURPOSE_ASK:
			return "Question";
		case PURPOSE_RESOLVE:
			return "Resolution";
		case PURPOSE_CHECK:
			return call->kind == CALL_PERSON ? "Check by a person" : "Check";
		case PURPOSE_ACT:
			if (call->kind == CALL_MODEL || call->kind == CALL_CHILD)
				return psprintf("%s %s", call->kind == CALL_MODEL ? "Model" : "Agent", name);
			return name;
		case PURPOSE_ADMIT:
		case PURPOSE_CONTEXT:
		case PURPOSE_PLAN:
		case PURPOSE_SUMMARISE:
		case PURPOSE_RECONCILE:
		case PURPOSE_COMPENSATE:
		case PURPOSE_DELIVER:
			return psprintf("%s: %s", call_purpose_names[call->purpose], name);
	}
	pg_unreachable();
}

static const char *
status_of(const Call *call)
{
	if (call->purpose == PURPOSE_CHECK && call->verdict != VERDICT_NONE)
		return verdict_names[call->verdict];
	if (call->kind != CALL_PERSON)
		return call_status_names[call->status];
	return report_person_status(call);
}

static const char *
gist_of(const Message *reply)
{
	List *tools = NIL;

	json_foreach(tool_call, reply->tool_calls)
		tools = lappend(tools, unconstify(char *, json_get_string(tool_call, "name")));
	return tools ? psprintf("calls %s", names_join(tools, ", ")) : reply->content;
}

static const char *
note_on(const Run *run, const Call *call)
{
	const Message *reply = call->kind == CALL_MODEL ? run_reply(run, call->id) : NULL;

	if (call->purpose == PURPOSE_CHECK)
		return call->detail.criterion;
	if (call->kind == CALL_PERSON)
		return call->detail.request;
	if (call->reason)
		return call->reason;
	if (reply)
		return gist_of(reply);
	return json_length(call->args) > 0 ? json_write(call->args) : NULL;
}

/*
 * A call that was rolled back has no start, so it is drawn from its creation, or from the
 * decision that it waited for.  A call whose outcome was unknown ends where its
 * reconciliation or resolution begins.
 */
static void
place_call(const Timeline *timeline, Span *span)
{
	const Call *call = span->call;
	bool was_made = call->status == CALL_CONFIRMED || call->status == CALL_FAILED;

	span->start = call->started_at ? call->started_at : call->created_at;
	span->end = or_end(timeline, call->finished_at);
	if (span->lane == LANE_WAIT)
		return;
	if (call->started_at == 0 && !was_made)
		span->start = span->end = call->finished_at ? call->finished_at : call->created_at;

	foreach_ptr(const Call, child, call_is_action(call) ? run_children(span->run, call->id) : NIL)
	{
		if (child->purpose == PURPOSE_RECONCILE || child->purpose == PURPOSE_RESOLVE)
			span->end = Min(span->end, child->created_at);
		else if (child->kind == CALL_PERSON && child->finished_at <= span->end &&
				 child->finished_at > span->start)
		{
			span->start = child->finished_at;
			span->order = child->id + 1;
		}
	}
	span->end = Max(span->start, span->end);
}

/* Undoing comes after the steps, not within the one that is undone. */
static bool
is_undoing(const Run *run, const Call *call)
{
	while (call && call->purpose != PURPOSE_COMPENSATE && call->kind != CALL_MODEL)
		call = run_call(run, call->parent_id);
	return call && call->purpose == PURPOSE_COMPENSATE;
}

static const Step *
step_of(const Run *run, const Call *call)
{
	return call && !is_undoing(run, call) ? run_step(run, call->step_id) : NULL;
}

static void
add_call(Timeline *timeline, const Run *run, const Call *call)
{
	Span *span = add_span(timeline, &(Span){lane_of(call), run, step_of(run, call), call});

	span->order = call->id;
	span->title = title_of(call);
	span->status = status_of(call);
	span->note = note_on(run, call);
	span->is_notable = call->kind == CALL_PERSON || call_did_not_pass(call) ||
					   (call->status != CALL_CONFIRMED && call->status != CALL_COMPENSATED);
	place_call(timeline, span);
}

/* A repair lasts until the next answer or plan is checked. */
static void
add_repair(Timeline *timeline, const Run *run, const Message *request)
{
	const Step *step = run_step(run, request->step_id);
	Span *span = add_span(timeline,
						  &(Span){LANE_REPAIR, run, step, .start = request->created_at,
								  .title = "Repair", .note = request->content, .is_notable = true});

	span->end = Max(span->start, or_end(timeline, step ? step->finished_at : run->finished_at));
	foreach_ptr(const Call, call, run->calls)
	{
		if (call->step_id != request->step_id)
			continue;
		if (span->order == 0 && call->kind == CALL_MODEL && call->message_id >= request->id)
			span->order = call->id;
		else if (span->order != 0 && call->purpose == PURPOSE_CHECK)
		{
			span->end = Max(span->start, call->created_at);
			break;
		}
	}
}

static void
add_run(Timeline *timeline, const Run *run)
{
	TimestampTz began = or_end(timeline, run->started_at ? run->started_at : run->finished_at);

	if (run->started_at == 0 || began - run->created_at >= SHORTEST_LULL)
		add_span(timeline, &(Span){LANE_WAIT, run, .start = run->created_at, .end = began,
								   .title = "Queued"});
	foreach_ptr(const Call, call, run->calls)
		add_call(timeline, run, call);
	foreach_ptr(const Message, message, run->messages)
	{
		if (message->purpose == SAYS_REPAIR)
			add_repair(timeline, run, message);
	}
}

static void
add_backoff(Timeline *timeline, const Run *run, const Event *event)
{
	const Json *data = event->data;
	const Call *call =
		run_call(run, json_get_int(data, "action_id", json_get_int(data, "model_call_id", 0)));
	TimestampTz until =
		TimestampTzPlusMilliseconds(event->created_at, json_get_int(data, "wait_ms", 0));

	add_span(timeline, &(Span){LANE_WAIT, run, step_of(run, call), .start = event->created_at,
							   .end = Min(until, timeline->end), .order = PG_INT64_MAX,
							   .title = psprintf("Retry of %s", call ? call->name : "a call"),
							   .status = json_get_string(data, "reason_code"),
							   .note = json_get_string(data, "error"), .is_notable = true});
}

/* The events that no call stands for: type, title, and the member of "data" to show. */
static const char *const marks[][3] = {
	{"plan.set", "Plan set", NULL},
	{"run.message", "Told of a change", "message"},
	{"run.retried", "Retried", NULL},
	{"run.compensating", "Undoing begins", "reason_code"},
	{"budget.exhausted", "Budget exhausted", "budget"},
};

static void
add_mark(Timeline *timeline, const Run *run, const Event *event)
{
	for (size_t i = 0; i < lengthof(marks); i++)
	{
		if (strcmp(event->type, marks[i][0]) == 0)
			add_span(timeline,
					 &(Span){LANE_NONE, run, .start = event->created_at, .title = marks[i][1],
							 .note = marks[i][2] ? json_get_string(event->data, marks[i][2]) : NULL,
							 .is_notable = true});
	}
}

static void
add_events(Timeline *timeline, const Run *run, const List *events)
{
	Span *pause = NULL;

	foreach_ptr(const Event, event, events)
	{
		if (event->run_id != run->id)
			continue;
		if (pause && json_get(event->data, "status"))
		{
			pause->end = event->created_at;
			pause = NULL;
		}

		if (strcmp(event->type, "run.paused") == 0)
			pause = add_span(timeline, &(Span){LANE_WAIT, run, .start = event->created_at,
											   .end = timeline->end, .title = "Paused",
											   .note = json_get_string(event->data, "reason_code"),
											   .is_notable = true});
		else if (pg_str_endswith(event->type, ".retrying"))
			add_backoff(timeline, run, event);
		else
			add_mark(timeline, run, event);
	}
}

static int
compare_spans(const ListCell *a, const ListCell *b)
{
	const Span *left = lfirst(a);
	const Span *right = lfirst(b);

	if (left->start != right->start)
		return left->start < right->start ? -1 : 1;
	if (left->order != right->order)
		return left->order < right->order ? -1 : 1;
	return (left->call != NULL) - (right->call != NULL);
}

static Span *
new_group(const Span *first)
{
	Span *group = palloc(sizeof(Span));

	*group = (Span){LANE_NONE, first->run, .start = first->start, .end = first->end};
	return group;
}

static void
join_group(Span *group, Span *part)
{
	group->parts = lappend(group->parts, part);
	group->end = Max(group->end, part->end);
	group->is_notable |= part->is_notable;
}

static List *
append_stretch(List *list, List *stretch)
{
	Span *group;
	int steps = 0;

	if (list_length(stretch) < SHORTEST_STRETCH)
		return list_concat(list, stretch);
	group = new_group(linitial(stretch));
	foreach_ptr(Span, part, stretch)
	{
		join_group(group, part);
		steps += part->is_step;
	}
	group->title = psprintf("%d %s", list_length(stretch),
							steps == list_length(stretch) ? "steps" : "entries");
	group->note = "without trouble";
	return lappend(list, group);
}

/* The ends of the list stay in sight, and so does what led up to something notable. */
static List *
fold(List *spans)
{
	List *folded = NIL;
	List *stretch = NIL;

	if (list_length(spans) <= LONGEST_UNFOLDED)
		return spans;
	for (int i = 0; i < list_length(spans); i++)
	{
		Span *span = list_nth(spans, i);

		if (i == 0 || i == list_length(spans) - 1 || span->is_notable ||
			((const Span *) list_nth(spans, i + 1))->is_notable)
		{
			folded = lappend(append_stretch(folded, stretch), span);
			stretch = NIL;
		}
		else
			stretch = lappend(stretch, span);
	}
	return folded;
}

static Span *
group_of_step(List **tree, const Span *first)
{
	const Step *step = first->step;
	Span *group;

	foreach_newest(Span, earlier, *tree)
	{
		if (earlier->step == step)
			return earlier;
	}
	group = new_group(first);
	group->is_step = true;
	group->step = step;
	group->title = psprintf("Step %s", step->plan->id);
	group->status = step_status_names[step->status];
	group->note = step->plan->title;
	group->is_notable = step->status != STEP_PASSED && step->status != STEP_COMPENSATED;
	*tree = lappend(*tree, group);
	return group;
}

static List *
gather(const List *spans)
{
	List *tree = NIL;

	foreach_ptr(Span, span, spans)
	{
		CHECK_FOR_INTERRUPTS();
		if (span->step)
			join_group(group_of_step(&tree, span), span);
		else
			tree = lappend(tree, span);
	}
	foreach_ptr(Span, span, tree)
		span->parts = fold(span->parts);
	return fold(tree);
}

static int64
add_lull(Timeline *timeline, TimestampTz start, TimestampTz end)
{
	Span *lull;

	if (end - start < SHORTEST_LULL)
		return 0;
	lull = palloc(sizeof(Span));
	*lull = (Span){LANE_WAIT, .start = start, .end = end};
	timeline->lulls = lappend(timeline->lulls, lull);
	return end - start;
}

/* Drawn to scale, a night's wait for a person would leave no room for the rest. */
static void
find_lulls(Timeline *timeline)
{
	TimestampTz busy_until = timeline->start;
	int64 busy = timeline->end - timeline->start;

	foreach_ptr(const Span, span, timeline->spans)
	{
		if (span->call == NULL || span->lane == LANE_WAIT)
			continue;
		busy -= add_lull(timeline, busy_until, span->start);
		busy_until = Max(busy_until, span->end);
	}
	busy -= add_lull(timeline, busy_until, timeline->end);
	timeline->drawn_lull = 1 + busy / Max(4, 2 * list_length(timeline->lulls));
}

Timeline *
timeline_build(const Family *family, TimestampTz now)
{
	const Run *first = linitial(family->runs);
	Timeline *timeline = palloc0(sizeof(Timeline));

	timeline->start = first->created_at;
	timeline->end = Max(first->finished_at ? first->finished_at : now, timeline->start + 1);
	foreach_ptr(const Run, run, family->runs)
	{
		CHECK_FOR_INTERRUPTS();
		add_run(timeline, run);
		add_events(timeline, run, family->events);
	}
	list_sort(timeline->spans, compare_spans);
	timeline->tree = gather(timeline->spans);
	find_lulls(timeline);
	return timeline;
}

static double
drawn_offset(const Timeline *timeline, TimestampTz time)
{
	double offset = (double) (time - timeline->start);

	foreach_ptr(const Span, lull, timeline->lulls)
	{
		int64 length = lull->end - lull->start;

		if (time > lull->start && length > timeline->drawn_lull)
			offset -= (double) (Min(time, lull->end) - lull->start) *
					  (1 - (double) timeline->drawn_lull / (double) length);
	}
	return offset;
}

double
timeline_position(const Timeline *timeline, TimestampTz time)
{
	time = Min(Max(time, timeline->start), timeline->end);
	return 100 * drawn_offset(timeline, time) / drawn_offset(timeline, timeline->end);
}
