/*
 * memory_words.c
 *		What a memory is found by, and what a query looks for.
 *
 * PostgreSQL's parser finds words by the spaces between them.  It is given the
 * text as written and again without accents, so that either spelling matches,
 * and the exact one ranks higher.
 *
 * Chinese, Japanese and Thai have no such spaces, and Korean joins particles to
 * its words.  A dictionary would divide a word differently from one sentence or
 * version to the next.  So such text is stored as grams, which are all its short
 * sequences of characters, and only a query is divided, into words whose grams
 * must all be there.
 */
#include "postgres.h"

#include <unicode/ubrk.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/uscript.h>
#include <unicode/ustring.h>

#include "catalog/namespace.h"
#include "common/string.h"
#include "lib/stringinfo.h"
#include "mb/pg_wchar.h"
#include "nodes/value.h"
#include "tsearch/ts_type.h"
#include "utils/builtins.h"

#include "store/installation.h"
#include "store/memory_words.h"
#include "util/compat.h"
#include "util/text.h"

/* Two characters of an alphabet such as Thai say much less than two ideographs or syllables. */
#define GRAM_OF_SYLLABLES 2
#define GRAM_OF_LETTERS 3

#define KOREAN_PARTICLES "은는이가을를에의도만와과로"

typedef struct Utf16
{
	UChar *units;
	int32 length;
} Utf16;

/* A stretch of characters of a script that is stored as grams. */
typedef struct Stretch
{
	const pg_wchar *characters;
	int length;
} Stretch;

static void
check_icu(UErrorCode status)
{
	if (U_FAILURE(status))
		elog(ERROR, "could not find the words of a text: %s", u_errorName(status));
}

static Utf16
to_utf16(const char *text)
{
	int32 room = (int32) strlen(text) + 1;
	Utf16 result = {palloc(room * sizeof(UChar))};
	UErrorCode status = U_ZERO_ERROR;

	u_strFromUTF8(result.units, room, &result.length, text, -1, &status);
	check_icu(status);
	return result;
}

static Utf16
normalize(const UNormalizer2 *(*form)(UErrorCode *), Utf16 text)
{
	UErrorCode status = U_ZERO_ERROR;
	const UNormalizer2 *normalizer = form(&status);
	Utf16 result;

	check_icu(status);
	result.length = unorm2_normalize(normalizer, text.units, text.length, NULL, 0, &status);
	result.units = palloc((result.length + 1) * sizeof(UChar));
	status = U_ZERO_ERROR;
	unorm2_normalize(normalizer, text.units, text.length, result.units, result.length + 1, &status);
	check_icu(status);
	return result;
}

/* The result ends with 0. */
static pg_wchar *
code_points(Utf16 text)
{
	pg_wchar *characters = palloc0((text.length + 1) * sizeof(pg_wchar));
	UErrorCode status = U_ZERO_ERROR;

	u_strToUTF32((UChar32 *) characters, text.length + 1, NULL, text.units, text.length, &status);
	check_icu(status);
	return characters;
}

static void
append_characters(StringInfo out, const pg_wchar *characters, int count)
{
	enlargeStringInfo(out, count * MAX_MULTIBYTE_CHAR_LEN);
	out->len += pg_encoding_wchar2mb_with_len(PG_UTF8, characters, out->data + out->len, count);
}

static char *
characters_text(const pg_wchar *characters, int count)
{
	StringInfoData text;

	initStringInfo(&text);
	append_characters(&text, characters, count);
	return text.data;
}

static bool
is_in_script(pg_wchar character, UScriptCode script)
{
	return uscript_hasScript((UChar32) character, script);
}

/* In other scripts, a mark is a vowel or makes another letter. */
static bool
takes_accents(pg_wchar character)
{
	return is_in_script(character, USCRIPT_LATIN) || is_in_script(character, USCRIPT_GREEK) ||
		   is_in_script(character, USCRIPT_CYRILLIC) || is_in_script(character, USCRIPT_ARABIC) ||
		   is_in_script(character, USCRIPT_HEBREW);
}

/* For the letters that Unicode does not take apart.  NULL for any other. */
static const char *
plain_spelling(pg_wchar letter)
{
	static const struct
	{
		pg_wchar letter;
		const char *plain;
	} spellings[] = {{0xE6, "ae"}, {0xF0, "d"},	 {0xF8, "o"},  {0xFE, "th"},  {0x111, "d"},
					 {0x127, "h"}, {0x131, "i"}, {0x142, "l"}, {0x153, "oe"}, {0x167, "t"}};

	for (size_t i = 0; i < lengthof(spellings); i++)
	{
		if (spellings[i].letter == letter)
			return spellings[i].plain;
	}
	return NULL;
}

