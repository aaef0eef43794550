/*
 * trace.c
 *		A run as OpenTelemetry spans, by the GenAI semantic conventions.
 *
 * A failed run can be retried, and then ends again.  A span that was sent
 * cannot be changed, so each try has its own span for the run and for each of
 * its steps, and only its own calls.  The events say where one try ends.
 *
 * Without content, a span holds names, ids, codes and numbers: no sentence that
 * a user, a model or a tool wrote, which includes error messages.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "definition/definition.h"
#include "endpoint/endpoint.h"
#include "endpoint/url.h"
#include "gate/approval.h"
#include "report/event.h"
#include "store/run.h"
#include "trace/content.h"
#include "trace/context.h"
#include "trace/span.h"
#include "trace/trace.h"
#include "util/text.h"

/* Of a try with more, the first and the last are sent. */
#define MAX_CALL_SPANS 2000

typedef struct StepSpan
{
	int64 step_id;
	const Event *began;
	const Event *ended;
	const char *span_id;
} StepSpan;

/* One try of a run. */
typedef struct Trace
{
	const Run *run;
	const Event *ending;
	TraceContext context;
	size_t content_limit; /* 0: no content */
	int retries;
	TimestampTz began_at;
	const char *span_id;
	List *events;	/* from its beginning to its ending */
	List *setbacks; /* those of them that announce another attempt of a call */
	List *steps;	/* of StepSpan */
	Json *spans;
} Trace;

static bool
is_setback(const Event *event)
{
	return strcmp(event->type, "model.retrying") == 0 ||
		   strcmp(event->type, "action.retrying") == 0;
}

static void
read_events(Trace *trace)
{
	trace->began_at = trace->run->created_at;
	foreach_ptr(Event, event, store_events_after(trace->run->id, 0))
	{
		if (event->id >= trace->ending->id)
			break;
		if (strcmp(event->type, "run.retried") == 0)
		{
			trace->retries++;
			trace->began_at = event->created_at;
			trace->events = trace->setbacks = NIL;
		}
		else if (is_setback(event))
			trace->setbacks = lappend(trace->setbacks, event);
		else
			trace->events = lappend(trace->events, event);
	}
}

static Json *
add_span(Trace *trace, SpanHead head)
{
	head.trace_id = trace->context.trace_id;
	head.flags = trace->context.flags;
	json_push(trace->spans, span_new(&head));
	attribute_int(llast(trace->spans->items), "harness.run.id", trace->run->id);
	return llast(trace->spans->items);
}

static const char *
as_content(const Trace *trace, const char *string)
{
	return string && trace->content_limit > 0 ? text_clip(string, trace->content_limit) : NULL;
}

static void
add_event(const Trace *trace, Json *span, const Event *event)
{
	Json *added = span_add_event(span, psprintf("harness.%s", event->type), event->created_at);

	if (added == NULL)
		return;
	attribute_string(added, "harness.reason_code", json_get_string(event->data, "reason_code"));
	attribute_string(added, "harness.reason",
					 as_content(trace, json_get_string(event->data, "error")));
}

static void
describe_owner(Json *span, const Run *run)
{
	if (run->agent != NULL)
	{
		attribute_string(span, "gen_ai.operation.name", "invoke_agent");
		attribute_string(span, "gen_ai.provider.name", "harness");
		attribute_string(span, "gen_ai.agent.name", run->agent);
		attribute_string(span, "gen_ai.agent.version", psprintf(INT64_FORMAT, run->agent_version));
		attribute_string(span, "gen_ai.conversation.id", run->thread_id);
	}
	attribute_string(span, "user.id", run->user_id);
	attribute_string(span, "harness.tenant.id", run->tenant_id);
	attribute_string(span, "harness.task.id", run->task_id);
	attribute_string(span, "harness.role", run->role);
}

