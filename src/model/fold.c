/*
 * fold.c
 *		A JSON tree that grows piece by piece.
 *
 * The dispatcher does this for every stream, so a piece must cost neither time
 * nor memory in proportion to what came before it.
 */
#include "postgres.h"

#include "model/fold.h"
#include "model/provider.h"
#include "util/text.h"

/* Members and items are searched one by one. */
#define MAX_MEMBERS 1000
#define MAX_ITEMS 10000

/* Every value in a fold's body is one of these. */
typedef struct Growing
{
	Json json;
	char *buffer; /* json.text */
	size_t length;
	size_t capacity;
} Growing;

static void
add_text(Fold *fold, Growing *value, const char *piece)
{
	size_t added = strlen(piece);
	size_t needed = value->length + added + 1;

	if (value->buffer == NULL)
	{
		value->capacity = needed;
		value->buffer = MemoryContextAlloc(fold->memory, needed);
	}
	else if (needed > value->capacity)
	{
		value->capacity = needed + needed / 2;
		value->buffer = repalloc_huge(value->buffer, value->capacity);
	}
	memcpy(value->buffer + value->length, piece, added + 1);
	value->json.text = value->buffer;
	value->length += added;
	fold->size += added;
}

/* "key" is NULL for an array. */
static void
attach(Fold *fold, Json *container, const char *key, Json *value)
{
	MemoryContext caller = MemoryContextSwitchTo(fold->memory);

	if (key != NULL)
	{
		container->keys = lappend(container->keys, pstrdup(key));
		fold->size += strlen(key);
	}
	container->items = lappend(container->items, value);
	MemoryContextSwitchTo(caller);
}

static Json *
copy(Fold *fold, const Json *json)
{
	Growing *value = MemoryContextAllocZero(fold->memory, sizeof(Growing));

	value->json.kind = json->kind;
	value->json.boolean = json->boolean;
	fold->size++;
	if (json->text != NULL)
		add_text(fold, value, json->text);
	json_foreach(item, json)
		attach(fold, &value->json, json->kind == JSON_KIND_OBJECT ? json_key(item, json) : NULL,
			   copy(fold, item));
	return &value->json;
}

void
fold_replace(Fold *fold, const Json *body)
{
	fold->size = 0;
	fold->body = copy(fold, body);
}

void
fold_init(Fold *fold)
{
	*fold = (Fold){.memory = CurrentMemoryContext};
	initStringInfo(&fold->text);
	fold_replace(fold, json_new_object());
}

static bool
has_room(Fold *fold, const Json *container, JsonKind kind)
{
	if (!json_is(container, kind))
		return false;
	fold->is_too_wide |=
		json_length(container) >= (kind == JSON_KIND_OBJECT ? MAX_MEMBERS : MAX_ITEMS);
	return !fold->is_too_wide;
}

Json *
fold_set(Fold *fold, Json *object, const char *key, const Json *value)
{
	Json *kept;

	if (value == NULL || !has_room(fold, object, JSON_KIND_OBJECT))
		return NULL;
	kept = copy(fold, value);
	if (json_member(object, key) != NULL)
		json_set(object, key, kept);
	else
		attach(fold, object, key, kept);
	return kept;
}

Json *
fold_push(Fold *fold, Json *array, const Json *value)
{
	if (value == NULL || !has_room(fold, array, JSON_KIND_ARRAY))
		return NULL;
	attach(fold, array, NULL, copy(fold, value));
	return llast(array->items);
}

Json *
fold_member(Fold *fold, Json *object, const char *key, JsonKind kind)
{
	Json *member = json_get(object, key);

	return json_is(member, kind) ? member : fold_set(fold, object, key, &(Json){.kind = kind});
}

void
fold_append(Fold *fold, Json *object, const char *key, const char *piece)
{
	Json *member = piece ? fold_member(fold, object, key, JSON_KIND_STRING) : NULL;

	if (member == NULL)
		return;
	add_text(fold, (Growing *) member, piece);
	fold->has_output |= *piece != '\0';
}

static bool
says_nothing(const Json *value)
{
	return value->kind == JSON_KIND_NULL ||
		   text_equal(value->text, value->kind == JSON_KIND_NUMBER ? "0" : "");
}

void
fold_update(Fold *fold, Json *object, const char *key, const Json *value)
{
	Json *present;

	if (value == NULL || !has_room(fold, object, JSON_KIND_OBJECT))
		return;
	present = json_member(object, key);
	if (present != NULL && says_nothing(value))
		return;

	if (present == NULL || present->kind != value->kind)
		fold_set(fold, object, key, value);
	else if (value->kind == JSON_KIND_OBJECT)
		fold_update_all(fold, present, value, NIL);
	else if (value->kind == JSON_KIND_ARRAY)
	{
		/* Some servers repeat a long one, such as their citations, in every event. */
		if (strcmp(json_write(present), json_write(value)) != 0)
			fold_set(fold, object, key, value);
	}
	else if (value->text == NULL)
		present->boolean = value->boolean;
	else
	{
		Growing *growing = (Growing *) present;

		fold->size -= growing->length;
		growing->length = 0;
		add_text(fold, growing, value->text);
	}
}

void
fold_update_all(Fold *fold, Json *object, const Json *news, const List *except)
{
	if (!json_is(news, JSON_KIND_OBJECT))
		return;
	json_foreach(member, news)
	{
		if (!names_contain(except, json_key(member, news)))
			fold_update(fold, object, json_key(member, news), member);
	}
}

void
fold_show(Fold *fold, const char *piece)
{
	if (piece != NULL)
		appendStringInfoString(&fold->text, piece);
}

Json *
fold_indexed(const Json *array, const Json *piece)
{
	const Json *wanted = json_get(piece, "index");

	if (wanted == NULL)
		return last_item(array);
	for (int i = json_length(array) - 1; i >= 0; i--)
	{
		const Json *index = json_get(json_at(array, i), "index");

		if (index != NULL && text_equal(index->text, wanted->text))
			return json_at(array, i);
	}
	return NULL;
}
