/*
 * text_calls.c
 *		Tool calls that a server left in a reply's text.
 *
 * Such a text is no answer.  Where it ends in calls that can be read in only one
 * way, they are made, as the server's own parser would have had it.  Otherwise the
 * reply is marked, and the model is told.
 */
#include "postgres.h"

#include "json/prose.h"
#include "jsonschema/schema.h"
#include "model/provider.h"
#include "util/text.h"

typedef struct CallTags
{
	const char *open;
	const char *close; /* NULL for a notation that is recognised but not read */
} CallTags;

#define FUNCTION_OPEN "<function="

/* Each argument's name is compared with the others, so limit their number. */
#define MAX_TAGGED_ARGUMENTS 1000

static const CallTags call_tags[] = {
	{"<tool_call>", "</tool_call>"},
	{"<tool_calls>", "</tool_calls>"},
	{"<seed:tool_call>", "</seed:tool_call>"},
	{"<TOOLCALL>", "</TOOLCALL>"},
	{"[TOOL_REQUEST]", "[END_TOOL_REQUEST]"},
	{"[TOOL_CALLS]", "[TOOL_CALLS]"},
	{"<|python_tag|>", "<|eom_id|>"},
	{"<|tool_call|>", "<|/tool_call|>"},
	{FUNCTION_OPEN, "</function>"},
	{"</tool_call>"},
	{"<|tool_call"},
	{"<｜tool▁call"},
	{"<｜DSML｜"},
	{"<|channel|>commentary"},
	{"<minimax:tool_call>"},
	{"<function_call"},
	{"<function name="},
	{"<start_function_call>"},
	{"<|python_start|>"},
	{"<|tools_prefix|>"},
	{"to=functions."},
	{"<invoke name="},
	{"<tool_use>"},
	{"```tool_call"},
	{"```tool_code"},
};

typedef struct Reader
{
	const List *tools; /* of ModelTool: those on offer */
	Json *calls;	   /* those read so far, each with "name" and "arguments" */
} Reader;

static bool
ends_with(const char *text, char last)
{
	const char *found = strrchr(text, last);

	return found != NULL && is_blank(found + 1);
}

static const ModelTool *
offered_tool(const List *tools, const char *name)
{
	foreach_ptr(const ModelTool, tool, tools)
	{
		if (text_equal(tool->name, name))
			return tool;
	}
	return NULL;
}

static const CallTags *
tags_at(const char *at)
{
	for (size_t i = 0; i < lengthof(call_tags); i++)
	{
		if (*at == call_tags[i].open[0] && after_prefix(at, call_tags[i].open))
			return &call_tags[i];
	}
	return NULL;
}

/* A tag, or the beginning of one. */
bool
may_be_call_tag(const char *at)
{
	for (size_t i = 0; i < lengthof(call_tags); i++)
	{
		if (may_begin_with(at, call_tags[i].open))
			return true;
	}
	return false;
}

/*
 * Does a call begin at "at"?  A tag that is followed by a space or punctuation in the middle
 * of a line is only being mentioned, unless JSON comes next.
 */
static bool
opens_call(const char *text, const char *at, const void *unused)
{
	const CallTags *tags = tags_at(at);
	const char *next = tags ? at + strlen(tags->open) : NULL;

	return tags && (begins_line(text, at) || *next == '\0' || strchr(" .,;:)'\"", *next) == NULL ||
					*skip_space(next) == '{' || *skip_space(next) == '[');
}

/* The text from *cursor up to "end", which is passed.  NULL if that never comes. */
static char *
read_until(const char **cursor, const char *end)
{
	const char *start = *cursor;
	const char *found = strstr(start, end);

	if (found == NULL)
		return NULL;
	*cursor = found + strlen(end);
	return pnstrdup(start, found - start);
}

/* The arguments may be NULL. */
static void
add_call(Reader *reader, const char *name, const Json *arguments)
{
	json_push(reader->calls,
			  json_set(json_set_string(json_new_object(), "name", name), "arguments", arguments));
}

