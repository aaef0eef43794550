/*
 * holder.c
 *		Finds the row that has yet to give up a unique value which another wants.
 *
 * Only the violated index knows which values collide, so it is asked, with its own
 * expressions and operators.  The answer only orders the writes: if it misses a row,
 * the write is tried again later.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "catalog/namespace.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/ruleutils.h"

#include "undo/internal.h"
#include "util/text.h"

/* A subquery with the row that is to be written. */
static char *
wanted_row(const RowWrite *write)
{
	List *values = NIL;

	for (int i = 0; i < write->target->columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(write->target->columns, i);

		if (undo_column_is_kept(write->target, column))
			values = lappend(values, psprintf("%s AS %s", undo_typed_literal(write->wanted, column),
											  quote_identifier(NameStr(column->attname))));
	}
	return psprintf("(SELECT %s)", names_join(values, ", "));
}

static Oid
colliding_operator(Relation index, int key)
{
	Oid *operators;
	Oid *functions;
	uint16 *strategies;

	if (!index->rd_index->indisexclusion)
		return get_opfamily_member(index->rd_opfamily[key], index->rd_opcintype[key],
								   index->rd_opcintype[key], BTEqualStrategyNumber);
	RelationGetExclusionInfo(index, &operators, &functions, &strategies);
	return operators[key];
}

static void
append_collision(StringInfo sql, Relation index, int key, const char *wanted)
{
	const char *value = TextDatumGetCString(
		DirectFunctionCall3(pg_get_indexdef_ext, ObjectIdGetDatum(RelationGetRelid(index)),
							Int32GetDatum(key + 1), BoolGetDatum(false)));
	Oid collation = index->rd_indcollation[key];
	Oid operator_id = colliding_operator(index, key);
	Oid left;
	Oid right;

	op_input_types(operator_id, &left, &right);
	appendStringInfoString(sql, " AND ");
	generate_operator_clause(sql, psprintf("(%s)", value), left, operator_id,
							 psprintf("(SELECT %s FROM %s wanted)", value, wanted), right);
	if (OidIsValid(collation))
		appendStringInfo(sql, " COLLATE %s", generate_collation_name(collation));
}

static char *
search_in(Relation index, const RowWrite *write)
{
	Oid heap = index->rd_index->indrelid;
	const char *name = get_rel_name(heap);
	List *predicate = RelationGetIndexPredicate(index);
	const char *wanted = wanted_row(write);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT tableoid, ctid FROM ONLY %s WHERE %s",
					 quote_qualified_identifier(get_namespace_name(get_rel_namespace(heap)), name),
					 deparse_expression((Node *) make_ands_explicit(predicate),
										deparse_context_for(name, heap), false, false));
	for (int key = 0; key < IndexRelationGetNumberOfKeyAttributes(index); key++)
		append_collision(&sql, index, key, wanted);
	return sql.data;
}

void
undo_find_holder(RowWrite *write)
{
	const ErrorData *violation = write->violation;
	Oid oid = violation->schema_name && violation->constraint_name
				  ? get_relname_relid(violation->constraint_name,
									  get_namespace_oid(violation->schema_name, true))
				  : InvalidOid;
	Relation index;

	/* The error may be one that a function raised. */
	if (get_rel_relkind(oid) != RELKIND_INDEX)
		return;
	index = index_open(oid, AccessShareLock);
	undo_run_statement(write->target, search_in(index, write));
	index_close(index, NoLock);

	for (uint64 row = 0; write->holder == NULL && row < SPI_processed; row++)
	{
		RowWrite *other = undo_write_at(write->target, undo_returned_address(row));

		/* A row that has been written already will not give the value up. */
		if (other && other->round < write->round && !OidIsValid(other->after.heap))
			write->holder = other;
	}
}
