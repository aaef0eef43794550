/*
 * repeat.c
 *		Keeps one intent from becoming two writes, or two questions.
 *
 * Models repeat themselves, most of all when a result does not say what they expect.
 * So the same call is taken for the same intent, until a person has written.
 * That holds across a run and its child runs too; see relatives.c.
 */
#include "postgres.h"

#include "gate/binding.h"
#include "gate/family_index.h"
#include "gate/passage.h"
#include "gate/relatives.h"
#include "tool/tool.h"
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
rejection_of_same(const Passage *passage, const List *earlier, const List *of_relatives)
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
	foreach_ptr(const RelativesCall, other, of_relatives)
	{
		if (other->call->status == CALL_REJECTED &&
			repeat_has_arguments(&passage->values, other->call->args))
			return other->call;
	}
	return NULL;
}

/* The run's latest write of the tool, unless that was undone or a child has made one since. */
static const Call *
latest_write(const List *earlier, const char *tool)
{
	foreach_ptr(const Call, other, earlier)
	{
		if (other->purpose != PURPOSE_ACT ||
			(!other->wrote && json_length(other->detail.effects) == 0))
			continue;
		if (call_is_action(other) && strcmp(other->name, tool) == 0)
			return other->status == CALL_CONFIRMED ? other : NULL;

		json_foreach(effect, other->detail.effects)
		{
			if (text_equal(json_get_string(effect, "tool"), tool))
				return NULL;
		}
	}
	return NULL;
}

/* A write that the call would repeat. */
typedef struct Write
{
	const Run *run;
	const Call *call; /* NULL if there is none */
	bool is_followed; /* by another write of the tool */
} Write;

static Write
own_write(const Passage *passage, const List *earlier)
{
	const Run *run = passage->gate->run;
	const char *tool = passage->values.tool->name;
	const Call *latest = latest_write(earlier, tool);

	/* Child runs work side by side, so an equal one may not have ended yet. */
	foreach_ptr(const Call, other, earlier)
	{
		if (other->kind == CALL_CHILD && other->status == CALL_ATTEMPTED && call_is_action(other) &&
			strcmp(other->name, tool) == 0 && repeat_has_arguments(&passage->values, other->args))
			return (Write){run, other};
	}
	return (Write){run,
				   latest && repeat_has_arguments(&passage->values, latest->args) ? latest : NULL};
}

/*
 * A model that goes back to its own earlier arguments knows that it does.  It has not seen
 * another run's writes, so each of those counts, whatever came after it.
 */
static Write
relatives_write(const Passage *passage, const List *earlier, const List *of_relatives)
{
	const Gate *gate = passage->gate;
	const Call *own = latest_write(earlier, passage->values.tool->name);
	bool is_followed = false;

	foreach_ptr(const RelativesCall, other, of_relatives)
	{
		Need need;

		if (other->call->status == CALL_REJECTED)
			continue;
		if (!repeat_has_arguments(&passage->values, other->call->args))
		{
			is_followed = true;
			continue;
		}

		/* Whoever accepted a plan that lists the call for this step too meant both. */
		need = consent_need(gate, passage->values.tool);
		need.callee = approval_callee(passage->values.tool);
		need.binding = binding_of(passage->values.tool);
		if (approval_by_plan(gate->run, gate->call, passage->values.args, &need))
			break;
		return (Write){other->run, other->call, is_followed || (own && own->id > other->call->id)};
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

/* Another run's result was read with its role's rights, and passed only its guards. */
static bool
may_show_result(const Passage *passage, const Write *write)
{
	const Run *run = passage->gate->run;
	const Json *result = write->call->result;

	return result && result->kind != JSON_KIND_NULL && !write->call->detail.withheld &&
		   (write->run == run || (write->run->role_id == run->role_id &&
								  guards_for(run, passage->values.tool, GUARD_AFTER) == NIL));
}

static char *
describe_duplicate(const Passage *passage, const Write *write)
{
	const char *by = write->run == passage->gate->run ? "" : " by another agent on this task";
	const char *since =
		write->is_followed
			? " The tool has since been called with other arguments. If this call is needed once more, make it again, and a person will decide."
			: "";
	const char *result = "";

	if (call_is_open(write->call))
		return psprintf(
			"The same call is already being made%s, and has no result yet. It was not made again.",
			by);
	if (may_show_result(passage, write))
		result = psprintf(" Its result was: %s",
						  text_clip(json_display(write->call->result), MAX_RESULT_BYTES));
	return psprintf("This call has already been made%s, and succeeded. It was not made again.%s%s",
					by, since, result);
}

bool
repeat_is_allowed(Passage *passage)
{
	Gate *gate = passage->gate;
	const ToolDef *tool = passage->values.tool;
	const Call *rejected;
	bool may_write;
	List *earlier;
	List *of_relatives = NIL;
	Write write;

	if (gate->call->purpose != PURPOSE_ACT || (tool->kind == TOOL_BUILTIN && !tool->reversible))
		return true;
	earlier = calls_since_a_person(gate->run, gate->call);

	/* A read that asks nobody is neither a write nor a question, so it is spared the look-up. */
	may_write = relatives_may_write(tool);
	if ((may_write || tool->risk > RISK_LOW || guards_cover(gate->run, tool)) &&
		relatives_exist(gate->run) && !family_index_rules_out(&passage->values))
		of_relatives = relatives_calls(gate->run, gate->call);

	/* An approver's edit may well arrive at arguments that were rejected before. */
	rejected = gate->approval ? NULL : rejection_of_same(passage, earlier, of_relatives);
	if (rejected)
		return passage_end(gate, CALL_REJECTED, "rejected", rejected->reason);

	if (tool->repeatable || !may_write)
		return true;
	write = own_write(passage, earlier);
	if (write.call == NULL)
		write = relatives_write(passage, earlier, of_relatives);
	if (write.call == NULL)
		return true;

	if (was_told(gate->call, earlier, write.call->id) ||
		run_last_child(gate->run, gate->call, PURPOSE_APPROVE))
	{
		gate->guards.asking = lappend(gate->guards.asking, "a repeat");
		gate->guards.reasons = lappend(
			gate->guards.reasons,
			psprintf("It repeats action " INT64_FORMAT ", which %s.", write.call->id,
					 call_is_open(write.call) ? "has no outcome yet" : "was made and stands"));
		return true;
	}
	gate->notes.repeats = write.call->id;
	return passage_end(gate, CALL_BLOCKED, "duplicate", describe_duplicate(passage, &write));
}
