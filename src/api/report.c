/*
 * report.c
 *		harness.report() and harness.thread_report().
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/adopt.h"
#include "report/report.h"
#include "store/conversation.h"
#include "store/thread.h"
#include "util/spelling.h"

PG_FUNCTION_INFO_V1(harness_report);
PG_FUNCTION_INFO_V1(harness_thread_report);

typedef enum Format
{
	FORMAT_MARKDOWN,
	FORMAT_JSON,
	FORMAT_HTML
} Format;

static Format
required_format(FunctionCallInfo fcinfo)
{
	static const char *const names[] = {"markdown", "json", "html", NULL};
	const char *name = required_name(fcinfo, 1, "format");
	int format = spelling_position(names, name);

	if (format < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("unrecognized report format \"%s\"", name),
				errhint("The formats are markdown, json and html."));
	return (Format) format;
}

/* Whoever may read a run may read the children that it waits for. */
static Family
read_family(int64 id, bool with_history)
{
	Family family = store_family(access_read_run(id)->id, with_history);

	foreach_ptr(Run, run, family.runs)
		adopt_show(run);
	return family;
}

Datum
harness_report(PG_FUNCTION_ARGS)
{
	int64 id = required_bigint(fcinfo, 0, "run");
	Format format = required_format(fcinfo);
	Family family = read_family(id, format == FORMAT_HTML);
	TimestampTz now = GetCurrentTimestamp();
	const Json *report = report_build(&family, now);

	if (format == FORMAT_HTML)
		PG_RETURN_TEXT_P(cstring_to_text(report_as_html(report, &family, now)));
	PG_RETURN_TEXT_P(
		cstring_to_text(format == FORMAT_JSON ? json_write(report) : report_as_markdown(report)));
}

Datum
harness_thread_report(PG_FUNCTION_ARGS)
{
	const Run *run = access_read_run(required_bigint(fcinfo, 0, "run"));
	Format format = required_format(fcinfo);
	List *ids = thread_run_ids(run);
	List *families = NIL;
	TimestampTz now;
	const Json *report;

	foreach_ptr(int64, id, ids)
	{
		Family *family = palloc(sizeof(Family));

		*family = read_family(*id, false);
		families = lappend(families, family);
	}
	now = GetCurrentTimestamp();
	report = thread_report_build(run, families, conversation_json(ids), now);

	if (format == FORMAT_HTML)
		PG_RETURN_TEXT_P(cstring_to_text(thread_report_as_html(report, now)));
	PG_RETURN_TEXT_P(cstring_to_text(format == FORMAT_JSON ? json_write(report)
														   : thread_report_as_markdown(report)));
}
