/*
 * pii.c
 *		Finds personal data that has a recognisable form.
 *
 * Each kind is tried where a word begins, and none looks further than a fixed
 * distance, so the time is linear.  A number counts by its checksum or its
 * grouping; where those leave doubt, the words before it decide.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "util/compat.h"
#include "util/pii.h"

#define LONGEST_EMAIL_PART 255
#define MAX_GROUPS 8
#define MAX_DIGITS 19
#define CUE_WORDS 4
#define CUE_DISTANCE 48

/* What the words before a number say that it is. */
typedef enum Cue
{
	CUE_NONE,
	CUE_PHONE,
	CUE_CARD,
	CUE_SSN,
	CUE_OTHER
} Cue;

/* Groups of digits, such as +1 (415) 555-0132. */
typedef struct Number
{
	bool plus;
	bool parentheses;
	int separator;				 /* between groups, parentheses aside: 0 if none, '*' if several */
	char layout[MAX_GROUPS + 1]; /* the size of each group as a digit, such as "1334" */
	char digits[MAX_DIGITS + 1];
	int groups;
	int length;
	Cue cue;
} Number;

static const char *const cue_words[] = {
	[CUE_PHONE] = " phone telephone tel mobile cell fax call text sms whatsapp reach dial ",
	[CUE_CARD] = " card visa mastercard amex ",
	[CUE_SSN] = " ssn social ",
	[CUE_OTHER] = " order invoice tracking ticket ref reference sku serial part isbn version ",
};

static const char iban_lengths[] =
	"AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BI27 BR29 BY28 CH21 CR22 CY28 CZ24 DE22 DJ27 "
	"DK18 DO28 EE20 EG29 ES24 FI18 FK18 FO18 FR27 GB22 GE22 GI23 GL18 GR27 GT28 HN28 HR21 HU28 "
	"IE22 IL23 IQ23 IS26 IT27 JO30 KW30 KZ20 LB28 LC32 LI21 LT20 LU20 LV21 LY25 MC27 MD24 ME22 "
	"MK19 MN20 MR27 MT31 MU30 NI28 NL18 NO15 OM23 PK24 PL28 PS29 PT25 QA29 RO24 RS22 RU33 SA24 "
	"SC31 SD18 SE24 SI19 SK24 SM27 SO23 ST25 SV28 TL23 TN24 TR26 UA29 VA22 VG24 XK20 YE30";

/* By the first two digits. */
static const struct
{
	int first;
	int last;
	int digits;
} card_ranges[] = {
	{22, 27, 16}, {30, 30, 14}, {34, 34, 15}, {35, 35, 16}, {36, 36, 14},
	{37, 37, 15}, {38, 39, 14}, {40, 69, 16}, {40, 49, 19}, {60, 65, 19},
};

