/*
 * hook.h
 *		Hooks, as the engine reads them: which events go where.
 */
#ifndef HARNESS_HOOK_H
#define HARNESS_HOOK_H

#include "nodes/pg_list.h"

typedef struct HookDef
{
	int64 version;
	const char *name;
	List *events;		  /* types, or patterns such as "run.*" and "*" */
	const char *agent;	  /* NULL: all */
	const char *function; /* exactly one of function, channel and server */
	const char *search_path;
	const char *channel;
	const char *server;
	const char *link; /* for Slack, or NULL: the template of a URL */
	bool content;	  /* for traces, channels and Slack: include users' text */
	bool buttons;	  /* for Slack: an approval can be decided there */
} HookDef;

/* The current definition.  Absence is an error. */
extern const HookDef *definition_require_hook(const char *name);

/* A version that a request was made from, current or not.  Absence is an error. */
extern const HookDef *definition_hook_version(int64 version);

/* All current ones, ordered by name. */
extern const List *definition_hooks(void);

/* "agent" is NULL for a run of call_tool(). */
extern bool hook_wants(const HookDef *hook, const char *agent, const char *event_type);

#endif /* HARNESS_HOOK_H */
