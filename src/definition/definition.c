/*
 * definition.c
 *		The cache of definitions.
 *
 * A definition is read when it is first asked for.  Any change to the table
 * invalidates the table's relcache entry, and so empties the cache: in other
 * processes at commit, and in this one at once and again at a rollback.
 */
#include "postgres.h"

#include "utils/hsearch.h"
#include "utils/inval.h"
#include "utils/memutils.h"

#include "definition/hook.h"
#include "definition/spec.h"
#include "store/definition.h"
#include "store/installation.h"
#include "util/invalidation.h"
#include "util/text.h"

#define INITIAL_ENTRIES 16

typedef struct NameEntry
{
	char name[MAX_NAME_BYTES + 1];
	const void *definition;
} NameEntry;

typedef struct VersionEntry
{
	int64 version;
	const void *definition;
} VersionEntry;

typedef struct KindCache
{
	HTAB *by_name; /* current ones only */
	HTAB *by_version;
	bool listed; /* "names" and "all" are filled in */
	List *names;
	List *all;
} KindCache;

static struct
{
	bool valid;
	uint64 generation;
	Oid relation;
	MemoryContext context;
	KindCache kinds[DEFINITION_KINDS];
} cache;

const char *const definition_kind_names[] = {"model",  "tool", "agent", "guard",
											 "budget", "hook", NULL};

static SpecReader *const readers[] = {
	[DEFINITION_MODEL] = model_spec_read,	[DEFINITION_TOOL] = tool_spec_read,
	[DEFINITION_AGENT] = agent_spec_read,	[DEFINITION_GUARD] = guard_spec_read,
	[DEFINITION_BUDGET] = budget_spec_read, [DEFINITION_HOOK] = hook_spec_read,
};

static void
invalidate(Oid relation)
{
	if (!OidIsValid(relation) || relation == cache.relation)
		cache.valid = false;
}

static HTAB *
create_table(Size key_size, Size entry_size, int flags)
{
	HASHCTL control = {.keysize = key_size, .entrysize = entry_size, .hcxt = cache.context};

	return hash_create("harness definitions", INITIAL_ENTRIES, &control,
					   HASH_ELEM | HASH_CONTEXT | flags);
}

static void
reset_cache(uint64 generation)
{
	MemoryContext old = cache.context;

	invalidation_listen(invalidate);

	/* Callers may hold on to what they were given until the transaction ends. */
	memset(&cache, 0, sizeof(cache));
	if (old != NULL)
		MemoryContextSetParent(old, TopTransactionContext);

	cache.relation = store_definition_relation();
	cache.context =
		AllocSetContextCreate(CacheMemoryContext, "harness definitions", ALLOCSET_SMALL_SIZES);
	cache.generation = generation;
	cache.valid = true;
}

static KindCache *
open_cache(DefinitionKind kind)
{
	KindCache *entries = &cache.kinds[kind];
	uint64 generation;

	/* A long transaction must see a new guard too. */
	AcceptInvalidationMessages();
	generation = installation_get()->generation;
	if (!cache.valid || cache.generation != generation)
		reset_cache(generation);
	if (entries->by_name == NULL)
	{
		entries->by_version = create_table(sizeof(int64), sizeof(VersionEntry), HASH_BLOBS);
		entries->by_name = create_table(MAX_NAME_BYTES + 1, sizeof(NameEntry), HASH_STRINGS);
	}
	return entries;
}

/* An error must not leave the cache as the current context of whoever catches it. */
static const void *
read_into_cache(DefinitionKind kind, const char *name, const StoredDefinition *stored)
{
	MemoryContext caller = MemoryContextSwitchTo(cache.context);
	const void *definition;

	PG_TRY();
	{
		if (stored == NULL)
			definition = builtin_tool(name);
		else
			definition =
				readers[kind](pstrdup(name), stored->version, json_parse_stored(stored->spec));
	}
	PG_FINALLY();
	{
		MemoryContextSwitchTo(caller);
	}
	PG_END_TRY();
	return definition;
}

static const void *
remember_version(DefinitionKind kind, const StoredDefinition *stored)
{
	HTAB *table = cache.kinds[kind].by_version;
	VersionEntry *entry = hash_search(table, &stored->version, HASH_FIND, NULL);

	if (entry == NULL)
	{
		const void *definition = read_into_cache(kind, stored->name, stored);

		entry = hash_search(table, &stored->version, HASH_ENTER, NULL);
		entry->definition = definition;
	}
	return entry->definition;
}

/* Absence is not cached: models invent names without end. */
const void *
definition_find(DefinitionKind kind, const char *name)
{
	KindCache *entries = open_cache(kind);
	const StoredDefinition *stored;
	const void *definition;
	NameEntry *entry;

	if (name == NULL || strlen(name) > MAX_NAME_BYTES)
		return NULL;
	entry = hash_search(entries->by_name, name, HASH_FIND, NULL);
	if (entry != NULL)
		return entry->definition;

	stored = store_definition_current(definition_kind_names[kind], name);
	if (stored != NULL)
		definition = remember_version(kind, stored);
	else if (kind == DEFINITION_TOOL && names_contain(builtin_names(), name))
		definition = read_into_cache(kind, name, NULL);
	else
		return NULL;
	entry = hash_search(entries->by_name, name, HASH_ENTER, NULL);
	entry->definition = definition;
	return definition;
}

