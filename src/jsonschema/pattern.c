/*
 * pattern.c
 *		ECMA-262 regular expressions, on PostgreSQL's engine.
 *
 * The two syntaxes look alike and differ quietly: \b, the dot, \s, [[:a:]].
 * So nothing is passed through; each piece is read, and written anew.  Only
 * whether a text matches is ever asked, which makes captures and laziness moot.
 *
 * Servers publish the patterns of their own languages.  So what Python, Go and
 * Rust write is taken too, where ECMA-262 has no use for the same spelling.
 */
#include "postgres.h"

#include <ctype.h>

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "regex/regex.h"

#include "jsonschema/node.h"
#include "util/text.h"

#define LARGEST_BOUND 255 /* that the engine takes in {m,n} */
#define LARGEST_TRANSLATION (1024 * 1024)
#define LAST_CODE_POINT 0x10FFFF
#define UNBOUNDED (-1)
#define NO_ATOM (-1)
#define NOT_A_CHARACTER (-1)

struct Pattern
{
	const char *source;
	regex_t regex;
	MemoryContextCallback release;
};

typedef struct Translator
{
	const char *in;
	StringInfoData out;
	List *groups; /* where each open one begins in "out" */
	int atom;	  /* where the piece that a quantifier would repeat begins */
	const char *problem;
	bool ignores_case;
	bool dot_takes_all;
} Translator;

