/*
 * decide.h
 *		What a run should do next.
 *
 * Deciding reads a run's record and its definitions, and nothing else: no SQL,
 * no I/O, no clock.  It changes nothing, so it can be repeated after any crash.
 */
#ifndef HARNESS_DECIDE_H
#define HARNESS_DECIDE_H

#include "definition/contract.h"
#include "definition/definition.h"
#include "store/record.h"

typedef struct Situation
{
	const Run *run;
	const Contract *contract;
	TimestampTz now;
	const AgentDef *agent; /* NULL for call_tool() */
	const char *model;	   /* these two are past any fallbacks taken */
	const char *judge;
	int64 context_tokens; /* the model's window; 0 if unknown */
	bool has_start_guards;
	int64 run_ahead; /* in its thread, if it has not begun */
} Situation;

typedef struct Ending
{
	RunStatus status;
	const char *reason_code;
	const char *reason;
	const char *answer;
	const Json *output;
	int64 step_id;			/* the step that failed, if one did */
	const Json *compensate; /* a boolean that overrides on_failure */
} Ending;

typedef struct CallEnding
{
	int64 call_id;
	Outcome outcome;
} CallEnding;

/* Steps, messages and calls are drafts: apply_decision() gives them their ids. */
typedef struct Decision
{
	bool begin;
	List *steps;
	int64 step_to_start;
	int64 step_passed;
	const Json *step_value; /* the input of the one, or the output of the other */
	List *call_endings;
	List *messages;
	List *calls;
	List *actions; /* calls of tools */
	int64 compensation_settled;
	bool effect_stands; /* a person has said so */

	const char *replan;		  /* why the plan is to be made anew */
	int64 step_failed;		  /* if that is why */
	bool replaces_plan;		  /* "steps" take the place of all that have not passed */
	const Json *steps_undone; /* and of these */

	Ending *ending;
	const char *spent_limit; /* if that is why, on_budget may pause the run instead */
	bool finish;			 /* a stopping run has nothing more to wait for */
} Decision;

extern Decision *decide(const Situation *situation);

/* For a run that is ending: gives every call of a tool its action, then its result. */
extern Decision *decide_loose_ends(const Situation *situation);

extern bool decision_is_empty(const Decision *decision);

/* When the run's time will be up, if it goes on as it is; 0 for never. */
extern TimestampTz situation_deadline(const Situation *situation);

/* How many tokens one result may take up in a prompt. */
extern int64 situation_page_tokens(const Situation *situation);

/* The same for one action, whose reply's results share a page. */
extern int64 situation_result_tokens(const Situation *situation, const Call *action);

#endif /* HARNESS_DECIDE_H */
