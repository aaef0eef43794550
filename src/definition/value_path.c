/*
 * value_path.c
 *		Paths such as args.customer.id, which say where a value comes from.
 */
#include "postgres.h"

#include "definition/spec.h"
#include "util/spelling.h"
#include "util/text.h"

/* In the order of the enum. */
static const char *const root_names[] = {"args",	"input", "result", "tenant_id",
										 "user_id", "agent", "run_id", NULL};

static List *
split_at_dots(const char *text)
{
	List *parts = NIL;

	foreach_ptr(const char, part, names_split(text, '.'))
		parts = lappend(parts, spelling_trim(part));
	return parts;
}

static bool
is_path(const List *parts)
{
	int root = 0;

	while (root_names[root] && strcmp(root_names[root], linitial(parts)) != 0)
		root++;
	if (root_names[root] == NULL || names_contain(parts, ""))
		return false;
	if (root == PATH_ARGS || root == PATH_INPUT)
		return list_length(parts) > 1;
	return root == PATH_RESULT || list_length(parts) == 1;
}

Json *
check_value_path(Checker *checker, const Json *value, const char *path)
{
	List *parts;

	if (check_text(checker, value, path) == NULL)
		return NULL;
	parts = split_at_dots(value->text);
	for (char *letter = linitial(parts); *letter; letter++)
		*letter = (char) pg_ascii_tolower((unsigned char) *letter);
	if (!is_path(parts))
		return check_refuse(
			checker, path,
			"A path is args.NAME, input.NAME, result.NAME, tenant_id, user_id, agent or run_id.",
			"\"%s\" is not a path", value->text);
	return json_new_string(names_join(parts, "."));
}

ValuePath *
value_path_read(const char *text)
{
	ValuePath *path = palloc0(sizeof(ValuePath));
	List *parts = split_at_dots(text);

	path->text = text;
	path->root = choice_position(root_names, linitial(parts));
	path->keys = list_delete_first(parts);
	return path;
}
