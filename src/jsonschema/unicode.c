/*
 * unicode.c
 *		Sets of characters for patterns, from ICU's tables.
 */
#include "postgres.h"

#include <unicode/uset.h>
#include <unicode/ustring.h>

#include "jsonschema/node.h"
#include "util/text.h"

#define LONGEST_NAME 100

/* Closes the set.  Its memory is ICU's, so it is copied out before anything that can fail. */
static List *
take_ranges(USet *set)
{
	int count;
	UChar32 *bounds;
	UErrorCode status = U_ZERO_ERROR;
	List *ranges = NIL;

	uset_removeAllStrings(set);
	count = uset_getItemCount(set);
	bounds = palloc_extended((2 * count + 1) * sizeof(UChar32), MCXT_ALLOC_NO_OOM);

	for (int i = 0; bounds != NULL && i < 2 * count; i += 2)
		uset_getItem(set, i / 2, &bounds[i], &bounds[i + 1], NULL, 0, &status);
	uset_close(set);
	if (bounds == NULL)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"));
	for (int i = 0; i < 2 * count; i++)
		ranges = lappend_int(ranges, bounds[i]);
	pfree(bounds);
	return ranges;
}

/* The name is such as L, Emoji or Script=Greek.  NIL if it is unknown. */
List *
unicode_property_ranges(const char *name, bool negated, bool caseless)
{
	UChar pattern[LONGEST_NAME + sizeof("\\p{}")];
	UErrorCode status = U_ZERO_ERROR;
	USet *set;

	if (strlen(name) > LONGEST_NAME || name[strspn(name, ASCII_ALPHANUMERIC "_=")] != '\0')
		return NIL;
	set = uset_openPattern(u_uastrcpy(pattern, psprintf("\\p{%s}", name)), -1, &status);
	if (U_FAILURE(status))
		return NIL;
	if (caseless)
		uset_closeOver(set, USET_CASE_INSENSITIVE);
	if (negated)
		uset_complement(set);
	return take_ranges(set);
}

List *
unicode_caseless_ranges(int first, int last)
{
	USet *set = uset_open(first, last);

	uset_closeOver(set, USET_CASE_INSENSITIVE);
	return take_ranges(set);
}
