/*
 * update.c
 *		What an update script cannot do in SQL.
 */
#include "postgres.h"

#include "commands/extension.h"
#include "executor/spi.h"
#include "fmgr.h"

#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_regrant);

#define REGRANT                                                                                                \
	"SELECT harness.set_access(r.rolname::text, level, true) "                                                 \
	"FROM unnest('{run,approve,monitor,admin}'::text[]) level, pg_proc p, aclexplode(p.proacl) a, pg_roles r " \
	"WHERE p.oid = format('harness.level_%s()', level)::regprocedure "                                         \
	"AND r.oid = a.grantee AND r.oid <> p.proowner"

/*
 * Gives each role that has a level the new version's grants.  PostgreSQL takes a
 * GRANT in an extension's script for part of the extension, and pg_dump then leaves
 * it out.  These are the user's grants, so the script is declared over meanwhile.
 */
Datum
harness_regrant(PG_FUNCTION_ARGS)
{
	bool was_creating = creating_extension;

	creating_extension = false;
	PG_TRY();
	{
		SPI_connect();
		if (SPI_execute(REGRANT, false, 0) != SPI_OK_SELECT)
			elog(ERROR, "could not give roles their grants");
		SPI_finish();
	}
	PG_FINALLY();
	{
		creating_extension = was_creating;
	}
	PG_END_TRY();
	PG_RETURN_VOID();
}
