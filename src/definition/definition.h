/*
 * definition.h
 *		Models, tools, agents, guards and budgets, as the engine reads them.
 *
 * Redefining adds a version and keeps the old one for the runs that started
 * with it.  Lookups are served from a cache that follows commits; what they
 * return stays valid until the end of the top-level transaction.
 */
#ifndef HARNESS_DEFINITION_H
#define HARNESS_DEFINITION_H

#include "datatype/timestamp.h"

#include "json/json.h"

typedef enum PathRoot
{
	PATH_ARGS,
	PATH_INPUT,
	PATH_RESULT,
	PATH_TENANT_ID,
	PATH_USER_ID,
	PATH_AGENT,
	PATH_RUN_ID,
	PATH_CONSTANT
} PathRoot;

/* Where a value comes from, such as args.customer.id. */
typedef struct ValuePath
{
	const char *text; /* as written */
	PathRoot root;
	List *keys; /* the names below the root; none for "result" as a whole */
	const Json *constant;
} ValuePath;

/* Per million tokens.  A cache rate that was not given is derived from the input rate. */
typedef struct ModelPrice
{
	Numeric input;
	Numeric output;
	Numeric cached_input;
	Numeric cache_write;
	List *tiers; /* of ModelPrice: the rates for long prompts */
	int64 above; /* of a tier: it is for prompts of more tokens than this */
} ModelPrice;

typedef struct ModelDef
{
	int64 version;
	const char *name;
	const char *server; /* exactly one of server, function and replies */
	const char *model;
	const char *function;
	const char *search_path;
	const Json *replies;
	int64 context_tokens; /* 0 if unknown */
	int64 max_output_tokens;
	const ModelPrice *price; /* NULL if unknown, which is not free */
	const Json *options;
	const char *fallback;
} ModelDef;

typedef enum Risk
{
	RISK_LOW,
	RISK_MEDIUM,
	RISK_HIGH,
	RISK_CRITICAL
} Risk;

typedef enum ToolKind
{
	TOOL_SQL,
	TOOL_AGENT,
	TOOL_BUILTIN,
	TOOL_HTTP,
	TOOL_MCP
} ToolKind;

/* Where an HTTP tool puts the arguments that its path and headers do not take. */
typedef enum ToolEncoding
{
	ENCODING_JSON,
	ENCODING_FORM,
	ENCODING_QUERY
} ToolEncoding;

typedef struct Binding
{
	const char *argument;
	ValuePath source;
} Binding;

/* How the run's user confirms a tool's calls. */
typedef enum Confirm
{
	CONFIRM_NONE,
	CONFIRM_BUTTON, /* with approve() */
	CONFIRM_TYPED	/* or by writing yes */
} Confirm;

/* The built-in tool that restores kept rows. No user's tool can have such a name. */
#define UNDO_TOOL "harness.undo"

typedef struct ToolDef
{
	int64 version; /* 0 for a built-in tool */
	const char *name;
	ToolKind kind;
	const char *function;	 /* a stored signature */
	const char *search_path; /* the definer's, with pg_temp last */
	const char *agent;
	const char *description;
	const Json *input_schema; /* what the model sees: no bound arguments */
	Jsonb *input_validator;	  /* the same, as jsonb */
	const Json *flat_schema;  /* the same, as providers are to be shown it */
	Jsonb *output_validator;  /* NULL if there is no output_schema */
	List *bindings;			  /* of Binding */
	List *sources;			  /* names */
	int timeout_ms;			  /* 0: harness.tool_timeout */
	Numeric price;			  /* NULL: free */
	List *after;			  /* the tools whose results the model must see first */
	bool repeatable;		  /* the same write may be made twice in a run */
	bool reversible;		  /* its changed rows are kept */
	Risk risk;
	Confirm confirm;
	const char *approver;
	int64 approval_timeout_ms;
	const char *preview; /* a stored signature */

	/* Of an HTTP or MCP tool. */
	const char *server;
	bool remote_reads; /* it changes nothing, so it can always be sent again */
	bool idempotent;
	bool never_repeats; /* idempotent => false was given, so not even a compensation is resent */
	const char *path;	/* a template, or an MCP tool's name on its server */

	/* Of an MCP tool. */
	const Json *sent_schema; /* input_schema, with the bound arguments */

	/* Of an HTTP tool. */
	const char *method;
	ToolEncoding encoding;
	const Json *headers; /* an object of templates, or NULL */

	/* The names of other tools, and two jsonpaths over the reconciling one's result. */
	const char *compensate;
	const char *reconcile;
	const char *confirmed_if;
	const char *failed_if;
} ToolDef;

