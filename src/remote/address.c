/*
 * address.c
 *		The addresses that a reply's headers give.
 */
#include "postgres.h"

#include "utils/formatting.h"

#include "remote/address.h"
#include "util/text.h"

#define LONGEST_ADDRESS 4000

static const char *
header(const Json *response, const char *name)
{
	return json_get_string(json_get(response, "headers"), name);
}

/*
 * The model reads this address, and no guard of results checks it.  Encode its spaces, so that
 * it cannot carry instructions.
 */
static const char *
as_address(const char *text)
{
	StringInfoData address;

	if (text == NULL || text[0] == '\0')
		return NULL;
	initStringInfo(&address);
	for (const unsigned char *c = (const unsigned char *) text; *c; c++)
		appendStringInfo(&address, *c <= ' ' || *c > '~' ? "%%%02X" : "%c", *c);
	return text_clip(address.data, LONGEST_ADDRESS);
}

const char *
address_location(const Json *response)
{
	return as_address(header(response, "location"));
}

/* The length of the text up to a separator that is not within quotes. */
static size_t
length_until(const char *text, const char *separators)
{
	bool quoted = false;
	const char *c = text;

	for (; *c && (quoted || !strchr(separators, *c)); c++)
	{
		if (quoted && c[0] == '\\' && c[1] != '\0')
			c++;
		else if (*c == '"')
			quoted = !quoted;
	}
	return c - text;
}

/* Such as rel="next last". */
static bool
says_next(const char *parameter, size_t length)
{
	char *words = asc_tolower(parameter, length);
	List *parts;

	for (char *c = words; (c = strpbrk(c, "=\"'\t")) != NULL;)
		*c = ' ';
	parts = names_split(text_trim(words), ' ');
	return strcmp(linitial(parts), "rel") == 0 && names_contain(parts, "next");
}

/* RFC 8288: <address>; parameter; parameter, <address>; ... */
const char *
address_next_page(const Json *response)
{
	const char *rest = header(response, "link");

	while (rest != NULL && (rest = strchr(rest, '<')) != NULL)
	{
		const char *target = pnstrdup(rest + 1, strcspn(rest + 1, ">"));

		rest += 1 + strlen(target);
		rest += length_until(rest, ";,");
		while (*rest == ';')
		{
			size_t length = length_until(++rest, ";,");

			if (says_next(rest, length))
				return as_address(target);
			rest += length;
		}
	}
	return NULL;
}
