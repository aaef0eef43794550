/*
 * room.c
 *		Keeps the results of a turn, and of a run, to what an executor can hold in memory.
 */
#include "postgres.h"

#include "gate/room.h"
#include "media/attachment.h"
#include "util/settings.h"

#define BYTES(kilobytes) ((int64) (kilobytes) *1024)

int64
room_taken_by(const Outcome *outcome)
{
	int64 bytes = outcome->result ? (int64) json_footprint(outcome->result) : 0;

	foreach_ptr(const ResultFile, file, outcome->files)
		bytes += (int64) file->length;
	return bytes;
}

/* A call that was loaded from the record has not been measured, and its files are not in memory. */
static int64
bytes_of(Call *call)
{
	if (call->detail.result_bytes == 0 && call->result && call_is_action(call))
		call->detail.result_bytes = (int64) json_footprint(call->result);
	return call->detail.result_bytes;
}

/* A run's context reads count as one turn. */
static bool
is_of_same_turn(const Call *call, const Call *other)
{
	return call_is_action(other) && other->purpose == call->purpose &&
		   other->message_id == call->message_id;
}

/* Checks and recovery are few, and a run could not end without them. */
const char *
room_objection(const Run *run, const Call *call)
{
	int64 of_run = 0;
	int64 of_turn = 0;

	if (call->purpose != PURPOSE_ACT && call->purpose != PURPOSE_CONTEXT)
		return NULL;
	foreach_ptr(Call, other, run->calls)
	{
		int64 bytes = bytes_of(other);

		of_run += bytes;
		of_turn += bytes != 0 && is_of_same_turn(call, other) ? bytes : 0;
	}
	if (of_run >= BYTES(harness_max_run_result_kb))
		return psprintf(
			"The results of this run have reached %d kB (harness.max_run_result_size), so the call "
			"was not made. No more calls can be made: answer with what you have.",
			harness_max_run_result_kb);
	if (of_turn >= BYTES(harness_max_turn_result_kb))
		return psprintf(
			"The results of the calls before it have reached %d kB (harness.max_turn_result_size), so "
			"the call was not made. Ask for less at a time.",
			harness_max_turn_result_kb);
	return NULL;
}

size_t
room_for_reply(const Run *run, const Call *call)
{
	int reads = 0;

	foreach_ptr(const Call, other, call->detail.writes ? NIL : run_children(run, call->parent_id))
		reads += call_is_remote(other) && !other->detail.is_ordered && is_of_same_turn(call, other);
	if (reads <= 1 || call->purpose != PURPOSE_ACT)
		return BYTES(harness_max_result_kb);
	return Min(BYTES(harness_max_result_kb), BYTES(harness_max_turn_result_kb) / reads);
}

bool
room_is_shared(const Run *run, const Call *call)
{
	return (int64) room_for_reply(run, call) < BYTES(harness_max_result_kb);
}
