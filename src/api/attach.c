/*
 * attach.c
 *		attach().
 */
#include "postgres.h"

#include "access/detoast.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "utils/formatting.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/start.h"
#include "store/attachment.h"
#include "util/settings.h"
#include "util/text.h"

PG_FUNCTION_INFO_V1(harness_attach);

static pg_noreturn void
refuse_content(const char *declared, const bytea *content)
{
	static const char *const known[] = {"image/png",  "image/jpeg", "image/jpg", MEDIA_GIF,
										"image/webp", MEDIA_HEIC,	MEDIA_PDF};
	const char *type = text_trim(asc_tolower(declared, strcspn(declared, ";")));

	if (VARSIZE_ANY_EXHDR(content) == 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"content\" must not be empty"));
	for (size_t i = 0; i < lengthof(known); i++)
	{
		if (strcmp(type, known[i]) == 0)
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("argument \"content\" is not a file of type %s", type),
					errhint("Give the file's own bytes. For base64, use decode(text, 'base64')."));
	}
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot attach a file of type \"%s\"", type),
			errdetail("A model can be shown PNG, JPEG, GIF, WebP, HEIC and PDF."),
			errhint("Give text in the goal, or as the contract's input."));
}

/*
 * The media type is taken from the bytes.  The declared one is often a browser's guess from
 * the file's name, and providers refuse a wrong one.
 */
Datum
harness_attach(PG_FUNCTION_ARGS)
{
	Datum given = required_datum(fcinfo, 0, "content");
	const char *declared = required_text(fcinfo, 1, "media_type");
	AttachmentOwner owner = {GetUserNameFromId(GetUserId(), false), GetUserId()};
	size_t length = toast_raw_datum_size(given) - VARHDRSZ;
	const bytea *content;

	access_require(ACCESS_RUN);
	access_require_primary("attach a file");
	owner.tenant_id = start_tenant(argument_owner_id(optional_text(fcinfo, 3), "tenant_id"));

	if (length > (size_t) harness_max_attachment_kb * 1024)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("an attachment cannot be larger than %d kB", harness_max_attachment_kb),
				errdetail("This one has %zu bytes.", length),
				errhint("Make it smaller, or raise \"%s\".", "harness.max_attachment_size"));

	content = DatumGetByteaPP(given);
	if (media_type_of(VARDATA_ANY(content), length) == NULL)
		refuse_content(declared, content);
	PG_RETURN_INT64(
		attachment_store(&owner, VARDATA_ANY(content), length, optional_text(fcinfo, 2))->id);
}
