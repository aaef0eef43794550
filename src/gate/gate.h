/*
 * gate.h
 *		Allows, refuses or asks about a call, and makes it if it is allowed.
 *
 * The caller is inside a subtransaction, as the run's role, and records what
 * the gate answers.  Guards, the write and the charge all happen in there.
 */
#ifndef HARNESS_GATE_H
#define HARNESS_GATE_H

#include "budget/budget.h"
#include "gate/guard.h"
#include "store/dry_write.h"

typedef enum GateAnswer
{
	GATE_ENDED,	   /* the call has its outcome */
	GATE_ASK,	   /* a person must be asked first */
	GATE_REVIEW,   /* the judge must review it first */
	GATE_DELEGATE, /* it is for a child run */
	GATE_SEND,	   /* it may leave the database */
	GATE_AGAIN,	   /* its approval does not cover it; pass it again, to ask for one */
	GATE_SHORTFALL
} GateAnswer;

typedef struct Gate
{
	const Run *run;
	const Call *call;
	int64 page_tokens;
	bool locks_late; /* lock its budget keys only when it is charged */

	GateAnswer answer;
	bool keep; /* commit the subtransaction, rather than roll it back */
	const Json *args;
	CallDetail notes; /* to add to the call's detail */
	Outcome outcome;
	const Json *hold;
	Call *question;
	Call *approval; /* the one that was given, if any */
	Shortfall *shortfall;

	/* Of a dry run. */
	List *earlier_writes; /* of DryWrite */
	DryWrite dry_write;	  /* this call's */

	GuardReport guards;
	int runs_started;	   /* by the tool or hook, with start() or a trigger */
	bool is_keeping_books; /* still set after an error in the ledger, which is not the tool's */
	bool lacks_keys;	   /* still set if the wait for a late lock was cut short */
} Gate;

/* For a tool's call, or for the guards on a run's input.  Errors propagate. */
extern void gate_pass(Gate *gate);

/* Runs a dry run's code over its earlier writes, and rolls all back.  Errors propagate. */
extern void gate_run_dry(Gate *gate, void (*code)(void *), void *argument);

/* Holds and notes as for a remote write that has passed.  It runs no user code, and asks nobody. */
extern void gate_presume_sent(Gate *gate);

/* For a call whose result comes later: its tool as it passed, however redefined since. */
extern const ToolDef *gate_passed_tool(const Call *call);

/* What an error, caught from gate_pass(), means for the call. */
extern Outcome gate_outcome_of_error(const Gate *gate, const ErrorData *error);

/* For a call that cannot get its late locks: raises a serialization failure, to be retried. */
pg_noreturn extern void gate_give_way(void);

/* Does the call have guards or budgets, which are sound only at SERIALIZABLE? */
extern bool gate_is_guarded(const Run *run, const ToolDef *tool);

/* What is wrong with these arguments, or NULL. */
extern const char *gate_check_arguments(const Run *run, const ToolDef *tool, const Json *args,
										CallPurpose purpose);

/* The budget keys that the call is likely to need. */
extern List *gate_lock_keys(const Run *run, const Call *call, const ToolDef *tool);

/* The run whose code is executing now, or NULL; and whether that code is a guard. */
extern const Run *gate_current_run(void);
extern const Call *gate_current_call(void);
extern bool gate_in_guard(void);

/* Returns the one that was current before. */
extern Gate *gate_set_current(Gate *gate);

/* Counts a run that the executing code starts, and returns its number among those, from 1. */
extern int gate_count_started_run(void);

/* Could what is executing now be a trigger or cursor that a run left for the commit? */
extern bool gate_may_have_deferred_code(void);

#endif /* HARNESS_GATE_H */
