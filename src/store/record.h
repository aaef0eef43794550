/*
 * record.h
 *		A run's record in memory: the rows of its tables, as structs.
 *
 * Only apply_*() changes a record, and store_save() writes what it changed.
 * An id or a time of 0 stands for SQL's null.
 */
#ifndef HARNESS_RECORD_H
#define HARNESS_RECORD_H

#include "datatype/timestamp.h"
#include "store/call.h"

#include "json/json.h"

/*
 * The order matters.  From RUN_RUNNING to RUN_COMPENSATING a run works, from
 * there to RUN_UNRESOLVED it awaits a person, and from RUN_COMPLETED on it has ended.
 */
typedef enum RunStatus
{
	RUN_QUEUED,
	RUN_RUNNING,
	RUN_REPAIRING,
	RUN_COMPENSATING,
	RUN_WAITING_FOR_APPROVAL,
	RUN_WAITING_FOR_INPUT,
	RUN_UNRESOLVED,
	RUN_PAUSED,
	RUN_COMPLETED,
	RUN_FAILED,
	RUN_CANCELLED
} RunStatus;

/* The order matters: a step has ended once it is past STEP_RUNNING. */
typedef enum StepStatus
{
	STEP_PENDING,
	STEP_RUNNING,
	STEP_PASSED,
	STEP_FAILED,
	STEP_SKIPPED,
	STEP_COMPENSATED,
	STEP_CANCELLED
} StepStatus;

typedef enum MessageRole
{
	MESSAGE_USER,
	MESSAGE_ASSISTANT,
	MESSAGE_TOOL
} MessageRole;

typedef enum MessagePurpose
{
	SAYS_BRIEF, /* opens a conversation */
	SAYS_REPLY,
	SAYS_RESULT,
	SAYS_EXCERPT, /* the start of a result that is too large */
	SAYS_ERROR,
	SAYS_NOTICE,
	SAYS_REPAIR,
	SAYS_GUIDANCE, /* from a person, to a run that was stuck */
	SAYS_SUMMARY,  /* stands for all that came before it */
	SAYS_NEWS,	   /* from send() */
	SAYS_REPLAN	   /* opens the planner's conversation anew */
} MessagePurpose;

typedef enum QueueStage
{
	STAGE_READY,   /* any executor should take it */
	STAGE_ACTIVE,  /* it has an owner, or a request in flight */
	STAGE_WAITING, /* for a time, a person or another run */
	STAGE_SLOW	   /* for a place; see worker/slow_line.h */
} QueueStage;

extern const char *const run_status_names[];
extern const char *const step_status_names[];
extern const char *const message_role_names[];
extern const char *const message_purpose_names[];
extern const char *const queue_stage_names[];

typedef struct Step
{
	RowState row;
	int64 id;
	int64 run_id;
	int64 version;
	int64 plan_version;
	const Json *spec;
	bool is_final; /* its answer is the run's */
	StepStatus status;
	int64 retry_count;
	const Json *input;
	const Json *output;
	TimestampTz started_at;
	TimestampTz finished_at;

	const struct PlanStep *plan; /* "spec", read */
} Step;

typedef struct Message
{
	RowState row;
	int64 run_id;
	int64 id;
	int64 version;
	int64 step_id; /* 0 in the conversation that makes the plan */
	int64 call_id;
	MessageRole role;
	MessagePurpose purpose;
	const char *content; /* NULL if it is the call's result */
	const Json *tool_calls;
	const Json *attachments; /* descriptions; see media/attachment.h */
	const Json *native;		 /* the provider's own form of a reply; see model_abridge_native() */
	const char *author;		 /* the server and model that wrote that, and can take it back */
	int64 prefix;			 /* a hash of the prompt that the reply followed */
	TimestampTz created_at;

	const char *text;	   /* what the model reads */
	struct Replay *replay; /* the reply, made ready for its author once; see decide/prompt.c */
	int64 estimate;		   /* of its tokens, once made */
	bool is_retold; /* it was made up for a prompt, and is not in the record in these words */
} Message;

typedef struct Event
{
	RowState row;
	int64 run_id;
	int64 id;
	const char *type;
	const Json *data;
	TimestampTz created_at;
} Event;

typedef struct QueueEntry
{
	RowState row;
	int64 run_id;
	int64 version;
	const char *tenant;
	int64 priority;
	QueueStage stage;
	int64 owner;
	TimestampTz wake_at;
	int64 failures;	 /* of batches that it had alone, since the last that worked */
	int64 slow_code; /* at STAGE_SLOW, what it waits to execute */
} QueueEntry;

