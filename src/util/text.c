/*
 * text.c
 *		Strings, and lists of strings.
 */
#include "postgres.h"

#include "common/base64.h"
#include "common/hashfn.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "util/compat.h"
#include "util/text.h"

#define ELLIPSIS "..."
#define REPLACEMENT_CHARACTER "\xEF\xBF\xBD"

char *
text_clean(const char *bytes, size_t length)
{
	StringInfoData clean;

	initStringInfo(&clean);
	while (length > 0)
	{
		size_t valid = pg_encoding_verifymbstr(PG_UTF8, bytes, (int) length);

		appendBinaryStringInfo(&clean, bytes, (int) valid);
		if (valid < length)
		{
			appendStringInfoString(&clean, REPLACEMENT_CHARACTER);
			valid++;
		}
		bytes += valid;
		length -= valid;
	}
	return clean.data;
}

const char *
text_clip(const char *string, size_t limit)
{
	size_t length = strlen(string);
	int kept;

	if (length <= limit)
		return string;
	kept = pg_encoding_mbcliplen(PG_UTF8, string, (int) length,
								 Max((int) limit - (int) strlen(ELLIPSIS), 0));
	return psprintf("%.*s" ELLIPSIS, kept, string);
}

char *
text_trim(const char *string)
{
	size_t length;

	while (scanner_isspace(*string))
		string++;
	length = strlen(string);
	while (length > 0 && scanner_isspace(string[length - 1]))
		length--;
	return pnstrdup(string, length);
}

bool
text_has_prefix(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0;
}

char *
text_copy(const char *string)
{
	return string ? pstrdup(string) : NULL;
}

bool
text_equal(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool
names_contain(const List *names, const char *name)
{
	foreach_ptr(const char, candidate, names)
	{
		if (text_equal(candidate, name))
			return true;
	}
	return false;
}

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(lfirst(a), lfirst(b));
}

List *
names_sorted(const List *names)
{
	List *sorted = list_copy(names);

	list_sort(sorted, compare_names);
	return sorted;
}

int
names_search(const List *sorted, const char *name)
{
	int low = 0;
	int high = list_length(sorted);

	while (low < high)
	{
		int middle = (low + high) / 2;

		if (strcmp(list_nth(sorted, middle), name) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < list_length(sorted) && strcmp(list_nth(sorted, low), name) == 0 ? low : -1;
}

List *
names_distinct(const List *names)
{
	List *sorted = names_sorted(names);
	bool *is_taken = palloc0(list_length(names) * sizeof(bool));
	List *distinct = NIL;

	foreach_ptr(char, name, names)
	{
		int position = names_search(sorted, name);

		if (!is_taken[position])
			distinct = lappend(distinct, name);
		is_taken[position] = true;
	}
	return distinct;
}

char *
names_join(const List *names, const char *separator)
{
	StringInfoData joined;
	const char *before = "";

	initStringInfo(&joined);
	foreach_ptr(const char, name, names)
	{
		appendStringInfo(&joined, "%s%s", before, name);
		before = separator;
	}
	return joined.data;
}

List *
names_split(const char *text, char separator)
{
	List *parts = NIL;
	const char *end;

	for (; (end = strchr(text, separator)) != NULL; text = end + 1)
		parts = lappend(parts, pnstrdup(text, end - text));
	return lappend(parts, pstrdup(text));
}

static char *
fold_for_comparison(const char *name)
{
	const char *clipped = text_clip(name, NAMEDATALEN);

	return asc_tolower(clipped, strlen(clipped));
}

const char *
names_nearest(const List *names, const char *word)
{
	const char *folded = fold_for_comparison(word);
	const char *nearest = NULL;
	int least = INT32_MAX;

	foreach_ptr(const char, name, names)
	{
		const char *candidate = fold_for_comparison(name);
		int distance = varstr_levenshtein(folded, (int) strlen(folded), candidate,
										  (int) strlen(candidate), 1, 1, 1, true);

		/* With more than half of it different, it is another word. */
		if (distance < least && distance <= (int) Max(strlen(folded), strlen(candidate)) / 2)
		{
			nearest = name;
			least = distance;
		}
	}
	return nearest;
}

uint64
text_hash(const char *text, uint64 seed)
{
	return hash_bytes_extended((const unsigned char *) (text ? text : ""),
							   text ? (int) strlen(text) : 0, seed);
}

char *
text_base64(const void *bytes, size_t length)
{
	int room = pg_b64_enc_len((int) length);
	char *encoded = palloc0(room + 1);

	if (pg_b64_encode(bytes, (int) length, encoded, room) < 0)
		elog(ERROR, "could not encode data as base64");
	return encoded;
}

bytea *
bytes_sha256(const bytea *bytes)
{
	return DatumGetByteaP(DirectFunctionCall1(sha256_bytea, PointerGetDatum(bytes)));
}

char *
text_sha256(const char *text)
{
	bytea *digest = bytes_sha256(cstring_to_text(text));
	char *hex = palloc0(2 * VARSIZE_ANY_EXHDR(digest) + 1);

	hex_encode(VARDATA_ANY(digest), VARSIZE_ANY_EXHDR(digest), hex);
	return hex;
}
