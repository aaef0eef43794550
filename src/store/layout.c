/*
 * layout.c
 *		What writing needs to know of a table's columns and indexes.
 *
 * Finding that out costs more than writing a row, so it is kept until any
 * relation changes.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/transam.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "store/layout.h"
#include "util/compat.h"
#include "util/invalidation.h"

static MemoryContext memory;
static List *layouts;
static bool are_current;

static void
distrust(Oid relation)
{
	are_current = false;
}

/*
 * A user's trigger can get here in the middle of a write that is still using its layout.  So
 * the old layouts are freed only when the transaction ends.
 */
static void
forget_layouts(void)
{
	MemoryContext fresh =
		AllocSetContextCreate(TopMemoryContext, "harness layouts", ALLOCSET_SMALL_SIZES);

	if (memory != NULL)
		MemoryContextSetParent(memory, TopTransactionContext);
	memory = fresh;
	layouts = NIL;
	invalidation_listen(distrust);
	are_current = true;
}

/* A foreign key, a deferrable constraint and a running pg_repack all show as triggers. */
static bool
needs_statements(Relation table, const Field **fields)
{
	TupleDesc descriptor = RelationGetDescr(table);

	for (int i = 0; i < descriptor->natts; i++)
	{
		if (fields[i] == NULL && !TupleDescAttr(descriptor, i)->attisdropped)
			return true;
	}
	return table->trigdesc != NULL || table->rd_rel->relispartition;
}

/*
 * Many expressions, such as a reference to the whole row, cache something in the
 * memory of the query that first evaluates them, and so cannot outlive it.  Only
 * the few kinds that the extension's own indexes use are known not to.
 */
static bool
may_cache_in_query(Node *node, void *context)
{
	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
			return ((Var *) node)->varattno <= 0 || type_is_rowtype(((Var *) node)->vartype);
		case T_OpExpr:
			if (((OpExpr *) node)->opno >= FirstGenbkiObjectId)
				return true;
			break;
		case T_ScalarArrayOpExpr:
			if (((ScalarArrayOpExpr *) node)->opno >= FirstGenbkiObjectId ||
				OidIsValid(((ScalarArrayOpExpr *) node)->hashfuncid))
				return true;
			break;
		case T_List:
		case T_Const:
		case T_NullTest:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, may_cache_in_query, context);
}

static IndexLayout *
describe_index(Relation index)
{
	IndexLayout *layout = palloc0(sizeof(IndexLayout));
	IndexInfo *info = BuildIndexInfo(index);

	layout->id = RelationGetRelid(index);

	/* What describes an exclusion constraint belongs to the relation cache. */
	if (info->ii_Expressions != NIL || info->ii_ExclusionOps != NULL ||
		may_cache_in_query((Node *) info->ii_Predicate, NULL))
		return layout;
	info->ii_PredicateState = ExecInitQual(info->ii_Predicate, NULL);
	layout->info = info;
	return layout;
}

static void
describe_primary_key(Layout *layout, Relation index)
{
	layout->primary_key = RelationGetRelid(index);
	layout->key_count = IndexRelationGetNumberOfKeyAttributes(index);
	layout->key_columns = palloc(layout->key_count * sizeof(AttrNumber));
	layout->keys = palloc(layout->key_count * sizeof(ScanKeyData));
	for (int i = 0; i < layout->key_count; i++)
	{
		Oid type = index->rd_opcintype[i];
		Oid equals = get_opfamily_member(index->rd_opfamily[i], type, type, BTEqualStrategyNumber);

		ScanKeyInit(&layout->keys[i], (AttrNumber) (i + 1), BTEqualStrategyNumber,
					get_opcode(equals), 0);
		layout->keys[i].sk_collation = index->rd_indcollation[i];
		layout->key_columns[i] = index->rd_index->indkey.values[i];
	}
}

static Layout *
describe_table(const Mapping *mapping, Relation table)
{
	Layout *layout = palloc0(sizeof(Layout));
	List *indexes = RelationGetIndexList(table);
	ListCell *cell;

	layout->table = RelationGetRelid(table);
	layout->fields = mapping_columns(mapping, RelationGetDescr(table));
	layout->needs_statements = needs_statements(table, layout->fields);
	foreach(cell, indexes)
	{
		Relation index = index_open(lfirst_oid(cell), RowExclusiveLock);

		layout->indexes = lappend(layout->indexes, describe_index(index));
		if (index->rd_index->indisprimary)
			describe_primary_key(layout, index);
		index_close(index, RowExclusiveLock);
	}
	return layout;
}

const Layout *
layout_of(const Mapping *mapping, Relation table)
{
	MemoryContext caller;

	if (!are_current)
		forget_layouts();
	foreach_ptr(const Layout, known, layouts)
	{
		if (known->table == RelationGetRelid(table))
			return known;
	}

	caller = MemoryContextSwitchTo(memory);
	layouts = lappend(layouts, describe_table(mapping, table));
	MemoryContextSwitchTo(caller);
	return llast(layouts);
}
