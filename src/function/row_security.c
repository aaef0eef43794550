/*
 * row_security.c
 *		Which of a session's settings decide the rows that it sees.
 *
 * A setting may hold a secret, and what a run captures is stored.  So it takes only
 * those whose names the policies and views spell out.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_rewrite.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/formatting.h"
#include "utils/guc_tables.h"
#include "utils/inval.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "function/reach.h"
#include "function/row_security.h"
#include "util/compat.h"
#include "util/invalidation.h"
#include "util/text.h"

/* A catalog of expressions, and all the text that can be reached from them. */
typedef struct Rules
{
	Oid catalog;
	AttrNumber relation_column;
	AttrNumber tree_columns[2];
	bool is_current;
	uint64 invalidations;
	char *text; /* in lower case */
} Rules;

static Rules policies = {PolicyRelationId,
						 Anum_pg_policy_polrelid,
						 {Anum_pg_policy_polqual, Anum_pg_policy_polwithcheck}};
static Rules views = {RewriteRelationId, Anum_pg_rewrite_ev_class, {Anum_pg_rewrite_ev_action}};

static void
forget(Rules *rules)
{
	rules->is_current = false;
	rules->invalidations++;
}

/* Policies have no system cache, so a change shows only as an invalidation of their table. */
static void
forget_policies(Oid relation)
{
	forget(&policies);
}

static void
forget_both(Datum argument, int cache, uint32 hash)
{
	forget(&policies);
	forget(&views);
}

/* Most trees call no current_setting(), session_user or user's function, and need not be parsed. */
static bool
may_read_setting(const char *tree)
{
	for (const char *call = tree; (call = strstr(call, "funcid ")) != NULL;)
	{
		Oid function = atooid(call += strlen("funcid "));

		if (function >= FirstNormalObjectId || function == F_CURRENT_SETTING_TEXT ||
			function == F_CURRENT_SETTING_TEXT_BOOL)
			return true;
	}
	return strstr(tree, "SQLVALUEFUNCTION") != NULL;
}

static void
reach_row(Reach *reach, const Rules *rules, HeapTuple tuple, TupleDesc descriptor)
{
	bool isnull;
	Oid relation =
		DatumGetObjectId(heap_getattr(tuple, rules->relation_column, descriptor, &isnull));

	if (relation < FirstNormalObjectId ||
		text_equal(get_namespace_name(get_rel_namespace(relation)), "harness"))
		return;
	for (size_t i = 0; i < lengthof(rules->tree_columns) && rules->tree_columns[i] != 0; i++)
	{
		Datum stored = heap_getattr(tuple, rules->tree_columns[i], descriptor, &isnull);
		const char *tree = isnull ? "" : TextDatumGetCString(stored);

		if (may_read_setting(tree))
			reach_tree(reach, tree);
	}
}

static void
read_rules(Rules *rules)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness rules", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Relation catalog = table_open(rules->catalog, AccessShareLock);
	uint64 invalidations_before = rules->invalidations;
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	Reach *reach = reach_begin();
	char *old_text = rules->text;

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
		reach_row(reach, rules, tuple, RelationGetDescr(catalog));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	rules->text =
		MemoryContextStrdup(CacheMemoryContext, asc_tolower(reach->text.data, reach->text.len));
	rules->is_current = rules->invalidations == invalidations_before;
	if (old_text != NULL)
		pfree(old_text);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static void
bring_up_to_date(Rules *rules)
{
	static bool is_listening;

	if (!is_listening)
	{
		invalidation_listen(forget_policies);
		CacheRegisterSyscacheCallback(PROCOID, forget_both, 0);
		CacheRegisterSyscacheCallback(RULERELNAME, forget_both, 0);
		is_listening = true;
	}
	if (!rules->is_current)
		read_rules(rules);
}

/*
 * Do the rules mention the setting?  A name that is built at run time, as in 'app.' || key or
 * format('app.%s', key), counts as every name with that prefix.
 */
static bool
rules_mention(Rules *rules, const char *setting)
{
	const char *name = asc_tolower(setting, strlen(setting));

	bring_up_to_date(rules);

	for (const char *dot = strchr(name, '.'); dot != NULL; dot = strchr(dot + 1, '.'))
	{
		int length = (int) (dot - name);

		if (strstr(rules->text, psprintf("'%.*s.'", length, name)) ||
			strstr(rules->text, psprintf("'%.*s.%%", length, name)))
			return true;
	}
	return strstr(rules->text, psprintf("'%s'", name)) != NULL;
}

/* A worker has the values of the server and the database, but not those of a role or a session. */
static List *
settings_of_session(void)
{
	int count;
	struct config_generic **settings = all_settings(&count);
	List *own = NIL;

	for (int i = 0; i < count; i++)
	{
		if (settings[i]->context == PGC_USERSET && settings[i]->source >= PGC_S_USER)
			own = lappend(own, settings[i]);
	}
	return own;
}

List *
session_custom_settings(void)
{
	List *names = NIL;

	foreach_ptr(const struct config_generic, setting, settings_of_session())
	{
		if (setting->flags & GUC_CUSTOM_PLACEHOLDER)
			names = lappend(names, pstrdup(setting->name));
	}
	return names;
}

/* Of PostgreSQL's own settings, only application_name can say who is asking. */
List *
row_security_settings(void)
{
	List *names = NIL;

	foreach_ptr(const struct config_generic, setting, settings_of_session())
	{
		const char *name = setting->name;
		bool is_custom = strchr(name, '.') != NULL;

		if (!is_custom && strcmp(name, "application_name") != 0)
			continue;
		if (rules_mention(&policies, name) || (is_custom && rules_mention(&views, name)))
			names = lappend(names, pstrdup(name));
	}
	return names;
}

static bool
names_login(const char *text)
{
	return strstr(asc_tolower(text, strlen(text)), "session_user") != NULL;
}

List *
row_security_tables_by_login(void)
{
	List *tables = NIL;
	Relation catalog;
	SysScanDesc scan;

	bring_up_to_date(&policies);
	if (!names_login(policies.text))
		return NIL;

	catalog = table_open(PolicyRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Reach *reach = reach_begin();

		reach_row(reach, &policies, tuple, RelationGetDescr(catalog));
		if (names_login(reach->text.data))
			tables = list_append_unique_oid(tables, ((Form_pg_policy) GETSTRUCT(tuple))->polrelid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return tables;
}
