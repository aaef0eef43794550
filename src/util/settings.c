/*
 * settings.c
 *		The harness.* configuration parameters.
 */
#include "postgres.h"

#include <limits.h>

#include "datatype/timestamp.h"
#include "miscadmin.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/varlena.h"

#include "util/settings.h"
#include "util/spelling.h"

char *harness_captured_settings;
char *harness_tenant_setting;
char *harness_proxy;
char *harness_no_proxy;
char *harness_proxy_credentials_file;
char *harness_query_functions;
int harness_max_executors;
int harness_max_in_flight;
int harness_executor_idle_ms;
int harness_tool_timeout_ms;
int harness_max_reply_kb;
int harness_max_result_kb;
int harness_max_turn_result_kb;
int harness_max_run_result_kb;
int harness_max_input_kb;
int harness_max_attachment_kb;
int harness_max_json_depth;
int harness_max_run_depth;
int harness_modify_max_rows;
int harness_query_max_rows;
int harness_query_timeout_ms;
int harness_retention_s;
int harness_delivery_retry_s;
int harness_max_server_wait_ms;
int harness_max_shortage_wait_ms;
bool harness_paused;

/* An eighth of the largest allocation, which leaves room for escaping. */
#define MAX_SIZE_KB (128 * 1024)

typedef struct IntegerSetting
{
	const char *name;
	const char *description;
	int *variable;
	int initial;
	int min;
	int max;
	GucContext context;
	int flags;
} IntegerSetting;