static Json *
add_run(Trace *trace)
{
	const Run *run = trace->run;
	const char *status = json_get_string(trace->ending->data, "status");
	const char *code = json_get_string(trace->ending->data, "reason_code");
	bool is_last_try = run->finished_at == trace->ending->created_at;
	Json *span = add_span(trace, (SpanHead){.span_id = trace->span_id,
											.parent_span_id = trace->context.parent_span_id,
											.name = run_has_model(run)
														? psprintf("invoke_agent %s", run->agent)
													: run->undoes != 0 ? "undo"
																	   : "call_tool",
											.kind = SPAN_INTERNAL,
											.start = trace->began_at,
											.end = trace->ending->created_at});

	describe_owner(span, run);
	attribute_int(span, "harness.run.retries", trace->retries);
	attribute_string(span, "harness.status", status);
	attribute_string(span, "harness.reason_code", code);
	if (text_equal(status, "failed"))
		span_fail(span, code ? code : status, as_content(trace, is_last_try ? run->reason : NULL));
	if (trace->content_limit > 0)
		trace_content_of_run(span, run, is_last_try, trace->content_limit);

	/* The others are about a step or a call, which has a span. */
	foreach_ptr(const Event, event, trace->events)
	{
		if (!text_has_prefix(event->type, "step.") && !text_has_prefix(event->type, "action.") &&
			!text_has_prefix(event->type, "approval.") && !text_has_prefix(event->type, "check."))
			add_event(trace, span, event);
	}
	return span;
}

static StepSpan *
find_step(const Trace *trace, int64 step_id)
{
	foreach_ptr(StepSpan, step, trace->steps)
	{
		if (step->step_id == step_id)
			return step;
	}
	return NULL;
}

/* A step's row shows only its last try, and the time at which it was undone. */
static void
find_steps(Trace *trace)
{
	foreach_ptr(const Event, event, trace->events)
	{
		int64 id =
			text_has_prefix(event->type, "step.") ? json_get_int(event->data, "step_id", 0) : 0;
		StepSpan *step = id ? find_step(trace, id) : NULL;

		if (step != NULL && step->ended == NULL)
			step->ended = event;
		else if (step == NULL && strcmp(event->type, "step.running") == 0)
		{
			step = palloc(sizeof(StepSpan));
			*step = (StepSpan){id, event, NULL, trace_step_span_id(trace->run, id, trace->retries)};
			trace->steps = lappend(trace->steps, step);
		}
	}
}

static void
add_step(Trace *trace, const StepSpan *step)
{
	const Event *ended = step->ended ? step->ended : trace->ending;
	const char *status = strchr(ended->type, '.') + 1;
	const Step *row = run_step(trace->run, step->step_id);
	Json *span = add_span(
		trace, (SpanHead){.span_id = step->span_id,
						  .parent_span_id = trace->span_id,
						  .name = psprintf("step %s", json_get_string(step->began->data, "key")),
						  .kind = SPAN_INTERNAL,
						  .start = step->began->created_at,
						  .end = ended->created_at});

	attribute_int(span, "harness.step.id", step->step_id);
	attribute_string(span, "harness.step.title",
					 as_content(trace, json_get_string(row->spec, "step")));
	attribute_string(span, "harness.status", status);
	if (strcmp(status, "failed") == 0)
		span_fail(span, status, NULL);
}

/* A run without a plan has one step, whose span would say nothing. */
static bool
has_plan(const Run *run)
{
	return run_has_model(run) &&
		   (json_get(run->contract_json, "plan") || list_length(run->steps) > 1);
}

/* The record does not keep where a call went, so this is the model as it is defined now. */
static void
describe_provider(Json *span, const ModelDef *model)
{
	const char *problem;
	const Endpoint *endpoint =
		model && model->server ? endpoint_find(model->server, &problem) : NULL;

	if (endpoint == NULL)
	{
		attribute_string(span, "gen_ai.provider.name",
						 model && !model->server ? "harness" : "unknown");
		return;
	}
	attribute_string(span, "gen_ai.provider.name", endpoint->provider);
	attribute_string(span, "server.address", url_checked_host("url", endpoint->url));
	attribute_int(span, "server.port", url_port(endpoint->url));
}

