/*
 * spec.h
 *		What the files that check, cache and read definitions share.
 *
 * A spec is the stored form of a definition: the checked arguments of its
 * define_* function with the defaults filled in, and under "uses" the names
 * of the definitions that it needs.
 */
#ifndef HARNESS_SPEC_H
#define HARNESS_SPEC_H

#include "definition/check.h"
#include "definition/define.h"
#include "definition/definition.h"

#define MAX_NAME_BYTES 128

/* Makes the ModelDef, ToolDef, and so on.  It does not look at the catalogs. */
typedef void *SpecReader(const char *name, int64 version, const Json *spec);

/* For each kind: arguments to spec, and spec to struct. */
extern Check model_spec_check;
extern Check tool_spec_check;
extern Check agent_spec_check;
extern Check guard_spec_check;
extern Check budget_spec_check;
extern Check hook_spec_check;
extern SpecReader model_spec_read;
extern SpecReader tool_spec_read;
extern SpecReader agent_spec_read;
extern SpecReader guard_spec_read;
extern SpecReader budget_spec_read;
extern SpecReader hook_spec_read;

/* definition.c */
extern const char *const definition_kind_names[];
extern const void *definition_find(DefinitionKind kind, const char *name);
extern const void *definition_require(DefinitionKind kind, const char *name);
extern const List *definition_all(DefinitionKind kind);
extern List *definition_names(DefinitionKind kind);

/*
 * Every change empties the cache, so reading all definitions of a kind for each change would
 * be slow.  The first function reads only those that name the tool.  The second reads the
 * guards or budgets that name no tool and apply to the agent, or to any if that is NULL.
 */
extern List *definition_naming_tool(DefinitionKind kind, const char *tool);
extern List *definition_for_all_tools(DefinitionKind kind, const char *agent);

/* The hint for a name that is not defined. */
extern const char *definition_hint(DefinitionKind kind, const char *name);

/* spec.c */
extern void spec_set_default(Json *spec, const char *key, const Json *value);
extern void spec_set_function(Json *spec, const Function *function);
extern void spec_set_search_path(Json *spec);

/* Refuses the key, if the spec has it.  "reason" is the primary message. */
extern void spec_refuse_key(Checker *checker, const Json *spec, const char *key,
							const char *reason);

/* The tools that a guard or budget is limited to, and their ToolDefs. */
extern Check check_tool_scope;
extern List *spec_tools(const Json *spec);

/* model_spec.c */
extern void model_check_fallbacks(Checker *checker, const ModelDef *model);

/* agent_spec.c: refuses an agent under a cost limit that may call a model without a price. */
extern void agent_check_prices(Checker *checker, const AgentDef *agent);

/* tool_remote.c.  Describing completes the spec, and returns more names that can be bound. */
extern Check check_http_method;
extern Check check_http_encoding;
extern List *tool_describe_remote(Checker *checker, Json *spec);
extern void tool_read_remote(ToolDef *tool, const Json *spec);

/* tool_use.c: called after a tool or an agent is stored, to check that the two still fit. */
extern void tool_check_uses(Checker *checker, const char *name, bool replaced);
extern void agent_check_tools(Checker *checker, const AgentDef *agent);

/* tool_change.c: called after the tool is stored.  "arguments" are as the user gave them. */
extern void tool_check_change(Checker *checker, const ToolDef *old, const Json *arguments);

/* builtin.c */
extern List *builtin_names(void);
extern ToolDef *builtin_tool(const char *name); /* NULL if there is none */

/* value_path.c */
extern Check check_value_path;
extern ValuePath *value_path_read(const char *text);

#endif /* HARNESS_SPEC_H */