/* Without case, accents, or forms such as full width and ligatures. */
static pg_wchar *
fold(Utf16 text)
{
	Utf16 apart = normalize(unorm2_getNFDInstance, normalize(unorm2_getNFKCCasefoldInstance, text));
	StringInfoData plain;
	bool drops_marks = false;

	initStringInfo(&plain);
	for (const pg_wchar *c = code_points(apart); *c != 0; c++)
	{
		if (u_charType((UChar32) *c) != U_NON_SPACING_MARK)
			drops_marks = takes_accents(*c);
		else if (drops_marks)
			continue;

		if (plain_spelling(*c))
			appendStringInfoString(&plain, plain_spelling(*c));
		else
			append_characters(&plain, c, 1);
	}
	return code_points(normalize(unorm2_getNFCInstance, to_utf16(plain.data)));
}

/* The length of its script's longest grams; 0 if it is left to the parser. */
static int
gram_length(pg_wchar character)
{
	if (u_getIntPropertyValue((UChar32) character, UCHAR_LINE_BREAK) == U_LB_COMPLEX_CONTEXT)
		return GRAM_OF_LETTERS;
	if (u_isUAlphabetic((UChar32) character) || u_isalpha((UChar32) character))
	{
		if (is_in_script(character, USCRIPT_HAN) || is_in_script(character, USCRIPT_HIRAGANA) ||
			is_in_script(character, USCRIPT_KATAKANA) || is_in_script(character, USCRIPT_HANGUL))
			return GRAM_OF_SYLLABLES;
	}
	return 0;
}

/*
 * Returns the text's stretches, and appends the rest for the parser.  In the C
 * locale that takes all but ASCII for letters, so other punctuation is left out.
 */
static List *
divide(const pg_wchar *text, StringInfo rest)
{
	List *stretches = NIL;

	for (const pg_wchar *c = text; *c != 0; c++)
	{
		int gram = gram_length(*c);

		if (gram == 0 && (*c < 0x80 || (U_GET_GC_MASK((UChar32) *c) &
										(U_GC_P_MASK | U_GC_S_MASK | U_GC_Z_MASK)) == 0))
			append_characters(rest, c, 1);
		else if (rest->len > 0 && rest->data[rest->len - 1] != ' ')
			appendStringInfoChar(rest, ' ');

		if (gram == 0)
			continue;
		if (c == text || gram_length(c[-1]) != gram)
		{
			stretches = lappend(stretches, palloc(sizeof(Stretch)));
			*(Stretch *) llast(stretches) = (Stretch){c};
		}
		((Stretch *) llast(stretches))->length++;
	}
	appendStringInfoChar(rest, ' ');
	return stretches;
}

/* A gram holds only letters and marks, so it needs no escapes. */
static void
append_gram(StringInfo out, const pg_wchar *characters, int length)
{
	appendStringInfoChar(out, '\'');
	append_characters(out, characters, length);
	appendStringInfoChar(out, '\'');
}

static Datum
configuration(const char *name)
{
	return ObjectIdGetDatum(
		get_ts_config_oid(list_make2(makeString("pg_catalog"), makeString(pstrdup(name))), false));
}

static Datum
parsed_words(const char *configuration_name, const char *text)
{
	return DirectFunctionCall2(to_tsvector_byid, configuration(configuration_name),
							   CStringGetTextDatum(text));
}

/* English stems, and the words as they are, so that any language is found. */
static Datum
stems_and_words(const char *text)
{
	return DirectFunctionCall2(tsvector_concat, parsed_words("english", text),
							   parsed_words("simple", text));
}

Datum
memory_words(const char *content)
{
	StringInfoData spaced;
	StringInfoData grams;
	int position = 0;

	if (pg_is_ascii(content))
		return stems_and_words(content);

	initStringInfo(&spaced);
	initStringInfo(&grams);
	(void) divide(code_points(to_utf16(content)), &spaced);
	foreach_ptr(const Stretch, stretch, divide(fold(to_utf16(content)), &spaced))
	{
		int longest = gram_length(stretch->characters[0]);

		for (int start = 0; start < stretch->length; start++)
		{
			position++;
			for (int length = 1; length <= Min(longest, stretch->length - start); length++)
			{
				append_gram(&grams, stretch->characters + start, length);
				appendStringInfo(&grams, ":%d ", position);
			}
		}
	}
	return DirectFunctionCall2(tsvector_concat, stems_and_words(spaced.data),
							   DirectFunctionCall1(tsvectorin, CStringGetDatum(grams.data)));
}

static char *
join_grams(const Stretch *word, const char *operator)
{
	int length = Min(gram_length(word->characters[0]), word->length);
	StringInfoData out;

	initStringInfo(&out);
	for (int start = 0; start + length <= word->length; start++)
	{
		appendStringInfoString(&out, start > 0 ? operator : "");
		append_gram(&out, word->characters + start, length);
	}
	return out.data;
}

