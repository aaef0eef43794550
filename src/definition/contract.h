/*
 * contract.h
 *		What a run must do and may do: checking, merging and reading.
 *
 * A contract is stored as JSON in a normal form, which is valid input again.
 */
#ifndef HARNESS_CONTRACT_H
#define HARNESS_CONTRACT_H

#include "datatype/timestamp.h"

#include "json/json.h"

#define NO_LIMIT (-1)

/* In a run's contract only max_cost and deadline_at can be absent; in a step, all. */
typedef struct Limits
{
	int64 max_tokens; /* NO_LIMIT if absent, like the other integers */
	Numeric max_cost; /* NULL if absent */
	int64 max_tool_calls;
	int64 max_model_calls;
	int64 max_runtime_ms;
	TimestampTz deadline_at; /* 0 if absent */
	int64 max_retries;
	int64 max_repairs;
	int64 max_replans;
} Limits;

/* In the order in which they are checked: cheap and certain first. */
typedef enum CriterionKind
{
	CRITERION_SCHEMA,
	CRITERION_JSONPATH,
	CRITERION_NO_PII,
	CRITERION_FUNCTION,
	CRITERION_TOOL,
	CRITERION_JUDGE,
	CRITERION_HUMAN
} CriterionKind;

typedef struct Criterion
{
	CriterionKind kind;
	const char *text;
	const Json *value; /* of the key that names its kind; a function as a stored signature */
	const Json *args;  /* of a tool: an object */
} Criterion;

typedef struct PlannedCall
{
	const char *tool;
	const Json *args; /* an object */
} PlannedCall;

/* An absent allow-list allows everything; an empty one, nothing. */
typedef struct AllowList
{
	bool given;
	List *names;
} AllowList;

typedef struct PlanStep
{
	const Json *json; /* the normal form, with "id" and "after" filled in */
	const char *id;
	const char *title;
	List *done_criteria; /* of Criterion */
	AllowList allowed_tools;
	List *blocked_tools;
	List *after; /* step ids */
	const char *agent;
	Limits limits;
	const Json *input;
	List *calls; /* of PlannedCall */
} PlanStep;

typedef enum Critique
{
	CRITIQUE_NONE,
	CRITIQUE_ANSWER,
	CRITIQUE_ACTIONS
} Critique;

typedef enum OnBudget
{
	ON_BUDGET_FAIL,
	ON_BUDGET_PAUSE,
	ON_BUDGET_WAIT
} OnBudget;

typedef enum OnFailure
{
	ON_FAILURE_COMPENSATE,
	ON_FAILURE_KEEP,
	ON_FAILURE_KEEP_CONFIRMED
} OnFailure;

typedef struct Contract
{
	const char *task_id;
	const char *tenant_id;
	const char *user_id;
	const char *thread_id;
	const Json *input;
	const char *user_goal;
	List *constraints; /* strings */
	AllowList allowed_tools;
	List *forbidden_actions;
	AllowList allowed_data_sources;
	const char *output_format;
	const Json *output_schema;
	List *success_criteria; /* of Criterion */
	Limits limits;
	bool auto_plan;
	const Json *plan;	 /* the given steps, or NULL */
	List *plan_criteria; /* of Criterion */
	bool approve_plan;
	bool dry_run;
	Critique critique;
	List *context; /* of PlannedCall */
	OnBudget on_budget;
	bool ask_when_stuck;
	OnFailure on_failure;
	const Json *history; /* the turns that it brings in, or NULL */
	int64 continues;	 /* 0 if absent */
	int priority;
	TimestampTz start_at; /* 0 if absent */
} Contract;

/* The normal form of what a user wrote (NULL is fine), or an error naming the path. */
extern Json *contract_check(const Json *written);

/* Does the text look like a contract, by having one of its keys?  It need not be valid JSON. */
extern bool contract_is_meant(const char *text);

/* Lays a run's checked contract over its agent's, which it cannot loosen. */
extern Json *contract_merge(const Json *agents, const Json *runs);

/*
 * Binds a child by its parent's tenant, user, prohibitions, data sources, constraints and
 * dry_run.
 */
extern Json *contract_inherit(const Json *parents, const Json *childs);

/* Binds a run by the contract of the one that it continues, but for its goal, plan and budget. */
extern Json *contract_continue(const Json *earlier, const Json *later);

/* What is left of an agent's contract for a lone call, which has no goal, plan or answer. */
extern Json *contract_for_lone_call(const Json *agents);

/*
 * The reverse of contract_merge(): what the run added to its agent's contract and the
 * defaults.  A value that the run only repeated is left out.
 */
extern Json *contract_unmerge(const Json *agents, const Json *merged);

/* Fills in the default for each limit that is absent. */
extern void contract_fill_defaults(Json *contract);

/* Does it, or a step of its plan, have max_cost? */
extern bool contract_limits_cost(const Json *contract);

/* Reads a normal form, without the catalogs.  The result points into it. */
extern Contract *contract_read(const Json *json);

/*
 * The normal form of a plan that a model wrote, or NULL with *problems, a list
 * of strings, saying all that is wrong with it.  Raises no error.  Such a plan
 * is data: its criteria may not name functions.
 */
extern Json *plan_check_generated(const Json *steps, List **problems);

/* Reads one step of a plan in normal form. */
extern PlanStep *plan_read_step(const Json *json);

/* The JSON Schema of {"steps": [...]}, as a model is asked to write it. */
extern Json *plan_schema(void);

extern bool allow_list_permits(const AllowList *list, const char *name);

/* A source such as "shop.*" covers all that begin with "shop.". */
extern bool source_is_schema(const char *source);
extern bool sources_cover(const List *sources, const char *name);

extern const char *criterion_kind_name(CriterionKind kind);

#endif /* HARNESS_CONTRACT_H */
