/*
 * provider.h
 *		What the providers' APIs have in common.  Private to model/.
 */
#ifndef HARNESS_PROVIDER_H
#define HARNESS_PROVIDER_H

#include "media/attachment.h"
#include "model/model.h"
#include "model/schema.h"

#define FENCE "```"
#define TOOL_NAME_CHARACTERS ASCII_ALPHANUMERIC "_-"

/* What Gemini takes in place of a signature on a call that it did not write. */
#define GEMINI_NO_SIGNATURE "skip_thought_signature_validator"

/* All that a request body is made from. */
typedef struct Prompt
{
	const ModelDef *model;
	const Endpoint *endpoint; /* NULL for a function */
	const ModelRequest *request;
	List *history; /* of ModelMessage, from history_prepare() */
} Prompt;

typedef struct Provider
{
	const char *name; /* marks the turns that it can replay */

	Json *(*write_body)(const Prompt *prompt);

	/* Fills in a blank reply, and returns the turn to replay. */
	Json *(*read_body)(const Json *body, ModelReply *reply);

	/* Has that turn more than text and calls? */
	bool (*holds_reasoning)(const Json *turn);

	/* The turn of a reply that has nothing but its text and calls.  NULL if none ever is so. */
	Json *(*plain_turn)(const ModelMessage *message);
} Provider;

extern const Provider openai_chat_provider;
extern const Provider openai_responses_provider;
extern const Provider anthropic_provider;
extern const Provider gemini_provider;

/* openai_chat.c */
extern bool chat_adopt_calls(ModelReply *reply, size_t length, const Json *calls);

/* openai_responses.c: NULL if the turn has no commentary */
extern const char *responses_text_without_commentary(const Json *turn);

/* anthropic.c */
extern bool anthropic_is_thinking(const Json *block);

/* attachment.c */
extern const char *attachment_pdf_name(const Attachment *attachment);

/* history.c */
extern Json *native_wrap(const Provider *provider, const Json *turn, bool paused);
extern const Json *native_turn(const Provider *provider, const Json *native);
extern List *history_prepare(const Provider *provider, const List *messages);
extern List *history_move_result_attachments(const List *history);
extern const char *replayable_name(const char *name);
extern const char *replayable_arguments(const char *arguments);
extern Json *replayable_input(const char *arguments);
extern Json *new_text_message(const char *role, const char *text);
extern bool is_blank(const char *text);
extern bool has_type(const Json *object, const char *type);
extern bool allows_type(const Json *schema, const char *type);
extern Json *last_item(const Json *array);

/* markup.c */
typedef bool (*MarkupTest)(const char *text, const char *at, const void *argument);

extern const char *skip_space(const char *text);
extern const char *after_prefix(const char *text, const char *prefix);
extern bool begins_line(const char *text, const char *at);
extern const char *find_outside_code(const char *text, MarkupTest matches, const void *argument);
extern Json *parse_whole_json(const char *text);
extern const char *after_reasoning(const char *text, bool with_ordinary);
extern bool may_begin_with(const char *text, const char *prefix);
extern bool may_be_reasoning_tag(const char *at);

/* text_calls.c */
extern bool may_be_call_tag(const char *at);

/* stop.c */
extern void reply_read_stop(ModelReply *reply, const char *reason, const char *explanation);

/* options.c */
extern void options_lay_over(Json *body, const Json *options);
extern void options_apply(const Prompt *prompt, Json *body, const char *cap_field);
extern bool options_allow_structured_output(const ModelDef *model);

/* output_schema.c */
typedef enum SchemaFit
{
	SCHEMA_FIT_NONE,  /* not to be sent */
	SCHEMA_FIT_LOOSE, /* plain keywords only */
	SCHEMA_FIT_STRICT /* and fit for every provider's strict mode */
} SchemaFit;

extern SchemaFit schema_output_fit(const Prompt *prompt);
extern Json *schema_describe_output(Json *into, const Prompt *prompt, SchemaFit fit);

/* reply.c */
extern ModelReply *reply_new(void);
extern ModelReply *reply_read(const Provider *provider, const Json *body);
extern ModelToolCall *reply_add_call(ModelReply *reply, const char *id, const char *name,
									 const Json *arguments);
extern int64 usage_count(const Json *usage, const char *key);
extern int64 usage_optional_count(const Json *usage, const char *key);
extern void reply_set_usage(ModelReply *reply, ModelUsage usage);
extern void reply_read_openai_usage(ModelReply *reply, const Json *counters, const char *input_key,
									const char *output_key);

/* failure.c */
extern void reply_fail(ModelReply *reply, const char *error_code, const char *error,
					   bool retryable);
extern void reply_refuse(ModelReply *reply, const char *reason);
extern bool reports_error(const Json *body);
extern void reply_fail_with_error(ModelReply *reply, const Json *holder);
extern ModelReply *failure_from_transport(const HttpReply *http);
extern ModelReply *failure_from_status(const HttpReply *http, const Json *body);
extern ModelReply *failure_from_unreadable_body(const HttpReply *http, const char *problem);

#endif /* HARNESS_PROVIDER_H */
