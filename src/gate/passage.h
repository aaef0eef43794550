/*
 * passage.h
 *		What the files of the gate share about one call on its way through.
 */
#ifndef HARNESS_GATE_PASSAGE_H
#define HARNESS_GATE_PASSAGE_H

#include "gate/approval.h"
#include "gate/gate.h"
#include "rowdiff/rowdiff.h"

typedef struct Passage
{
	Gate *gate;
	CallValues values;
	MemoryContext memory;
	TimestampTz now;
	Ledger ledger;
	CommandId first_write; /* of the tool or the charge, after the "before" guards */
	bool is_inspected;
	bool unguarded;	  /* an execution made only to compare its diff */
	bool is_presumed; /* it may have been made elsewhere, so no budget can refuse it */

	/* Set once an approval is found to cover the call, for the checks after the tool. */
	const RowDiff *before_edit; /* what the call would have done as it was shown */
	const RowDiff *foreseen;	/* see row_diff_foresee() */
	const RowDiff *baseline;	/* see row_diff_baseline() */

	const Json *preview; /* of a dry run's call that is not sent */
} Passage;

/* passage.c.  These two return false, for "do not go on". */
extern bool passage_answer(Gate *gate, GateAnswer answer);
extern bool passage_end(Gate *gate, CallStatus status, const char *reason_code, const char *reason);
extern bool passage_refuse_by_guard(Gate *gate);

/* Runs the tool and its "after" guards, in earnest or to be rolled back. */
extern void passage_run_tool(void *argument);

/* consent.c.  With a NULL tool, what the guards on an input or a result need. */
extern Need consent_need(const Gate *gate, const ToolDef *tool);

/* Does the call need nobody, or has it an approval that covers it?  If not, answers the gate. */
extern bool consent_is_given(Passage *passage);

/* After the tool: has it done what its approver was shown?  "diff" is NULL if none was taken. */
extern bool consent_was_kept(Passage *passage, const RowDiff *diff);

/* repeat.c: refuses a write that stands already, or a call that a person has rejected. */
extern bool repeat_is_allowed(Passage *passage);

/* The approval that the call is made under, or NULL. An undo's covers its compensations. */
extern const Call *consent_for(const Gate *gate);

/* keep.c: runs the tool in earnest. Returns NULL unless it is reversible, or a diff is wanted. */
extern RowDiff *keep_run_tool(Passage *passage, bool takes_diff);

/* The last step for a call that is confirmed. */
extern void keep_changes(Passage *passage, const RowDiff *diff);

/* Refuses to compensate what another run has undone. */
extern bool keep_is_still_to_undo(Passage *passage);

/* Are these the arguments of that earlier call, as the tool would receive them? */
extern bool repeat_has_arguments(const CallValues *values, const Json *earlier);

/* For a dry run: notes whether a live run would have asked a person, and returns true. */
extern bool consent_presume(Gate *gate, const ToolDef *tool);

/* dry_run.c: answers the gate for a call that would leave the database, or go to a person. */
extern bool dry_run_withhold(Passage *passage);

/* recorded.c: answers the gate if this is a fork's call that its original made too. */
extern bool recorded_call_answers(Passage *passage);

/* Likewise: has a fork's new call room beside its recorded ones, which live use may not count? */
extern Shortfall *recorded_charges_shortfall(Passage *passage, const CallValues *measured);

#endif /* HARNESS_GATE_PASSAGE_H */