static const char *
provider_model(const Call *call)
{
	const ModelDef *model = definition_model(call->name);

	return model && model->model ? model->model : call->name;
}

static void
describe_model_call(Json *span, const Run *run, const Call *call)
{
	attribute_string(span, "gen_ai.operation.name", "chat");
	describe_provider(span, definition_model(call->name));
	attribute_string(span, "gen_ai.request.model", provider_model(call));
	attribute_string(span, "gen_ai.conversation.id", run->thread_id);
	attribute_string_array(span, "gen_ai.response.finish_reasons",
						   finish_names[call->detail.finish]);
	attribute_int(span, "gen_ai.usage.input_tokens", call->input_tokens);
	attribute_int(span, "gen_ai.usage.output_tokens", call->output_tokens);
	if (call->cached_tokens > 0)
		attribute_int(span, "gen_ai.usage.cache_read.input_tokens", call->cached_tokens);
	if (call->cache_write_tokens > 0)
	{
		/* Instrumentations disagree on the name. */
		attribute_int(span, "gen_ai.usage.cache_write.input_tokens", call->cache_write_tokens);
		attribute_int(span, "gen_ai.usage.cache_creation.input_tokens", call->cache_write_tokens);
	}
	attribute_string(span, "harness.request_id", call->detail.request_id);
	attribute_string(span, "harness.model", call->name);
}

static void
describe_action(Json *span, const Run *run, const Call *call)
{
	attribute_string(span, "gen_ai.operation.name", "execute_tool");
	attribute_string(span, "gen_ai.tool.name", text_clip(call->name, MAX_NAME_BYTES));
	attribute_string(span, "gen_ai.tool.call.id", trace_tool_call_id(run, call));
	attribute_string(span, "gen_ai.tool.type", call_is_remote(call) ? "extension" : "function");
}

static void
describe_wait(Json *span, const Call *call)
{
	attribute_string(span, "harness.approval.risk_tier", call->detail.risk_tier);
	attribute_string(span, "harness.approval.decided_by", call->detail.decided_by);
}

static const char *
call_span_name(const Call *call)
{
	if (call_is_action(call))
		return psprintf("execute_tool %s", call->name);
	switch (call->kind)
	{
		case CALL_MODEL:
			return psprintf("chat %s", provider_model(call));
		case CALL_PERSON:
			return psprintf("wait %s", matter_names[call->detail.matter]);
		case CALL_CHILD:
			return psprintf("delegate %s", call->name);
		case CALL_SQL:
		case CALL_BUILTIN:
		case CALL_HTTP:
		case CALL_MCP:
		case CALL_HOOK:
			break;
	}
	if (call->purpose == PURPOSE_CHECK && call->name != NULL)
		return psprintf("check %s", call->name);
	return call_purpose_names[call->purpose];
}

/* A call that ends after its step, such as a compensation, goes under the run's span. */
static const char *
parent_of_call(const Trace *trace, const Call *call)
{
	const StepSpan *step = find_step(trace, call->step_id);

	if (step == NULL || (step->ended && call->finished_at > step->ended->created_at))
		return trace->span_id;
	return step->span_id;
}

static void
describe_outcome(const Trace *trace, Json *span, const Call *call)
{
	const char *status =
		call->kind == CALL_PERSON ? approval_status_name(call) : call_status_names[call->status];

	attribute_string(span, "harness.status", status);
	attribute_string(span, "harness.reason_code", call->reason_code);
	if (call->verdict != VERDICT_NONE)
		attribute_string(span, "harness.check.verdict", verdict_names[call->verdict]);
	if (call->attempts > 1)
		attribute_int(span, "harness.call.attempts", call->attempts);
	attribute_amount(span, "harness.cost", call->cost);

	/* A person who says no has not failed; the action that was refused has. */
	if (call->status == CALL_FAILED || call->status == CALL_BLOCKED ||
		(call->status == CALL_REJECTED && call->kind != CALL_PERSON))
		span_fail(span, call->reason_code ? call->reason_code : status,
				  as_content(trace, call->reason));

	foreach_ptr(const Event, event, trace->setbacks)
	{
		if (json_get_int(event->data, call->kind == CALL_MODEL ? "model_call_id" : "action_id",
						 0) == call->id)
			add_event(trace, span, event);
	}
}

