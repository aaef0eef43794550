/*
 * schema.h
 *		What providers are told of a JSON Schema.
 */
#ifndef HARNESS_MODEL_SCHEMA_H
#define HARNESS_MODEL_SCHEMA_H

#include "model/model.h"

/* Who is to read a schema. */
typedef enum SchemaProfile
{
	SCHEMA_FOR_CHAT, /* any server of Chat Completions */
	SCHEMA_FOR_GEMINI_CHAT,
	SCHEMA_FOR_RESPONSES,
	SCHEMA_FOR_ANTHROPIC,
	SCHEMA_FOR_GEMINI
} SchemaProfile;

extern SchemaProfile schema_chat_profile(const ModelDef *model);

/* Sets the tool's name, description and schema, the last under the key that the API has for it. */
extern Json *schema_describe_tool(Json *into, const ModelTool *tool, SchemaProfile profile);

/* An answer's schema, for a provider's own field. */
extern Json *schema_for_output(const Json *schema, SchemaProfile profile);

/*
 * The names under which a model is shown a tool's arguments.  A name that needs no alias is
 * returned as the same pointer.
 */
extern List *schema_argument_aliases(const List *names);

#endif /* HARNESS_MODEL_SCHEMA_H */
