/*
 * attachment.c
 *		The stored files, and which runs use them.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "store/attachment.h"
#include "store/statement.h"
#include "store/table.h"
#include "util/ids.h"
#include "util/text.h"

#define MAX_NAME_BYTES 255

#define IS_OWNED "role = $1 AND role_id = $2 AND tenant_id IS NOT DISTINCT FROM $3 "
#define OWNER_TYPES TEXTOID, REGROLEOID, TEXTOID
#define OWNER(owner)                                                                               \
	param_text((owner)->role), PARAM(ObjectIdGetDatum((owner)->role_id)),                          \
		param_text((owner)->tenant_id)

#define DESCRIPTION                                                                                \
	"id, name, media_type, octet_length(content)::bigint AS size, width, height, pages "
#define IS_UNUSED                                                                                  \
	"NOT EXISTS (SELECT FROM harness.attachment_use WHERE attachment_id = a.id OFFSET 0) "

AttachmentOwner
attachment_owner_of(const Run *run)
{
	return (AttachmentOwner){run->started_by, run->started_by_id, run->tenant_id};
}

static Attachment *
described(Rows rows)
{
	Attachment *attachment;

	if (rows.count == 0)
		return NULL;
	attachment = palloc(sizeof(Attachment));
	*attachment = (Attachment){
		.id = rows_int(&rows, 0, "id"),
		.name = rows_text(&rows, 0, "name"),
		.media = {.type = rows_text(&rows, 0, "media_type"),
				  .size = rows_int(&rows, 0, "size"),
				  .width = rows_int(&rows, 0, "width"),
				  .height = rows_int(&rows, 0, "height"),
				  .pages = rows_int(&rows, 0, "pages")},
	};
	return attachment;
}

/*
 * An executor must not wait for an application's transaction.  So no unique
 * index keeps the same file out, and no lock is waited for: a file that is
 * being removed, or that another has yet to commit, is stored anew.
 */
static Attachment *
store_again(const AttachmentOwner *owner, Datum digest, const char *name)
{
	static Statement find = {
		"SELECT " DESCRIPTION "FROM harness.attachment WHERE " IS_OWNED
		"AND sha256 = $4 AND name IS NOT DISTINCT FROM $5 LIMIT 1 FOR KEY SHARE SKIP LOCKED",
		{OWNER_TYPES, BYTEAOID, TEXTOID},
		.latest = true};
	static Statement renew = {
		"UPDATE harness.attachment SET attached_at = clock_timestamp() WHERE id = "
		"(SELECT id FROM harness.attachment WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED)",
		{INT8OID},
		.latest = true};
	Attachment *attachment;

	/* The statement's predicate lock would make all who store new files conflict. */
	if (!table_has_key("attachment", "attachment_content", &digest, 1))
		return NULL;
	attachment = described(STATEMENT_RUN(&find, OWNER(owner), PARAM(digest), param_text(name)));
	if (attachment != NULL)
		STATEMENT_RUN(&renew, PARAM_INT(attachment->id));
	return attachment;
}

Attachment *
attachment_store(const AttachmentOwner *owner, const char *bytes, size_t length, const char *name)
{
	static Statement insert = {
		"INSERT INTO harness.attachment (role, role_id, tenant_id, sha256, name, content, media_type, width, height, pages) "
		"VALUES ($1, $2, $3, $4, $5, $6, $7, nullif($8, 0), nullif($9, 0), nullif($10, 0)) RETURNING " DESCRIPTION,
		{OWNER_TYPES, BYTEAOID, TEXTOID, BYTEAOID, TEXTOID, INT8OID, INT8OID, INT8OID}};
	bytea *content = cstring_to_text_with_len(bytes, (int) length);
	Datum digest = PointerGetDatum(bytes_sha256(content));
	const char *short_name =
		name && *text_trim(name) ? text_clip(text_trim(name), MAX_NAME_BYTES) : NULL;
	Attachment *attachment = store_again(owner, digest, short_name);

	if (attachment == NULL)
	{
		Media media = media_measure(bytes, length);

		attachment = described(
			STATEMENT_RUN(&insert, OWNER(owner), PARAM(digest), param_text(short_name),
						  PARAM(PointerGetDatum(content)), param_text(media.type),
						  PARAM_INT(media.width), PARAM_INT(media.height), PARAM_INT(media.pages)));
	}
	pfree(content);
	return attachment;
}

