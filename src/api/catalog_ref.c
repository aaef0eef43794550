/*
 * catalog_ref.c
 *		The text of harness.catalog_ref.
 *
 * Like regclass, it is dumped as a name and restored as a number.  But regclass dumps
 * a dropped table as its OID, which may be another's after the restore, and fails to
 * restore a table that the dump left out.  Here both come to refer to nothing.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "fmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "util/catalog_ref.h"
#include "util/compat.h"

#define NOTHING "-"

PG_FUNCTION_INFO_V1(harness_catalog_ref_in);
PG_FUNCTION_INFO_V1(harness_catalog_ref_out);

Datum
harness_catalog_ref_in(PG_FUNCTION_ARGS)
{
	const char *written = PG_GETARG_CSTRING(0);
	List *names;
	Oid table;
	AttrNumber column;

	if (strcmp(written, NOTHING) == 0)
		PG_RETURN_INT64(0);
	if (!SplitIdentifierString(pstrdup(written), '.', &names) || list_length(names) < 2 ||
		list_length(names) > 3)
		ereport(ERROR, errcode(ERRCODE_INVALID_TEXT_REPRESENTATION),
				errmsg("invalid input syntax for type %s: \"%s\"", "harness.catalog_ref", written));

	table = get_relname_relid(lsecond(names), get_namespace_oid(linitial(names), true));
	if (list_length(names) == 2)
		PG_RETURN_INT64(catalog_ref(table, InvalidAttrNumber));
	column = get_attnum(table, lthird(names));
	PG_RETURN_INT64(column > 0 ? catalog_ref(table, column) : 0);
}

Datum
harness_catalog_ref_out(PG_FUNCTION_ARGS)
{
	Oid table = catalog_ref_table(PG_GETARG_INT64(0));
	AttrNumber number = catalog_ref_column(PG_GETARG_INT64(0));
	const char *schema = get_namespace_name(get_rel_namespace(table));
	const char *name = get_rel_name(table);
	const char *column = get_attname(table, number, true);

	if (schema == NULL || name == NULL)
		PG_RETURN_CSTRING(pstrdup(NOTHING));
	if (number == InvalidAttrNumber)
		PG_RETURN_CSTRING(quote_qualified_identifier(schema, name));

	/* A dropped column still has a name, but is not found by it. */
	if (column == NULL || get_attnum(table, column) != number)
		PG_RETURN_CSTRING(pstrdup(NOTHING));
	PG_RETURN_CSTRING(
		psprintf("%s.%s", quote_qualified_identifier(schema, name), quote_identifier(column)));
}
