/*
 * conversation.c
 *		Reads the view harness.conversation, past its row security.
 */
#include "postgres.h"

#include "store/conversation.h"
#include "store/mapping.h"
#include "util/ids.h"

Rows
conversation_rows(const List *run_ids)
{
	static Statement statement = {"SELECT * FROM harness.conversation WHERE run_id = ANY ($1)",
								  {INT8ARRAYOID}};

	return STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids)));
}

Json *
conversation_json(const List *run_ids)
{
	static Statement statement = {
		"SELECT coalesce(json_agg(to_jsonb(c) - '{thread_id,tenant_id,user_id,ordinal}'::text[] "
		"ORDER BY created_at, ordinal), '[]') AS said FROM harness.conversation c WHERE run_id = ANY ($1)",
		{INT8ARRAYOID},
		.latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM(ids_to_array(run_ids)));

	return json_parse_stored(rows_text(&rows, 0, "said"));
}

/* The queue has a row for each live run, and is far smaller than any index on the calls. */
List *
conversation_open_matters(Oid role)
{
	static Statement statement = {
		"SELECT c.* FROM harness.queue q, "
		"LATERAL (SELECT id FROM harness.run WHERE id = q.run_id AND started_by_id <> $1 OFFSET 0) r, "
		"LATERAL (SELECT id, run_id, detail FROM harness.call WHERE run_id = r.id AND kind = 'person' "
		"AND finished_at IS NULL OFFSET 0) c",
		{REGROLEOID}};
	Rows rows = STATEMENT_RUN(&statement, PARAM(ObjectIdGetDatum(role)));

	return mapping_read_all(&call_mapping, &rows, sizeof(Call));
}