Attachment *
attachment_find(const AttachmentOwner *owner, int64 id)
{
	static Statement statement = {"SELECT " DESCRIPTION "FROM harness.attachment WHERE " IS_OWNED
								  "AND id = $4 FOR KEY SHARE",
								  {OWNER_TYPES, INT8OID},
								  .latest = true};

	return described(STATEMENT_RUN(&statement, OWNER(owner), PARAM_INT(id)));
}

void
attachment_use(int64 run_id, const Json *descriptions)
{
	static Statement statement = {
		"INSERT INTO harness.attachment_use (run_id, attachment_id) SELECT $1, unnest($2) ON CONFLICT DO NOTHING",
		{INT8OID, INT8ARRAYOID},
		.latest = true};
	List *ids = NIL;

	json_foreach(description, descriptions)
		ids = ids_append(ids, json_get_int(description, "id", 0));
	if (ids != NIL)
		STATEMENT_RUN(&statement, PARAM_INT(run_id), PARAM(ids_to_array(ids)));
}

void
attachment_load(Attachment *attachment)
{
	static Statement statement = {
		"SELECT content FROM harness.attachment WHERE id = $1", {INT8OID}, .latest = true};
	Rows rows = STATEMENT_RUN(&statement, PARAM_INT(attachment->id));
	const bytea *content;
	char *base64;
	StringInfoData url;

	if (rows.count == 0)
		elog(ERROR, "attachment " INT64_FORMAT " is missing", attachment->id);
	content = DatumGetByteaPP(rows_datum(&rows, 0, "content", BYTEAOID).value);
	base64 = text_base64(VARDATA_ANY(content), VARSIZE_ANY_EXHDR(content));
	pfree(rows.tuples[0]);

	initStringInfo(&url);
	appendStringInfo(&url, "data:%s;base64,", attachment->media.type);
	appendStringInfoString(&url, base64);
	pfree(base64);
	attachment->data_url = url.data;
	attachment->base64 = strchr(url.data, ',') + 1;
}

/* Until the files were locked, a run could begin to use one, so that is checked again. */
static int
delete_unused(const List *locked_ids)
{
	static Statement statement = {
		"DELETE FROM harness.attachment a WHERE id = ANY ($1) AND " IS_UNUSED,
		{INT8ARRAYOID},
		.latest = true};

	return locked_ids ? STATEMENT_RUN(&statement, PARAM(ids_to_array(locked_ids))).count : 0;
}

int
attachment_prune(TimestampTz cutoff, int64 limit)
{
	static Statement statement = {
		"SELECT id FROM harness.attachment a WHERE attached_at < $1 AND " IS_UNUSED
		"ORDER BY attached_at LIMIT $2 FOR UPDATE SKIP LOCKED",
		{TIMESTAMPTZOID, INT8OID},
		.latest = true};

	return delete_unused(
		rows_ids(STATEMENT_RUN(&statement, PARAM_TIME(cutoff), PARAM_INT(limit)), "id"));
}

void
attachment_erase(const char *tenant_id, const List *run_ids)
{
	static Statement statement = {
		"WITH uses AS (DELETE FROM harness.attachment_use WHERE run_id = ANY ($2) RETURNING attachment_id) "
		"SELECT id FROM harness.attachment WHERE tenant_id = $1 OR id = ANY (ARRAY(SELECT attachment_id FROM uses)) "
		"ORDER BY id FOR UPDATE",
		{TEXTOID, INT8ARRAYOID},
		.latest = true};

	(void) delete_unused(rows_ids(
		STATEMENT_RUN(&statement, param_text(tenant_id), PARAM(ids_to_array(run_ids))), "id"));
}
