/*
 * target.c
 *		The tables and columns of images, as they are now.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_policy.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "undo/internal.h"
#include "undo/rows.h"
#include "util/catalog_ref.h"
#include "util/compat.h"
#include "util/text.h"

typedef struct MappedWrite
{
	RowAddress address;
	RowWrite *write;
} MappedWrite;

HTAB *
undo_create_write_map(void)
{
	HASHCTL control = {.keysize = offsetof(RowAddress, tid) + sizeof(ItemPointerData),
					   .entrysize = sizeof(MappedWrite),
					   .hcxt = CurrentMemoryContext};

	return hash_create("harness restored rows", 64, &control,
					   HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
}

void
undo_map_write(RowWrite *write, RowAddress address)
{
	MappedWrite *entry = hash_search(write->target->writes, &address, HASH_ENTER, NULL);

	entry->write = write;
}

RowWrite *
undo_write_at(const Target *target, RowAddress address)
{
	const MappedWrite *entry = hash_search(target->writes, &address, HASH_FIND, NULL);

	return entry ? entry->write : NULL;
}

/* Such a policy depends on no column in particular. */
static bool
has_policy_on_whole_row(Relation relation)
{
	foreach_ptr(const RowSecurityPolicy, policy,
				relation->rd_rsdesc ? relation->rd_rsdesc->policies : NIL)
	{
		foreach_ptr(
			const Var, column,
			pull_vars_of_level((Node *) list_make2(policy->qual, policy->with_check_qual), 0))
		{
			if (column->varattno == InvalidAttrNumber)
				return true;
		}
	}
	return false;
}

static List *
all_columns(Relation relation)
{
	List *names = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
		names =
			lappend(names, pstrdup(NameStr(TupleDescAttr(RelationGetDescr(relation), i)->attname)));
	return names;
}

static List *
policed_columns(Relation relation)
{
	Relation catalog;
	ScanKeyData keys[2];
	SysScanDesc scan;
	HeapTuple tuple;
	List *names = NIL;

	if (!relation->rd_rel->relrowsecurity)
		return NIL;
	if (has_policy_on_whole_row(relation))
		return all_columns(relation);
	ScanKeyInit(&keys[0], Anum_pg_depend_refclassid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], Anum_pg_depend_refobjid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationGetRelid(relation)));
	catalog = table_open(DependRelationId, AccessShareLock);
	scan = systable_beginscan(catalog, DependReferenceIndexId, true, NULL, lengthof(keys), keys);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		Form_pg_depend use = (Form_pg_depend) GETSTRUCT(tuple);

		if (use->classid == PolicyRelationId && use->refobjsubid > 0)
			names =
				lappend(names, get_attname(use->refobjid, (AttrNumber) use->refobjsubid, false));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return names;
}

/* A partition may have policies of its own. */
static List *
policed_in_tree(Oid table)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, find_all_inheritors(table, RowExclusiveLock, NULL))
	{
		Relation relation = table_open(lfirst_oid(cell), NoLock);

		if (RelationGetRelid(relation) == table || relation->rd_rel->relispartition)
			names = list_concat(names, policed_columns(relation));
		table_close(relation, NoLock);
	}
	return names;
}

/*
 * What a check finds on this path runs with the owner's rights.  So a schema is left
 * out if the present role, which lacks those rights, could put a function there.
 */
static char *
search_path_for(Oid owner, const List *schemas)
{
	List *path = list_make1("pg_catalog");

	foreach_ptr(const char, name, schemas)
	{
		Oid schema = get_namespace_oid(name, true);

		if (OidIsValid(schema) && (has_privs_of_role(GetUserId(), owner) ||
								   schema_aclcheck(schema, GetUserId(), ACL_CREATE) != ACLCHECK_OK))
			path = lappend(path, pstrdup(quote_identifier(name)));
	}
	return names_join(lappend(path, "pg_temp"), ", ");
}

Target *
undo_open_target(const Json *image, const List *schemas, HTAB *writes)
{
	char *schema = pstrdup(json_get_string(image, "schema"));
	const char *table = json_get_string(image, "table");
	Target *target = palloc(sizeof(Target));
	Relation relation;

	target->image = image;
	target->name = quote_qualified_identifier(schema, table);

	target->oid = catalog_ref_table(json_get_int(json_get(image, "refs"), "", 0));
	relation = try_table_open(target->oid, RowExclusiveLock);
	if (relation == NULL ||
		get_relname_relid(table, get_namespace_oid(schema, true)) != target->oid)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("table %s has been dropped or renamed", target->name));

	target->scanned = relation->rd_rel->relkind == RELKIND_RELATION
						  ? psprintf("ONLY %s", target->name)
						  : target->name;
	target->owner = relation->rd_rel->relowner;
	target->search_path =
		search_path_for(target->owner, list_concat_copy(schemas, list_make2(schema, "public")));
	target->columns = CreateTupleDescCopyConstr(RelationGetDescr(relation));
	target->policed = policed_in_tree(target->oid);
	target->writes = writes;
	table_close(relation, NoLock);
	undo_check_fires_nothing(target->oid, target->name);
	return target;
}

bool
undo_column_is_kept(const Target *target, Form_pg_attribute column)
{
	return json_get_int(json_get(target->image, "refs"), NameStr(column->attname), 0) ==
		   catalog_ref(target->oid, column->attnum);
}

Form_pg_attribute
undo_require_column(const Target *target, const char *name)
{
	int number = SPI_fnumber(target->columns, name);
	Form_pg_attribute column = number > 0 ? TupleDescAttr(target->columns, number - 1) : NULL;

	if (column == NULL || !undo_column_is_kept(target, column))
		ereport(
			ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("column \"%s\" of table %s has been dropped or renamed", name, target->name));
	if (!text_equal(format_type_be(column->atttypid),
					json_get_string(json_get(target->image, "types"), name)))
		ereport(
			ERROR, errcode(ERRCODE_UNDO_CONFLICT),
			errmsg("column \"%s\" of table %s has been given another type", name, target->name));
	return column;
}

List *
undo_columns_at_stake(const RowWrite *write)
{
	const Json *version = write->wanted ? write->wanted : write->present;
	List *names = NIL;

	foreach_ptr(char, name, version->keys)
	{
		if (write->present && write->wanted &&
			text_equal(json_get_string(write->present, name), json_get_string(write->wanted, name)))
			continue;
		if (!undo_require_column(write->target, name)->attgenerated)
			names = lappend(names, name);
	}
	return names;
}

char *
undo_describe_row(const RowWrite *write)
{
	if (json_length(write->label) == 0)
		return psprintf("a row of table %s", write->target->name);
	return psprintf("row %s of table %s", text_clip(json_write(write->label), 500),
					write->target->name);
}