/* Not <ctype.h>, which follows the locale. */
static bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool
is_letter(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

static bool
is_alphanumeric(char c)
{
	return is_digit(c) || is_letter(c);
}

static bool
is_one_of(char c, const char *set)
{
	return c != '\0' && strchr(set, c) != NULL;
}

/*
 * The bytes of the letter or digit at "text", or 0.  Two-byte UTF-8 covers the
 * scripts that put spaces between words; the others would run into an address.
 */
static int
word_character(const char *text)
{
	unsigned char lead = (unsigned char) *text;

	if (lead >= 0xC3 && lead <= 0xDF && text[1] != '\0')
		return 2;
	return is_alphanumeric(*text);
}

/* Where a run of letters, digits and "punctuation" ends. */
static const char *
skip_email_part(const char *text, const char *punctuation)
{
	const char *end = text;

	while (end - text < LONGEST_EMAIL_PART)
	{
		int length = Max(word_character(end), is_one_of(*end, punctuation));

		if (length == 0)
			break;
		end += length;
	}
	return end;
}

/* Not the 3 of package@1.2.3, nor the png of logo@2x.png. */
static bool
is_top_level_domain(const char *label, size_t length)
{
	static const char *const images[] = {"png", "jpg", "jpeg", "gif", "svg", "webp"};

	for (size_t i = 0; i < lengthof(images); i++)
	{
		if (length == strlen(images[i]) && pg_strncasecmp(label, images[i], length) == 0)
			return false;
	}
	return length >= 2 && !is_digit(label[0]) && !is_digit(label[1]);
}

static int
email_length(const char *text)
{
	const char *at = memchr(text, '@', strnlen(text, LONGEST_EMAIL_PART));
	const char *end = at;
	int length = 0;

	if (at == NULL || (!word_character(text) && *text != '_') ||
		skip_email_part(text, "._%+-'") != at)
		return 0;
	do
	{
		const char *label = end + 1;

		end = skip_email_part(label, "-");
		while (end > label && end[-1] == '-')
			end--;
		if (end == label)
			break;
		if (label > at + 1 && is_top_level_domain(label, end - label))
			length = (int) (end - text);
	} while (*end == '.' && end - at < LONGEST_EMAIL_PART);
	return length;
}

/* Takes a space, hyphen or dot, typographic ones too, and returns its ASCII form, or 0. */
static int
take_separator(const char **text)
{
	static const struct
	{
		const char *bytes;
		int plain;
	} separators[] = {
		{" ", ' '},
		{"-", '-'},
		{".", '.'},
		{"\xC2\xA0", ' '},
		{"\xE2\x80\xAF", ' '},
		{"\xE2\x80\x90", '-'},
		{"\xE2\x80\x91", '-'},
		{"\xE2\x80\x93", '-'},
	};

	for (size_t i = 0; i < lengthof(separators); i++)
	{
		if (strncmp(*text, separators[i].bytes, strlen(separators[i].bytes)) == 0)
		{
			*text += strlen(separators[i].bytes);
			return separators[i].plain;
		}
	}
	return 0;
}

static int
iban_characters(const char *text)
{
	for (size_t i = 0; i < sizeof(iban_lengths); i += sizeof("AD24"))
	{
		if (pg_strncasecmp(text, iban_lengths + i, 2) == 0)
			return (int) strtol(iban_lengths + i + 2, NULL, 10);
	}
	return 0;
}

/* ISO 7064: a letter counts as two digits. */
static int
add_modulo_97(int remainder, char c)
{
	if (is_digit(c))
		return (remainder * 10 + c - '0') % 97;
	return (remainder * 100 + pg_ascii_toupper((unsigned char) c) - 'A' + 10) % 97;
}

static int
iban_length(const char *text)
{
	const char *end = text;
	int remainder = 0;
	int characters;

	if (!is_letter(text[0]) || !is_letter(text[1]) || !is_digit(text[2]) || !is_digit(text[3]))
		return 0;
	characters = iban_characters(text);
	end += 4;
	for (int i = 4; i < characters; i++)
	{
		take_separator(&end);
		if (!is_alphanumeric(*end))
			return 0;
		remainder = add_modulo_97(remainder, *end++);
	}
	for (int i = 0; i < 4; i++)
		remainder = add_modulo_97(remainder, text[i]);
	return characters > 0 && remainder == 1 && !is_alphanumeric(*end) ? (int) (end - text) : 0;
}

static Cue
cue_of_word(const char *word, size_t length)
{
	char spaced[CUE_DISTANCE + 3] = " ";

	for (size_t i = 0; i < length; i++)
		spaced[i + 1] = (char) pg_ascii_tolower((unsigned char) word[i]);
	spaced[length + 1] = ' ';
	for (Cue cue = CUE_PHONE; cue <= CUE_OTHER; cue++)
	{
		if (strstr(cue_words[cue], spaced))
			return cue;
	}
	return CUE_NONE;
}

/* "order no. 123" labels the number; "my order. 123" and "the order, try 123" do not. */
static bool
is_label(const char *word_end, const char *number)
{
	static const char *const fillers[] = {"number", "no.", "no", "id"};
	const char *rest = word_end + strspn(word_end, " _");

	for (size_t i = 0; i < lengthof(fillers); i++)
	{
		if (pg_strncasecmp(rest, fillers[i], strlen(fillers[i])) == 0)
			rest += strlen(fillers[i]);
	}
	return rest + strspn(rest, " :#=\"") == number;
}

/* The nearest cue since the last number. */
static Cue
find_cue(const char *text, const char *number)
{
	const char *limit = number - Min(number - text, CUE_DISTANCE);
	const char *start = number;

	for (int words = 0; words < CUE_WORDS; words++)
	{
		const char *end = start;
		Cue cue;

		while (end > limit && !is_alphanumeric(end[-1]))
			end--;
		for (start = end; start > limit && is_letter(start[-1]);)
			start--;
		if (start == end)
			break;
		cue = cue_of_word(start, end - start);
		if (cue != CUE_NONE)
			return cue == CUE_OTHER && !is_label(end, number) ? CUE_NONE : cue;
	}
	return CUE_NONE;
}

static bool
has_layout(const Number *number, const char *layout)
{
	return strcmp(number->layout, layout) == 0;
}

static bool
passes_luhn(const Number *number)
{
	int sum = 0;

	for (int i = 0; i < number->length; i++)
	{
		int digit = (number->digits[number->length - 1 - i] - '0') * (i % 2 + 1);

		sum += digit / 10 + digit % 10;
	}
	return sum % 10 == 0;
}

static bool
is_card(const Number *number)
{
	int prefix = (number->digits[0] - '0') * 10 + number->digits[1] - '0';
	bool grouped = has_layout(number, "4444") || has_layout(number, "44443") ||
				   has_layout(number, "4443") || has_layout(number, "465") ||
				   has_layout(number, "464");

	if (number->length < 13 || number->plus || !passes_luhn(number))
		return false;
	if (!grouped && (number->groups > 1 || number->cue == CUE_OTHER))
		return false;
	for (size_t i = 0; i < lengthof(card_ranges); i++)
	{
		if (prefix >= card_ranges[i].first && prefix <= card_ranges[i].last &&
			number->length == card_ranges[i].digits)
			return true;
	}
	return number->cue == CUE_CARD;
}

static bool
is_ssn(const Number *number)
{
	const char *digits = number->digits;

	if (number->length != 9 || number->plus)
		return false;
	if (number->cue == CUE_SSN)
		return number->groups == 1 || has_layout(number, "324");

	/* The exceptions are never issued. */
	return has_layout(number, "324") && number->separator == '-' && number->cue != CUE_OTHER &&
		   digits[0] != '9' && strncmp(digits, "000", 3) != 0 && strncmp(digits, "666", 3) != 0 &&
		   strncmp(digits + 3, "00", 2) != 0 && strcmp(digits + 5, "0000") != 0;
}

static bool
begins_as_date(const Number *number)
{
	const char *layout = number->layout;

	return number->groups >= 3 && !number->parentheses && layout[1] <= '2' &&
		   ((layout[0] == '4' && layout[2] <= '2' && is_one_of(number->digits[0], "12")) ||
			(layout[0] <= '2' && layout[2] == '4'));
}

static bool
is_international_phone(const Number *number)
{
	/* Such as +12.50, which is a signed decimal. */
	if (number->groups == 2 && number->separator == '.')
		return false;
	if (number->digits[0] == '1')
		return number->length == 11;
	return number->digits[0] != '0' && number->length >= 10;
}

static bool
is_north_american_phone(const Number *number)
{
	bool has_trunk = has_layout(number, "1334") && number->digits[0] == '1';
	const char *area = number->digits + has_trunk;

	if (!has_trunk && !has_layout(number, "334"))
		return false;
	if (number->parentheses || number->cue == CUE_PHONE)
		return true;

	/* With spaces it may be a row of round figures. */
	return area[0] >= '2' && (number->separator != ' ' || strcmp(area + 8, "00") != 0);
}

/* Most other countries dial a 0 first. */
static bool
is_national_phone(const Number *number)
{
	const char *last = number->layout + number->groups - 1;

	/* A short group at the end is a check digit or cents, unless the digits go in pairs. */
	if (number->groups < 2 || (last[0] < '3' && strcmp(last - 1, "22") != 0))
		return false;
	return number->digits[0] == '0' && number->digits[1] != '0' && number->length >= 10 &&
		   number->length <= 12 && number->layout[0] >= '2' && number->layout[0] <= '5' &&
		   number->separator != '*' && (number->separator != '.' || has_layout(number, "22222"));
}

static bool
is_announced_phone(const Number *number)
{
	if (number->cue != CUE_PHONE || number->separator == '.')
		return false;
	return has_layout(number, "34") || number->length >= (number->groups > 1 ? 8 : 10);
}

static bool
is_phone(const Number *number)
{
	if (number->length > 15)
		return false;
	if (number->plus)
		return is_international_phone(number) || is_announced_phone(number);
	if (begins_as_date(number) || (number->cue == CUE_OTHER && !number->parentheses))
		return false;
	return is_north_american_phone(number) || is_national_phone(number) ||
		   is_announced_phone(number);
}

static const char *
kind_of_number(const Number *number)
{
	if (is_card(number))
		return "card";
	if (is_ssn(number))
		return "ssn";
	return is_phone(number) ? "phone" : NULL;
}

/* Adds the next group, with the separator before it, and returns where it ends, or NULL. */
static const char *
read_group(Number *number, const char *text)
{
	bool after_parenthesis = number->groups > 0 && text[-1] == ')';
	int separator = number->groups > 0 ? take_separator(&text) : 0;
	bool in_parentheses = *text == '(' && !number->parentheses && number->groups <= 1;
	int size = 0;

	text += in_parentheses;
	while (is_digit(text[size]) && size <= MAX_DIGITS)
		size++;
	if (size == 0 || number->length + size > MAX_DIGITS || number->groups == MAX_GROUPS ||
		(in_parentheses && text[size] != ')'))
		return NULL;

	if (separator && !after_parenthesis && !in_parentheses && separator != number->separator)
		number->separator = number->separator ? '*' : separator;
	number->parentheses |= in_parentheses;
	number->layout[number->groups++] = (char) ('0' + size);
	memcpy(number->digits + number->length, text, size);
	number->length += size;
	return text + size + in_parentheses;
}

/* A number that goes on is part of an identifier, an amount, a date or a time. */
static bool
ends_number(const char *end)
{
	if (is_alphanumeric(*end))
		return *end == 'x' && is_digit(end[1]); /* a telephone's extension */
	if (is_one_of(*end, "-_"))
		return !is_alphanumeric(end[1]);
	return !is_one_of(*end, ".:") || !is_digit(end[1]);
}

static bool
continues_number(const char *text, const char *start)
{
	if (start - text < 2)
		return false;
	return (is_one_of(start[-1], "-_") && is_alphanumeric(start[-2])) ||
		   (start[-1] == '.' && is_digit(start[-2]));
}

/* Of several readings the longest wins, since what follows a number may be another. */
static void
match_number(const char *text, const char *start, PiiMatch *match)
{
	Number number = {.plus = *start == '+'};
	const char *end = start + number.plus;

	if (continues_number(text, start))
		return;
	number.cue = find_cue(text, start);
	while ((end = read_group(&number, end)) != NULL)
	{
		const char *kind = ends_number(end) ? kind_of_number(&number) : NULL;

		if (kind)
		{
			match->kind = kind;
			match->length = (int) (end - start);
		}
	}
}

static PiiMatch
match_at(const char *text, const char *start)
{
	PiiMatch match = {
		.kind = "email", .offset = (int) (start - text), .length = email_length(start)};

	if (match.length > 0)
		return match;
	match.kind = "iban";
	match.length = iban_length(start);
	if (is_digit(*start) || is_one_of(*start, "+("))
		match_number(text, start, &match);
	return match;
}

/* Where the next word may begin. */
static const char *
skip_word(const char *text)
{
	const char *end = text;

	/* In JSON, the n of \n is no part of the word after it. */
	if (text[0] == '\\' && is_one_of(text[1], "nrt"))
		return text + 2;
	while (is_alphanumeric(*end))
		end++;

	/* The plus of 1.0+20300131 begins no telephone number. */
	return end == text || *end == '+' ? end + 1 : end;
}

List *
pii_find(const char *text)
{
	List *matches = NIL;

	for (const char *start = text; *start;)
	{
		PiiMatch match = match_at(text, start);

		CHECK_FOR_INTERRUPTS();
		if (match.length > 0)
			matches = lappend(matches, memcpy(palloc(sizeof(match)), &match, sizeof(match)));
		start = match.length > 0 ? start + match.length : skip_word(start);
	}
	return matches;
}

char *
pii_mask(const char *text)
{
	List *matches = pii_find(text);
	StringInfoData masked;
	int copied = 0;

	initStringInfo(&masked);
	foreach_ptr(PiiMatch, match, matches)
	{
		appendBinaryStringInfo(&masked, text + copied, match->offset - copied);
		appendStringInfo(&masked, "[%s]", match->kind);
		copied = match->offset + match->length;
	}
	appendStringInfoString(&masked, text + copied);
	list_free_deep(matches);
	return masked.data;
}
