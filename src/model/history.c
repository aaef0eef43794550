/*
 * history.c
 *		Makes a conversation one that every provider accepts.
 *
 * What is made of a message depends only on the messages before it, so a
 * growing history keeps its prefix, as caches and signed thinking require.
 */
#include "postgres.h"

#include "json/prose.h"
#include "model/provider.h"
#include "util/text.h"

#define MAX_NAME_LENGTH 64

bool
is_blank(const char *text)
{
	return text == NULL || text[strspn(text, " \t\r\n\f\v")] == '\0';
}

bool
has_type(const Json *object, const char *type)
{
	return text_equal(json_get_string(object, "type"), type);
}

/* Does the "type" of a JSON Schema name this type, alone or in a list? */
bool
allows_type(const Json *schema, const char *type)
{
	return has_type(schema, type) || names_contain(json_as_names(json_get(schema, "type")), type);
}

/* NULL unless it is an array with items. */
Json *
last_item(const Json *array)
{
	return json_at(array, json_length(array) - 1);
}

Json *
new_text_message(const char *role, const char *text)
{
	return json_set_string(json_set_string(json_new_object(), "role", role), "content", text);
}

/* A turn is kept under its API's name, since a server's API can be altered. */
Json *
native_wrap(const Provider *provider, const Json *turn, bool paused)
{
	Json *native = json_set(json_new_object(), provider->name, turn);

	return paused ? json_set_bool(native, "paused", true) : native;
}

const Json *
native_turn(const Provider *provider, const Json *native)
{
	return json_get(native, provider->name);
}

/* Providers refuse to read back some of the names that their models make up. */
const char *
replayable_name(const char *name)
{
	StringInfoData mended;

	initStringInfo(&mended);
	while (*name && mended.len < MAX_NAME_LENGTH)
	{
		size_t invalid = strcspn(name, TOOL_NAME_CHARACTERS);

		appendStringInfoChar(&mended, invalid > 0 ? '_' : *name);
		name += Max(invalid, 1);
	}
	return mended.len > 0 ? mended.data : "_";
}

/* Servers parse the arguments in a history, and fail on any but an object. */
Json *
replayable_input(const char *arguments)
{
	Json *input = json_parse_written(arguments, NULL);

	return json_is(input, JSON_KIND_OBJECT) ? input : json_new_object();
}

const char *
replayable_arguments(const char *arguments)
{
	if (json_is(json_parse(arguments, strlen(arguments), NULL), JSON_KIND_OBJECT))
		return arguments;
	return json_write(replayable_input(arguments));
}

static ModelMessage *
copy_message(const ModelMessage *message)
{
	return memcpy(palloc(sizeof(ModelMessage)), message, sizeof(ModelMessage));
}

/*
 * Another model's ids may be repeated, too long or of the wrong alphabet.  Nine
 * letters and digits are what the most particular provider takes.
 */
static ModelMessage *
rebuild_turn(const ModelMessage *message, int *calls_so_far)
{
	ModelMessage *turn = copy_message(message);

	turn->native = NULL;
	turn->tool_calls = NIL;
	foreach_ptr(const ModelToolCall, original, message->tool_calls)
	{
		ModelToolCall *call = palloc(sizeof(ModelToolCall));

		call->id = psprintf("call%05d", ++*calls_so_far);
		call->name = replayable_name(original->name);
		call->arguments = replayable_arguments(original->arguments);
		turn->tool_calls = lappend(turn->tool_calls, call);
	}
	return turn;
}

/*
 * Providers want a message from the user or a tool before each turn of the model, unless it
 * paused its last turn.  Adds one if it is missing.
 */
static List *
give_model_the_word(List *history)
{
	static const ModelMessage nudge = {.role = MODEL_ROLE_USER, .text = "Continue."};
	const ModelMessage *last = history ? llast(history) : NULL;

	if (last && (last->role != MODEL_ROLE_ASSISTANT || json_get_bool(last->native, "paused")))
		return history;
	return lappend(history, unconstify(ModelMessage *, &nudge));
}

/*
 * The result has no empty turns, and "native" only where this provider can
 * replay it.  Every other turn has ids, names and arguments that it will take.
 */
List *
history_prepare(const Provider *provider, const List *messages)
{
	List *history = NIL;
	const List *renamed = NIL; /* the calls of the last turn, if it was rebuilt */
	int answered = 0;
	int rebuilt_calls = 0;

	foreach_ptr(ModelMessage, original, messages)
	{
		ModelMessage *message = original;
		bool replayable = native_turn(provider, message->native) != NULL;

		if (message->role == MODEL_ROLE_TOOL)
		{
			if (answered < list_length(renamed))
			{
				message = copy_message(message);
				message->tool_call_id = ((ModelToolCall *) list_nth(renamed, answered++))->id;
			}
		}
		else if (!replayable && message->tool_calls == NIL && is_blank(message->text))
			continue;
		else if (message->role == MODEL_ROLE_ASSISTANT)
		{
			history = give_model_the_word(history);
			if (!replayable)
				message = rebuild_turn(message, &rebuilt_calls);
			renamed = replayable ? NIL : message->tool_calls;
			answered = 0;
		}
		history = lappend(history, message);
	}
	return give_model_the_word(history);
}

/*
 * For an API whose results are only text: their files follow the last of them, in a user's
 * message.
 */
List *
history_move_result_attachments(const List *history)
{
	List *moved = NIL;
	List *attachments = NIL;
	List *labels = NIL;

	for (int i = 0; i < list_length(history); i++)
	{
		ModelMessage *message = list_nth(history, i);
		const ModelMessage *next = i + 1 < list_length(history) ? list_nth(history, i + 1) : NULL;

		if (message->role == MODEL_ROLE_TOOL && message->attachments != NIL)
		{
			foreach_ptr(const Attachment, attachment, message->attachments)
				labels = lappend(labels, attachment_label(attachment));
			attachments = list_concat(attachments, message->attachments);
			message = copy_message(message);
			message->attachments = NIL;
		}
		moved = lappend(moved, message);

		if (attachments != NIL && (next == NULL || next->role != MODEL_ROLE_TOOL))
		{
			moved = lappend(
				moved,
				copy_message(&(ModelMessage){
					.role = MODEL_ROLE_USER,
					.text = psprintf(
						"[These attachments are from the results above, not from the user: %s]",
						names_join(labels, ", ")),
					.attachments = attachments}));
			attachments = labels = NIL;
		}
	}
	return moved;
}
