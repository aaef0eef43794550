/*
 * predicate.c
 *		Keeps the conditions of the record's partial indexes compiled, from one write to the next.
 */
#include "postgres.h"

#include "access/transam.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"

#include "store/predicate.h"
#include "util/compat.h"
#include "util/invalidation.h"

typedef struct Predicate
{
	Oid index;
	ExprState *state; /* NULL if it cannot be kept */
} Predicate;

static MemoryContext memory;
static List *predicates;
static bool are_current;

static void
distrust(Oid relation)
{
	are_current = false;
}

static void
refresh(void)
{
	if (memory == NULL)
	{
		memory =
			AllocSetContextCreate(TopMemoryContext, "harness predicates", ALLOCSET_SMALL_SIZES);
		invalidation_listen(distrust);
	}
	if (are_current)
		return;
	predicates = NIL;
	MemoryContextReset(memory);
	are_current = true;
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
		case T_List:
		case T_Const:
		case T_NullTest:
			break;
		default:
			return true;
	}
	return expression_tree_walker(node, may_cache_in_query, context);
}

static ExprState *
state_of(Oid index, List *condition)
{
	MemoryContext caller;
	Predicate *predicate;

	foreach_ptr(const Predicate, known, predicates)
	{
		if (known->index == index)
			return known->state;
	}

	caller = MemoryContextSwitchTo(memory);
	predicate = palloc0(sizeof(Predicate));
	predicate->index = index;
	if (!may_cache_in_query((Node *) condition, NULL))
		predicate->state = ExecInitQual(copyObjectImpl(condition), NULL);
	predicates = lappend(predicates, predicate);
	MemoryContextSwitchTo(caller);
	return predicate->state;
}

void
predicates_supply(ResultRelInfo *target)
{
	refresh();
	for (int i = 0; i < target->ri_NumIndices; i++)
	{
		IndexInfo *info = target->ri_IndexRelationInfo[i];

		if (info->ii_Predicate != NIL)
			info->ii_PredicateState =
				state_of(RelationGetRelid(target->ri_IndexRelationDescs[i]), info->ii_Predicate);
	}
}
