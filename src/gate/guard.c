/*
 * guard.c
 *		Users' own rules, as SQL functions.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "function/role.h"
#include "gate/guard.h"
#include "tool/tool.h"
#include "util/text.h"

List *
guards_for(const Run *run, const ToolDef *tool, GuardStage stage)
{
	List *guards = NIL;

	foreach_ptr(GuardDef, guard, definition_guards())
	{
		if (guard->stage == stage && (!guard->agent || text_equal(guard->agent, run->agent)) &&
			(guard->tools == NIL || (tool && names_contain(guard->tools, tool->name))))
			guards = lappend(guards, guard);
	}
	return guards;
}

bool
guards_cover(const Run *run, const ToolDef *tool)
{
	return guards_for(run, tool, GUARD_BEFORE) != NIL || guards_for(run, tool, GUARD_AFTER) != NIL;
}

/* With row_security off, a row that a policy would hide is an error instead of absent. */
static bool
guard_holds(const GuardDef *guard, const Json *named)
{
	int settings_level = NewGUCNestLevel();
	const Json *result;

	role_set("row_security", "off");
	result = tool_call_function(guard->function, guard->search_path, named, false);
	AtEOXact_GUC(false, settings_level);
	return json_is(result, JSON_KIND_BOOL) && result->boolean;
}

bool
guards_pass(const CallValues *values, GuardStage stage, GuardReport *report)
{
	List *guards = guards_for(values->run, values->tool, stage);
	const Json *named = guards ? value_for_helper(values) : NULL;

	foreach_ptr(const GuardDef, guard, guards)
	{
		bool holds;

		report->running = guard;
		holds = guard_holds(guard, named);
		report->running = NULL;
		if (holds || names_contain(report->asking, guard->name))
			continue;

		if (!guard->asks)
		{
			report->refusal =
				psprintf("Refused by guard \"%s\"%s%s", guard->name, guard->message ? ": " : ".",
						 guard->message ? guard->message : "");
			return false;
		}
		report->asking = lappend(report->asking, pstrdup(guard->name));
		report->reasons =
			lappend(report->reasons,
					psprintf("Guard \"%s\" asks for a decision%s%s", guard->name,
							 guard->message ? ": " : ".", guard->message ? guard->message : ""));
	}
	return true;
}

char *
guard_error_refusal(const GuardDef *guard, const ErrorData *error)
{
	bool hidden_rows = error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE;

	return psprintf("Refused by guard \"%s\": %s%s", guard->name, error->message,
					hidden_rows ? "\nHint: A guard must see every row. Make its function "
								  "SECURITY DEFINER, owned by a role that does."
								: "");
}
