/*
 * pdf.c
 *		Counts the pages of a PDF.
 *
 * Each page is a dictionary with "/Type /Page".  It stands in the file as it is,
 * or in an object stream, which is compressed.
 */
#include "postgres.h"

#include <zlib.h>

#include "miscadmin.h"

#include "media/media.h"

/* For all object streams of a file, which could otherwise inflate a thousandfold. */
#define MAX_INFLATED_BYTES ((size_t) 32 * 1024 * 1024)

#define PDF_SPACE " \t\r\n\f"
#define PDF_DELIMITERS PDF_SPACE "/<>[]()%"

/* What follows the next occurrence of the word, or NULL. */
static const char *
after_next(const char *at, const char *end, const char *word)
{
	size_t length = strlen(word);

	for (; (at = memchr(at, word[0], end - at)) != NULL; at++)
	{
		if ((size_t) (end - at) >= length && memcmp(at, word, length) == 0)
			return at + length;
	}
	return NULL;
}

/* What follows the next "/Type" with that name as its value, or NULL. */
static const char *
after_next_type(const char *at, const char *end, const char *name)
{
	size_t length = strlen(name);

	while ((at = after_next(at, end, "/Type")) != NULL)
	{
		while (at < end && strchr(PDF_SPACE, *at))
			at++;
		if ((size_t) (end - at) > length && memcmp(at, name, length) == 0 &&
			strchr(PDF_DELIMITERS, at[length]))
			return at + length;
	}
	return NULL;
}

static int64
count_plain_pages(const char *at, const char *end)
{
	int64 pages = 0;

	while ((at = after_next_type(at, end, "/Page")) != NULL)
		pages++;
	return pages;
}

/*
 * Takes what it writes from *room, and moves *at past what it reads.  False unless the stream
 * is whole.
 */
static bool
inflate_stream(const char **at, const char *end, char *into, size_t *room)
{
	z_stream stream = {.next_in = (Bytef *) unconstify(char *, *at),
					   .avail_in = (uInt) (end - *at),
					   .next_out = (Bytef *) into,
					   .avail_out = (uInt) *room};
	int status = inflateInit(&stream);

	if (status == Z_OK)
		status = inflate(&stream, Z_FINISH);
	*at = end - stream.avail_in;
	*room = stream.avail_out;
	inflateEnd(&stream);
	return status == Z_STREAM_END;
}

int64
pdf_count_pages(const char *bytes, size_t length)
{
	const char *end = bytes + length;
	const char *at = bytes;
	int64 pages = count_plain_pages(bytes, end);
	size_t room = MAX_INFLATED_BYTES;
	char *inflated = palloc(room);

	while ((at = after_next_type(at, end, "/ObjStm")) != NULL &&
		   (at = after_next(at, end, "stream")) != NULL)
	{
		size_t room_before = room;

		CHECK_FOR_INTERRUPTS();
		while (at < end && (*at == '\r' || *at == '\n'))
			at++;

		/* It may be encrypted, and hold any number of pages. */
		if (!inflate_stream(&at, end, inflated, &room))
		{
			pages = 0;
			break;
		}
		pages += count_plain_pages(inflated, inflated + (room_before - room));
	}
	pfree(inflated);
	return pages;
}
