/*
 * mutator.c
 *		Mutates the JSON in an input as a tree, since few changes of bytes leave it JSON.
 *
 * An input is taken as lines, any of which may end in an object or an array.
 */
#include "postgres.h"

#include "common/pg_prng.h"
#include "utils/memutils.h"

#include "util/text.h"
#include "fuzz.h"

#define MAX_MUTATED_STRING 256

extern size_t LLVMFuzzerMutate(uint8 *data, size_t size, size_t max_size);
extern size_t LLVMFuzzerCustomMutator(uint8 *data, size_t size, size_t max_size, unsigned seed);
extern size_t LLVMFuzzerCustomCrossOver(const uint8 *data, size_t size, const uint8 *other,
										size_t other_size, uint8 *out, size_t max_size,
										unsigned seed);

/* A tree, and where its text stands in the input. */
typedef struct Site
{
	Json *root;
	size_t start;
	size_t end;
} Site;

static const char awkward_json[] =
	"[null, true, false, 0, -0, 1, -1, 2, 0.5, 1e-1000, 1e1000, -1e1000, 2147483647, 2147483648,"
	" -2147483649, 9223372036854775807, -9223372036854775808, 9223372036854775808, \"\", \" \","
	" \"\\n\", \"é\", \"😀\", \"#\", \"infinity\", \"2030-01-01\", [], {}, [null], [[]], [{}]]";

static List *words;
static Json *awkward_values;
static MemoryContext scratch;
static pg_prng_state generator;

void
mutator_init(List *known_words)
{
	words = known_words;
	awkward_values = json_parse_stored(awkward_json);
	scratch = AllocSetContextCreate(CurrentMemoryContext, "fuzz mutation", ALLOCSET_DEFAULT_SIZES);
}

static int
below(size_t limit)
{
	return (int) pg_prng_uint64_range(&generator, 0, limit - 1);
}

static void *
any_of(const List *list)
{
	return list_nth(list, below(list_length(list)));
}

/* On the line of a random byte.  The root is NULL if that line has no JSON. */
static Site
pick_site(const char *text, size_t size)
{
	Site site = {0};

	if (size == 0)
		return site;
	site.start = site.end = below(size);
	while (site.start > 0 && text[site.start - 1] != '\n')
		site.start--;
	while (site.end < size && text[site.end] != '\n')
		site.end++;
	while (site.start < site.end && text[site.start] != '{' && text[site.start] != '[')
		site.start++;
	site.root = json_parse(text + site.start, site.end - site.start, NULL);
	return site;
}

static Json *
any_node(Json *root)
{
	List *nodes = list_make1(root);

	for (int i = 0; i < list_length(nodes); i++)
		nodes = list_concat(nodes, json_items(list_nth(nodes, i)));
	return any_of(nodes);
}

static const char *
mutate_string(const char *text)
{
	char bytes[MAX_MUTATED_STRING];
	size_t length = strnlen(text, sizeof(bytes));

	memcpy(bytes, text, length);
	return text_clean(bytes, LLVMFuzzerMutate((uint8 *) bytes, length, sizeof(bytes)));
}

static Json *
any_value(Json *donor)
{
	switch (below(3))
	{
		case 0:
			return json_copy(any_of(json_items(awkward_values)));
		case 1:
			return json_new_string(any_of(words));
		default:
			return json_copy(any_node(donor));
	}
}

/* A member of the donor keeps its key, under which it makes sense. */
static void
add_item(Json *container, Json *donor)
{
	const Json *source = any_node(donor);
	const char *key = any_of(words);
	Json *value = any_value(donor);

	if (source->keys != NIL && below(2))
	{
		key = any_of(source->keys);
		value = json_copy(json_member(source, key));
	}
	if (container->kind == JSON_KIND_OBJECT)
		json_set(container, key, value);
	else
		json_push(container, value);
}

static void
remove_item(Json *container)
{
	int index = below(json_length(container));

	container->items = list_delete_nth_cell(container->items, index);
	if (container->kind == JSON_KIND_OBJECT)
		container->keys = list_delete_nth_cell(container->keys, index);
}

static void
mutate_node(Json *node, Json *donor)
{
	bool is_container = node->kind == JSON_KIND_ARRAY || node->kind == JSON_KIND_OBJECT;
	int choice = below(10);

	if (choice < 5 && is_container)
		add_item(node, donor);
	else if (choice < 5 && node->kind == JSON_KIND_STRING)
		node->text = mutate_string(node->text);
	else if (choice < 7 && json_length(node) > 0)
		remove_item(node);
	else if (choice == 7 && below(2))
		*node = *json_push(json_new_array(), json_copy(node));
	else if (choice == 7)
		*node = *json_set(json_new_object(), any_of(words), json_copy(node));
	else
		*node = *any_value(donor);
}

/* Returns the size of the result, or 0 if there is none.  "out" may be "text". */
static size_t
mutate_tree(const char *text, size_t size, const char *other, size_t other_size, char *out,
			size_t max_size)
{
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Site site = pick_site(text, size);
	Site donor = pick_site(other, other_size);
	StringInfoData result;
	size_t length = 0;

	if (site.root != NULL)
	{
		mutate_node(any_node(site.root), donor.root ? donor.root : site.root);
		initStringInfo(&result);
		appendBinaryStringInfo(&result, text, (int) site.start);
		json_append_text(&result, site.root);
		appendBinaryStringInfo(&result, text + site.end, (int) (size - site.end));
		length = result.len <= max_size ? result.len : 0;
		memcpy(out, result.data, length);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(scratch);
	return length;
}

size_t
LLVMFuzzerCustomMutator(uint8 *data, size_t size, size_t max_size, unsigned seed)
{
	size_t length = 0;

	pg_prng_seed(&generator, seed);
	if (below(5) > 0)
		length = mutate_tree((char *) data, size, NULL, 0, (char *) data, max_size);
	return length > 0 ? length : LLVMFuzzerMutate(data, size, max_size);
}

size_t
LLVMFuzzerCustomCrossOver(const uint8 *data, size_t size, const uint8 *other, size_t other_size,
						  uint8 *out, size_t max_size, unsigned seed)
{
	pg_prng_seed(&generator, seed);
	return mutate_tree((const char *) data, size, (const char *) other, other_size, (char *) out,
					   max_size);
}
