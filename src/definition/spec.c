/*
 * spec.c
 *		What the checks of several kinds of definition do to a spec.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "definition/spec.h"
#include "function/role.h"
#include "util/text.h"

/* Stores the definer's search path with "$user" resolved, since a run may have another role. */
void
spec_set_search_path(Json *spec)
{
	List *schemas = fetch_search_path(false);
	List *names = NIL;
	ListCell *cell;

	foreach(cell, schemas)
	{
		const char *name = get_namespace_name(lfirst_oid(cell));

		if (name != NULL && !isAnyTempNamespace(lfirst_oid(cell)))
			names = lappend(names, pstrdup(quote_identifier(name)));
	}
	json_set_string(spec, "search_path",
					names ? psprintf("%s, pg_temp", names_join(names, ", ")) : SAFE_SEARCH_PATH);
}

void
spec_set_function(Json *spec, const Function *function)
{
	json_set_string(spec, "function", function->signature);
	spec_set_search_path(spec);
}

void
spec_set_default(Json *spec, const char *key, const Json *value)
{
	if (json_get(spec, key) == NULL)
		json_set(spec, key, value);
}

void
spec_refuse_key(Checker *checker, const Json *spec, const char *key, const char *reason)
{
	if (json_get(spec, key))
		check_refuse(checker, key, "Leave it out.", "%s", reason);
}

Json *
check_tool_scope(Checker *checker, const Json *value, const char *path)
{
	if (json_length(value) == 0)
		return check_refuse(checker, path, "To cover every tool, leave the argument out.",
							"the list is empty");
	return check_tool_names(checker, value, path);
}

List *
spec_tools(const Json *spec)
{
	List *tools = NIL;

	json_foreach(name, json_get(spec, "tools"))
		tools = lappend(tools, unconstify(ToolDef *, definition_require_tool(name->text)));
	return tools;
}
