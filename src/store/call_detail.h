/*
 * call_detail.h
 *		The part of a call's state that only some kinds or purposes need.
 *
 * It is stored as one JSON object, in harness.call.detail, whose keys the views
 * read too.  In C it is a struct, so that a misspelt member fails the build.  A
 * member that is 0, false or NULL is absent from the JSON.
 */
#ifndef HARNESS_STORE_CALL_DETAIL_H
#define HARNESS_STORE_CALL_DETAIL_H

#include "json/json.h"

/* Why a model stopped writing. */
typedef enum Finish
{
	FINISH_NONE,
	FINISH_STOP,
	FINISH_TOOL_CALLS,
	FINISH_LENGTH,
	FINISH_PAUSED
} Finish;

/* What a person is asked about: the "kind" of harness.approvals. */
typedef enum Matter
{
	MATTER_NONE,
	MATTER_ACTION,
	MATTER_INPUT,
	MATTER_RESULT,
	MATTER_PLAN,
	MATTER_QUESTION,
	MATTER_STUCK,
	MATTER_CHECK,
	MATTER_CRITIQUE,
	MATTER_UNKNOWN_OUTCOME,
	MATTER_COMPENSATION_FAILED
} Matter;

/* What became of an action whose outcome was unknown, or that was to be undone. */
typedef enum Resolution
{
	RESOLUTION_NONE,
	RESOLUTION_CONFIRMED,
	RESOLUTION_FAILED,
	RESOLUTION_COMPENSATED,
	RESOLUTION_STANDS
} Resolution;

typedef enum Resolver
{
	RESOLVER_NONE,
	RESOLVER_PERSON,
	RESOLVER_RECONCILE
} Resolver;

/* What a check is of. */
typedef enum CheckScope
{
	SCOPE_NONE,
	SCOPE_RUN,
	SCOPE_STEP,
	SCOPE_PLAN,
	SCOPE_ACTION
} CheckScope;

/* The first of each is NULL, for "none", and another NULL follows the last. */
extern const char *const finish_names[];
extern const char *const matter_names[];
extern const char *const resolution_names[];
extern const char *const resolver_names[];
extern const char *const check_scope_names[];

typedef struct CallDetail
{
	/* A model's call. */
	Finish finish;
	bool empty;				/* the reply had neither text nor usable calls */
	bool stray_call;		/* it counts as empty because its text held a call */
	const char *request_id; /* the provider's, of the last attempt that got one */
	bool estimated;			/* the provider did not count the tokens */
	const char *fallback;	/* the model that took over from this one */

	/*
	 * For request(): of the last attempt, the cap on output and a hash of what a server was
	 * sent.
	 */
	int64 output_cap;
	int64 sent_hash;

	/* A model's call whose server has been in trouble; see engine/server_wait.c. */
	int64 waiting_since;	   /* a timestamp, like the next */
	int64 refused_at;		   /* when its last attempt failed */
	int64 excused;			   /* how many of its attempts spent no retry for that reason */
	const char *stands_in_for; /* the first model that gave way because of such trouble */
	bool waits_alone;		   /* its fallbacks have failed for good */

	/* A call whose job has had to be tried again.  The first two are timestamps. */
	int64 short_since; /* when its wait for a shortage began; see engine/shortage_wait.c */
	int64 short_until; /* the end of its latest wait for that */
	int64 locked_ms;   /* the length of the tries that ended in a wait for a lock */
	int64 conflicts;   /* serialization failures, as of when an executor last handed it on */

	/* A model's or a tool's. */
	bool ends_run;	  /* a budget or an internal error stopped it, and so stops the run */
	const char *told; /* what a model reads, where the reason has internals */

	/* A tool's call. */
	int64 version;			 /* of the tool as it passed the gate, or of a model or a hook */
	bool is_ordered;		 /* a write of a reply with several calls, which later ones wait for */
	int64 repeats;			 /* the write that it was refused for repeating */
	int64 write_number;		 /* its place among all writes */
	bool started_runs;		 /* it or a delivery did, so its run's limits are in the ledger */
	bool edited;			 /* an approver changed its arguments */
	bool is_confirmed;		 /* by the run's user */
	const Json *objections;	 /* by name, the "after" guards that want a person, and why */
	bool withheld;			 /* its guards have not passed the result, so no model may see it */
	const Json *charged;	 /* to budgets, which its compensation gives back */
	const Json *attachments; /* descriptions of the files in its result */

	/* How it can be undone or looked up, as the tool said when the call was made. */
	const char *compensate;
	const char *reconcile;
	const char *confirmed_if;
	const char *failed_if;

	/* What the guards that only log have objected to: by name, what each would have said. */
	const Json *logged;

	/* A call of a dry run. */
	bool dry_run;
	bool needs_approval; /* a live run would have asked a person first */
	int64 recorded;		 /* the original's call, whose result or reply a fork was given */

	/* An HTTP or MCP call. */
	bool writes;
	bool maybe_done;	  /* an attempt may have reached the receiver */
	const Json *response; /* the status and headers, for guards and reconciling */
	bool is_unsent;		  /* in doubt only because a former primary may have made it */
	int64 cleared_after;  /* inquiries up to this id came before that doubt ended */
	Resolver resolved_by; /* set if its outcome was unknown for a time */

	/* A compensation, a reconciliation, or the guards on their results. */
	const Json *effect; /* the write that it is for; see decide/effect.h */
	Resolution settled; /* of a compensation: whether that write is undone or stands */

	/* The call of a child run.  The last three come when it has ended. */
	int64 run_id;
	const char *actions; /* an excerpt of its calls, for the judge */
	const Json *effects; /* its writes that still stand */
	const Json *unmade;	 /* and those that it never made; see decide/unmade.h */

	/* A check. */
	const char *criterion;
	const char *criterion_kind; /* as harness.checks shows it */
	CheckScope scope;
	const Json *undone; /* of a plan's form: the steps that the plan would undo */

	/* What a person is asked. */
	Matter matter;
	const char *request;
	const char *reason;
	const char *risk_tier;
	const char *approver;
	int64 timeout_ms;	   /* 0 if it never expires */
	const Json *objectors; /* the names of the guards that asked */
	const char *callee;	   /* see approval_callee() */
	const char *binding;   /* see binding_of() */
	int64 action;		   /* whose result is in question */
	int64 undoes;		   /* the action that a compensation in question was to undo */

	/* What the run's user has written while an approval was pending; see decide/turn.c. */
	bool has_reader;		/* the judge is to read it, since the tool takes typed confirmations */
	const Json *unread;		/* what nothing has come of yet: "hear" commands */
	const Json *said_since; /* the texts that this approval is shown with */

	/* What that person decided. */
	const char *decided_by;
	const char *actor;
	const char *comment;
	const Json *calls;	/* approved together with a plan */
	Resolution outcome; /* given to resolve() */

	/* A delivery. */
	const char *key; /* by which the receiver knows a repeat */

	/* This alone is not stored, but measured again after a load: see gate/room.h. */
	int64 result_bytes;
} CallDetail;

/* NULL stands for a detail with nothing set.  The two share their strings. */
extern CallDetail call_detail_from_json(const Json *json);
extern Json *call_detail_to_json(const CallDetail *detail);

/* Copies the members that "notes" has set into the current memory context.  False if none is. */
extern bool call_detail_add(CallDetail *detail, const CallDetail *notes);

#endif /* HARNESS_STORE_CALL_DETAIL_H */