/* An object with nothing but a call's members. */
static bool
read_json_call(Reader *reader, const Json *json)
{
	const Json *function = json_get(json, "function");
	const Json *call = json_is(function, JSON_KIND_OBJECT) ? function : json;
	const char *name = NULL;
	const Json *arguments = NULL;

	if (!json_is(call, JSON_KIND_OBJECT))
		return false;
	json_foreach(member, call)
	{
		const char *key = json_key(member, call);
		bool is_name = names_contain(list_make4("name", "tool", "tool_name", "function"), key);
		bool is_arguments =
			names_contain(list_make4("arguments", "parameters", "args", "input"), key);

		if (is_name && name == NULL)
			name = json_as_string(member);
		else if (is_arguments && arguments == NULL)
			arguments = member;
		else if (!names_contain(list_make3("id", "tool_call_id", "type"), key))
			return false;
	}
	add_call(reader, name, arguments);
	return !is_blank(name);
}

static bool
read_json_calls(Reader *reader, const Json *json)
{
	if (json_length(json) == 1 && json_get(json, "tool_calls"))
		json = json_get(json, "tool_calls");
	if (!json_is(json, JSON_KIND_ARRAY))
		return read_json_call(reader, json);
	json_foreach(call, json)
	{
		if (!read_json_call(reader, call))
			return false;
	}
	return json_length(json) > 0;
}

static bool
takes_string(const Json *schema)
{
	json_foreach(branch, json_get(schema, "anyOf"))
	{
		if (allows_type(branch, "string"))
			return true;
	}
	return allows_type(schema, "string");
}

/* Between tags a value has no quotes, so only the schema tells 7 from "7". */
static const Json *
tagged_value(const ModelTool *tool, const char *key, char *text)
{
	const Json *schema = tool ? json_get(json_get(tool->input_schema, "properties"), key) : NULL;
	size_t length = strlen(text);
	const Json *json = json_parse(text, length, NULL);

	if (json != NULL && !takes_string(schema))
		return json;

	/* The templates set a value on lines of its own. */
	if (length > 0 && text[length - 1] == '\n')
		text[length - 1] = '\0';
	return json_new_string(text + (text[0] == '\n'));
}

/* Qwen's <parameter=KEY>VALUE</parameter>, or GLM's <arg_key> and <arg_value>.  NULL if neither. */
static const Json *
read_tagged_arguments(const ModelTool *tool, const char *text)
{
	Json *arguments = json_new_object();

	while (*(text = skip_space(text)) != '\0')
	{
		bool is_qwen = after_prefix(text, "<parameter=") != NULL;
		char *key;
		char *value;

		text = after_prefix(text, is_qwen ? "<parameter=" : "<arg_key>");
		key = text ? read_until(&text, is_qwen ? ">" : "</arg_key>") : NULL;
		if (key && !is_qwen)
			text = after_prefix(skip_space(text), "<arg_value>");
		value = key && text ? read_until(&text, is_qwen ? "</parameter>" : "</arg_value>") : NULL;
		if (value == NULL || json_member(arguments, key) ||
			json_length(arguments) >= MAX_TAGGED_ARGUMENTS)
			return NULL;

		/* A value whose closing tag is missing would take in the next argument. */
		if (strstr(value, is_qwen ? "<parameter=" : "<arg_key>") != NULL)
			return NULL;
		json_set(arguments, key, tagged_value(tool, key, value));
	}
	return arguments;
}

/* A name, and then its arguments in JSON or in tags. */
static bool
read_named_call(Reader *reader, const char *text)
{
	char *name = pnstrdup(text, strspn(text, TOOL_NAME_CHARACTERS));
	const char *rest = text + strlen(name);
	const Json *arguments;

	if (after_prefix(rest, "[ARGS]"))
		rest += strlen("[ARGS]");
	else if (*rest == '>')
		rest++;
	arguments = *skip_space(rest) == '{'
					? parse_whole_json(rest)
					: read_tagged_arguments(offered_tool(reader->tools, name), rest);
	add_call(reader, name, arguments);
	return *name != '\0' && arguments != NULL;
}

