/*
 * family_index.c
 *		Tells, without reading a family, that none of its other runs has made a call.
 */
#include "postgres.h"

#include "gate/family_index.h"
#include "gate/relatives.h"
#include "store/performed.h"
#include "tool/tool.h"
#include "util/amount.h"
#include "util/ids.h"

/* 0 for a value that is not filed. */
static int64
key_of_argument(const Run *run, const char *tool, const char *name, const Json *value)
{
	const char *text = json_is(value, JSON_KIND_NUMBER) ? amount_text(json_as_numeric(value))
														: json_as_string(value);

	return text ? performed_key(
					  psprintf("#" INT64_FORMAT " %s %s %s", run->root_id, tool, name, text))
				: 0;
}

/* A family that an earlier release began has nothing under this key, and is not filed whole. */
static int64
key_of_family(const Run *run)
{
	return performed_key(psprintf("#" INT64_FORMAT, run->root_id));
}

static void
file_under(const Call *call, const List *keys)
{
	performed_file(&(PerformedCall){call->run_id, call->id, call->created_at}, keys);
}

static bool
could_be_repeated(const Call *call)
{
	return call_is_action(call) && call->purpose == PURPOSE_ACT &&
		   (call->wrote || call->detail.effects || call->status == CALL_REJECTED ||
			(call_is_open(call) && call->status != CALL_INTENDED));
}

static void
file_arguments(const Run *run, const Call *call)
{
	List *keys = NIL;

	json_foreach(value, json_is(call->args, JSON_KIND_OBJECT) ? call->args : NULL)
	{
		int64 key = key_of_argument(run, call->name, json_key(value, call->args), value);

		if (key != 0)
			keys = ids_append(keys, key);
	}
	file_under(call, keys);
}

static bool
founds_family(const Run *run, const Call *call)
{
	if (call->kind != CALL_CHILD || call->status != CALL_ATTEMPTED || run->parent_call_id != 0)
		return false;
	foreach_ptr(const Call, other, run->calls)
	{
		if (other != call && other->kind == CALL_CHILD && other->detail.run_id != 0)
			return false;
	}
	return true;
}

/* Most runs never have a child, so a run's calls are filed only once it has one. */
void
family_index_note(const Run *run, const Call *call)
{
	if (founds_family(run, call))
	{
		foreach_ptr(const Call, other, run->calls)
		{
			if (could_be_repeated(other))
				file_arguments(run, other);
		}
		if (run->id == run->root_id)
			file_under(call, ids_append(NIL, key_of_family(run)));
	}
	else if (could_be_repeated(call) && relatives_exist(run))
		file_arguments(run, call);
}

bool
family_index_rules_out(const CallValues *values)
{
	const Run *run = values->run;

	foreach_ptr(const char, name, tool_plain_arguments(values->tool))
	{
		int64 key = key_of_argument(run, values->tool->name, name, json_get(values->args, name));

		if (key != 0 && !performed_is_filed(key, run->id))
			return performed_is_filed(key_of_family(run), 0);
	}
	return false;
}
