/*
 * model.h
 *		One interface over the providers' APIs.
 *
 * Nothing here does I/O or reads a table, and no reply raises an error.
 */
#ifndef HARNESS_MODEL_H
#define HARNESS_MODEL_H

#include "definition/definition.h"
#include "endpoint/endpoint.h"
#include "json/json.h"

typedef struct ModelToolCall
{
	const char *id; /* the provider's; never empty, and unique within one reply */
	const char *name;
	const char *arguments; /* as the model wrote them, JSON or not */
} ModelToolCall;

typedef enum ModelRole
{
	MODEL_ROLE_USER,
	MODEL_ROLE_ASSISTANT,
	MODEL_ROLE_TOOL
} ModelRole;

typedef struct ModelMessage
{
	ModelRole role;
	const char *text; /* never NULL */
	int64 *estimate;  /* if not NULL, keeps the count of its tokens for later requests */

	/* Of Attachment, for a user's message or a tool's result. */
	List *attachments;

	/* An assistant's turn.  Without "native" it is rebuilt from text and calls. */
	List *tool_calls;	 /* of ModelToolCall */
	const Json *native;	 /* from ModelReply, if this same model wrote it */
	const Json *written; /* NULL, or what model_write_native() made of that */
	bool detached;		 /* what came before it has changed since it was written */

	/* A tool's result. */
	const char *tool_call_id;
	bool is_error;

} ModelMessage;

typedef struct ModelTool
{
	const char *name;
	const char *description;  /* may be NULL */
	const Json *input_schema; /* from json_schema_flatten() */
} ModelTool;

typedef struct ModelRequest
{
	const char *system;		   /* may be NULL */
	List *messages;			   /* of ModelMessage */
	List *tools;			   /* of ModelTool */
	const Json *output_schema; /* a hint: the caller states and validates it too */
	int64 max_output_tokens;
	/* A file that the run was given and the model cannot take: why the request must not be sent. */
	const char *refusal;
	bool can_spare_attachments; /* it has some that the run could go on without */

	bool is_last; /* no later request is expected to begin with its messages */
} ModelRequest;

typedef enum ModelFinish
{
	MODEL_FINISH_STOP,
	MODEL_FINISH_TOOL_CALLS,
	MODEL_FINISH_LENGTH, /* cut off: run none of its calls */
	MODEL_FINISH_PAUSED	 /* send the turn back to have it continued */
} ModelFinish;

typedef struct ModelUsage
{
	int64 input_tokens; /* the whole prompt, cache reads and writes included */
	int64 cached_tokens;
	int64 cache_write_tokens;
	int64 output_tokens; /* reasoning included */
} ModelUsage;

typedef struct ModelReply
{
	/*
	 * NULL on success.  Otherwise one of: auth, quota, rate_limit, not_found,
	 * context_overflow, invalid_request, refused, tool_use_failed, malformed,
	 * server_error, unreachable, timeout, lost, reply_too_large, unfinished.
	 */
	const char *error_code;
	const char *error;	  /* the provider's reason, clipped */
	bool retryable;		  /* another attempt may succeed */
	int64 retry_after_ms; /* -1 if the provider did not say */

	const char *request_id; /* the provider's, or NULL */

	bool has_usage;	   /* the provider reported "usage" */
	bool maybe_billed; /* without usage: the model may have done the work */
	ModelUsage usage;

	ModelFinish finish;
	const char *text;	 /* never NULL on success */
	List *tool_calls;	 /* of ModelToolCall */
	Json *native;		 /* the turn, ready to replay; NULL if there is nothing to replay */
	bool has_stray_call; /* its text holds a call that was not made, so it is no answer */
} ModelReply;

/* A model behind a server.  NULL, with *problem set, as for endpoint_request(). */
extern HttpRequest *model_http_request(const ModelDef *model, const Endpoint *endpoint, Oid role,
									   const ModelRequest *request, const char **problem);
extern ModelReply *model_read_http_reply(EndpointApi api, const HttpReply *http);

/* A model that is a function: its argument and result, in the Chat Completions shapes. */
extern Json *model_function_request(const ModelDef *model, const ModelRequest *request);
extern ModelReply *model_read_function_reply(const Json *result);

/* A model that is a script: the reply at "position", counted from 0. */
extern ModelReply *model_scripted_reply(const ModelDef *model, int position);

/*
 * Finds calls in the text of a reply that has no others.  The request needs no turns of the
 * model.
 */
extern void model_read_text_calls(ModelReply *reply, const ModelRequest *request);

/*
 * Most turns only repeat a reply's text and calls, which are stored anyway.  Such
 * a turn is stored as "true", and made from those again, byte for byte.
 */
extern const Json *model_abridge_native(const ModelReply *reply);
extern Json *model_restore_native(const Json *stored, const char *text, List *tool_calls);

/* Does the request send back reasoning, or signatures that stand for it? */
extern bool model_replays_reasoning(const ModelRequest *request);

/* A failure that the caller itself found. */
extern ModelReply *model_failure(const char *error_code, const char *error, bool retryable);

/* A turn's text less commentary and inline reasoning: what to parse as an answer. */
extern const char *model_final_text(const char *text, const Json *native);

/* The prompt's token count, erring high.  It does not serialize the request. */
extern int64 model_estimate_prompt(const ModelRequest *request);
extern int64 model_estimate_text(const char *text);

/* NULL for a model without a price. */
extern Numeric model_cost(const ModelDef *model, const ModelUsage *usage);

/* The most that so many tokens can cost, at the dearest input rate.  NULL likewise. */
extern Numeric model_worst_cost(const ModelDef *model, int64 input_tokens, int64 output_tokens);

/* A form of a reply's "native" that is quicker to send again, or NULL if its API has none. */
extern const Json *model_write_native(const Json *native);

#endif /* HARNESS_MODEL_H */
