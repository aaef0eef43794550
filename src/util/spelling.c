/*
 * spelling.c
 *		Names and fixed words, as people type and paste them.
 *
 * A misspelt name is never accepted in place of the right one.  We look for
 * variants only to warn the user, whose name would otherwise silently match nothing.
 */
#include "postgres.h"

#include "catalog/pg_collation_d.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "util/compat.h"
#include "util/spelling.h"
#include "util/text.h"

/* Unicode's spaces, and the marks that editors and web pages add unseen. */
static bool
is_blank(pg_wchar c)
{
	if (c < 0x80)
		return scanner_isspace((char) c);
	return c == 0x85 || c == 0xA0 || (c >= 0x2000 && c <= 0x200B) || c == 0x200E || c == 0x200F ||
		   (c >= 0x2028 && c <= 0x202F) || c == 0x205F || c == 0x2060 || c == 0x3000 || c == 0xFEFF;
}

/* Beyond ASCII: the soft hyphen, and the block of dashes and quotation marks. */
static bool
is_punctuation(pg_wchar c)
{
	if (c < 0x80)
		return !isalnum((int) c);
	return c == 0xAD || (c >= 0x2000 && c <= 0x206F);
}

/* Steps over one character.  The bytes of a setting need not be UTF-8. */
static pg_wchar
next_character(const char **text)
{
	const unsigned char *bytes = (const unsigned char *) *text;
	int length = pg_encoding_verifymbchar(PG_UTF8, *text, (int) strnlen(*text, 4));

	*text += Max(length, 1);
	return length > 0 ? utf8_to_unicode(bytes) : 0xFFFD;
}

char *
spelling_trim(const char *name)
{
	const char *start = name;
	const char *end = name;

	while (*name)
	{
		if (!is_blank(next_character(&name)))
			end = name;
		else if (start == end)
			start = end = name;
	}
	return pnstrdup(start, end - start);
}

int
spelling_position(const char *const *words, const char *word)
{
	const char *trimmed = spelling_trim(word);

	for (int i = 0; words[i] != NULL; i++)
	{
		if (pg_strcasecmp(words[i], trimmed) == 0)
			return i;
	}
	return -1;
}

static char *
normalized(const char *name, const char *form)
{
	return TextDatumGetCString(DirectFunctionCall2(
		unicode_normalize_func, CStringGetTextDatum(name), CStringGetTextDatum(form)));
}

/* Beyond ASCII, the database's locale knows the cases. */
char *
spelling_letters(const char *name)
{
	char *bare = asc_tolower(name, strlen(name));
	char *end;

	if (!pg_is_ascii(bare))
	{
		bare = normalized(bare, "NFKC");
		bare = str_tolower(bare, strlen(bare), DEFAULT_COLLATION_OID);
	}
	end = bare;
	for (const char *next = bare; *next;)
	{
		const char *start = next;
		pg_wchar c = next_character(&next);

		while (start < next && !is_blank(c) && !is_punctuation(c))
			*end++ = *start++;
	}
	*end = '\0';
	return bare;
}

const char *
spelling_variant(const List *names, const char *name)
{
	const char *bare = names_contain(names, name) ? "" : spelling_letters(name);

	CHECK_FOR_INTERRUPTS();
	foreach_ptr(const char, candidate, bare[0] ? names : NIL)
	{
		char *other = spelling_letters(candidate);
		bool is_alike = strcmp(other, bare) == 0;

		pfree(other);
		if (is_alike)
			return candidate;
	}
	return NULL;
}

char *
spelling_hint(const char *written, const char *meant)
{
	bool looks_the_same = strcmp(written, meant) != 0 &&
						  strcmp(normalized(written, "NFC"), normalized(meant, "NFC")) == 0;

	return psprintf("Perhaps you meant \"%s\"%s.", meant,
					looks_the_same ? ", whose accents are in another Unicode form" : "");
}

static char *
sorted_words(const char *name)
{
	return names_join(names_sorted(names_split(name, '_')), "_");
}

/* Two swapped letters count as two edits, which is more than a short name is allowed. */
bool
spelling_is_slip(const char *written, const char *meant)
{
	const char *a = spelling_letters(written);
	const char *b = spelling_letters(meant);
	int edits = Min(((int) strlen(b) + 1) / 3, 2);

	return varstr_levenshtein_less_equal(a, (int) strlen(a), b, (int) strlen(b), 1, 1, 1, edits,
										 true) <= edits ||
		   (strlen(written) == strlen(meant) &&
			strcmp(sorted_words(written), sorted_words(meant)) == 0);
}
