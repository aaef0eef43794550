/*
 * driver.c
 *		Runs libFuzzer inside a single-user backend, which the parsers need.
 *
 * An input fails on a crash, a sanitizer's report, a broken property or an error, or if it
 * takes 30 seconds or 4 GB.  Only a contract, a definition, options or a query may be refused
 * with an error, and not with an internal one.  Whatever a parser hands on must be fit to store
 * as text or jsonb.
 */
#include "postgres.h"

#include <signal.h>

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "fuzz.h"

extern int LLVMFuzzerRunDriver(int *argc, char ***argv, int (*run)(const uint8 *, size_t));

static const struct
{
	const char *name;
	Target *target;
} targets[] = {
	{"json", fuzz_json},
	{"sse", fuzz_sse},
	{"pii", fuzz_pii},
	{"schema", fuzz_schema},
	{"contract", fuzz_contract},
	{"plan", fuzz_plan},
	{"openai_chat", fuzz_openai_chat},
	{"openai_responses", fuzz_openai_responses},
	{"anthropic", fuzz_anthropic},
	{"gemini", fuzz_gemini},
	{"reply_text", fuzz_reply_text},
	{"stream", fuzz_stream},
	{"http_tool", fuzz_http_tool},
	{"mcp", fuzz_mcp},
	{"text", fuzz_text},
	{"endpoint", fuzz_endpoint},
	{"query", fuzz_query},
};

static Target *chosen;

static Target *
find_target(const char *name)
{
	for (size_t i = 0; i < lengthof(targets); i++)
	{
		if (strcmp(targets[i].name, name) == 0)
			return targets[i].target;
	}
	elog(ERROR, "unknown target \"%s\"", name);
}

static int
run_input(const uint8 *data, size_t size)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "fuzz input", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);

	PG_TRY();
	{
		chosen((Bytes){memcpy(palloc0(size + 1), data, size), size});
	}
	PG_CATCH();
	{
		/* libFuzzer's handler of the signal saves the input. */
		EmitErrorReport();
		abort();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(context);
	return 0;
}

static List *
names_argument(FunctionCallInfo fcinfo, int position)
{
	return json_as_names(json_parse_stored(text_to_cstring(PG_GETARG_TEXT_PP(position))));
}

/* fuzz(target text, arguments json, words json).  It ends the process. */
PG_FUNCTION_INFO_V1(harness_fuzz);
Datum
harness_fuzz(PG_FUNCTION_ARGS)
{
	List *arguments = lcons("harness_fuzz", names_argument(fcinfo, 1));
	char **argv = palloc0((list_length(arguments) + 1) * sizeof(char *));
	int argc = 0;

	chosen = find_target(text_to_cstring(PG_GETARG_TEXT_PP(0)));
	mutator_init(names_argument(fcinfo, 2));
	foreach_ptr(char, argument, arguments)
		argv[argc++] = argument;

	/* libFuzzer takes only the signals that have no handler, and finds hangs by the alarm. */
	signal(SIGALRM, SIG_DFL);
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	exit(LLVMFuzzerRunDriver(&argc, &argv, run_input));
}
