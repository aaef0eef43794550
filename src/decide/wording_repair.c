/*
 * wording_repair.c
 *		What a model is told when its answer or plan has failed a check.
 *
 * A model does what the last sentence asks.  Told to write its answer anew, it changes
 * only its words, which cannot mend a row.  So that sentence depends on what failed.
 */
#include "postgres.h"

#include "decide/excerpt.h"
#include "decide/internal.h"
#include "decide/prerequisite.h"
#include "decide/wording.h"
#include "tool/tool.h"
#include "util/text.h"

#define MOST_TOOLS_NAMED 5

/* What can make a failed check pass.  If several failed, the last of these that applies wins. */
typedef enum Remedy
{
	REMEDY_TEXT,
	REMEDY_EITHER,
	REMEDY_CALLS
} Remedy;

static Remedy
remedy_for(const Requirement *required)
{
	if (criterion_reads_only_data(required->criterion))
		return REMEDY_CALLS;
	return required->criterion->kind < CRITERION_FUNCTION ? REMEDY_TEXT : REMEDY_EITHER;
}

/* A bare "false" adds nothing to the news that a check failed. */
static char *
describe_failure(const Situation *situation, const Call *check)
{
	const char *criterion =
		check->detail.criterion ? check->detail.criterion : "A person must accept the plan";

	if (call_checks_claim(check))
		return psprintf("- %s\n  These calls did not succeed:\n%s", criterion,
						wording_unmade(check, situation_page_tokens(situation) / 2));
	if (check->status != CALL_CONFIRMED)
		return psprintf("- %s\n  Evidence: %s", criterion, call_shown_reason(check));
	if (json_is(json_get(check->result, "returned"), JSON_KIND_BOOL))
		return psprintf("- %s", criterion);
	return psprintf("- %s\n  Evidence: %s", criterion, json_display(call_shown_result(check)));
}

char *
wording_failed_checks(const Situation *situation, const List *failed)
{
	List *lines = NIL;

	foreach_ptr(const Call, check, failed)
		lines = lappend(lines, describe_failure(situation, check));
	return excerpt_lines(lines, situation_page_tokens(situation));
}

/* A long list of names is no help. */
static char *
call_to_make(const List *tools)
{
	List *names = NIL;

	foreach_ptr(const ToolDef, tool, tools)
	{
		if (tool_writes(tool))
			names = lappend(names, unconstify(char *, tool->name));
	}
	return names && list_length(names) <= MOST_TOOLS_NAMED
			   ? psprintf("a call of %s", names_join(names, " or "))
			   : "a tool call";
}

static const char *
what_to_do(const Situation *situation, const Step *step, const List *failed)
{
	List *tools = prerequisites_ready_tools(situation->run, step);
	List *requirements = step ? requirements_of_step(situation, step) : NIL;
	Remedy remedy = REMEDY_TEXT;

	foreach_ptr(const Call, check, step ? failed : NIL)
		remedy = Max(remedy, remedy_for(list_nth(requirements, (int) check->ordinal)));
	if (remedy == REMEDY_TEXT || (tools == NIL && step->plan->agent == NULL))
		return psprintf(
			"Mend only these, and leave the rest as it is. Write the whole %s anew, changed so that it passes them.",
			step ? "answer" : "plan");
	if (remedy == REMEDY_EITHER)
		return "If something is still to be done, reply with nothing but the tool call that does it. If only the answer is wrong, write the whole answer anew.";
	return psprintf(
		"Only a tool call can change the data. Do not write an answer yet. Reply with nothing but %s. Only if it cannot be done, say why.",
		call_to_make(step->plan->agent ? NIL : tools));
}

/* A model is not invited to get round a person. */
static char *
claim_repair(const Situation *situation, const Call *check)
{
	bool may_try_again = false;

	json_foreach(write, check->args)
		may_try_again |=
			!text_equal(json_get_string(write, "status"), call_status_names[CALL_REJECTED]);
	return psprintf(
		"Your answer says that this was done, but the call did not succeed:\n%s\n\nDo not repeat that answer. %s",
		wording_unmade(check, situation_page_tokens(situation)),
		may_try_again
			? "Reply with nothing but a corrected tool call. Only if it cannot be done, say that it was not done, and why."
			: "Say that it was not done, and why.");
}

char *
wording_repair(const Situation *situation, const Step *step, const List *failed)
{
	if (list_length(failed) == 1 && call_checks_claim(linitial(failed)))
		return claim_repair(situation, linitial(failed));
	return psprintf("These checks failed:\n%s\n\n%s", wording_failed_checks(situation, failed),
					what_to_do(situation, step, failed));
}
