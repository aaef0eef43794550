/*
 * diff_shape.c
 *		Tells a diff of rows from a tool's own preview, which can be any JSON.
 */
#include "postgres.h"

#include "report/diff_shape.h"

bool
is_row_diff(const Json *diff)
{
	json_foreach(entry, diff)
	{
		const Json *changes = json_get(entry, "changes");

		if (!json_get_string(entry, "op") || !json_get_string(entry, "table") ||
			(changes && !json_is(changes, JSON_KIND_OBJECT)))
			return false;
		json_foreach(change, changes)
		{
			if (!json_is(change, JSON_KIND_ARRAY) || json_length(change) != 2)
				return false;
		}
	}
	return json_is(diff, JSON_KIND_ARRAY);
}
