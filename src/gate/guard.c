/*
 * guard.c
 *		Users' own rules, as SQL functions.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "function/function.h"
#include "function/role.h"
#include "gate/guard.h"
#include "isolation/fresh.h"
#include "tool/tool.h"
#include "util/shortage.h"
#include "util/subtransaction.h"
#include "util/text.h"

/* A call's record says only in its reason which guard refused it. */
#define REFUSED_BY "Refused by guard \"%s\""

List *
guards_for(const Run *run, const ToolDef *tool, GuardStage stage)
{
	List *guards = NIL;

	foreach_ptr(GuardDef, guard, definition_guards())
	{
		if (guard->stage == stage &&
			(!guard->agent || text_equal(guard->agent, run_ruling_agent(run))) &&
			(guard->tools == NIL || (tool && names_contain(guard->tools, tool->name))))
			guards = lappend(guards, guard);
	}
	return guards;
}

bool
guards_cover(const Run *run, const ToolDef *tool)
{
	foreach_ptr(
		const GuardDef, guard,
		list_concat(guards_for(run, tool, GUARD_BEFORE), guards_for(run, tool, GUARD_AFTER)))
	{
		if (!guard->logs)
			return true;
	}
	return false;
}

/* One call of a guard's function. */
typedef struct Asking
{
	const GuardDef *guard;
	const Json *values;
	Sight sight;
	bool holds;
} Asking;

/* With row_security off, a row that a policy would hide is an error instead of absent. */
static void
call_function(void *argument)
{
	Asking *asking = argument;
	int settings_level = NewGUCNestLevel();
	const Json *result;

	role_set("row_security", "off");
	result = tool_call_function(asking->guard->function, asking->guard->search_path, asking->values,
								false);
	AtEOXact_GUC(false, settings_level);
	asking->holds = json_is(result, JSON_KIND_BOOL) && result->boolean;
}

static void
ask_guard(void *asking)
{
	fresh_run(&((Asking *) asking)->sight, call_function, asking);
}

/* Returns whether the call may go on, which it may if the guard only wants a person. */
static bool
take_objection(const GuardDef *guard, GuardReport *report)
{
	const char *message = guard->message ? psprintf(": %s", guard->message) : ".";

	if (!guard->asks)
		report->refusal = psprintf(REFUSED_BY "%s", guard->name, message);
	else if (!names_contain(report->asking, guard->name))
	{
		report->asking = lappend(report->asking, pstrdup(guard->name));
		report->reasons = lappend(
			report->reasons, psprintf("Guard \"%s\" asks for a decision%s", guard->name, message));
	}
	return guard->asks;
}

/* A rule that is on trial must not stop live traffic, even if it is broken. */
static void
log_verdict(Asking *asking, GuardReport *report)
{
	const GuardDef *guard = asking->guard;
	ErrorData *error = subtransaction_try(ask_guard, asking);

	if (error && subtransaction_error_is_transient(error) && !error_is_codes_own(error))
		ReThrowError(error);
	if (error || !asking->holds)
		report->logged =
			json_set_string(report->logged ? report->logged : json_new_object(), guard->name,
							error			 ? text_clean(error->message, strlen(error->message))
							: guard->message ? guard->message
											 : "The guard does not hold.");
}

bool
guards_all_pass(const List *guards, const CallValues *values, GuardReport *report)
{
	const Json *named = guards ? value_for_helper(values) : NULL;

	foreach_ptr(const GuardDef, guard, guards)
	{
		Asking *asking = palloc(sizeof(Asking));

		*asking = (Asking){guard, named};
		if (guard->logs)
		{
			log_verdict(asking, report);
			continue;
		}
		report->running = guard;
		ask_guard(asking);
		report->running = NULL;

		if (asking->holds && guard->stage == GUARD_BEFORE)
			report->passes = lappend(report->passes, asking);
		else if (!asking->holds && !take_objection(guard, report))
			return false;
	}
	return true;
}

bool
guards_pass(const CallValues *values, GuardStage stage, GuardReport *report)
{
	return guards_all_pass(guards_for(values->run, values->tool, stage), values, report);
}

/* A guard whose function is gone may have read the goal, so it is asked, and will refuse. */
static bool
reads_goal(const GuardDef *guard)
{
	const Function *function = function_lookup(guard->function, NULL);

	foreach_ptr(const FunctionArgument, argument, function ? function->arguments : NIL)
	{
		if (strcmp(argument->name, "goal") == 0)
			return true;
	}
	return function == NULL;
}

bool
guards_pass_goal(const Run *run, GuardReport *report)
{
	List *guards = NIL;

	foreach_ptr(GuardDef, guard, guards_for(run, NULL, GUARD_START))
	{
		if (reads_goal(guard))
			guards = lappend(guards, guard);
	}
	return guards_all_pass(guards, &(CallValues){run}, report);
}

/* What the guard writes this time is undone.  Returns its error, unless that asks for a retry. */
static ErrorData *
repeat(Asking *again)
{
	ErrorData *error = subtransaction_try_and_undo(ask_guard, again);

	if (error && subtransaction_error_is_transient(error))
		ReThrowError(error);
	return error;
}

/*
 * A guard that writes, such as one that counts its calls, may refuse only because it has run
 * before.  To find out, it is run once more with the snapshot under which it passed.
 */
static bool
can_be_repeated(const Asking *first, CommandId first_write)
{
	Asking control = {first->guard, first->values, {first->sight.first_instant, first_write}};

	return !first->sight.has_written || (repeat(&control) == NULL && control.holds);
}

bool
guards_still_pass(CommandId first_write, GuardReport *report)
{
	foreach_ptr(const Asking, first, report->passes)
	{
		Asking again = {first->guard, first->values, {.hides_from = first_write}};
		ErrorData *error;
		bool objects;

		/* It read no table, or nothing has been committed since it did. */
		if (first->sight.first_instant == NULL || first->sight.first_instant == fresh_instant())
			continue;

		report->running = first->guard;
		error = repeat(&again);
		objects = (error || !again.holds) && can_be_repeated(first, first_write);
		if (objects && error)
			ReThrowError(error);
		report->running = NULL;

		if (objects && !take_objection(first->guard, report))
			return false;
	}
	return true;
}

char *
guard_error_refusal(const GuardDef *guard, const ErrorData *error)
{
	bool hidden_rows = error->sqlerrcode == ERRCODE_INSUFFICIENT_PRIVILEGE;

	return psprintf(REFUSED_BY ": %s%s", guard->name, error->message,
					hidden_rows ? "\nHint: A guard must see every row. Make its function "
								  "SECURITY DEFINER, owned by a role that does."
								: "");
}

bool
guard_gave_reason(const GuardDef *guard, const char *reason)
{
	return text_has_prefix(reason, psprintf(REFUSED_BY, guard->name));
}
