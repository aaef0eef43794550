/*
 * type.c
 *		What runs behind a type: catalog lookups, domain constraints, casts to JSON.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "query/internal.h"

/*
 * Their input and output read the catalogs, or for xml run a parser that has had
 * ways to read files.  regconfig is absent because full-text search needs it.
 */
static const Oid forbidden_types[] = {
	ACLITEMOID,		REGCLASSOID, REGCOLLATIONOID, REGDICTIONARYOID, REGNAMESPACEOID, REGOPEROID,
	REGOPERATOROID, REGPROCOID,	 REGPROCEDUREOID, REGROLEOID,		REGTYPEOID,		 XMLOID,
};

static List *
field_types(Oid composite)
{
	TupleDesc fields = lookup_rowtype_tupdesc_copy(composite, -1);
	List *types = NIL;

	for (int i = 0; i < fields->natts; i++)
	{
		if (!TupleDescAttr(fields, i)->attisdropped)
			types = lappend_oid(types, TupleDescAttr(fields, i)->atttypid);
	}
	return types;
}

/* The types that this one is directly made of, a domain's base type aside. */
static List *
inner_types(Oid type)
{
	switch (get_typtype(type))
	{
		case TYPTYPE_COMPOSITE:
			return field_types(type);
		case TYPTYPE_RANGE:
			return list_make1_oid(get_range_subtype(type));
		case TYPTYPE_MULTIRANGE:
			return list_make1_oid(get_multirange_range(type));
		default:
			return type_is_array(type) ? list_make1_oid(get_element_type(type)) : NIL;
	}
}

static Oid
domain_parent(Oid domain)
{
	return GetSysCacheOid1(TYPEOID, Anum_pg_type_typbasetype, ObjectIdGetDatum(domain));
}

/* The type and every type within it, at any depth. */
List *
query_type_parts(Oid type)
{
	List *parts = list_make1_oid(type);

	for (int i = 0; i < list_length(parts); i++)
	{
		Oid part = list_nth_oid(parts, i);

		if (get_typtype(part) == TYPTYPE_DOMAIN)
			parts = list_append_unique_oid(parts, domain_parent(part));
		else
			parts = list_concat_unique_oid(parts, inner_types(part));
	}
	return parts;
}

void
query_check_type_name(Oid type)
{
	for (size_t i = 0; i < lengthof(forbidden_types); i++)
	{
		if (type == forbidden_types[i])
			ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
					errmsg("a query may not convert values to type %s", format_type_be(type)));
	}
}

/* From the catalog, because the type cache evaluates parts of them as it loads them. */
List *
query_domain_checks(Oid domain)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	List *checks = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&key, Anum_pg_constraint_contypid, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(domain));
	scan = systable_beginscan(catalog, ConstraintTypidIndexId, true, NULL, 1, &key);
	while (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool isnull;
		Datum check =
			heap_getattr(tuple, Anum_pg_constraint_conbin, RelationGetDescr(catalog), &isnull);

		if (!isnull)
			checks = lappend(checks, stringToNode(TextDatumGetCString(check)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return checks;
}

/* A function that to_json() would call for such a value, and a query may not. */
Oid
query_forbidden_json_cast(Oid type)
{
	ListCell *cell;

	foreach(cell, query_type_parts(type))
	{
		Oid cast;

		if (lfirst_oid(cell) >= FirstNormalObjectId &&
			find_coercion_pathway(JSONOID, lfirst_oid(cell), COERCION_EXPLICIT, &cast) ==
				COERCION_PATH_FUNC &&
			!query_function_is_allowed(cast))
			return cast;
	}
	return InvalidOid;
}
