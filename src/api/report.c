/*
 * report.c
 *		harness.report().
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/adopt.h"
#include "report/report.h"

PG_FUNCTION_INFO_V1(harness_report);

Datum
harness_report(PG_FUNCTION_ARGS)
{
	int64 id = required_bigint(fcinfo, 0, "run");
	const char *format = required_name(fcinfo, 1, "format");
	bool as_json = pg_strcasecmp(format, "json") == 0;
	bool as_html = pg_strcasecmp(format, "html") == 0;
	Family family;
	TimestampTz now;
	Json *report;

	if (!as_json && !as_html && pg_strcasecmp(format, "markdown") != 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unrecognized report format \"%s\"", format),
				errhint("The formats are markdown, json and html."));

	/* Whoever may read a run may read the children that it waits for. */
	family = store_family(access_read_run(id)->id, as_html);
	foreach_ptr(Run, run, family.runs)
		adopt_show(run);
	now = GetCurrentTimestamp();
	report = report_build(&family, now);
	if (as_html)
		PG_RETURN_TEXT_P(cstring_to_text(report_as_html(report, &family, now)));
	PG_RETURN_TEXT_P(cstring_to_text(as_json ? json_write(report) : report_as_markdown(report)));
}