/*
 * False unless the text is nothing but calls in tags.  A server may take the
 * last closing tag for the end of the turn, and leave it out.
 */
static bool
read_tagged_calls(Reader *reader, const char *text, bool is_nested)
{
	while (*(text = skip_space(text)) != '\0')
	{
		const CallTags *tags = tags_at(text);
		const char *inside;
		const char *end;
		bool is_read;

		if (tags == NULL || tags->close == NULL)
			return false;
		text += strlen(tags->open);
		end = strstr(text, tags->close);
		inside = skip_space(end ? pnstrdup(text, end - text) : text);
		if (end == NULL)
			text = "";
		else
			text = strcmp(tags->open, tags->close) == 0 ? end : end + strlen(tags->close);

		if (after_prefix(inside, FUNCTION_OPEN))
			is_read = !is_nested && read_tagged_calls(reader, inside, true);
		else if (*inside == '{' || *inside == '[' || *inside == '`')
			is_read = read_json_calls(reader, parse_whole_json(inside));
		else
			is_read = (end != NULL || ends_with(inside, '}')) && read_named_call(reader, inside);
		if (!is_read)
			return false;
	}
	return true;
}

/*
 * Could the JSON be the answer?  If the output schema describes a call, the answer looks just
 * like one.
 */
static bool
answer_may_be(const ModelRequest *request, const Json *json)
{
	const char *schema = request->output_schema ? json_write(request->output_schema) : NULL;
	const Json *object = json_is(json, JSON_KIND_ARRAY) ? json_at(json, 0) : json;

	if (schema == NULL || !json_is(object, JSON_KIND_OBJECT))
		return false;
	foreach_ptr(const char, key, object->keys)
	{
		if (strstr(schema, json_write(json_new_string(key))) == NULL)
			return false;
	}
	return true;
}

/*
 * Without tags, only the name of a tool that is on offer makes JSON a call.
 * It needs arguments too, since {"name": "search"} may well be an answer.
 * What follows a call is one too, though its tool may be made up.
 */
static bool
read_bare_calls(Reader *reader, const ModelRequest *request, const Json *json)
{
	if (answer_may_be(request, json) || !read_json_calls(reader, json))
		return false;
	json_foreach(call, reader->calls)
	{
		if (json_get(call, "arguments") == NULL)
			return false;
	}
	return offered_tool(reader->tools, json_get_string(json_at(reader->calls, 0), "name")) != NULL;
}

/* An array of the calls in a text that has one on each line, and nothing else; or NULL. */
static const Json *
lines_of_calls(const ModelRequest *request, const char *text)
{
	Reader reader = {request->tools, json_new_array()};
	Json *objects = json_new_array();

	while (*(text = skip_space(text)) != '\0')
	{
		size_t length = strcspn(text, "\n");
		const Json *object = *text == '{' ? json_parse(text, length, NULL) : NULL;

		if (object == NULL)
			return NULL;
		json_push(objects, object);
		text += length;
	}
	return json_length(objects) > 1 && read_bare_calls(&reader, request, objects) ? objects : NULL;
}

static bool
fits_output_schema(const ModelRequest *request, const Json *json)
{
	return request->output_schema &&
		   json_schema_validate(json_to_jsonb(request->output_schema), json_to_jsonb(json)) == NIL;
}

/*
 * The JSON that ends a text, but for a tag: from the last line that opens a value, or else the
 * only one in it.
 */
