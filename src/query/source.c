/*
 * source.c
 *		The relations that a model's query may name.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/catalog.h"
#include "catalog/namespace.h"
#include "catalog/partition.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "query/internal.h"
#include "util/text.h"

/* A source that is no relation is a label for other tools, so this raises no error. */
static Oid
source_relation(const char *source)
{
	List *parts = query_split_name(source);
	Oid schema;

	if (parts == NIL)
		return InvalidOid;
	if (list_length(parts) == 1)
		return RelnameGetRelid(linitial(parts));
	schema = get_namespace_oid(linitial(parts), true);
	return OidIsValid(schema) ? get_relname_relid(lsecond(parts), schema) : InvalidOid;
}

/* The schema that a source such as "shop.*" stands for. */
static Oid
source_schema(const char *source)
{
	List *parts = source_is_schema(source) ? query_split_name(source) : NIL;

	return list_length(parts) == 2 ? get_namespace_oid(linitial(parts), true) : InvalidOid;
}

/* These stay closed even if named as sources, since a role can read its user mappings there. */
static bool
is_system_relation(Oid relation)
{
	Oid schema = get_rel_namespace(relation);
	const char *name = get_namespace_name(schema);

	return IsCatalogNamespace(schema) || IsToastNamespace(schema) ||
		   text_equal(name, "information_schema") || text_equal(name, "harness");
}

/* A source that names a partitioned table covers its partitions too. */
static List *
with_ancestors(Oid relation)
{
	return lcons_oid(relation,
					 get_rel_relispartition(relation) ? get_partition_ancestors(relation) : NIL);
}

static bool
is_source(Oid relation, const AllowList *sources)
{
	List *lineage = with_ancestors(relation);

	foreach_ptr(const char, source, sources->names)
	{
		ListCell *cell;

		foreach(cell, lineage)
		{
			if (lfirst_oid(cell) == source_relation(source) ||
				get_rel_namespace(lfirst_oid(cell)) == source_schema(source))
				return true;
		}
	}
	return false;
}

static int
errhint_sources(const AllowList *sources)
{
	List *relations = NIL;

	if (sources == NULL || !sources->given)
		return 0;
	foreach_ptr(char, source, sources->names)
	{
		Oid relation = source_relation(source);

		if (OidIsValid(relation) ? !is_system_relation(relation)
								 : OidIsValid(source_schema(source)))
			relations = lappend(relations, source);
	}
	if (relations == NIL)
		return errhint("None of this run's data sources is a relation that a query can read.");
	return errhint("The query may read: %s.", names_join(relations, ", "));
}

void
query_check_source(Oid relation, const AllowList *sources)
{
	if (is_system_relation(relation))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("a query may not read system relation \"%s\"", get_rel_name(relation)),
				errhint_sources(sources));
	if (sources && sources->given && !is_source(relation, sources))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("relation \"%s\" is not one of this run's data sources", get_rel_name(relation)),
			errhint_sources(sources));
}

/* A whole schema may be read by one source, but a table that is written must be named itself. */
void
query_check_target(Oid relation, const AllowList *sources)
{
	List *lineage = with_ancestors(relation);
	char kind = get_rel_relkind(relation);

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a table", get_rel_name(relation)),
				errhint("The modify tool changes only tables."));
	foreach_ptr(const char, source, sources->names)
	{
		if (list_member_oid(lineage, source_relation(source)))
			return;
	}
	ereport(
		ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		errmsg("table \"%s\" is not named in this run's data sources", get_rel_name(relation)),
		errhint("The modify tool changes only tables that allowed_data_sources names one by one."));
}

/* Takes no lock, so a query cannot queue behind one on a relation that it may not read. */
Oid
query_find_source(const RangeVar *name, const AllowList *sources)
{
	Oid relation = RangeVarGetRelid(name, NoLock, true);

	if (!OidIsValid(relation))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation \"%s\" does not exist",
					   quote_qualified_identifier(name->schemaname, name->relname)),
				errhint_sources(sources));
	query_check_source(relation, sources);
	return relation;
}

static List *
readable_columns(Relation relation)
{
	Oid oid = RelationGetRelid(relation);
	bool all = pg_class_aclcheck(oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
	List *columns = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(relation), i);

		if (!column->attisdropped && (all || pg_attribute_aclcheck(oid, column->attnum, GetUserId(),
																   ACL_SELECT) == ACLCHECK_OK))
			columns = lappend(columns, psprintf("%s %s", quote_identifier(NameStr(column->attname)),
												format_type_be(column->atttypid)));
	}
	return columns;
}

/* The columns that the current user may read, for a model that guessed one; or NULL. */
char *
query_describe_columns(const List *relations)
{
	List *descriptions = NIL;
	ListCell *cell;

	foreach(cell, relations)
	{
		Relation relation = relation_open(lfirst_oid(cell), AccessShareLock);

		descriptions =
			lappend(descriptions, psprintf("%s (%s)", RelationGetRelationName(relation),
										   names_join(readable_columns(relation), ", ")));
		relation_close(relation, NoLock);
	}
	return descriptions ? names_join(descriptions, "; ") : NULL;
}
