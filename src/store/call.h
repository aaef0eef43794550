/*
 * call.h
 *		A call: one thing that a run does or awaits.
 *
 * Its status, in lower case below, is stored.  Its phase, in capitals, says what it needs
 * next, and call_phase() derives that.
 *
 * intended   NEW --counted--> FOR_JOB ---- the gate; a SQL tool or a check ------------+
 *             ^ |               | | ^                                                  |
 *       tried | | a model's     | | +-- its approval or review, another call, has ended|
 *       again | | call          | +---------------------------+                        |
 *             | v               v HTTP or MCP                 v a child run            |
 * attempted  IN_FLIGHT <----> TO_SEND                      AWAITED <-- a person's call |
 *             |   |                                           |        begins here     |
 *             |   v a write with no clear reply               |                        |
 * unknown     |  IN_DOUBT                                     |                        |
 *             v   v reconciled or resolved                    v                        v
 * ENDED      confirmed, failed, blocked, rejected, cancelled or expired
 *               +--> compensated (an action), or stale (an approval)
 *
 * A model that is a SQL function is attempted, and then FOR_JOB.  After a failover, a write
 * that is about to leave is put IN_DOUBT instead.  It goes back to FOR_JOB if it turns out
 * not to have been made.
 */
#ifndef HARNESS_STORE_CALL_H
#define HARNESS_STORE_CALL_H

#include "datatype/timestamp.h"

#include "store/call_detail.h"
#include "store/row.h"

/* How a call is made. */
typedef enum CallKind
{
	CALL_MODEL,
	CALL_SQL,
	CALL_BUILTIN,
	CALL_PERSON,
	CALL_CHILD,
	CALL_HTTP,
	CALL_MCP,
	CALL_HOOK
} CallKind;

/* Why it is made. */
typedef enum CallPurpose
{
	PURPOSE_ACT,
	PURPOSE_ADMIT, /* the guards on a run's input, or on a result from outside */
	PURPOSE_CONTEXT,
	PURPOSE_PLAN,
	PURPOSE_CHECK,
	PURPOSE_SUMMARISE,
	PURPOSE_APPROVE,
	PURPOSE_ASK,
	PURPOSE_RECONCILE,
	PURPOSE_COMPENSATE,
	PURPOSE_RESOLVE,
	PURPOSE_DELIVER /* an event, to a hook */
} CallPurpose;

/* The statuses up to CALL_UNKNOWN are the open ones. */
typedef enum CallStatus
{
	CALL_INTENDED,
	CALL_ATTEMPTED,
	CALL_UNKNOWN, /* still open: it awaits its one outcome */
	CALL_CONFIRMED,
	CALL_FAILED,
	CALL_BLOCKED,
	CALL_REJECTED,
	CALL_CANCELLED,
	CALL_COMPENSATED,
	CALL_EXPIRED,
	CALL_STALE
} CallStatus;

/* Every verdict after VERDICT_PASS is a check that did not pass. */
typedef enum Verdict
{
	VERDICT_NONE,
	VERDICT_PASS,
	VERDICT_FAIL,
	VERDICT_UNSURE,
	VERDICT_UNREADABLE
} Verdict;

/*
 * What a call needs next.  Its status says too little for that: an attempted
 * call may await a job, the dispatcher, a reply or a person.
 */
typedef enum CallPhase
{
	PHASE_NEW,		 /* a batch has yet to count it, or to attempt it if it is a model's */
	PHASE_FOR_JOB,	 /* users' code is next: guards, a tool, or a model that is a function */
	PHASE_TO_SEND,	 /* it has passed the gate, and a batch has yet to send its request */
	PHASE_IN_FLIGHT, /* its request has a ticket */
	PHASE_AWAITED,	 /* a person or a child run has it */
	PHASE_IN_DOUBT,	 /* its outcome is unknown */
	PHASE_ENDED
} CallPhase;

extern const char *const call_kind_names[];
extern const char *const call_purpose_names[];
extern const char *const call_status_names[];
extern const char *const verdict_names[];

typedef struct Call
{
	RowState row;
	int64 id;
	int64 run_id;
	int64 version;
	int64 revision; /* counts writes, which fences off a former owner */
	const char *tenant_id;
	int64 step_id;
	int64 parent_id;  /* the call that asked for it, or that it checks or approves */
	int64 message_id; /* the message that it follows from */
	int64 ordinal;	  /* its place among its siblings */
	CallKind kind;
	CallPurpose purpose;
	const char *name; /* of a model, tool, agent or function */
	CallStatus status;
	const char *reason_code;
	const char *reason;
	Verdict verdict;
	const Json *args;
	const Json *result;
	CallDetail detail;
	const Json *diff;
	const Json *fingerprint;
	bool wrote;
	const char *idempotency_key; /* set on exactly the calls of tools */
	int64 attempts;
	int64 recoveries; /* how often a process of ours ended while making it */
	int64 ticket;	  /* of the request in flight */
	const Json *hold; /* what the current attempt has reserved */
	int64 input_tokens;
	int64 cached_tokens;
	int64 cache_write_tokens;
	int64 output_tokens;
	Numeric cost;
	TimestampTz due_at; /* not to be made before; for a person's, its expiry */
	TimestampTz created_at;
	TimestampTz started_at;
	TimestampTz finished_at;

	uint64 digest; /* of an ended action, to notice repetition */
} Call;

/* What ends a call. */
typedef struct Outcome
{
	CallStatus status;
	const char *reason_code;
	const char *reason;
	Verdict verdict;
	const Json *result;
	const List *files; /* of ResultFile: those that a server sent with the result */
	CallDetail detail; /* the members to set */
	const Json *diff;
	bool wrote;
	Numeric cost;			/* of a tool */
	TimestampTz started_at; /* of a call that was not attempted first */
} Outcome;

extern CallPhase call_phase(const Call *call);
extern bool call_is_open(const Call *call);

/* Is it the call of a tool?  Those are the rows of harness.actions. */
extern bool call_is_action(const Call *call);
extern bool call_is_remote(const Call *call);

/* Does it undo an earlier write, or find out what became of one? */
extern bool call_is_recovery(const Call *call);

/* The action that it undoes or looks up, or 0. */
extern int64 call_recovered_action(const Call *call);

/* Of a model's call: does its reply become a turn of a conversation? */
extern bool call_converses(const Call *call);

/* Of an open call: did its last attempt fail? */
extern bool call_has_had_setback(const Call *call);

/* Of a check: has it a verdict, and one other than "pass"? */
extern bool call_did_not_pass(const Call *call);

/* Of an action: was it made, with a result that is whole and that no guard keeps back? */
extern bool call_has_usable_result(const Call *call);

/* Is it the judge's check that an answer claims no write that was never made? */
#define CLAIM_CHECK "claim"
extern bool call_checks_claim(const Call *call);

/* Its result, unless a guard keeps that from the model. */
extern const Json *call_shown_result(const Call *call);

/* Its reason, as a model may be told it. */
extern const char *call_shown_reason(const Call *call);

extern Outcome outcome_confirmed(const Json *result);
extern Outcome outcome_of(CallStatus status, const char *reason_code, const char *reason);

/* The record could not be written, so no other call would fare better. */
extern Outcome outcome_of_internal_error(const char *message);

#endif /* HARNESS_STORE_CALL_H */
