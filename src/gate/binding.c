/*
 * binding.c
 *		Sums up all that decides where a call goes and what it executes.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/guc.h"

#include "function/function.h"
#include "gate/binding.h"
#include "rowdiff/rowdiff.h"
#include "store/statement.h"
#include "util/text.h"

/*
 * PostgreSQL does not know what a function's body calls.  So every word of it is taken
 * for the name of any function or table that has it, and a table stands for its
 * triggers.  That may take in too much, which at worst asks a person again.
 */
static const char *
code_of(const ToolDef *tool)
{
	static Statement statement = {
		"WITH RECURSIVE code (function) AS (SELECT $1 UNION"
		"  SELECT named.function FROM code, LATERAL (SELECT ARRAY("
		"    SELECT DISTINCT coalesce(word[1], lower(word[2]))::name FROM regexp_matches("
		"      pg_get_functiondef(code.function), '\"([^\"]{1,63})\"|([\\w$]+)', 'g') word) OFFSET 0) w (words),"
		"  LATERAL (SELECT oid, pronamespace FROM pg_proc WHERE proname = ANY (words) AND prokind <> 'a'"
		"    UNION ALL SELECT tgfoid, relnamespace FROM pg_class c JOIN pg_trigger ON tgrelid = c.oid"
		"    WHERE relname = ANY (words)) named (function, schema)"
		"  WHERE schema::regnamespace::text !~ '^(pg_|harness$|information_schema$)') "
		"SELECT string_agg(definition, '' ORDER BY definition COLLATE \"C\") AS code "
		"FROM code, pg_get_functiondef(function) definition",
		{OIDOID},
		.latest = true};
	const Function *function = function_lookup(tool->function, NULL);
	int settings_level;
	Rows rows;

	if (function == NULL)
		return "";

	/* The constants of a body in standard SQL are printed by these settings. */
	settings_level = NewGUCNestLevel();
	row_diff_fix_output_settings();
	rows = STATEMENT_RUN(&statement, PARAM(ObjectIdGetDatum(function->oid)));
	AtEOXact_GUC(false, settings_level);
	return psprintf("%s %s", tool->search_path, rows_text(&rows, 0, "code"));
}

/* A key may be rotated, and a limit tuned, while a call waits.  A mapping's URL replaces its
 * server's. */
static const char *
address_of(const ToolDef *tool)
{
	static Statement statement = {
		"SELECT concat(ARRAY(SELECT o FROM unnest(srvoptions) o"
		"  WHERE o !~ '^(timeout|max_in_flight)=' ORDER BY o COLLATE \"C\"), ARRAY("
		"  SELECT o FROM pg_user_mapping, unnest(umoptions) o"
		"  WHERE umserver = s.oid AND o ~ '^url=' ORDER BY o COLLATE \"C\")) AS address "
		"FROM pg_foreign_server s WHERE srvname = $1::name",
		{TEXTOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(tool->server));

	return rows.count > 0 ? rows_text(&rows, 0, "address") : "";
}

static const char *
agent_of(const ToolDef *tool)
{
	const AgentDef *agent = definition_agent(tool->agent);

	return psprintf(INT64_FORMAT, agent ? agent->version : 0);
}

const char *
binding_of(const ToolDef *tool)
{
	switch (tool->kind)
	{
		case TOOL_SQL:
			return text_sha256(code_of(tool));
		case TOOL_HTTP:
		case TOOL_MCP:
			return text_sha256(address_of(tool));
		case TOOL_AGENT:
			return agent_of(tool);
		case TOOL_BUILTIN:
			return "";
	}
	pg_unreachable();
}