/*
 * A tool's span leaves out the wait for its approval, which stands before it.
 * The start of a SQL tool that failed was rolled back with it, so that span
 * begins when the call could first have been made.
 */
static TimestampTz
start_of_call(const Run *run, const Call *call)
{
	const Call *approval;

	if (call->started_at != 0)
		return call->started_at;
	if (!call_is_action(call))
		return call->created_at;
	if (call->status != CALL_FAILED)
		return call->finished_at;
	approval = run_last_child(run, call, PURPOSE_APPROVE);
	return approval && approval->finished_at ? approval->finished_at : call->created_at;
}

static void
add_call(Trace *trace, const Call *call)
{
	const Run *run = trace->run;
	Json *span =
		add_span(trace, (SpanHead){.span_id = trace_call_span_id(run, call->id),
								   .parent_span_id = parent_of_call(trace, call),
								   .name = call_span_name(call),
								   .kind = call->kind == CALL_MODEL ? SPAN_CLIENT : SPAN_INTERNAL,
								   .start = start_of_call(run, call),
								   .end = call->finished_at});

	attribute_int(span, "harness.call.id", call->id);
	attribute_string(span, "harness.call.kind", call_kind_names[call->kind]);
	attribute_string(span, "harness.call.purpose", call_purpose_names[call->purpose]);
	if (call->kind == CALL_MODEL)
		describe_model_call(span, run, call);
	else if (call_is_action(call))
		describe_action(span, run, call);
	else if (call->kind == CALL_PERSON)
		describe_wait(span, call);
	describe_outcome(trace, span, call);
	if (trace->content_limit > 0)
		trace_content_of_call(span, run, call, trace->content_limit);
}

/* Returns how many were left out. */
static int
add_calls(Trace *trace)
{
	List *calls = NIL;
	int position = 0;
	int surplus;

	foreach_ptr(Call, call, trace->run->calls)
	{
		if (call->created_at <= trace->ending->created_at && call->finished_at != 0 &&
			(trace->retries == 0 || call->created_at >= trace->began_at))
			calls = lappend(calls, call);
	}
	surplus = Max(list_length(calls) - MAX_CALL_SPANS, 0);
	foreach_ptr(const Call, call, calls)
	{
		CHECK_FOR_INTERRUPTS();
		if (position < MAX_CALL_SPANS / 2 || position >= MAX_CALL_SPANS / 2 + surplus)
			add_call(trace, call);
		position++;
	}
	return surplus;
}

Json *
trace_export(const Run *run, const Event *ending, bool with_content)
{
	Trace trace = {.run = run, .ending = ending, .spans = json_new_array()};
	Json *run_span;
	int left_out;

	if (!event_ends_run(ending))
		return NULL;
	trace.context = trace_context(run);
	if (!(trace.context.flags & TRACE_SAMPLED))
		return NULL;
	trace.content_limit = with_content ? trace_content_limit(run) : 0;
	read_events(&trace);
	trace.span_id = trace_run_span_id(run, trace.retries);

	run_span = add_run(&trace);
	if (has_plan(run))
		find_steps(&trace);
	foreach_ptr(const StepSpan, step, trace.steps)
		add_step(&trace, step);
	left_out = add_calls(&trace);
	if (left_out > 0)
		attribute_int(run_span, "harness.run.omitted_calls", left_out);
	return span_export(trace.spans);
}
