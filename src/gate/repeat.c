/*
 * repeat.c
 *		Keeps one intent from becoming two writes, or two questions.
 *
 * Models repeat themselves, most of all when a result does not say what they expect.
 * So the same call is taken for the same intent, until a person has written.
 */
#include "postgres.h"

#include "gate/passage.h"
#include "tool/tool.h"
#include "util/ids.h"
#include "util/subtransaction.h"
#include "util/text.h"

#define MAX_RESULT_BYTES 2000

/* As the tool would receive them: 50 is 50.00, and a default is its value. */
static const Json *
received(const ToolDef *tool, const Json *args)
{
	return tool_normal_arguments(tool, tool_whole_arguments(tool, args));
}

typedef struct Comparison
{
	const CallValues *values;
	const Json *earlier;
	bool is_same;
} Comparison;

static void
compare(void *argument)
{
	Comparison *comparison = argument;
	const ToolDef *tool = comparison->values->tool;

	comparison->is_same =
		json_equal(received(tool, comparison->values->args), received(tool, comparison->earlier));
}

/* No type reads two different numbers as one, but for rounding.  That spares most conversions. */
static bool
differ_in_a_number(const Json *a, const Json *b)
{
	json_foreach(value, a)
	{
		const Json *other = json_get(b, json_key(value, a));

		if (value->kind == JSON_KIND_NUMBER && json_is(other, JSON_KIND_NUMBER) &&
			!json_equal(value, other))
			return true;
	}
	return false;
}

/* A remote tool's schema says what its server takes for an argument that is left out. */
static const Json *
with_schema_defaults(const ToolDef *tool, const Json *args)
{
	const Json *properties = json_get(tool->input_schema, "properties");
	Json *filled = json_copy(args);

	json_foreach(property, properties)
	{
		const char *name = json_key(property, properties);

		if (json_get(property, "default") && !json_member(args, name))
			json_set(filled, name, json_get(property, "default"));
	}
	return filled;
}

/* The earlier arguments may be of another version of the tool, and fail to convert. */
bool
repeat_has_arguments(const CallValues *values, const Json *earlier)
{
	Comparison comparison = {values, earlier};
	ErrorData *error;

	if (json_equal(values->args, earlier))
		return true;
	if (values->tool->kind != TOOL_SQL)
		return json_equal(with_schema_defaults(values->tool, values->args),
						  with_schema_defaults(values->tool, earlier));
	if (differ_in_a_number(values->args, earlier))
		return false;
	error = subtransaction_try(compare, &comparison);
	if (error && subtransaction_error_is_transient(error))
		ReThrowError(error);
	return comparison.is_same;
}

/* The run's other calls since a person last wrote to it, newest first. */
static List *
calls_since_a_person(const Run *run, const Call *call)
{
	List *calls = NIL;

	foreach_newest(Call, other, run->calls)
	{
		if (other->id <= run->heard_after ||
			(other->purpose == PURPOSE_ASK && other->status == CALL_CONFIRMED))
			break;
		if (other != call)
			calls = lappend(calls, other);
	}
	return calls;
}

static const Call *
rejection_of_same(const Passage *passage, const List *earlier)
{
	const Run *run = passage->gate->run;

	foreach_ptr(const Call, other, earlier)
	{
		if (other->id > run->retried_after && other->status == CALL_REJECTED &&
			call_is_action(other) && text_equal(other->reason_code, "rejected") &&
			strcmp(other->name, passage->values.tool->name) == 0 &&
			repeat_has_arguments(&passage->values, other->args))
			return other;
	}
	return NULL;
}

/* The tool's latest write, by the run or by one of its children. */
typedef struct Write
{
	int64 id;
	const Json *args; /* NULL if there is none, or it was undone */
	const Json *result;
	bool is_withheld;
} Write;

static Write
latest_write(const List *earlier, const char *tool)
{
	List *undone = NIL;

	foreach_ptr(const Call, other, earlier)
	{
		bool has_written = other->wrote || json_length(other->detail.effects) > 0;

		if (other->detail.settled == RESOLUTION_COMPENSATED)
			undone = ids_append(undone, call_recovered_action(other));
		if (other->purpose != PURPOSE_ACT || !has_written)
			continue;
		if (call_is_action(other) && strcmp(other->name, tool) == 0)
			return (Write){other->id, other->status == CALL_CONFIRMED ? other->args : NULL,
						   other->result, other->detail.withheld};

		foreach_newest(const Json, effect, json_items(other->detail.effects))
		{
			int64 id = json_get_int(effect, "action", 0);

			if (text_equal(json_get_string(effect, "tool"), tool))
				return (Write){id, ids_contain(undone, id) ? NULL : json_get(effect, "args"),
							   json_get(effect, "result"), json_get_bool(effect, "withheld")};
		}
	}
	return (Write){0};
}

/* Only a later reply can insist: within one, the model has not been told yet. */
static bool
was_told(const Call *call, const List *earlier, int64 write_id)
{
	foreach_ptr(const Call, other, earlier)
	{
		if (other->detail.repeats == write_id && other->parent_id != call->parent_id)
			return true;
	}
	return false;
}

static char *
describe_duplicate(const Write *write)
{
	const char *result = "";

	if (write->result && write->result->kind != JSON_KIND_NULL && !write->is_withheld)
		result = psprintf(" Its result was: %s",
						  text_clip(json_display(write->result), MAX_RESULT_BYTES));
	return psprintf("This call has already been made, and succeeded. It was not made again.%s",
					result);
}

bool
repeat_is_allowed(Passage *passage)
{
	Gate *gate = passage->gate;
	const ToolDef *tool = passage->values.tool;
	const Call *rejected;
	List *earlier;
	Write write;

	if (gate->call->purpose != PURPOSE_ACT || (tool->kind == TOOL_BUILTIN && !tool->reversible))
		return true;
	earlier = calls_since_a_person(gate->run, gate->call);

	/* An approver's edit may well arrive at arguments that were rejected before. */
	rejected = gate->approval ? NULL : rejection_of_same(passage, earlier);
	if (rejected)
		return passage_end(gate, CALL_REJECTED, "rejected", rejected->reason);

	write = tool->repeatable ? (Write){0} : latest_write(earlier, tool->name);
	if (write.args == NULL || !repeat_has_arguments(&passage->values, write.args))
		return true;

	if (was_told(gate->call, earlier, write.id) ||
		run_last_child(gate->run, gate->call, PURPOSE_APPROVE))
	{
		gate->guards.asking = lappend(gate->guards.asking, "a repeat");
		gate->guards.reasons = lappend(
			gate->guards.reasons,
			psprintf("It repeats action " INT64_FORMAT ", which was made and stands.", write.id));
		return true;
	}
	gate->notes.repeats = write.id;
	return passage_end(gate, CALL_BLOCKED, "duplicate", describe_duplicate(&write));
}
