/*
 * separation.c
 *		The settings that keep tenants and users apart, as this database knows them.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_db_role_setting.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/varlena.h"

#include "store/installation.h"
#include "store/separation.h"
#include "store/statement.h"
#include "util/compat.h"
#include "util/invalidation.h"
#include "util/settings.h"
#include "util/text.h"

#define TENANT_SETTING "harness.tenant_setting"
#define CAPTURED_SETTINGS "harness.captured_settings"

/* The table's values. */
typedef struct Kept
{
	List *tenant_settings; /* the newest first */
	List *captured_lists;
} Kept;

static object_access_hook_type next_access_hook;
static Kept kept;
static MemoryContext kept_memory;
static Oid kept_relation;
static uint64 read_for; /* the installation's generation, or 0 */

static void
forget_kept(Oid relation)
{
	if (relation == kept_relation || !OidIsValid(relation))
		read_for = 0;
}

static void
take_row(TupleTableSlot *row, TimestampTz *newest)
{
	const char *name;
	char *value;
	TimestampTz kept_at;

	slot_getallattrs(row);
	name = TextDatumGetCString(row->tts_values[0]);
	value = TextDatumGetCString(row->tts_values[1]);
	kept_at = DatumGetTimestampTz(row->tts_values[2]);

	if (strcmp(name, CAPTURED_SETTINGS) == 0)
		kept.captured_lists = lappend(kept.captured_lists, value);
	else if (kept_at < *newest)
		kept.tenant_settings = lappend(kept.tenant_settings, value);
	else
	{
		kept.tenant_settings = lcons(value, kept.tenant_settings);
		*newest = kept_at;
	}
}

/* Not a statement, so that it takes no predicate lock and an old snapshot hides no row. */
static void
read_kept(uint64 generation)
{
	Relation table = installation_open_table("kept_setting", AccessShareLock);
	TupleTableSlot *row = table_slot_create(table, NULL);
	TableScanDesc scan = table_beginscan(table, SnapshotSelf, 0, NULL);
	TimestampTz newest = DT_NOBEGIN;
	MemoryContext caller;

	if (kept_memory == NULL)
		kept_memory =
			AllocSetContextCreate(CacheMemoryContext, "harness settings", ALLOCSET_SMALL_SIZES);
	invalidation_listen(forget_kept);
	kept_relation = RelationGetRelid(table);
	MemoryContextReset(kept_memory);
	kept = (Kept){0};

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		caller = MemoryContextSwitchTo(kept_memory);
		take_row(row, &newest);
		MemoryContextSwitchTo(caller);
	}
	read_for = generation;

	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	table_close(table, AccessShareLock);
}

static const Kept *
get_kept(void)
{
	static const Kept nothing;
	uint64 generation = installation_get()->generation;

	if (installation_awaits_update())
		return &nothing;
	if (read_for != generation)
		read_kept(generation);
	return &kept;
}

const char *
separation_tenant_setting(void)
{
	const List *names;

	if (*harness_tenant_setting)
		return harness_tenant_setting;
	names = get_kept()->tenant_settings;
	return names ? pstrdup(linitial(names)) : NULL;
}

List *
separation_captured_settings(void)
{
	List *names = NIL;

	foreach_ptr(const char, list,
				*harness_captured_settings ? list_make1(harness_captured_settings)
										   : get_kept()->captured_lists)
	{
		List *listed;

		SplitGUCList(pstrdup(list), ',', &listed);
		names = list_concat(names, listed);
	}
	return names;
}

/* The table has no unique key, so that the first starts do not wait for each other. */
static void
keep(const char *name, const char *value)
{
	static Statement statement = {"INSERT INTO harness.kept_setting (name, value) VALUES ($1, $2)",
								  {TEXTOID, TEXTOID}};

	STATEMENT_RUN(&statement, param_text(name), param_text(value));
	CommandCounterIncrement();
}

void
separation_keep(void)
{
	if (XactReadOnly || installation_awaits_update())
		return;
	if (*harness_tenant_setting &&
		!names_contain(get_kept()->tenant_settings, harness_tenant_setting))
		keep(TENANT_SETTING, harness_tenant_setting);
	if (*harness_captured_settings &&
		!names_contain(get_kept()->captured_lists, harness_captured_settings))
		keep(CAPTURED_SETTINGS, harness_captured_settings);
}

/* ALTER DATABASE ... SET reaches only later sessions, and the table all at once. */
static void
watch_settings(ObjectAccessType access, Oid catalog, Oid database, int sub_id, void *argument)
{
	static Statement statement = {
		"INSERT INTO harness.kept_setting (name, value) "
		"SELECT option_name, btrim(option_value) FROM pg_db_role_setting, pg_options_to_table(setconfig) "
		"WHERE setdatabase = $1 AND option_name IN ($2, $3) AND btrim(option_value) <> '' "
		"EXCEPT SELECT name, value FROM harness.kept_setting",
		{OIDOID, TEXTOID, TEXTOID}};

	if (next_access_hook != NULL)
		next_access_hook(access, catalog, database, sub_id, argument);
	if (access != OAT_POST_ALTER || catalog != DbRoleSettingRelationId ||
		database != MyDatabaseId || !installation_lock())
		return;
	CommandCounterIncrement();
	STATEMENT_RUN(&statement, PARAM(ObjectIdGetDatum(database)), param_text(TENANT_SETTING),
				  param_text(CAPTURED_SETTINGS));
}

void
separation_watch_settings(void)
{
	next_access_hook = object_access_hook;
	object_access_hook = watch_settings;
}