static const Json *
final_json(const char *text)
{
	const char *end = text + strlen(text);
	const char *start;
	const char *last_tag = strrchr(text, '<');
	const Json *json;

	if (last_tag && last_tag[1] == '/' && strchr(last_tag, '>') == end - 1)
		end = last_tag;
	while (end > text && strchr("`. \t\r\n", end[-1]) != NULL)
		end--;
	if (end == text || (end[-1] != '}' && end[-1] != ']'))
		return NULL;
	for (start = end - 1; start > text; start--)
	{
		if (start[-1] == '\n' && (*start == '{' || *start == '['))
			break;
	}
	json = json_parse(start, end - start, NULL);
	return json ? json : json_parse_written(text, NULL);
}

/*
 * Does the text begin as a call in JSON does, after nothing but markup?  That
 * finds one that is broken, has text after it, or is in tags that are not listed.
 */
static bool
begins_like_call(const ModelRequest *request, const char *text)
{
	const char *start = strchr(text, '{');
	const char *arguments = start ? strchr(start + 1, '{') : NULL;
	Reader reader = {request->tools, json_new_array()};

	if (arguments == NULL || memchr(text, ' ', start - text) != NULL ||
		(start > text && strchr("<[`", *text) == NULL && start[-1] != '['))
		return false;
	return read_bare_calls(&reader, request,
						   parse_whole_json(psprintf("%.*s{}}", (int) (arguments - start), start)));
}

/* Llama's and Gemma's notation: refund(id=7), perhaps in brackets. */
static bool
is_python_call(const List *tools, const char *text)
{
	const char *name = text + (*text == '[');
	size_t length = strspn(name, TOOL_NAME_CHARACTERS);

	return name[length] == '(' && offered_tool(tools, pnstrdup(name, length)) &&
		   (ends_with(text, ')') || ends_with(text, ']'));
}

/* Does a JSON string end in that word?  It may itself be within a string. */
static bool
has_quoted(const char *text, const char *word)
{
	return strstr(text, psprintf("%s\"", word)) || strstr(text, psprintf("%s\\\"", word));
}

/*
 * A ticket or a web page may hold the text of a call, and a model that merely
 * repeats it has not made it.  "tags" is NULL for bare JSON.
 */
static bool
may_be_quotation(const ModelRequest *request, const CallTags *tags, const Json *calls)
{
	foreach_ptr(const ModelMessage, message, request->messages)
	{
		if (message->role == MODEL_ROLE_ASSISTANT)
			continue;
		if (tags && strstr(message->text, tags->open) != NULL)
			return true;
		json_foreach(call, !tags && strchr(message->text, '{') ? calls : NULL)
		{
			if (has_quoted(message->text, json_get_string(call, "name")))
				return true;
		}
	}
	return false;
}

void
model_read_text_calls(ModelReply *reply, const ModelRequest *request)
{
	Reader reader = {request->tools, json_new_array()};
	const char *answer;
	const char *start;
	const Json *json;
	bool is_read = false;

	/* A scripted reply has no native turn, and its text is never taken for a call. */
	if (reply->native == NULL)
		return;
	answer = text_trim(model_final_text(reply->text, reply->native));
	json = parse_whole_json(answer);
	if (json == NULL)
		json = lines_of_calls(request, answer);
	start = json ? NULL : find_outside_code(answer, opens_call, NULL);
	if (start != NULL)
		is_read = read_tagged_calls(&reader, start, false);
	else if (read_bare_calls(&reader, request, json ? json : final_json(answer)))
	{
		/*
		 * JSON after prose may be an example, and JSON that fits the output schema may be the
		 * answer.  Neither is made as a call.
		 */
		start = answer;
		is_read = json != NULL && !fits_output_schema(request, json);
	}
	else if (parse_whole_json(answer) ||
			 !(is_python_call(request->tools, answer) || begins_like_call(request, answer)))
		return;
	reply->has_stray_call = !is_read || may_be_quotation(request, tags_at(start), reader.calls) ||
							!chat_adopt_calls(reply, strlen(start), reader.calls);
}
