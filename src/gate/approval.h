/*
 * approval.h
 *		What is asked of a person, who may decide it, and what a decision covers.
 */
#ifndef HARNESS_APPROVAL_H
#define HARNESS_APPROVAL_H

#include "definition/definition.h"
#include "store/record.h"

/* What a call needs before it may be made. */
typedef struct Need
{
	Risk risk;
	const char *approver;
	List *objectors; /* the guards, or the judge, that asked for a person */
	List *reasons;
	const char *callee;	 /* see approval_callee() */
	const char *binding; /* see binding_of() */
} Need;

/* What stands behind a tool's name.  An approval does not pass to anything else of that name. */
extern const char *approval_callee(const ToolDef *tool);

/* A draft of a call on a person.   */
extern Call *approval_draft(CallPurpose purpose, Matter matter, Risk risk, const char *request,
							const char *reason);

/* The same, for a tool's call or a run's input. */
extern Call *approval_draft_for(const Run *run, const Call *call, const ToolDef *tool,
								const Json *args, const Need *need);

/* The same again, to be shown with what the user has written since. */
extern Call *approval_draft_again(const Call *approval);
extern void approval_add_words(Call *draft, const char *text);

/* Is the call an approval of something that the run's user could have a change of mind about? */
extern bool approval_heeds_user(const Run *run, const Call *call);

/* A confirmation is the approval that is asked of the run's own user. */
extern bool approval_is_confirmation(const Call *approval);
extern const Call *approval_last_confirmation(const Run *run, const Call *call);

/* Was the approval given knowing all that the call needs now? */
extern bool approval_covers(const Call *approval, const Need *need);

/* Did whoever accepted the plan also approve this call, and has it not been made yet? */
extern bool approval_by_plan(const Run *run, const Call *call, const Json *args, const Need *need);

/* What that person approved for the step that this child run is to do, or NULL. */
extern Json *approval_calls_for_child(const Run *run, const Call *call);

/* As harness.approvals shows it. */
extern const char *approval_status_name(const Call *approval);
extern Risk approval_risk(const Call *approval);

/* "approves" is whether the role has that level of access; "owns", whether it acts for the run's
 * user. */
extern bool approval_may_decide(Risk risk, const char *approver, Oid role, bool approves,
								bool owns);

/* The calls that a plan lists and that this role could approve, for approval_by_plan(). */
extern Json *approval_plan_calls(const Json *plan, Oid role, bool approves, bool owns);

#endif /* HARNESS_APPROVAL_H */
