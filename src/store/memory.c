/*
 * memory.c
 *		Long-term memory, on PostgreSQL's full-text search.
 */
#include "postgres.h"

#include "access/xact.h"
#include "catalog/pg_collation_d.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "store/installation.h"
#include "store/memory.h"
#include "store/memory_words.h"
#include "store/table.h"
#include "util/text.h"

#define MAX_RECALLED 1000

#define IN_SCOPE                                                                                   \
	"role = $1 AND role_id = $2 AND coalesce(tenant_id, '') = coalesce($3, '') "                   \
	"AND coalesce(user_id, '') = coalesce($4, '') "
#define SCOPE_TYPES TEXTOID, REGROLEOID, TEXTOID, TEXTOID
#define SCOPE(scope)                                                                               \
	param_text((scope)->role), PARAM(ObjectIdGetDatum((scope)->role_id)),                          \
		param_text((scope)->tenant_id), param_text((scope)->user_id)

MemoryScope
memory_scope_of(const Run *run)
{
	return (MemoryScope){run->started_by, run->started_by_id, run->tenant_id, run->user_id,
						 run->id};
}

/* A statement's search would take a predicate lock, and so make all who remember conflict. */
static bool
needs_search(const MemoryScope *scope, const char *content)
{
	Datum key[] = {
		CStringGetTextDatum(scope->role),
		CStringGetTextDatum(scope->tenant_id ? scope->tenant_id : ""),
		CStringGetTextDatum(scope->user_id ? scope->user_id : ""),
		DirectFunctionCall1Coll(hashtext, DEFAULT_COLLATION_OID, CStringGetTextDatum(content))};

	return !IsolationIsSerializable() || installation_awaits_update() ||
		   table_has_key("memory", "memory_owner", key, lengthof(key));
}

int64
memory_remember(const MemoryScope *scope, const char *content)
{
	static Statement statement = {
		"WITH known AS (SELECT id FROM harness.memory WHERE $7 AND " IN_SCOPE
		"AND hashtext(content) = hashtext($5) AND content = $5), "
		"added AS (INSERT INTO harness.memory (role, role_id, tenant_id, user_id, content, run_id)"
		"  SELECT $1, $2, $3, $4, $5, nullif($6, 0) WHERE NOT EXISTS (SELECT FROM known)"
		"  RETURNING id) "
		"SELECT id FROM known UNION ALL SELECT id FROM added",
		{SCOPE_TYPES, TEXTOID, INT8OID, BOOLOID}};
	Rows rows;

	if (*text_trim(content) == '\0')
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("a memory cannot be empty"));
	if (strlen(content) > MAX_MEMORY_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a memory cannot be longer than %d bytes", MAX_MEMORY_BYTES));

	rows = STATEMENT_RUN(&statement, SCOPE(scope), param_text(content), PARAM_INT(scope->run_id),
						 PARAM(BoolGetDatum(needs_search(scope, content))));
	return rows_int(&rows, 0, "id");
}

List *
memory_recall(const MemoryScope *scope, const char *query, int64 limit)
{
	/* A question rarely repeats every word of a memory, so any of its words will do. */
	static Statement statement = {
		"SELECT id, content, created_at, ts_rank(words, $5) AS rank FROM harness.memory "
		"WHERE " IN_SCOPE "AND words @@ $5 ORDER BY rank DESC, id DESC LIMIT $6",
		{SCOPE_TYPES, TSQUERYOID, INT8OID},
		.by_bitmap = true};
	List *found = NIL;
	Rows rows;

	if (limit < 1)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the number of memories to recall must be at least 1"));

	rows = STATEMENT_RUN(&statement, SCOPE(scope),
						 PARAM(memory_words_asked(text_clip(query, MAX_MEMORY_BYTES))),
						 PARAM_INT(Min(limit, MAX_RECALLED + 1)));
	if (rows.count > MAX_RECALLED)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot recall more than %d memories at once", MAX_RECALLED));
	for (int i = 0; i < rows.count; i++)
	{
		Recollection *memory = palloc(sizeof(Recollection));

		memory->id = rows_int(&rows, i, "id");
		memory->content = rows_text(&rows, i, "content");
		memory->rank = DatumGetFloat4(rows_datum(&rows, i, "rank", FLOAT4OID).value);
		memory->created_at = rows_time(&rows, i, "created_at");
		found = lappend(found, memory);
	}
	return found;
}

bool
memory_forget(const MemoryScope *scope, int64 id)
{
	static Statement statement = {"DELETE FROM harness.memory WHERE " IN_SCOPE "AND id = $5",
								  {SCOPE_TYPES, INT8OID}};

	return STATEMENT_RUN(&statement, SCOPE(scope), PARAM_INT(id)).count > 0;
}
