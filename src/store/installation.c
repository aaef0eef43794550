/*
 * installation.c
 *		The extension as it is installed in the current database.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_extension.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "store/installation.h"
#include "util/invalidation.h"
#include "util/text.h"

static Installation installation;
static Oid extension_oid;
static bool is_current;
static uint64 invalidations;
static char installed_version[NAMEDATALEN];

static void
forget_installation(Oid relation)
{
	is_current = false;
	invalidations++;
}

/* A schema called "harness" proves nothing: anybody may have made it. */
static bool
read_installation(void)
{
	uint64 invalidations_before = invalidations;
	bool matches;
	Relation catalog;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	if (is_current)
		return true;
	invalidation_listen(forget_installation);

	catalog = table_open(ExtensionRelationId, AccessShareLock);
	ScanKeyInit(&key, Anum_pg_extension_extname, BTEqualStrategyNumber, F_NAMEEQ,
				CStringGetDatum("harness"));
	scan = systable_beginscan(catalog, ExtensionNameIndexId, true, NULL, 1, &key);
	tuple = systable_getnext(scan);
	installed_version[0] = '\0';
	if (HeapTupleIsValid(tuple))
	{
		Form_pg_extension extension = (Form_pg_extension) GETSTRUCT(tuple);
		bool isnull;
		Datum version =
			heap_getattr(tuple, Anum_pg_extension_extversion, RelationGetDescr(catalog), &isnull);

		text_to_cstring_buffer(DatumGetTextPP(version), installed_version, NAMEDATALEN);
		if (extension->oid != extension_oid)
			installation.generation++;
		extension_oid = extension->oid;
		installation.owner = extension->extowner;
		installation.schema = get_namespace_oid("harness", true);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);

	/* What was invalidated while it was being read must be read again next time. */
	matches = strcmp(installed_version, HARNESS_VERSION) == 0;
	is_current = matches && invalidations == invalidations_before;
	return matches;
}

void
installation_require_current(void)
{
	if (read_installation())
		return;
	if (installed_version[0] == '\0')
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("extension \"harness\" is not installed"));
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("extension \"harness\" is at version %s, but its library is at version %s",
				   installed_version, HARNESS_VERSION),
			errhint("Run ALTER EXTENSION harness UPDATE."));
}

bool
installation_awaits_update(void)
{
	return !read_installation() && installed_version[0] != '\0' &&
		   names_contain(names_split(HARNESS_EARLIER_VERSIONS, ' '), installed_version);
}

const Installation *
installation_get(void)
{
	if (!installation_awaits_update())
		installation_require_current();
	return &installation;
}

bool
installation_lock(void)
{
	uint64 generation;

	if (!read_installation())
		return false;
	generation = installation.generation;

	/* DROP EXTENSION takes this lock before any of the tables'. */
	LockDatabaseObject(ExtensionRelationId, extension_oid, 0, AccessShareLock);
	return read_installation() && installation.generation == generation;
}

Oid
installation_relation(const char *name)
{
	Oid relation = get_relname_relid(name, installation_get()->schema);

	if (!OidIsValid(relation))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"harness.%s\" does not exist", name));
	return relation;
}

/* Other kinds of relation have no rows to look up by key, and rules rule out ON CONFLICT. */
Relation
installation_open_table(const char *name, LOCKMODE mode)
{
	Relation table = table_open(installation_relation(name), mode);

	if (table->rd_rel->relkind != RELKIND_RELATION)
		ereport(
			ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
			errmsg("cannot keep runs in relation \"harness.%s\"", name),
			errdetail_relkind_not_supported(table->rd_rel->relkind),
			errhint(
				"Put the extension's own table back, and bound its size with harness.retention."));
	if (table->rd_rules != NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot keep runs in table \"harness.%s\", which has rules", name),
				errhint("Use a trigger instead."));
	return table;
}
