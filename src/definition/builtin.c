/*
 * builtin.c
 *		What a model is told about the built-in tools.
 */
#include "postgres.h"

#include "definition/spec.h"

#define MAX_BUILTIN_ARGUMENTS 4

#define TEXT "{\"type\": \"string\"}"
#define SOME_TEXT "{\"type\": \"string\", \"minLength\": 1}"

typedef struct BuiltinArgument
{
	const char *name;
	const char *schema;
	const char *description;
	bool optional;
} BuiltinArgument;

typedef struct Builtin
{
	const char *name;
	const char *description;
	BuiltinArgument arguments[MAX_BUILTIN_ARGUMENTS + 1]; /* ended by a NULL name */
	bool writes; /* to the user's tables, so it is reversible and of high risk */
} Builtin;

static const Builtin builtins[] = {
	{"ask_human",
	 "Asks a person and waits for the answer. Use it only when you cannot go on without one.",
	 {{"question", SOME_TEXT, "A question that can be understood on its own."}}},
	{"query",
	 "Runs one read-only PostgreSQL SELECT and returns its rows. The number of rows is capped, so "
	 "filter and aggregate in SQL.",
	 {{"sql", SOME_TEXT, "One SELECT statement."}}},
	{"modify",
	 "Runs one PostgreSQL INSERT, UPDATE or DELETE, once a person has approved the rows that it changes. The number of rows is capped.",
	 {{"sql", SOME_TEXT, "One INSERT, UPDATE or DELETE statement."}},
	 true},
	{UNDO_TOOL, "Takes back what earlier calls did.", .writes = true},
	{"replan",
	 "Stops this step and has the plan made anew from what has happened so far. Use it when the "
	 "plan can no longer work.",
	 {{"reason", SOME_TEXT, "What has gone wrong or changed."}}},
	{"write_note",
	 "Keeps a short note in front of you for the rest of this task, even when earlier messages "
	 "are summarised.",
	 {{"text", SOME_TEXT, "The fact or decision to keep."},
	  {"known_limit", "{\"type\": \"boolean\"}",
	   "True if it is a gap or caveat of your result, to be listed in the report.", true}}},
	{"save_artifact",
	 "Saves a document under a name, as a result of this task or to read again later.",
	 {{"name", SOME_TEXT, "Such as report.md."},
	  {"content", TEXT, "The whole document."},
	  {"media_type", SOME_TEXT, "Such as text/markdown.", true},
	  {"encoding", "{\"type\": \"string\", \"enum\": [\"text\", \"base64\"]}",
	   "How the content is written; text by default.", true}}},
	{"read_artifact",
	 "Reads one page of a saved document, or of a tool result that was too large to show.",
	 {{"name", SOME_TEXT, "The artifact's name."},
	  {"offset", "{\"type\": \"integer\", \"minimum\": 0}", "Where the page starts; 0 by default.",
	   true}}},
	{"remember",
	 "Stores a lasting fact in long-term memory, for later tasks.",
	 {{"content", SOME_TEXT, "One fact that can be understood on its own."}}},
	{"recall",
	 "Searches long-term memory by keywords and returns the best matches.",
	 {{"query", SOME_TEXT, "Words that the memory would contain."},
	  {"limit", "{\"type\": \"integer\", \"minimum\": 1}", "The most matches to return.", true}}},
};

List *
builtin_names(void)
{
	List *names = NIL;

	for (size_t i = 0; i < lengthof(builtins); i++)
		names = lappend(names, unconstify(char *, builtins[i].name));
	return names;
}

static Json *
input_schema(const Builtin *builtin)
{
	Json *schema = json_set_string(json_new_object(), "type", "object");
	Json *properties = json_new_object();
	Json *required = json_new_array();

	for (const BuiltinArgument *argument = builtin->arguments; argument->name; argument++)
	{
		Json *property = json_parse_stored(argument->schema);

		json_set(properties, argument->name,
				 json_set_string(property, "description", argument->description));
		if (!argument->optional)
			json_push(required, json_new_string(argument->name));
	}
	json_set(schema, "properties", properties);
	json_set(schema, "required", required);
	return json_set_bool(schema, "additionalProperties", false);
}

ToolDef *
builtin_tool(const char *name)
{
	for (size_t i = 0; i < lengthof(builtins); i++)
	{
		Json *spec;
		ToolDef *tool;

		if (strcmp(builtins[i].name, name) != 0)
			continue;
		spec = json_set(json_new_object(), "input_schema", input_schema(&builtins[i]));
		json_set_string(spec, "description", builtins[i].description);
		json_set_string(spec, "risk", risk_name(builtins[i].writes ? RISK_HIGH : RISK_LOW));
		json_set_bool(spec, "reversible", builtins[i].writes);
		tool = tool_spec_read(builtins[i].name, 0, spec);
		tool->kind = TOOL_BUILTIN;
		return tool;
	}
	return NULL;
}
