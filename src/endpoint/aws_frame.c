/*
 * aws_frame.c
 *		The frames of Amazon's binary event streams.
 *
 * A frame is its length, the length of its headers, a checksum of those two, the
 * headers, the payload, and a checksum of all that.  Numbers are big-endian.
 */
#include "postgres.h"

#include "utils/pg_crc.h"

#include "endpoint/aws_frame.h"
#include "util/text.h"

#define NUMBER_BYTES 4
#define PRELUDE_BYTES 12
#define TYPE_STRING 7

/*
 * The size of a header's value, by its type.  For a string or a byte array, it is the size of
 * the length that precedes the value.
 */
static const struct
{
	size_t size;
	bool is_length;
} value_types[] = {{0}, {0}, {1}, {2}, {4}, {8}, {2, true}, {2, true}, {8}, {16}};

static size_t
read_number(const char *bytes, size_t size)
{
	size_t number = 0;

	for (size_t i = 0; i < size; i++)
		number = number << BITS_PER_BYTE | (unsigned char) bytes[i];
	return number;
}

static bool
ends_in_checksum(const char *bytes, size_t length)
{
	pg_crc32 crc;

	INIT_TRADITIONAL_CRC32(crc);
	COMP_TRADITIONAL_CRC32(crc, bytes, length - NUMBER_BYTES);
	FIN_TRADITIONAL_CRC32(crc);
	return crc == read_number(bytes + length - NUMBER_BYTES, NUMBER_BYTES);
}

/* Each is the length of its name, the name, the type of its value, and the value. */
static bool
read_headers(const char *at, const char *end, AwsFrame *frame)
{
	while (at < end)
	{
		size_t name_length = read_number(at, 1);
		const char *name;
		size_t type;
		size_t size;

		if (name_length + 2 > (size_t) (end - at))
			return false;
		name = pnstrdup(at + 1, name_length);
		type = read_number(at + 1 + name_length, 1);
		at += name_length + 2;
		if (type >= lengthof(value_types) || value_types[type].size > (size_t) (end - at))
			return false;

		size = value_types[type].size;
		if (value_types[type].is_length)
		{
			size = read_number(at, size);
			at += value_types[type].size;
		}
		if (size > (size_t) (end - at))
			return false;
		if (type == TYPE_STRING &&
			(text_equal(name, ":exception-type") || text_equal(name, ":error-code")))
			frame->failure = text_clean(at, size);
		at += size;
	}
	return true;
}

AwsFrameState
aws_frame_read(const char *bytes, size_t length, AwsFrame *frame)
{
	size_t headers_length;

	if (length < PRELUDE_BYTES)
		return AWS_FRAME_PARTIAL;
	*frame = (AwsFrame){.length = read_number(bytes, NUMBER_BYTES)};
	headers_length = read_number(bytes + NUMBER_BYTES, NUMBER_BYTES);
	if (!ends_in_checksum(bytes, PRELUDE_BYTES) || frame->length < PRELUDE_BYTES + NUMBER_BYTES ||
		headers_length > frame->length - PRELUDE_BYTES - NUMBER_BYTES)
		return AWS_FRAME_DAMAGED;
	if (length < frame->length)
		return AWS_FRAME_PARTIAL;

	frame->payload = bytes + PRELUDE_BYTES + headers_length;
	frame->payload_length = frame->length - PRELUDE_BYTES - headers_length - NUMBER_BYTES;
	return ends_in_checksum(bytes, frame->length) &&
				   read_headers(bytes + PRELUDE_BYTES, frame->payload, frame)
			   ? AWS_FRAME_WHOLE
			   : AWS_FRAME_DAMAGED;
}
