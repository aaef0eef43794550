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
 * PostgreSQL does not know what a function's body calls.  So every word of it, and all
 * that stands between double quotes, is taken for the name of any function or table that
 * has it.  A table or view leads on to its partitions, the tables that it cascades to, and
 * what its triggers, defaults and rules use.  That may take in too much, which at worst
 * asks a person again.
 */
static const char *
code_of(const ToolDef *tool)
{
	static Statement statement = {
		"WITH RECURSIVE reached (catalog, object) AS (SELECT 'pg_proc'::regclass::oid, $1 UNION"
		"  SELECT next.* FROM reached r, LATERAL (SELECT ARRAY("
		"    SELECT DISTINCT word::name FROM pg_proc p, pg_get_functiondef(p.oid) body,"
		"      unnest(regexp_split_to_array(lower(body), '[^\\w$]+') || string_to_array(body, '\"')) word"
		"    WHERE (p.tableoid, p.oid) = (r.catalog, r.object) AND prokind <> 'a') OFFSET 0) w (words),"
		"  LATERAL (SELECT tableoid, oid FROM pg_proc WHERE proname = ANY (words)"
		"    UNION ALL SELECT tableoid, oid FROM pg_class WHERE relname = ANY (words)"
		"    UNION ALL SELECT r.catalog, inhrelid FROM pg_inherits WHERE inhparent = r.object"
		"    UNION ALL SELECT r.catalog, tgconstrrelid FROM pg_trigger"
		"      WHERE tgrelid = r.object AND tgfoid::regproc::text ~ 'RI_FKey_(cascade|set)'"
		"    UNION ALL SELECT uses.refclassid, uses.refobjid"
		"      FROM pg_depend part JOIN pg_depend uses USING (classid, objid)"
		"      WHERE (part.refclassid, part.refobjid) = (r.catalog, r.object) AND part.deptype <> 'n'"
		"      AND classid = ANY ('{pg_trigger,pg_attrdef,pg_rewrite}'::regclass[])) next (catalog, object)"
		"  WHERE (pg_identify_object(next.catalog, next.object, 0)).schema"
		"    !~ '^(pg_|harness$|information_schema$)')"
		" SELECT string_agg(definition, '' ORDER BY definition COLLATE \"C\") AS code"
		" FROM (SELECT pg_get_functiondef(p.oid) FROM reached r, pg_proc p"
		" WHERE (p.tableoid, p.oid) = (r.catalog, r.object) AND prokind <> 'a' OFFSET 0) d (definition)",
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

/*
 * Keys and limits are left out, since they may change while a call waits.  A user mapping's URL is
 * included, since it replaces its server's.
 */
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
