/*
 * format.c
 *		The values of "format" that can be enforced.
 *
 * A pattern gives a format's shape, and a function checks what a pattern
 * cannot, such as the length of a month.
 */
#include "postgres.h"

#include <arpa/inet.h>
#include <sys/socket.h>

#include "utils/datetime.h"
#include "utils/memutils.h"

#include "jsonschema/node.h"
#include "util/text.h"

/* RFC 3339. */
#define FULL_DATE "\\d{4}-\\d\\d-\\d\\d"
#define TWO_DIGIT_HOUR "(?:[01]\\d|2[0-3])"
#define FULL_TIME                                                                                  \
	TWO_DIGIT_HOUR ":[0-5]\\d:(?:[0-5]\\d|60)(?:\\.\\d+)?(?:[Zz]|[+-]" TWO_DIGIT_HOUR ":[0-5]\\d)"
#define DATE_LENGTH 10

/*
 * PostgreSQL also takes a space for the T, and fewer digits.  The year must come first, so
 * that DateStyle does not matter.
 */
#define SQL_DATE "\\d{4}-\\d\\d?-\\d\\d?"
#define SQL_TIME                                                                                   \
	TWO_DIGIT_HOUR ":[0-5]\\d(?::[0-5]\\d(?:\\.\\d+)?)? ?(?:[Zz]|UTC|[+-]\\d\\d(?::?\\d\\d){0,2})"

/* ISO 8601 with signs, as generators write it: RFC 3339 has no half second, and no PT1H2S. */
#define PART(unit) "(?:-?\\d+" unit ")?"
#define DURATION                                                                                   \
	"-?P(?:\\d+W|(?!$)" PART("Y") PART("M") PART("D") "(?:T(?!$)" PART("H") PART("M")              \
		PART("(?:\\.\\d+)?S") ")?)"

#define HEX "[0-9A-Fa-f]"
#define UUID HEX "{8}(?:-" HEX "{4}){3}-" HEX "{12}"
#define SQL_UUID "\\{?(?:" HEX "{4}-?){7}" HEX "{4}\\}?"

/* RFC 1123 and RFC 5321. */
#define LABEL "[A-Za-z0-9](?:[A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
#define HOSTNAME LABEL "(?:\\.(?:" LABEL "))*"
#define LONGEST_HOSTNAME 253
#define ATOM "[\\w!#$%&'*+/=?^`{|}~-]+"
#define QUOTED "\"(?:[ !#-\\[\\]-~]|\\\\[ -~])*\""
#define EMAIL "(?:" ATOM "(?:\\." ATOM ")*|" QUOTED ")@(?:" HOSTNAME "|\\[[\\w:.]+\\])"

/* RFC 3986. */
#define URI_CHARACTER(more) "(?:[\\w.~!$&'()*+,;=" more "-]|%" HEX HEX ")"
#define SCHEME "[A-Za-z][A-Za-z0-9+.-]*:"
#define AUTHORITY                                                                                  \
	"//(?:" URI_CHARACTER(":") "*@)?(?:\\[[\\w:.]+\\]|" URI_CHARACTER("") "*)(?::\\d*)?"
#define URI_PATH URI_CHARACTER(":@/") "*"
#define URI_END URI_CHARACTER(":@/?") "*"
#define AFTER_SCHEME                                                                               \
	"(?:" AUTHORITY "(?:/" URI_PATH ")?|(?!//)" URI_PATH ")(?:\\?" URI_END ")?(?:#" URI_END ")?"

typedef bool FormatCheck(const char *text);

/* One way to write a format.  Either member may be NULL; the check follows the pattern. */
typedef struct Spelling
{
	const char *pattern;
	FormatCheck *check;
	Pattern *compiled; /* at its first use */
} Spelling;

struct Format
{
	const char *name;
	const char *phrase; /* follows "must be" */
	Spelling *standard;
	Spelling *in_sql; /* may be NULL */
};

static int
number_at(const char *text, int offset)
{
	return (int) strtol(text + offset, NULL, 10);
}

static bool
day_exists(const char *date)
{
	int year = number_at(date, 0);
	int month = number_at(date, (int) strlen("YYYY-"));
	int day = number_at(date, (int) strlen("YYYY-MM-"));

	return month >= 1 && month <= MONTHS_PER_YEAR && day >= 1 &&
		   day <= day_tab[isleap(year)][month - 1];
}

/* A leap second is valid only as the last second of a day in UTC. */
static bool
second_exists(const char *time)
{
	const int minutes_per_day = HOURS_PER_DAY * MINS_PER_HOUR;
	const char *zone = strpbrk(time, "+-");
	int minute = number_at(time, 0) * MINS_PER_HOUR + number_at(time, (int) strlen("HH:"));

	if (zone != NULL)
		minute += (*zone == '-' ? 1 : -1) *
				  (number_at(zone, 1) * MINS_PER_HOUR + number_at(zone, (int) strlen("+HH:")));
	return number_at(time, (int) strlen("HH:MM:")) < SECS_PER_MINUTE ||
		   (minute + 1) % minutes_per_day == 0;
}

