/*
 * charset.c
 *		Turns a reply's body into UTF-8, from the character set that it declares.
 *
 * The dispatcher does this before it blanks out secrets, which it would not
 * recognise in UTF-16.  Nothing is guessed: with no declaration it is UTF-8.
 */
#include "postgres.h"

#include <unicode/ucnv.h>

#include "common/string.h"
#include "utils/formatting.h"
#include "utils/memutils.h"

#include "media/media.h"
#include "remote/charset.h"
#include "util/text.h"

/* As far as HTML looks for its <meta>. */
#define PROLOGUE_BYTES 1024
#define LONGEST_NAME 40

/* The value of the first "key=" between "start" and "end", quoted or not.  NULL for none. */
static char *
parameter(const char *start, const char *end, const char *key)
{
	const char *value = strstr(pnstrdup(start, end - start), key);
	size_t length;

	if (value == NULL)
		return NULL;
	value += strlen(key);
	value += strspn(value, " =\"'");
	length = strspn(value, ASCII_ALPHANUMERIC "-_.:");
	return length > 0 ? pnstrdup(value, Min(length, LONGEST_NAME)) : NULL;
}

static const char *
declared_in_markup(const HttpReply *reply, bool is_html)
{
	const char *start = asc_tolower(reply->body, Min(reply->body_length, PROLOGUE_BYTES));
	const char *name = NULL;

	if (text_has_prefix(start, "<?xml"))
		name = parameter(start, start + strcspn(start, ">"), "encoding");
	for (const char *tag = start; is_html && !name && (tag = strstr(tag, "<meta")); tag++)
		name = parameter(tag, tag + strcspn(tag, ">"), "charset");

	/*
	 * .NET may declare UTF-16 in a text that is not.  We have just read the declaration as
	 * ASCII, so ignore it.
	 */
	return name && text_has_prefix(name, "utf-") ? NULL : name;
}

static const char *
declared_name(const HttpReply *reply, const char *type)
{
	const char *name = parameter(type, type + strlen(type), "charset");

	return name ? name : declared_in_markup(reply, strstr(type, "html") != NULL);
}

static const char *
content_type(const HttpReply *reply)
{
	const char *type = http_reply_header(reply, "content-type");

	return type ? asc_tolower(type, strlen(type)) : "";
}

static bool
is_known(const char *name)
{
	UErrorCode status = U_ZERO_ERROR;

	return ucnv_countAliases(name, &status) > 0;
}

/*
 * Servers send a wider character set under these names, so the WHATWG standard reads them as
 * that.
 */
static const char *
as_browsers_read(const char *name)
{
	static const char *const wider[][2] = {{"iso-8859-1", "windows-1252"},
										   {"gb2312", "gb18030"},
										   {"gbk", "gb18030"},
										   {"euc-kr", "windows-949"}};
	UErrorCode status = U_ZERO_ERROR;

	for (size_t i = 0; i < lengthof(wider); i++)
	{
		if (text_equal(ucnv_getAlias(name, 0, &status), ucnv_getAlias(wider[i][0], 0, &status)))
			return wider[i][1];
	}
	return name;
}

void
charset_convert_reply(HttpReply *reply, size_t limit)
{
	const char *type = content_type(reply);
	UErrorCode status = U_ZERO_ERROR;
	int32 mark_length = 0;
	const char *name =
		ucnv_detectUnicodeSignature(reply->body, (int32) reply->body_length, &mark_length, &status);
	size_t room;
	char *converted;

	/* The order is that of browsers.  ICU also knows marks that are plain ASCII, or obsolete. */
	if (name == NULL || !text_has_prefix(name, "UTF-") || strcmp(name, "UTF-7") == 0)
	{
		mark_length = 0;
		name = declared_name(reply, type);
	}

	/* An event stream is always in UTF-8. */
	if (reply->outcome != HTTP_ANSWERED || name == NULL || strstr(type, "text/event-stream") ||
		!is_known(name))
		return;
	/* Some frameworks name a character set for every reply. */
	if (!text_has_prefix(type, "text/") && media_type_of(reply->body, reply->body_length))
		return;

	reply->body += mark_length;
	reply->body_length -= mark_length;
	if (ucnv_compareNames(name, "UTF-8") == 0 || ucnv_compareNames(name, "US-ASCII") == 0)
		return;

	/* No byte becomes more than one character. */
	room = Min(Min(reply->body_length * U8_MAX_LENGTH, limit), MaxAllocSize - 1);
	converted = palloc0(room + 1);
	reply->body_length = ucnv_convert("UTF-8", as_browsers_read(name), converted, (int32) room,
									  reply->body, (int32) reply->body_length, &status);
	reply->body = converted;
	if (status == U_BUFFER_OVERFLOW_ERROR)
		http_fail_reply(reply, HTTP_TOO_LARGE,
						psprintf("the reply is larger than %zu bytes in UTF-8", limit));
	else if (U_FAILURE(status))
		http_fail_reply(
			reply, HTTP_BROKEN,
			psprintf("could not convert the reply from %s: %s", name, u_errorName(status)));
}

const char *
charset_unknown(const HttpReply *reply)
{
	const char *name = declared_name(reply, content_type(reply));

	return name && !is_known(name) && !pg_is_ascii(reply->body) ? name : NULL;
}