/* A Korean word may have another particle in the memory, so any of its grams will do. */
static char *
ask_for_korean(const Stretch *word)
{
	const char *last = characters_text(word->characters + word->length - 1, 1);

	if (word->length == GRAM_OF_SYLLABLES && strstr(KOREAN_PARTICLES, last))
		return psprintf("%s | %s", join_grams(word, ""),
						join_grams(&(Stretch){word->characters, 1}, ""));
	return join_grams(word, " | ");
}

/* The stretch's words by ICU's dictionaries, of Utf16.  Those take folded Thai for other words. */
static List *
dictionary_words(const Stretch *stretch)
{
	Utf16 *words = palloc(stretch->length * sizeof(Utf16));
	Utf16 text = to_utf16(characters_text(stretch->characters, stretch->length));
	UErrorCode status = U_ZERO_ERROR;
	UBreakIterator *iterator;
	List *list = NIL;
	int count = 0;

	/* Two ideographs on their own are one word, whether or not a dictionary has it. */
	if (stretch->length == 2 && is_in_script(stretch->characters[0], USCRIPT_HAN) &&
		is_in_script(stretch->characters[1], USCRIPT_HAN))
	{
		words[0] = text;
		return list_make1(words);
	}

	/* Nothing that can raise an error stands between opening and closing. */
	iterator = ubrk_open(UBRK_WORD, "", text.units, text.length, &status);
	for (int32 start = 0, end; U_SUCCESS(status) && (end = ubrk_next(iterator)) != UBRK_DONE;
		 start = end)
		words[count++] = (Utf16){text.units + start, end - start};
	ubrk_close(iterator);
	check_icu(status);

	for (int i = 0; i < count; i++)
		list = lappend(list, &words[i]);
	return list;
}

/* A lone hiragana is a particle or an ending, which counts only if there is nothing else. */
static List *
ask_for_grams(const List *stretches)
{
	List *written = NIL;
	List *words = NIL;
	List *particles = NIL;
	StringInfoData unused;

	foreach_ptr(const Stretch, stretch, stretches)
		written = list_concat(written, dictionary_words(stretch));

	initStringInfo(&unused);
	foreach_ptr(const Utf16, spelling, written)
	{
		foreach_ptr(const Stretch, word, divide(fold(*spelling), &unused))
		{
			if (is_in_script(word->characters[0], USCRIPT_HANGUL))
				words = lappend(words, ask_for_korean(word));
			else if (word->length == 1 && is_in_script(word->characters[0], USCRIPT_HIRAGANA))
				particles = lappend(particles, join_grams(word, " & "));
			else
				words = lappend(words, join_grams(word, " & "));
		}
	}
	return words ? words : particles;
}

/*
 * The text's words, each as an operand of a tsquery.  Stop words count only if there are no
 * others.
 */
static List *
ask_for_words(const char *text)
{
	TSVector words = DatumGetTSVector(parsed_words("english", text));
	List *operands = NIL;

	if (words->size == 0)
		words = DatumGetTSVector(parsed_words("simple", text));
	for (int i = 0; i < words->size; i++)
	{
		const WordEntry *entry = &ARRPTR(words)[i];
		StringInfoData operand;

		initStringInfo(&operand);
		for (const char *c = pnstrdup(STRPTR(words) + entry->pos, entry->len); *c; c++)
		{
			if (*c == '\'' || *c == '\\')
				appendStringInfoChar(&operand, *c);
			appendStringInfoChar(&operand, *c);
		}
		operands = lappend(operands, psprintf("'%s'", operand.data));
	}
	return operands;
}

/* Halves are joined, since the depth of a tsquery is limited by the stack. */
static char *
any_of(const List *operands, int first, int count)
{
	if (count == 1)
		return list_nth(operands, first);
	return psprintf("(%s) | (%s)", any_of(operands, first, count / 2),
					any_of(operands, first + count / 2, count - count / 2));
}

Datum
memory_words_asked(const char *query)
{
	StringInfoData spaced;
	List *operands;

	initStringInfo(&spaced);
	operands = ask_for_grams(
		divide(code_points(normalize(unorm2_getNFCInstance, to_utf16(query))), &spaced));
	if (!pg_is_ascii(query))
		(void) divide(fold(to_utf16(query)), &spaced);

	/* Until the update, the memories have only the words that the parser found. */
	if (installation_awaits_update())
		appendStringInfoString(&spaced, query);
	operands = list_concat(operands, ask_for_words(spaced.data));

	/* An empty tsquery would raise a notice.  No word is a space. */
	return DirectFunctionCall1(
		tsqueryin, CStringGetDatum(operands ? any_of(operands, 0, list_length(operands)) : "' '"));
}
