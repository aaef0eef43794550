/*
 * wording.h
 *		All that the harness itself says to a model.
 *
 * Every text is built from the record, and is bounded by the model's window.
 */
#ifndef HARNESS_DECIDE_WORDING_H
#define HARNESS_DECIDE_WORDING_H

#include "decide/decide.h"

/*
 * The result of a write that returns nothing.  A model takes "null" for a failure, and tries
 * again.
 */
#define WORDING_DONE "Done."

/* wording.c: for the model that acts or plans.  A NULL step is the planner's conversation. */
extern char *wording_system(const Situation *situation);
extern char *wording_brief(const Situation *situation, const Step *step);
extern char *wording_summary(const Situation *situation, const Step *step, const char *summary);

/* The goal of the child run that a step's call stands for.  "earlier" are its runs so far. */
extern char *wording_delegation(const Run *run, const Call *call, const List *earlier);

/* wording_repair.c: of checks that failed.  A NULL step is the planner's. */
extern char *wording_failed_checks(const Situation *situation, const List *failed);
extern char *wording_repair(const Situation *situation, const Step *step, const List *failed);

/* wording_review.c: for the judge and the summariser, each within so many tokens. */
extern const char *const wording_judge_system;
extern const char *const wording_cap_spent;
extern char *wording_judge(const Situation *situation, const Call *check, int64 tokens);
extern const char *const wording_reader_system;
extern char *wording_reader(const Situation *situation, const Call *check, int64 tokens);
extern Json *wording_verdict_schema(void);

/* "words" are what the judge writes for each Verdict. */
extern Outcome wording_read_verdict(const char *reply, const char *const *words);
extern const char *const wording_summariser_system;
extern char *wording_summariser(const Situation *situation, const List *messages, int64 tokens,
								int64 most_words);

/* wording_claim.c: for the judge of a check whose "args" are the unmade writes. */
extern const char *const wording_claim_system;
extern char *wording_claim(const Situation *situation, const Call *check, int64 tokens);
extern Json *wording_claim_schema(void);
extern Outcome wording_read_claim(const Call *check, const char *reply);
extern char *wording_unmade(const Call *check, int64 tokens);

/* wording_thread.c: of a thread's other runs. */
extern const char *const wording_chat_opens;
extern const char *const wording_pending;
extern const char *const wording_other_reply;
extern char *wording_earlier_summary(const Run *run, const char *summary);
extern char *wording_unanswered(const Run *run);
extern char *wording_unfinished(const Run *run);
extern char *wording_undone(const char *tool, const Json *args);
extern char *wording_undoing(const Json *effect);
extern char *wording_delegated_write(const Json *effect);
extern char *wording_still_pending(const Run *run, const Call *action);
extern const char *wording_outcome(const Run *run, const Call *action);
extern char *wording_late_result(const Call *action, const char *result);

/* wording_result.c */
extern char *wording_failure(const Run *run, const Call *action);

/* What to do about that failure, or NULL if there is nothing to add. */
extern const char *wording_advice(const Call *action);
extern char *wording_edit(const Call *action);

/* Who confirmed or approved the action, and what they said; NULL if nobody did. */
extern char *wording_consent(const Run *run, const Call *action);

#endif /* HARNESS_DECIDE_WORDING_H */