static const void *
find_version(DefinitionKind kind, int64 version)
{
	const VersionEntry *entry =
		hash_search(open_cache(kind)->by_version, &version, HASH_FIND, NULL);
	const StoredDefinition *stored;

	if (entry != NULL)
		return entry->definition;
	stored = store_definition_version(definition_kind_names[kind], version);
	if (stored == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("no %s has version %lld", definition_kind_names[kind], (long long) version));
	return remember_version(kind, stored);
}

static const KindCache *
list_kind(DefinitionKind kind)
{
	KindCache *entries = open_cache(kind);
	List *stored_ones;

	if (entries->listed)
		return entries;
	stored_ones = store_definitions_of_kind(definition_kind_names[kind]);
	entries->names = entries->all = NIL;
	foreach_ptr(const StoredDefinition, stored, stored_ones)
	{
		const void *definition = remember_version(kind, stored);
		MemoryContext caller = MemoryContextSwitchTo(cache.context);

		entries->names = lappend(entries->names, pstrdup(stored->name));
		entries->all = lappend(entries->all, unconstify(void *, definition));
		MemoryContextSwitchTo(caller);
	}
	entries->listed = true;
	return entries;
}

const List *
definition_all(DefinitionKind kind)
{
	return list_kind(kind)->all;
}

static List *
read_those_of_kind(DefinitionKind kind, const List *stored_ones)
{
	List *definitions = NIL;

	open_cache(kind);
	foreach_ptr(const StoredDefinition, stored, stored_ones)
	{
		if (strcmp(stored->kind, definition_kind_names[kind]) == 0)
			definitions = lappend(definitions, unconstify(void *, remember_version(kind, stored)));
	}
	return definitions;
}

List *
definition_naming_tool(DefinitionKind kind, const char *tool)
{
	return read_those_of_kind(
		kind, store_definitions_using(definition_kind_names[DEFINITION_TOOL], tool));
}

List *
definition_for_all_tools(DefinitionKind kind, const char *agent)
{
	return read_those_of_kind(kind,
							  store_definitions_for_all_tools(definition_kind_names[kind], agent));
}

List *
definition_names(DefinitionKind kind)
{
	return list_concat_copy(list_kind(kind)->names,
							kind == DEFINITION_TOOL ? builtin_names() : NIL);
}

const char *
definition_hint(DefinitionKind kind, const char *name)
{
	const char *hint = hint_nearest(definition_names(kind), name);

	return hint ? hint
				: psprintf("Define it with harness.define_%s().", definition_kind_names[kind]);
}

const void *
definition_require(DefinitionKind kind, const char *name)
{
	const void *definition = definition_find(kind, name);
	const char *hint;

	if (definition != NULL)
		return definition;
	if (name == NULL)
		ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
				errmsg("%s name must not be null", definition_kind_names[kind]));
	hint = definition_hint(kind, name);
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
			errmsg("%s \"%s\" does not exist", definition_kind_names[kind], name),
			errhint("%s", hint));
}

const ModelDef *
definition_model(const char *name)
{
	return definition_find(DEFINITION_MODEL, name);
}

const ToolDef *
definition_tool(const char *name)
{
	return definition_find(DEFINITION_TOOL, name);
}

const AgentDef *
definition_agent(const char *name)
{
	return definition_find(DEFINITION_AGENT, name);
}

const BudgetDef *
definition_budget(const char *name)
{
	return definition_find(DEFINITION_BUDGET, name);
}

const ModelDef *
definition_require_model(const char *name)
{
	return definition_require(DEFINITION_MODEL, name);
}

const ToolDef *
definition_require_tool(const char *name)
{
	return definition_require(DEFINITION_TOOL, name);
}

const AgentDef *
definition_require_agent(const char *name)
{
	return definition_require(DEFINITION_AGENT, name);
}

const BudgetDef *
definition_require_budget(const char *name)
{
	return definition_require(DEFINITION_BUDGET, name);
}

const ToolDef *
definition_tool_version(int64 version)
{
	return find_version(DEFINITION_TOOL, version);
}

const ModelDef *
definition_model_version(int64 version)
{
	return find_version(DEFINITION_MODEL, version);
}

const AgentDef *
definition_agent_version(int64 version)
{
	return find_version(DEFINITION_AGENT, version);
}

const List *
definition_guards(void)
{
	return definition_all(DEFINITION_GUARD);
}

const List *
definition_budgets(void)
{
	return definition_all(DEFINITION_BUDGET);
}

const HookDef *
definition_require_hook(const char *name)
{
	return definition_require(DEFINITION_HOOK, name);
}

const HookDef *
definition_hook_version(int64 version)
{
	return find_version(DEFINITION_HOOK, version);
}

const List *
definition_hooks(void)
{
	return definition_all(DEFINITION_HOOK);
}
