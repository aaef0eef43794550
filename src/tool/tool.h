/*
 * tool.h
 *		One interface over the tools that run inside the database.
 */
#ifndef HARNESS_TOOL_H
#define HARNESS_TOOL_H

#include "definition/definition.h"
#include "store/record.h"

typedef struct ToolCall
{
	const Run *run;
	const ToolDef *tool;
	const Json *args;
	int64 page_tokens; /* how much of an artifact to show at once */
	bool is_inspected; /* by a diff or a guard, so its deferred triggers must fire at once */
	const Call *call;
} ToolCall;

extern bool tool_is_builtin(const ToolDef *tool, const char *name);

extern CallKind call_kind_of(const ToolDef *tool);
extern bool tool_is_remote(const ToolDef *tool);

/* May it change the database, or anything outside? */
extern bool tool_writes(const ToolDef *tool);

/* Can it share a snapshot with the calls beside it? */
extern bool tool_changes_no_table(const ToolDef *tool);

extern int64 tool_timeout_ms(const ToolDef *tool);

/* The arguments as a SQL tool would receive them: what a budget must count. */
extern const Json *tool_normal_arguments(const ToolDef *tool, const Json *args);

/* The arguments with a SQL tool's defaults: what a guard must judge. */
extern const Json *tool_whole_arguments(const ToolDef *tool, const Json *args);

/* Raises the error that calling it would, if it is gone or the current user may not. */
extern void tool_check_privileges(const ToolDef *tool);

/*
 * Runs a SQL or built-in tool other than ask_human, between role_enter() and
 * role_leave(), and validates its result.  Its errors propagate.
 */
extern Json *tool_run(const ToolCall *call);

/* Calls a guard, check, preview or model function likewise.  A NULL path is its own schema. */
extern Json *tool_call_function(const char *signature, const char *search_path, const Json *values,
								bool force_read_only);

/* Raises an error if a built-in tool would reach data that nobody has named for the run. */
extern void tool_check_reach(const ToolDef *tool, const Run *run);

/* The same for memory, which a SQL tool can use too. */
extern void tool_check_memory(const Run *run);

/* Raises an error if the tool may not change that many rows, with triggers and cascades. */
extern void tool_check_changed_rows(const ToolDef *tool, int64 count);

/*
 * Adds to *hash what equal calls of a SQL tool must share: the integers and texts that
 * the model has to give.  False if one is not given as such.
 */
extern bool tool_hash_plain_arguments(const ToolDef *tool, const Json *args, uint64 *hash);

/*
 * The names of the arguments whose values can be compared as written, with no default or
 * conversion.
 */
extern List *tool_plain_arguments(const ToolDef *tool);

#endif /* HARNESS_TOOL_H */
