/*
 * convert.c
 *		Turns values of SQL types into JSON, as to_json() does.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "catalog/pg_type_d.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "json/convert.h"

/* Numbers take more room stored than written: in jsonb, "0," takes 12 bytes. */
#define MOST_STORED_BYTES_PER_CHARACTER 8

/* Being polymorphic, to_json() learns the type from the expression that calls it. */
FmgrInfo *
json_converter(Oid type)
{
	FmgrInfo *converter = palloc(sizeof(FmgrInfo));
	List *arguments = list_make1(makeNullConst(type, -1, InvalidOid));

	fmgr_info(F_TO_JSON, converter);
	converter->fn_expr = (Node *) makeFuncExpr(F_TO_JSON, JSONOID, arguments, InvalidOid,
											   InvalidOid, COERCE_EXPLICIT_CALL);
	return converter;
}

size_t
json_least_size(Datum value, Oid type)
{
	size_t stored = get_typlen(type) == -1 ? toast_raw_datum_size(value) - VARHDRSZ : 0;

	if (type == TEXTOID || type == VARCHAROID || type == JSONOID || type == BYTEAOID)
		return stored;
	return stored / MOST_STORED_BYTES_PER_CHARACTER;
}

Json *
json_convert(FmgrInfo *converter, Datum value, bool isnull)
{
	const char *written;
	Json *json;

	if (isnull)
		return json_new_null();
	written = TextDatumGetCString(FunctionCall1(converter, value));
	json = json_parse(written, strlen(written), NULL);
	return json ? json : json_new_string(written);
}