typedef struct AgentDef
{
	int64 version;
	const char *name;
	const char *model;
	const char *judge;		  /* the agent's own model, unless another was named */
	const char *instructions; /* empty if none were given */
	List *tools;			  /* names */
	const Json *contract;	  /* checked; an empty object if none was given */
	const char *run_as;
	bool shared_memory; /* its runs without a user_id may use memory, and so share it */
} AgentDef;

typedef enum GuardStage
{
	GUARD_START,
	GUARD_BEFORE,
	GUARD_AFTER
} GuardStage;

typedef struct GuardDef
{
	int64 version;
	const char *name;
	const char *function;
	const char *search_path;
	List *tools;	   /* names; NIL: all */
	const char *agent; /* NULL: all */
	GuardStage stage;
	bool asks; /* on_fail is "ask" */
	bool logs; /* it is "log" */
	const char *message;
	List *looks_up; /* the tools that it seems to give to calls_of() */
} GuardDef;

typedef enum Measure
{
	MEASURE_TOKENS,
	MEASURE_COST,
	MEASURE_CALLS,
	MEASURE_PATH
} Measure;

typedef struct BudgetDef
{
	const char *name;
	Numeric max;
	Measure measure;
	ValuePath amount;		 /* for MEASURE_PATH */
	const ValuePath *settle; /* or NULL */
	List *per;				 /* of ValuePath */
	int period_months;		 /* at most one of these two is not 0 */
	int64 period_usecs;
	bool shared;		/* tenants share its keys */
	struct pg_tz *zone; /* where its periods begin */
	List *tools;		/* names; NIL: all, and for tokens and cost the model calls too */
	const char *agent;	/* NULL: all */
} BudgetDef;

/* The current definition, or NULL.  Tools include the built-in ones. */
extern const ModelDef *definition_model(const char *name);
extern const ToolDef *definition_tool(const char *name);
extern const AgentDef *definition_agent(const char *name);
extern const BudgetDef *definition_budget(const char *name);

/* The same, but absence is an error, with the nearest name as its hint. */
extern const ModelDef *definition_require_model(const char *name);
extern const ToolDef *definition_require_tool(const char *name);
extern const AgentDef *definition_require_agent(const char *name);
extern const BudgetDef *definition_require_budget(const char *name);

/* A version that a run started with, current or not.  Absence is an error. */
extern const ModelDef *definition_model_version(int64 version);
extern const ToolDef *definition_tool_version(int64 version);
extern const AgentDef *definition_agent_version(int64 version);

/* All current ones, ordered by name. */
extern const List *definition_guards(void);
extern const List *definition_budgets(void);

/*
 * A model without a price that the agent may call, or NULL.  Its judge,
 * fallbacks and the agents of its tools and plan count too.
 */
extern const char *definition_unpriced_model(const AgentDef *agent);

/* Is it "query", or a function that is STABLE or IMMUTABLE? */
extern bool definition_tool_only_reads(const ToolDef *tool);

/* Those that the model gives, then the bound ones. */
extern List *tool_argument_names(const ToolDef *tool);

extern const char *risk_name(Risk risk);

/* Where the window around "now" starts and ends: -infinity and infinity without a period. */
extern void budget_window(const BudgetDef *budget, TimestampTz now, TimestampTz *start,
						  TimestampTz *end);

#endif /* HARNESS_DEFINITION_H */