static bool
moment_exists(const char *text)
{
	return day_exists(text) && second_exists(text + DATE_LENGTH + 1);
}

/* Such as "2 hours".  Unlike interval_in(), these two functions raise no error for bad input. */
static bool
is_interval_literal(const char *text)
{
	char buffer[MAXDATELEN + MAXDATEFIELDS];
	char *fields[MAXDATEFIELDS];
	int types[MAXDATEFIELDS];
	int count;
	int kind;
	struct pg_itm_in interval;

	return ParseDateTime(text, buffer, sizeof(buffer), fields, types, MAXDATEFIELDS, &count) == 0 &&
		   DecodeInterval(fields, types, count, INTERVAL_FULL_RANGE, &kind, &interval) == 0;
}

static bool
is_ipv4(const char *text)
{
	struct in_addr address;

	return inet_pton(AF_INET, text, &address) == 1;
}

static bool
is_ipv6(const char *text)
{
	struct in6_addr address;

	return inet_pton(AF_INET6, text, &address) == 1;
}

static bool
hostname_fits(const char *text)
{
	return strlen(text) <= LONGEST_HOSTNAME;
}

static char *
between_brackets(const char *opening)
{
	return pnstrdup(opening + 1, strcspn(opening + 1, "]"));
}

static bool
mail_host_exists(const char *email)
{
	const char *host = strrchr(email, '@') + 1;

	if (*host != '[')
		return true;
	host = between_brackets(host);
	return text_has_prefix(host, "IPv6:") ? is_ipv6(host + strlen("IPv6:")) : is_ipv4(host);
}

static bool
uri_host_exists(const char *uri)
{
	const char *opening = strchr(uri, '[');

	return opening == NULL || is_ipv6(between_brackets(opening));
}

static const Format known_formats[] = {
	{"date", "a date such as 2030-01-31", &(Spelling){FULL_DATE, day_exists},
	 &(Spelling){SQL_DATE "|-?infinity"}},
	{"time", "a time with its offset, such as 14:30:00Z or 14:30:00+09:00",
	 &(Spelling){FULL_TIME, second_exists}, &(Spelling){SQL_TIME}},
	{"date-time", "a date and time with its offset, such as 2030-01-31T14:30:00+09:00",
	 &(Spelling){FULL_DATE "[Tt]" FULL_TIME, moment_exists},
	 &(Spelling){SQL_DATE "[T ]" SQL_TIME "|-?infinity"}},
	{"duration", "an ISO 8601 duration such as P1DT2H30M", &(Spelling){DURATION},
	 &(Spelling){".*[A-Za-z:].*", is_interval_literal}},
	{"uuid", "a UUID of 8-4-4-4-12 hexadecimal digits", &(Spelling){UUID}, &(Spelling){SQL_UUID}},
	{"email", "an e-mail address", &(Spelling){EMAIL, mail_host_exists}},
	{"hostname", "a host name", &(Spelling){HOSTNAME "\\.?", hostname_fits}},
	{"ipv4", "an IPv4 address", &(Spelling){NULL, is_ipv4}},
	{"ipv6", "an IPv6 address", &(Spelling){NULL, is_ipv6}},
	{"uri", "a percent-encoded URI that begins with a scheme such as https:",
	 &(Spelling){SCHEME AFTER_SCHEME, uri_host_exists}},
	{"uri-reference", "a percent-encoded URI, which may be relative",
	 &(Spelling){"(?:" SCHEME ")?" AFTER_SCHEME, uri_host_exists}},
};

const Format *
format_find(const char *name)
{
	/* Pydantic adds the version. */
	if (name != NULL && strlen(name) == strlen("uuid4") && text_has_prefix(name, "uuid"))
		name = "uuid";
	for (size_t i = 0; i < lengthof(known_formats); i++)
	{
		if (text_equal(name, known_formats[i].name))
			return &known_formats[i];
	}
	return NULL;
}

static Pattern *
compile_permanently(const char *source)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	const char *problem;
	Pattern *pattern = pattern_compile(psprintf("^(?:%s)$", source), &problem);

	MemoryContextSwitchTo(caller);
	if (pattern == NULL)
		elog(ERROR, "could not compile the pattern of a format: %s", problem);
	return pattern;
}

static bool
is_spelt(Spelling *spelling, const char *text)
{
	const char *problem;

	if (spelling->pattern != NULL && spelling->compiled == NULL)
		spelling->compiled = compile_permanently(spelling->pattern);
	return (spelling->pattern == NULL || pattern_matches(spelling->compiled, text, &problem)) &&
		   (spelling->check == NULL || spelling->check(text));
}

bool
format_admits(const Format *format, const char *text, SchemaFormats formats)
{
	return formats == FORMATS_IGNORED || is_spelt(format->standard, text) ||
		   (formats == FORMATS_FOR_SQL && format->in_sql && is_spelt(format->in_sql, text));
}

const char *
format_phrase(const Format *format)
{
	return format->phrase;
}