typedef struct Run
{
	RowState row;
	int64 id;
	int64 version;	   /* counts the batches that changed it */
	const char *agent; /* NULL for an undo, and for a call_tool() that names none */
	int64 agent_version;
	const Json *tool_versions; /* by name */
	const char *role;
	Oid role_id;
	const char *started_by;
	Oid started_by_id;
	const char *tenant_id;
	const char *user_id;
	const char *task_id;
	const char *thread_id;
	int64 parent_id;
	int64 parent_call_id; /* set if the parent waits for it */
	int64 root_id;
	int64 depth;
	const Json *outer_accounts; /* the budgets of the runs and steps above it */
	const Json *approved_calls; /* by whoever accepted its parent's plan */
	const Json *contract_json;
	const Json *settings;
	int64 heard_turn; /* the latest run of its thread whose goal it has been told */
	int64 undoes;	  /* the run that it takes back; "inherited" then says how: see engine/undo.c */
	int64 continues;
	const Json *inherited;	 /* that run's goals, passed steps and effects */
	const Json *news;		 /* all that send() has told it */
	const Json *replan;		 /* while a new plan is being made: why, and since which call */
	const Json *attachments; /* of its goal and news; see engine/attachment.h */

	/* How it is to end, once that is decided.  Until then the status is RUN_QUEUED. */
	RunStatus stop_status;
	const char *stop_code;
	const char *stop_reason;
	int64 stop_step_id;
	bool stop_compensates;

	RunStatus status;
	const char *reason_code;
	const char *reason;
	const char *last_answer; /* accepted or not; see run_answer() */
	const Json *output;
	bool verified; /* these two are set when it ends; see decide/subject.h and decide/unmade.h */
	const Json *unmade;
	int64 tokens;
	Numeric cost;
	int64 tool_calls;
	int64 active_ms;
	TimestampTz active_since;
	int64 retried_after; /* failures of calls up to this one no longer count */
	int64 origin;		 /* see store/origin.h */
	bool restored;
	int64 era;		   /* see origin_era() */
	int64 heard_after; /* its last call when send() last told it something */
	int64 dry_root_id; /* of a dry run: the first of those that see each other's writes */
	int64 fork_of;
	const Json *fork; /* what it takes over from that run; see engine/fork.h */
	int64 evaluation_id;
	const char *key_seed;	 /* of a run that another started; see apply/key.h */
	const char *task_table;	 /* whose trigger gave the task_id */
	const Json *task_budget; /* as it was asked for, since resume() may raise the contract's */
	/* Of an outside agent's call; see engine/outside.h.  The runs below it have "caller" too. */
	const char *caller;
	const char *tool_key;
	const char *call_key;
	int64 repeats;			/* the equal call that its caller asked to have made again */
	const Json *objections; /* by name, the reasons why it needs a person whatever its tier */
	const Json *unseen;		/* the tools in its tool's "after" of which its caller had no result */

	TimestampTz created_at;
	TimestampTz started_at;
	TimestampTz finished_at;

	MemoryContext memory; /* holds this struct and all that it points to */
	const struct Contract *contract;
	const char *goal; /* these two are the contract's, for the view's row */
	const Json *input;
	const char *shown_last_answer; /* for that row too, whose "answer" is only an accepted one */
	bool dry_run;				   /* likewise; the engine asks run_is_dry() */
	QueueEntry queue;
	List *steps; /* these three are ordered by id */
	List *calls;
	List *messages;
	List *open_calls;
	List *deliveries;		 /* calls too, by id, but apart: they are not the run's work */
	List *delivery_heads;	 /* each hook's oldest open delivery, by id */
	struct History *history; /* see store/history.h; NULL until it is needed */
	List *prelude;			 /* of a fork: the messages that came before its original, once read */
	bool took_lease;
	bool status_changed; /* in a way that its parent, thread or watchers should hear of */
	List *unsaved_steps;
	List *unsaved_calls;
	List *unsaved_messages;
	List *unsaved_events;
	struct Run *as_written; /* a shallow copy, from when its row was last written or read */
	int64 loaded_version;	/* all rows up to this version are here */
} Run;

#define foreach_newest(type, var, list)                                                            \
	for (type *var = NULL, *var##__once = (type *) 1; var##__once; var##__once = NULL)             \
		for (int var##__i = list_length(list) - 1;                                                 \
			 var##__i >= 0 && (var = list_nth(list, var##__i), true); var##__i--)

/* An empty run, in a memory context of its own below "parent". */
extern Run *run_allocate(MemoryContext parent, int64 id);

extern bool run_has_ended(const Run *run);
extern bool run_is_stopping(const Run *run);
extern bool run_is_dry(const Run *run);

/* False for an undo and for a call_tool(), even if that is made under an agent's rules. */
extern bool run_has_model(const Run *run);

/* The action that a call_tool() asked for, once it is recorded; otherwise NULL. */
extern Call *run_lone_action(const Run *run);

/* NULL unless it was accepted. */
extern const char *run_answer(const Run *run);

/* The agent whose guards and budgets apply: for an undo, that of the run which it takes back. */
extern const char *run_ruling_agent(const Run *run);

/* Its reason, less what is only for operators. */
extern const char *run_shown_reason(const Run *run);

/* A run whose child is paused shows as paused, with this reason_code, but goes on. */
#define PAUSED_BY_CHILD "child_paused"
extern bool run_is_paused(const Run *run);
extern bool status_awaits_person(RunStatus status);

/* These return NULL if there is none. */
extern Step *run_step(const Run *run, int64 id);
extern Call *run_call(const Run *run, int64 id);
extern Call *run_delivery(const Run *run, int64 id);
extern Message *run_last_message(const Run *run, int64 step_id);
extern Message *run_reply(const Run *run, int64 model_call_id);
extern Call *run_last_child(const Run *run, const Call *parent, CallPurpose purpose);

/* Keeps delivery_heads true.  For each delivery that is added, or whose status changes. */
extern void run_note_delivery(Run *run, Call *delivery);

/* Sets its tokens, cost and tool_calls from its calls. */
extern void run_add_up_spending(Run *run);

/* The id of its newest call, or 0. */
extern int64 run_last_call_id(const Run *run);

/* The calls with that parent, oldest first. */
extern List *run_children(const Run *run, int64 parent_id);

/* The tickets of the requests in flight, as ids: those of its work, and those of its deliveries. */
extern List *run_tickets(const Run *run);
extern List *run_delivery_tickets(const Run *run);

/* Has it work left, or events to deliver? */
extern bool run_needs_queue(const Run *run);

extern const char *run_message_text(const Run *run, const Message *message);

/* Milliseconds of its runtime budget that the run has used. */
extern int64 run_active_ms(const Run *run, TimestampTz now);

#endif /* HARNESS_RECORD_H */
