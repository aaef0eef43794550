/*
 * row.c
 *		What every change to a row of the record has in common.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "fmgr.h"
#include "utils/fmgrprotos.h"

#include "apply/internal.h"
#include "util/fault.h"
#include "util/text.h"

void
apply_check_transition(const char *what, int64 id, const char *const *names, const int *transitions,
					   int from, int to)
{
	if (!(transitions[from] & TO(to)))
		elog(ERROR, "%s " INT64_FORMAT " cannot go from %s to %s", what, id, names[from],
			 names[to]);
	if (from != to)
		FAULT_AT_COMMIT("%s.%s.%s", what, names[from], names[to]);
}

void
apply_touch(Run *run, RowState *row, List **unsaved)
{
	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	if (!row->dirty)
		*unsaved = lappend(*unsaved, row);
	row->dirty = run->row.dirty = true;
	MemoryContextSwitchTo(caller);
}

const char *
apply_keep_text(Run *run, const char *text)
{
	return text ? MemoryContextStrdup(run->memory, text) : NULL;
}

const Json *
apply_keep_json(Run *run, const Json *json)
{
	MemoryContext caller = MemoryContextSwitchTo(run->memory);
	const Json *copy = json_copy(json);

	MemoryContextSwitchTo(caller);
	return copy;
}

void
apply_digest(Call *call)
{
	const Json *outcome;

	if (!call_is_action(call) || call_is_open(call))
		return;
	outcome = call->result ? call->result : json_new_string(call->reason);
	call->digest = hash_combine64(text_hash(call->name, json_hash(call->args)),
								  json_hash(outcome) + call->status) |
				   1;
}

void
apply_notes(Run *run, Call *call, const Json *args, const CallDetail *notes)
{
	bool has_new_args = args && !json_equal(args, call->args);
	MemoryContext caller = MemoryContextSwitchTo(run->memory);

	if (has_new_args)
		call->args = json_copy(args);
	if (call_detail_add(&call->detail, notes) || has_new_args)
		apply_touch(run, &call->row, &run->unsaved_calls);
	MemoryContextSwitchTo(caller);
}
