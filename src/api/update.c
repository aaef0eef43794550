/*
 * update.c
 *		What an update script cannot do in SQL.
 */
#include "postgres.h"

#include "commands/extension.h"
#include "executor/spi.h"
#include "fmgr.h"
#include "utils/builtins.h"

#include "budget/recount.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_execute_outside_script);
PG_FUNCTION_INFO_V1(harness_divide_budgets);

/*
 * PostgreSQL takes a GRANT in an extension's script for part of the extension, and
 * pg_dump then leaves it out.  Roles' grants are the user's, so the script is
 * declared over while one is made.
 */
Datum
harness_execute_outside_script(PG_FUNCTION_ARGS)
{
	const char *command = text_to_cstring(PG_GETARG_TEXT_PP(0));
	bool was_creating = creating_extension;

	creating_extension = false;
	PG_TRY();
	{
		SPI_connect();
		if (SPI_execute(command, false, 0) < 0)
			elog(ERROR, "could not execute \"%s\"", command);
		SPI_finish();
	}
	PG_FINALLY();
	{
		creating_extension = was_creating;
	}
	PG_END_TRY();
	PG_RETURN_VOID();
}

Datum
harness_divide_budgets(PG_FUNCTION_ARGS)
{
	foreach_ptr(const BudgetDef, budget, definition_budgets())
		budget_divide(budget);
	PG_RETURN_VOID();
}