/* What \s stands for, in ascending order. */
static const int white_space[][2] = {
	{0x09, 0x0D},	  {0x20, 0x20},		{0xA0, 0xA0},	  {0x1680, 0x1680}, {0x2000, 0x200A},
	{0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
};

static int
refuse(Translator *t, const char *problem)
{
	if (t->problem == NULL)
		t->problem = problem;
	return NOT_A_CHARACTER;
}

static bool
take(Translator *t, const char *expected)
{
	if (!text_has_prefix(t->in, expected))
		return false;
	t->in += strlen(expected);
	return true;
}

static int
take_character(Translator *t)
{
	const unsigned char *character = (const unsigned char *) t->in;

	t->in += pg_utf_mblen(character);
	return (int) utf8_to_unicode(character);
}

static int
take_hex(Translator *t, size_t digits)
{
	long value;

	if (digits == 0 || strspn(t->in, "0123456789abcdefABCDEF") < digits)
		return refuse(t, "an escape lacks its hexadecimal digits");
	value = strtol(pnstrdup(t->in, digits), NULL, 16);
	t->in += digits;
	return value <= LAST_CODE_POINT ? (int) value : refuse(t, "a code point is out of range");
}

/* After \u. */
static int
take_code_point(Translator *t)
{
	const char *after_first;
	int first;

	if (take(t, "{"))
	{
		first = take_hex(t, strcspn(t->in, "}"));
		return take(t, "}") ? first : refuse(t, "an escape lacks its closing brace");
	}
	first = take_hex(t, 4);
	after_first = t->in;
	if (is_utf16_surrogate_first(first) && take(t, "\\u") && *t->in != '{')
	{
		int second = take_hex(t, 4);

		if (is_utf16_surrogate_second(second))
			return (int) surrogate_pair_to_codepoint(first, second);
	}
	t->in = after_first;
	return first;
}

/* After a backslash that stands for one character. */
static int
take_escape(Translator *t)
{
	static const char letters[] = "btnvfr"; /* for the codes from 8 */
	unsigned char letter = (unsigned char) *t->in;

	if (letter == '\0')
		return refuse(t, "it ends in a backslash");
	if (IS_HIGHBIT_SET(letter) || !isalnum(letter))
		return take_character(t);

	t->in++;
	if (strchr(letters, letter))
		return '\b' + (int) (strchr(letters, letter) - letters);
	if (letter == '0' && !isdigit((unsigned char) *t->in))
		return 0;
	if (letter == 'x')
		return take_hex(t, 2);
	if (letter == 'u')
		return take_code_point(t);
	if (letter == 'c' && !IS_HIGHBIT_SET(*t->in) && isalpha((unsigned char) *t->in))
		return *t->in++ % 32;

	/* With them, matching can take exponential time. */
	if (letter == 'k' || (letter >= '1' && letter <= '9'))
		return refuse(t, "back references are not supported");
	return refuse(t, psprintf("\\%c is not an escape of ECMA-262", letter));
}

static void
put_character(Translator *t, int character)
{
	appendStringInfo(&t->out, "\\U%08X", (unsigned int) character);
}

static void
put_range(Translator *t, int first, int last)
{
	put_character(t, first);
	appendStringInfoChar(&t->out, '-');
	put_character(t, last);
}

/* Takes over the list. */
static void
put_ranges(Translator *t, List *ranges)
{
	if (t->out.len > LARGEST_TRANSLATION)
		refuse(t, "it is too long");
	for (int i = 0; i < list_length(ranges); i += 2)
		put_range(t, list_nth_int(ranges, i), list_nth_int(ranges, i + 1));
	list_free(ranges);
}

/* Between brackets.  The engine could ignore case itself, but in the C collation only for ASCII. */
static void
put_literals(Translator *t, int first, int last)
{
	if (t->ignores_case && t->problem == NULL && first <= last)
		put_ranges(t, unicode_caseless_ranges(first, last));
	else
		put_range(t, first, last);
}

static bool
at_class_escape(const Translator *t)
{
	return t->in[0] == '\\' && t->in[1] != '\0' && strchr("dDwWsSpP", t->in[1]);
}

/* After \p or \P.  A name of one letter needs no braces. */
static void
translate_property(Translator *t, bool negated)
{
	bool is_braced = take(t, "{");
	size_t length = is_braced ? strcspn(t->in, "}") : Min(strspn(t->in, ASCII_LETTERS), 1);
	const char *name = pnstrdup(t->in, length);
	List *ranges = unicode_property_ranges(name, negated, t->ignores_case);

	t->in += length;
	if (is_braced && !take(t, "}"))
		refuse(t, "an escape lacks its closing brace");
	if (ranges == NIL)
		refuse(t, psprintf("no character has the Unicode property %s", schema_quote(name)));
	put_ranges(t, ranges);
}

/* Writes what goes between brackets.  The C collation keeps \d and \w to ASCII. */
static void
translate_class_escape(Translator *t)
{
	char letter = t->in[1];
	int gap = 0;

	t->in += 2;
	if (letter == 'p' || letter == 'P')
	{
		translate_property(t, letter == 'P');
		return;
	}
	if (letter != 's' && letter != 'S')
	{
		appendStringInfo(&t->out, "\\%c", letter);
		return;
	}
	for (size_t i = 0; i < lengthof(white_space); i++)
	{
		if (letter == 's')
			put_range(t, white_space[i][0], white_space[i][1]);
		else
			put_range(t, gap, white_space[i][0] - 1);
		gap = white_space[i][1] + 1;
	}
	if (letter == 'S')
		put_range(t, gap, LAST_CODE_POINT);
}

static int
take_literal(Translator *t)
{
	return take(t, "\\") ? take_escape(t) : take_character(t);
}

static void
translate_class_member(Translator *t)
{
	int first;

	if (at_class_escape(t))
	{
		translate_class_escape(t);
		return;
	}
	first = take_literal(t);
	if (t->in[0] != '-' || t->in[1] == ']' || t->in[1] == '\0')
	{
		put_literals(t, first, first);
		return;
	}

	/* Beside a class escape, the hyphen is itself. */
	t->in++;
	if (at_class_escape(t))
	{
		put_literals(t, first, first);
		put_character(t, '-');
	}
	else
		put_literals(t, first, take_literal(t));
}

/* After the opening bracket. */
static void
translate_class(Translator *t)
{
	bool negated = take(t, "^");
	bool is_empty = *t->in == ']';

	/* The engine has no empty class, but it has the opposite. */
	appendStringInfoString(&t->out, negated != is_empty ? "[^" : "[");
	if (is_empty)
		put_range(t, 0, LAST_CODE_POINT);
	while (t->problem == NULL && !take(t, "]"))
	{
		if (*t->in == '\0')
			refuse(t, "a bracket is not closed");
		else
			translate_class_member(t);
	}
	appendStringInfoChar(&t->out, ']');
}

/* After the opening parenthesis. */
static void
open_group(Translator *t)
{
	static const char *const kinds[] = {"?:", "?=", "?!", "?<=", "?<!"};

	t->groups = lappend_int(t->groups, t->out.len);
	for (size_t i = 0; i < lengthof(kinds); i++)
	{
		if (take(t, kinds[i]))
		{
			appendStringInfo(&t->out, "(%s", kinds[i]);
			return;
		}
	}
	if ((take(t, "?<") || take(t, "?P<")) && strchr(t->in, '>'))
		t->in = strchr(t->in, '>') + 1;
	else if (*t->in == '?' || t->in[-1] != '(')
		refuse(t, "\"(?\" begins neither a group nor, at the start, the flags i, s and u");
	appendStringInfoString(&t->out, "(?:");
}

static void
close_group(Translator *t)
{
	if (t->groups == NIL)
	{
		refuse(t, "a parenthesis is not opened");
		return;
	}
	t->atom = llast_int(t->groups);
	t->groups = list_delete_last(t->groups);
	appendStringInfoChar(&t->out, ')');
}

/* A brace that begins no bounds is an ordinary character. */
static bool
take_bounds(Translator *t, long *min, long *max)
{
	char *end;

	if (t->in[0] != '{' || !isdigit((unsigned char) t->in[1]))
		return false;
	*min = *max = strtol(t->in + 1, &end, 10);
	if (end[0] == ',' && isdigit((unsigned char) end[1]))
		*max = strtol(end + 1, &end, 10);
	else if (end[0] == ',')
	{
		*max = UNBOUNDED;
		end++;
	}
	if (*end != '}')
		return false;
	t->in = end + 1;
	return true;
}

static bool
take_quantifier(Translator *t, long *min, long *max)
{
	*min = *t->in == '+';
	*max = *t->in == '?' ? 1 : UNBOUNDED;
	if (!take(t, "*") && !take(t, "+") && !take(t, "?") && !take_bounds(t, min, max))
		return false;
	take(t, "?");
	return true;
}

/* Repeats beyond the engine's bound are counted in blocks. */
static void
put_large_repeat(Translator *t, long min, long max)
{
	const char *atom = pstrdup(t->out.data + t->atom);
	const char *block = psprintf("(?:%s{%d})", atom, LARGEST_BOUND);
	long optional = max - min;

	appendStringInfo(&t->out, "{%ld}%s{%ld}", min % LARGEST_BOUND, block, min / LARGEST_BOUND);
	if (max == UNBOUNDED)
	{
		appendStringInfo(&t->out, "%s*", atom);
		return;
	}
	if (optional >= LARGEST_BOUND)
		appendStringInfo(&t->out, "%s{0,%ld}%s{0,%d}", block, optional / LARGEST_BOUND - 1, atom,
						 LARGEST_BOUND);
	appendStringInfo(&t->out, "%s{0,%ld}", atom, optional % LARGEST_BOUND);
}

static void
put_repeat(Translator *t, long min, long max)
{
	if (t->atom == NO_ATOM)
		refuse(t, "a quantifier has nothing to repeat");
	else if (max != UNBOUNDED && max < min)
		refuse(t, "a quantifier's bounds are out of order");
	else if (Max(min, max) > LARGEST_BOUND)
		put_large_repeat(t, min, max);
	else if (max == UNBOUNDED)
		appendStringInfo(&t->out, "{%ld,}", min);
	else
		appendStringInfo(&t->out, "{%ld,%ld}", min, max);
}

static void
translate_atom(Translator *t)
{
	t->atom = t->out.len;
	if (take(t, ")"))
		close_group(t);
	else if (take(t, "["))
		translate_class(t);
	else if (take(t, "."))
		appendStringInfoString(&t->out, t->dot_takes_all ? "." : "[^\\n\\r\\u2028\\u2029]");
	else if (at_class_escape(t))
	{
		appendStringInfoChar(&t->out, '[');
		translate_class_escape(t);
		appendStringInfoChar(&t->out, ']');
	}
	else if (t->ignores_case)
	{
		int character = take_literal(t);

		appendStringInfoChar(&t->out, '[');
		put_literals(t, character, character);
		appendStringInfoChar(&t->out, ']');
	}
	else
		put_character(t, take_literal(t));
}

static void
translate_piece(Translator *t)
{
	long min;
	long max;

	if (take_quantifier(t, &min, &max))
		put_repeat(t, min, max);
	else if (take(t, "("))
		open_group(t);
	else if (take(t, "\\b"))
		appendStringInfoString(&t->out, "\\y");
	else if (take(t, "\\B"))
		appendStringInfoString(&t->out, "\\Y");
	else if (take(t, "\\A"))
		appendStringInfoChar(&t->out, '^');
	else if (take(t, "\\Z") || take(t, "\\z"))
		appendStringInfoChar(&t->out, '$');
	else if (strchr("^$|", *t->in))
		appendStringInfoChar(&t->out, *t->in++);
	else
	{
		translate_atom(t);
		return;
	}
	t->atom = NO_ATOM;
}

/* Reads leading flags such as (?i).  Every pattern is read as Unicode, so u adds nothing. */
static void
take_flags(Translator *t)
{
	size_t count = strncmp(t->in, "(?", 2) == 0 ? strspn(t->in + 2, "isu") : 0;

	if (count == 0 || t->in[2 + count] != ')')
		return;
	t->ignores_case = memchr(t->in + 2, 'i', count) != NULL;
	t->dot_takes_all = memchr(t->in + 2, 's', count) != NULL;
	t->in += count + strlen("(?)");
}

static pg_wchar *
widen(const char *text, int *length)
{
	size_t bytes = strlen(text);
	pg_wchar *wide = palloc_extended((bytes + 1) * sizeof(pg_wchar), MCXT_ALLOC_HUGE);

	*length = pg_encoding_mb2wchar_with_len(PG_UTF8, text, wide, (int) bytes);
	return wide;
}

static const char *
engine_message(int status, const Pattern *pattern)
{
	char message[100];

	/* Before PostgreSQL 16, the engine reports a cancel request as a failure. */
	CHECK_FOR_INTERRUPTS();
	pg_regerror(status, &pattern->regex, message, sizeof(message));
	return pstrdup(message);
}

/* Before PostgreSQL 16, the engine's memory is malloc'd. */
static void
release_regex(void *regex)
{
	pg_regfree(regex);
}

Pattern *
pattern_compile(const char *source, const char **problem)
{
	Translator t = {.in = source, .atom = NO_ATOM};
	Pattern *pattern = palloc0(sizeof(Pattern));
	pg_wchar *wide;
	int length;
	int status;

	initStringInfo(&t.out);
	if (take(&t, "^"))
		appendStringInfoChar(&t.out, '^');
	take_flags(&t);
	while (*t.in && t.problem == NULL)
	{
		translate_piece(&t);
		if (t.out.len > LARGEST_TRANSLATION)
			refuse(&t, "it is too long");
	}
	*problem = t.problem;
	if (*problem)
		return NULL;

	wide = widen(t.out.data, &length);
	status = pg_regcomp(&pattern->regex, wide, length, REG_ADVANCED | REG_NOSUB, C_COLLATION_OID);
	pfree(wide);
	pfree(t.out.data);
	if (status != REG_OKAY)
	{
		*problem = engine_message(status, pattern);
		return NULL;
	}
	pattern->source = source;
	pattern->release.func = release_regex;
	pattern->release.arg = &pattern->regex;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &pattern->release);
	return pattern;
}

bool
pattern_matches(Pattern *pattern, const char *text, const char **problem)
{
	int length;
	pg_wchar *wide = widen(text, &length);
	int status = pg_regexec(&pattern->regex, wide, length, 0, NULL, 0, NULL, 0);

	pfree(wide);
	*problem = status == REG_OKAY || status == REG_NOMATCH ? NULL : engine_message(status, pattern);
	return status == REG_OKAY;
}

const char *
pattern_source(const Pattern *pattern)
{
	return pattern->source;
}
