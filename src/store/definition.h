/*
 * definition.h
 *		The table of definitions, as of the latest commit.
 */
#ifndef HARNESS_STORE_DEFINITION_H
#define HARNESS_STORE_DEFINITION_H

#include "datatype/timestamp.h"
#include "nodes/pg_list.h"

typedef struct StoredDefinition
{
	int64 version;
	const char *kind;
	const char *name;
	const char *spec; /* JSON */
} StoredDefinition;

/* The relation whose invalidation says that a definition has changed. */
extern Oid store_definition_relation(void);

/* Waits for other definers, and keeps them out until the transaction ends.  Readers go on. */
extern void store_definitions_lock(void);

/* NULL if there is none. */
extern StoredDefinition *store_definition_current(const char *kind, const char *name);
extern StoredDefinition *store_definition_version(const char *kind, int64 version);

/* All else here sees the latest commit.  This asks whether the transaction's snapshot does. */
extern bool store_definition_is_in_snapshot(int64 version);

/* Lists of current StoredDefinitions, ordered by name. */
extern List *store_definitions_of_kind(const char *kind);
extern List *store_definitions_using(const char *kind, const char *name);

/* The names that may have these letters and digits; see spelling_letters(). */
extern List *store_definition_namesakes(const char *kind, const char *letters);

/* The guards or budgets that name no tool, less those of other agents if one is given. */
extern List *store_definitions_for_all_tools(const char *kind, const char *agent);

/* The caller holds the lock, and retires the current version before adding one. */
extern void store_definition_retire(int64 version);
extern void store_definition_add(const char *kind, const char *name, const char *spec);

/* When the oldest version that is still kept was defined. */
extern TimestampTz store_budget_first_time(const char *name);

/* The names of those of a kind that have been defined or redefined since then. */
extern List *store_defined_since(const char *kind, TimestampTz time);

#endif /* HARNESS_STORE_DEFINITION_H */
