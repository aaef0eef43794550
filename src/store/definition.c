/*
 * definition.c
 *		The table of definitions, as of the latest commit.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_class_d.h"
#include "storage/lmgr.h"
#include "utils/timestamp.h"

#include "store/definition.h"
#include "store/installation.h"
#include "store/statement.h"

#define SELECT_DEFINITIONS "SELECT version, kind, name, spec FROM harness.definition WHERE "

/* The condition is that of the index definition_general, and fits no other. */
#define SELECT_FOR_ALL_TOOLS(condition)                                                            \
	"SELECT * FROM (" SELECT_DEFINITIONS                                                           \
	"CASE WHEN replaced_at IS NULL AND kind IN ('guard', 'budget') "                               \
	"THEN spec -> 'tools' IS NULL END AND " condition " OFFSET 0) d WHERE kind = $1 ORDER BY name"

Oid
store_definition_relation(void)
{
	return installation_relation("definition");
}

/*
 * One lock for all, since definitions constrain each other.  As an object lock
 * it does not conflict with vacuum or pg_dump.
 */
void
store_definitions_lock(void)
{
	LockDatabaseObject(RelationRelationId, store_definition_relation(), 0, ExclusiveLock);
}

static List *
read_all(Rows rows)
{
	List *definitions = NIL;

	for (int i = 0; i < rows.count; i++)
	{
		StoredDefinition *definition = palloc(sizeof(StoredDefinition));

		definition->version = rows_int(&rows, i, "version");
		definition->kind = rows_text(&rows, i, "kind");
		definition->name = rows_text(&rows, i, "name");
		definition->spec = rows_text(&rows, i, "spec");
		definitions = lappend(definitions, definition);
	}
	return definitions;
}

static StoredDefinition *
read_one(Rows rows)
{
	return rows.count > 0 ? linitial(read_all(rows)) : NULL;
}

StoredDefinition *
store_definition_current(const char *kind, const char *name)
{
	static Statement statement = {SELECT_DEFINITIONS
								  "kind = $1 AND name = $2 AND replaced_at IS NULL",
								  {TEXTOID, TEXTOID},
								  .latest = true};

	return read_one(STATEMENT_RUN(&statement, param_text(kind), param_text(name)));
}

StoredDefinition *
store_definition_version(const char *kind, int64 version)
{
	static Statement statement = {
		SELECT_DEFINITIONS "kind = $1 AND version = $2", {TEXTOID, INT8OID}, .latest = true};

	return read_one(STATEMENT_RUN(&statement, param_text(kind), PARAM_INT(version)));
}

bool
store_definition_is_in_snapshot(int64 version)
{
	static Statement statement = {"SELECT FROM harness.definition WHERE version = $1", {INT8OID}};

	return STATEMENT_RUN(&statement, PARAM_INT(version)).count > 0;
}

List *
store_definitions_of_kind(const char *kind)
{
	static Statement statement = {SELECT_DEFINITIONS
								  "kind = $1 AND replaced_at IS NULL ORDER BY name",
								  {TEXTOID},
								  .latest = true};

	return read_all(STATEMENT_RUN(&statement, param_text(kind)));
}

/* A name beyond ASCII has its letters from the locale, so no index can know them. */
List *
store_definition_namesakes(const char *kind, const char *letters)
{
	static Statement statement = {
		"SELECT name FROM (SELECT kind, name FROM harness.definition WHERE CASE"
		"  WHEN replaced_at IS NOT NULL THEN NULL WHEN octet_length(name) <> length(name) THEN ''"
		"  ELSE lower(regexp_replace(name, '[^A-Za-z0-9]', '', 'g')) END IN ($2, '')"
		"  OFFSET 0) d WHERE kind = $1 ORDER BY name",
		{TEXTOID, TEXTOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(kind), param_text(letters));
	List *names = NIL;

	for (int i = 0; i < rows.count; i++)
		names = lappend(names, rows_text(&rows, i, "name"));
	return names;
}

List *
store_definitions_using(const char *kind, const char *name)
{
	static Statement statement = {
		SELECT_DEFINITIONS "CASE WHEN replaced_at IS NULL THEN (spec -> 'uses')::jsonb END "
						   "@> jsonb_build_object($1, jsonb_build_array($2)) ORDER BY name, kind",
		{TEXTOID, TEXTOID},
		.latest = true,
		.by_bitmap = true};

	return read_all(STATEMENT_RUN(&statement, param_text(kind), param_text(name)));
}

List *
store_definitions_for_all_tools(const char *kind, const char *agent)
{
	static Statement of_all = {SELECT_FOR_ALL_TOOLS("true"), {TEXTOID}, .latest = true};
	static Statement of_agent = {SELECT_FOR_ALL_TOOLS("coalesce(spec ->> 'agent', '') IN ($2, '')"),
								 {TEXTOID, TEXTOID},
								 .latest = true};

	return read_all(agent ? STATEMENT_RUN(&of_agent, param_text(kind), param_text(agent))
						  : STATEMENT_RUN(&of_all, param_text(kind)));
}

/* Ending the command delivers the trigger's invalidation to this process. */
void
store_definition_retire(int64 version)
{
	static Statement statement = {
		"UPDATE harness.definition SET replaced_at = clock_timestamp() WHERE version = $1",
		{INT8OID},
		.latest = true};

	STATEMENT_RUN(&statement, PARAM_INT(version));
	CommandCounterIncrement();
}

void
store_definition_add(const char *kind, const char *name, const char *spec)
{
	static Statement statement = {
		"INSERT INTO harness.definition (kind, name, spec) VALUES ($1, $2, $3::json)",
		{TEXTOID, TEXTOID, TEXTOID}};

	STATEMENT_RUN(&statement, param_text(kind), param_text(name), param_text(spec));
	CommandCounterIncrement();
}

TimestampTz
store_budget_first_time(const char *name)
{
	static Statement statement = {
		"SELECT min(created_at) AS first FROM harness.definition WHERE kind = 'budget' AND name = $1",
		{TEXTOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(name));

	return rows_time(&rows, 0, "first");
}

List *
store_defined_since(const char *kind, TimestampTz time)
{
	static Statement statement = {
		"SELECT name FROM harness.definition WHERE kind = $1 AND replaced_at IS NULL AND created_at > $2",
		{TEXTOID, TIMESTAMPTZOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, param_text(kind), PARAM_TIME(time));
	List *names = NIL;

	for (int i = 0; i < rows.count; i++)
		names = lappend(names, rows_text(&rows, i, "name"));
	return names;
}
