/*
 * internal.h
 *		What the files that decide share.
 */
#ifndef HARNESS_DECIDE_INTERNAL_H
#define HARNESS_DECIDE_INTERNAL_H

#include "decide/decide.h"
#include "decide/effect.h"

/* decision.c: these add to a decision, and return the draft for more to be filled in. */
extern Call *decision_call(Decision *decision, CallKind kind, CallPurpose purpose, int64 step_id,
						   const char *name);
extern Call *decision_action(Decision *decision, CallPurpose purpose, int64 step_id,
							 const char *tool, const Json *args);
extern Message *decision_say(Decision *decision, int64 step_id, MessagePurpose purpose,
							 const char *text);
extern void decision_reach_limit(Decision *decision, const char *limit, const char *reason);
extern void decision_screen(Decision *decision, const Call *action);
extern void decision_end_call(Decision *decision, const Call *call, Outcome outcome);
extern Ending *decision_fail(Decision *decision, int64 step_id, const char *reason_code,
							 const char *reason);

/* The newest call that follows from a message, other than from before a retry(). */
extern const Call *latest_call_after(const Run *run, const Message *message);

/* converse.c: goes on with a step's conversation (the planner's if NULL) until it has an answer. */
extern const Message *converse(const Situation *situation, Decision *decision, const Step *step);
extern void converse_answer_calls(const Situation *situation, Decision *decision,
								  const Message *reply);

/* repetition.c: true if the conversation may go on as it is. */
extern bool makes_progress(const Situation *situation, Decision *decision, const Message *last);

/* turn.c */
extern Outcome turn_screen(const Run *run, const ToolDef *tool, const Json *args);
extern void turn_replace_pending(const Run *run, Decision *decision);
extern void turn_read_words(const Situation *situation, Decision *decision, const Call *approval);

/* verify.c */
typedef struct Requirement
{
	const Criterion *criterion;
	CheckScope scope;
	bool is_critique; /* a judge in doubt calls a person */
	bool is_claim;	  /* only a judge who is sure can refuse the answer */
} Requirement;

typedef enum Verification
{
	VERIFICATION_PENDING,
	VERIFICATION_PASSED,
	VERIFICATION_FAILED
} Verification;

extern List *requirements_for(const List *criteria, CheckScope scope);
extern List *requirements_of_step(const Situation *situation, const Step *step);

/* Is it a check that never sees the answer, so that only calls can make it pass? */
extern bool criterion_reads_only_data(const Criterion *criterion);

/* Checks what the call "subject" produced.  On failure *failed lists the failed checks. */
extern Verification verify(const Situation *situation, Decision *decision, const Call *subject,
						   const List *requirements, List **failed);

/*
 * recover.c.  recover_undo() takes one effect's compensation a step further.  Callers pass
 * the last written first, so that nothing is undone before all that depends on it.
 */
extern void recover_unknown(const Situation *situation, Decision *decision, const Call *action);
extern void recover_undo(const Situation *situation, Decision *decision, const Effect *effect);
extern void recover_stopping(const Situation *situation, Decision *decision);

/* plan.c and step.c */
extern void decide_replan(const Situation *situation, Decision *decision);
extern void decide_steps_of_agents(const Situation *situation, Decision *decision);
extern void decide_plan(const Situation *situation, Decision *decision);
extern void decide_steps(const Situation *situation, Decision *decision);

/* undo.c */
extern void decide_undo(const Situation *situation, Decision *decision, const Step *step);

#endif /* HARNESS_DECIDE_INTERNAL_H */
