/*
 * media.c
 *		What an image or a PDF is, from its bytes.
 */
#include "postgres.h"

#include "media/media.h"
#include "util/text.h"

/* A signature alone is no file. */
#define LONGEST_BARE_SIGNATURE 8

#define JPEG_MARKER 0xFF
#define JPEG_START_OF_SCAN 0xDA

typedef struct Bytes
{
	const char *start;
	size_t length;
} Bytes;

static bool
has_at(Bytes bytes, size_t offset, const char *text)
{
	return offset + strlen(text) <= bytes.length &&
		   memcmp(bytes.start + offset, text, strlen(text)) == 0;
}

/* These two read what lies beyond the end as 0. */
static int64
big_endian(Bytes bytes, size_t offset, int count)
{
	int64 value = 0;

	for (int i = 0; i < count && offset + count <= bytes.length; i++)
		value = value << 8 | (uint8) bytes.start[offset + i];
	return value;
}

static int64
little_endian(Bytes bytes, size_t offset, int count)
{
	int64 value = 0;

	for (int i = count - 1; i >= 0 && offset + count <= bytes.length; i--)
		value = value << 8 | (uint8) bytes.start[offset + i];
	return value;
}

/* Scripts that write a PDF often let a byte order mark or a blank line out first. */
static bool
is_pdf(Bytes bytes)
{
	size_t offset = has_at(bytes, 0, "\xEF\xBB\xBF") ? 3 : 0;

	while (
		offset + strlen("%PDF-") < MEDIA_SIGNATURE_BYTES &&
		(has_at(bytes, offset, "\n") || has_at(bytes, offset, "\r") || has_at(bytes, offset, " ")))
		offset++;
	return has_at(bytes, offset, "%PDF-");
}

const char *
media_type_of(const char *start, size_t length)
{
	Bytes bytes = {start, length};

	if (length <= LONGEST_BARE_SIGNATURE)
		return NULL;
	if (has_at(bytes, 0, "\x89PNG\r\n\x1A\n"))
		return "image/png";
	if (has_at(bytes, 0, "\xFF\xD8\xFF"))
		return "image/jpeg";
	if (has_at(bytes, 0, "GIF87a") || has_at(bytes, 0, "GIF89a"))
		return MEDIA_GIF;
	if (has_at(bytes, 0, "RIFF") && has_at(bytes, 8, "WEBP"))
		return "image/webp";
	if (has_at(bytes, 4, "ftypheic") || has_at(bytes, 4, "ftypheix"))
		return MEDIA_HEIC;
	return is_pdf(bytes) ? MEDIA_PDF : NULL;
}

/* Skips whole segments, since one may hold a thumbnail with a frame of its own. */
static void
measure_jpeg(Bytes bytes, Media *media)
{
	size_t offset = 2;

	while (big_endian(bytes, offset, 1) == JPEG_MARKER)
	{
		int64 kind = big_endian(bytes, offset + 1, 1);

		/* C0 to CF begin a frame, but for three that hold tables. */
		if ((kind & 0xF0) == 0xC0 && kind != 0xC4 && kind != 0xC8 && kind != 0xCC)
		{
			media->height = big_endian(bytes, offset + 5, 2);
			media->width = big_endian(bytes, offset + 7, 2);
			return;
		}
		if (kind == JPEG_START_OF_SCAN)
			return;
		offset += kind == JPEG_MARKER ? 1 : 2 + big_endian(bytes, offset + 2, 2);
	}
}

/* The first chunk is of an extended, a lossless or a lossy image. */
static void
measure_webp(Bytes bytes, Media *media)
{
	if (has_at(bytes, 12, "VP8X"))
	{
		media->width = little_endian(bytes, 24, 3) + 1;
		media->height = little_endian(bytes, 27, 3) + 1;
	}
	else if (has_at(bytes, 12, "VP8L"))
	{
		media->width = (little_endian(bytes, 21, 4) & 0x3FFF) + 1;
		media->height = (little_endian(bytes, 21, 4) >> 14 & 0x3FFF) + 1;
	}
	else if (has_at(bytes, 12, "VP8 "))
	{
		media->width = little_endian(bytes, 26, 2) & 0x3FFF;
		media->height = little_endian(bytes, 28, 2) & 0x3FFF;
	}
}

Media
media_measure(const char *start, size_t length)
{
	Bytes bytes = {start, length};
	Media media = {media_type_of(start, length), (int64) length};

	if (text_equal(media.type, "image/png") && has_at(bytes, 12, "IHDR"))
	{
		media.width = big_endian(bytes, 16, 4) & PG_INT32_MAX;
		media.height = big_endian(bytes, 20, 4) & PG_INT32_MAX;
	}
	else if (text_equal(media.type, MEDIA_GIF))
	{
		media.width = little_endian(bytes, 6, 2);
		media.height = little_endian(bytes, 8, 2);
	}
	else if (text_equal(media.type, "image/jpeg"))
		measure_jpeg(bytes, &media);
	else if (text_equal(media.type, "image/webp"))
		measure_webp(bytes, &media);
	else if (media_is_pdf(&media))
		media.pages = pdf_count_pages(start, length);
	return media;
}

bool
media_is_pdf(const Media *media)
{
	return text_equal(media->type, MEDIA_PDF);
}
