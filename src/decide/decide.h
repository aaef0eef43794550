/*
 * decide.h
 *		What a run should do next.
 *
 * Deciding reads a run's record and its definitions, and returns a Decision.  It
 * writes no row, sends nothing and reads no clock, so it can be repeated after
 * any crash.  It does fill caches: a definition is read from its table the first
 * time that it is needed, and a message remembers its size in tokens.
 */
#ifndef HARNESS_DECIDE_H
#define HARNESS_DECIDE_H

#include "decide/situation.h"

/* The reason code of a run whose pending call the user has taken back or replaced. */
#define SUPERSEDED "superseded"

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
	List *cleared; /* the ids of calls to make now, since no former primary made them */
	int64 compensation_settled;
	bool effect_stands; /* a person has said so */

	const char *replan;		  /* why the plan is to be made anew */
	int64 step_failed;		  /* if that is why */
	bool replaces_plan;		  /* "steps" take the place of all that have not passed */
	const Json *steps_undone; /* and of these */

	List *replaced; /* the pending actions, of earlier runs of the thread, that "actions" replace */
	const char *news;  /* from send(), which has turned out not to confirm what is pending */
	bool tells_thread; /* earlier runs must hear its goal; no change in itself */

	Ending *ending;
	const char *spent_limit; /* if that is why, on_budget may pause the run instead */
	bool finish;			 /* a stopping run has nothing more to wait for */
} Decision;

extern Decision *decide(const Situation *situation);

/* For a run that is ending: gives every call of a tool its action, then its result. */
extern Decision *decide_loose_ends(const Situation *situation);

extern bool decision_is_empty(const Decision *decision);

/*
 * Would a reply to this model call, if it called no tool, be the answer with no check made of
 * it?
 */
extern bool decide_answers_unchecked(const Situation *situation, const Call *call);

/* Whether a person's answer, refusal or silence has ended the call, and if so, how. */
extern bool decide_outcome_by_person(const Run *run, const Call *call, Outcome *outcome);

#endif /* HARNESS_DECIDE_H */
