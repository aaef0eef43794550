/*
 * internal.h
 *		What the files that change a record share.
 */
#ifndef HARNESS_APPLY_INTERNAL_H
#define HARNESS_APPLY_INTERNAL_H

#include "apply/apply.h"

/* A table of transitions has, for each status, the set of those that may follow. */
#define TO(status) (1 << (status))

extern const int run_transitions[RUN_CANCELLED + 1];
extern const int step_transitions[STEP_CANCELLED + 1];
extern const int call_transitions[CALL_STALE + 1];
extern const int delivery_transitions[CALL_STALE + 1];

extern void apply_check_transition(const char *what, int64 id, const char *const *names,
								   const int *transitions, int from, int to);

/* Notes that a row of the run is to be saved. */
extern void apply_touch(Run *run, RowState *row, List **unsaved);

extern const char *apply_keep_text(Run *run, const char *text);
extern const Json *apply_keep_json(Run *run, const Json *json);

extern void apply_action(Batch *batch, Run *run, const Call *draft);
extern void apply_compensation(Batch *batch, Run *run, Call *compensation, bool stands);
extern void apply_digest(Call *call);
extern void apply_clearance(Batch *batch, Run *run, Call *call);

/*
 * Call this once the new plan is in place.  If further reasons to replan arrived while it was
 * being made, they start another replan.
 */
extern void apply_replan_ended(Run *run);

#endif /* HARNESS_APPLY_INTERNAL_H */