static const IntegerSetting integer_settings[] = {
	{"harness.max_executors",
	 "Maximum number of background workers that advance runs; 0 uses the spare worker slots.",
	 &harness_max_executors, SPARE_EXECUTORS, 0, MAX_EXECUTORS, PGC_SIGHUP, 0},
	{"harness.max_in_flight", "Number of open requests at which queued runs wait to begin.",
	 &harness_max_in_flight, 10000, 1, 1000000, PGC_SIGHUP, 0},
	{"harness.executor_idle_timeout", "Time after which an idle executor leaves its database.",
	 &harness_executor_idle_ms, 2000, 10, INT_MAX, PGC_SIGHUP, GUC_UNIT_MS},
	{"harness.tool_timeout", "Time allowed to a tool that has no timeout of its own.",
	 &harness_tool_timeout_ms, 30000, 1, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
	{"harness.max_reply_size", "Largest reply accepted from a model.", &harness_max_reply_kb,
	 16 * 1024, 1, MAX_SIZE_KB, PGC_SUSET, GUC_UNIT_KB},
	{"harness.max_result_size", "Largest result accepted from a tool.", &harness_max_result_kb,
	 16 * 1024, 1, MAX_SIZE_KB, PGC_SUSET, GUC_UNIT_KB},
	{"harness.max_turn_result_size",
	 "Size of one turn's results at which its further calls are refused.",
	 &harness_max_turn_result_kb, 64 * 1024, 1, MAX_KILOBYTES, PGC_SUSET, GUC_UNIT_KB},
	{"harness.max_run_result_size",
	 "Size of one run's results at which its further calls are refused.",
	 &harness_max_run_result_kb, 256 * 1024, 1, MAX_KILOBYTES, PGC_SUSET, GUC_UNIT_KB},
	{"harness.max_input_size", "Largest goal, contract, message or other argument.",
	 &harness_max_input_kb, 16 * 1024, 1, MAX_SIZE_KB, PGC_SUSET, GUC_UNIT_KB},
	{"harness.max_attachment_size", "Largest image or PDF that is stored for a model.",
	 &harness_max_attachment_kb, 20 * 1024, 1, MAX_SIZE_KB, PGC_SUSET, GUC_UNIT_KB},
	{"harness.max_json_depth", "Deepest nesting accepted in JSON from a model or tool.",
	 &harness_max_json_depth, 200, 16, 1000, PGC_SUSET, 0},
	{"harness.max_run_depth", "Longest chain of runs that start each other.",
	 &harness_max_run_depth, 8, 1, 100, PGC_SUSET, 0},
	{"harness.query_max_rows", "Most rows that the query tool returns.", &harness_query_max_rows,
	 200, 1, 1000000, PGC_SUSET, 0},
	{"harness.modify_max_rows", "Most rows that one call of the modify tool changes.",
	 &harness_modify_max_rows, 100, 1, 1000000, PGC_SUSET, 0},
	{"harness.query_timeout", "Time allowed to one call of the query tool.",
	 &harness_query_timeout_ms, 10000, 1, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
	{"harness.delivery_retry_time", "Time for which a failing delivery to a hook is tried again.",
	 &harness_delivery_retry_s, SECS_PER_DAY, 0, INT_MAX, PGC_SUSET, GUC_UNIT_S},
	{"harness.max_server_wait",
	 "Time for which a model's call waits out an outage or a rate limit.",
	 &harness_max_server_wait_ms, SECS_PER_HOUR * 1000, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
	{"harness.max_shortage_wait", "Time for which a call waits for what the server lacks.",
	 &harness_max_shortage_wait_ms, SECS_PER_HOUR * 1000, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
	{"harness.retention", "Time after its end at which a run is removed; 0 keeps runs for good.",
	 &harness_retention_s, 0, 0, INT_MAX, PGC_SUSET, GUC_UNIT_S},
};

static bool
check_name_list(char **value, void **extra, GucSource source)
{
	List *names;

	if (SplitGUCList(pstrdup(*value), ',', &names))
		return true;
	GUC_check_errdetail("List syntax is invalid.");
	return false;
}

static bool
check_trimmed(char **value, void **extra, GucSource source)
{
	const char *trimmed = spelling_trim(*value);

	memcpy(*value, trimmed, strlen(trimmed) + 1);
	return true;
}

/* A name that no setting can have would hide every run, as if no tenant were set. */
static bool
check_setting_name(char **value, void **extra, GucSource source)
{
	check_trimmed(value, extra, source);
	if (strpbrk(*value, " ,\"'") == NULL)
		return true;
	GUC_check_errdetail("It must be the name of one setting, such as app.tenant_id.");
	return false;
}

/* PostgreSQL logs each new value that it accepts, so one with a password must be refused. */
static bool
check_proxy(char **value, void **extra, GucSource source)
{
	const char *hint = "Put them in the file that harness.proxy_credentials_file names.";
	char *end_of_user = strrchr(*value, '@');
	char *scheme = strstr(*value, "://");

	if (end_of_user != NULL && process_shared_preload_libraries_in_progress)
	{
		/*
		 * At startup a refused value falls back to the default, so requests would bypass the
		 * proxy.  Strip the credentials instead.
		 */
		char *user = scheme != NULL && scheme < end_of_user ? scheme + strlen("://") : *value;
		const char *host = end_of_user + 1;

		memmove(user, host, strlen(host) + 1);
		ereport(WARNING, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the credentials in \"harness.proxy\" are not used"), errhint("%s", hint));
	}
	else if (end_of_user != NULL)
	{
		/* The usual message quotes the value, and the log would show an ALTER SYSTEM beside it. */
		debug_query_string = NULL;
		GUC_check_errmsg("parameter \"harness.proxy\" cannot hold credentials");
		GUC_check_errhint("%s", hint);
		return false;
	}
	return check_trimmed(value, extra, source);
}

static bool
check_credentials_file(char **value, void **extra, GucSource source)
{
	check_trimmed(value, extra, source);
	if (**value == '\0' || is_absolute_path(*value))
		return true;

	/* The value may be the secret itself, given by mistake, so keep it out of the log. */
	debug_query_string = NULL;
	GUC_check_errmsg("parameter \"harness.proxy_credentials_file\" must be an absolute path");
	return false;
}

void
settings_define(void)
{
	for (size_t i = 0; i < lengthof(integer_settings); i++)
	{
		const IntegerSetting *s = &integer_settings[i];

		DefineCustomIntVariable(s->name, s->description, NULL, s->variable, s->initial, s->min,
								s->max, s->context, s->flags, NULL, NULL, NULL);
	}

	DefineCustomBoolVariable("harness.paused", "Keeps the workers from making any call.", NULL,
							 &harness_paused, false, PGC_SIGHUP, 0, NULL, NULL, NULL);
	DefineCustomStringVariable(
		"harness.captured_settings", "Settings whose values a run takes from its starter.", NULL,
		&harness_captured_settings, "", PGC_SUSET, GUC_LIST_INPUT, check_name_list, NULL, NULL);
	DefineCustomStringVariable("harness.tenant_setting", "Setting that names the current tenant.",
							   NULL, &harness_tenant_setting, "", PGC_SUSET, 0, check_setting_name,
							   NULL, NULL);
	DefineCustomStringVariable("harness.proxy", "Proxy for outbound requests.", NULL,
							   &harness_proxy, "", PGC_SIGHUP, GUC_SUPERUSER_ONLY, check_proxy,
							   NULL, NULL);
	DefineCustomStringVariable("harness.no_proxy", "Hosts that are reached without the proxy.",
							   NULL, &harness_no_proxy, "", PGC_SIGHUP, GUC_SUPERUSER_ONLY,
							   check_trimmed, NULL, NULL);
	DefineCustomStringVariable("harness.proxy_credentials_file",
							   "File that holds the user and password for the proxy.", NULL,
							   &harness_proxy_credentials_file, "", PGC_SIGHUP, GUC_SUPERUSER_ONLY,
							   check_credentials_file, NULL, NULL);
	DefineCustomStringVariable(
		"harness.query_functions", "Functions that the query tool may call beyond its own list.",
		NULL, &harness_query_functions, "", PGC_SUSET, GUC_LIST_INPUT, check_name_list, NULL, NULL);

	MarkGUCPrefixReserved("harness");
}
