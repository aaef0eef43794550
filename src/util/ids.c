/*
 * ids.c
 *		Lists of int64.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"
#include "utils/array.h"

#include "util/ids.h"

List *
ids_append(List *ids, int64 id)
{
	int64 *element = palloc(sizeof(int64));

	*element = id;
	return lappend(ids, element);
}

List *
ids_append_unique(List *ids, int64 id)
{
	return ids_contain(ids, id) ? ids : ids_append(ids, id);
}

bool
ids_contain(const List *ids, int64 id)
{
	foreach_ptr(int64, element, ids)
	{
		if (*element == id)
			return true;
	}
	return false;
}

static int
compare_ids(const ListCell *a, const ListCell *b)
{
	int64 left = *(int64 *) lfirst(a);
	int64 right = *(int64 *) lfirst(b);

	return (left > right) - (left < right);
}

void
ids_sort(List *ids)
{
	list_sort(ids, compare_ids);
}

Datum
ids_to_array(const List *ids)
{
	Datum *elements = palloc(list_length(ids) * sizeof(Datum));
	int count = 0;

	foreach_ptr(int64, id, ids)
		elements[count++] = Int64GetDatum(*id);
	return PointerGetDatum(
		construct_array(elements, count, INT8OID, sizeof(int64), FLOAT8PASSBYVAL, TYPALIGN_DOUBLE));
}
