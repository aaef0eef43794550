/*
 * attachment.c
 *		What each API takes of images and PDFs, and what they count for.
 *
 * docs/concepts/attachments.md has the same figures.
 */
#include "postgres.h"

#include "common/string.h"
#include "utils/formatting.h"

#include "model/attachment.h"
#include "model/provider.h"
#include "util/text.h"

#define MEGABYTE INT64CONST(1000000)

/* A request's limit covers its text too. */
#define ROOM_FOR_TEXT MEGABYTE

/* Providers scale an image down, and count squares of at least this many pixels a side. */
#define PATCH_PIXELS 28
#define LEAST_IMAGE_TOKENS 4800
#define MOST_IMAGE_TOKENS 16384

/*
 * gpt-4o-mini charges as much for an image as gpt-4o does.  Its tokens are cheaper, so it
 * counts many more of them.
 */
#define GPT_4O_MINI_IMAGE_TOKENS 48200

/* A page is given to the model as an image and as text. */
#define PAGE_TEXT_TOKENS 3200
#define BYTES_PER_UNCOUNTED_PAGE 2048
#define MOST_UNCOUNTED_PAGES 100

/* Beyond so many files in a request, Anthropic takes only smaller images. */
#define MANY_FILES 20

/* Sizes are of base64.  0 stands for no limit. */
typedef struct AttachmentLimits
{
	const char *refused_type;
	int64 image_bytes;
	int64 request_bytes;
	int64 count;
	int64 pages;
	int64 side;
	int64 side_among_many;
} AttachmentLimits;

static const AttachmentLimits openai_limits = {MEDIA_HEIC, 0, 50 * MEGABYTE, 500};
static const AttachmentLimits gemini_limits = {MEDIA_GIF, 0, 20 * MEGABYTE, 3000, 1000};
static const AttachmentLimits anthropic_limits[PLATFORM_COUNT] = {
	[PLATFORM_DIRECT] = {MEDIA_HEIC, 10 * MEGABYTE, 32 * MEGABYTE, 100, 600, 8000, 2000},
	[PLATFORM_VERTEX] = {MEDIA_HEIC, 5 * MEGABYTE, 30 * MEGABYTE, 100, 600, 8000, 2000},
	[PLATFORM_BEDROCK] = {MEDIA_HEIC, 5 * MEGABYTE, 20 * MEGABYTE, 100, 600, 8000, 2000},
};

/* A function takes any type, but its argument is built in memory. */
static const AttachmentLimits function_limits = {NULL, 0, 200 * MEGABYTE};

AttachmentRoom
model_attachment_room(const ModelDef *model)
{
	const char *problem;
	const Endpoint *endpoint = model->server ? endpoint_find(model->server, &problem) : NULL;

	if (endpoint == NULL)
		return (AttachmentRoom){model, &function_limits};
	if (endpoint->api == API_ANTHROPIC)
		return (AttachmentRoom){model, &anthropic_limits[endpoint->platform]};
	return (AttachmentRoom){model, endpoint->api == API_GEMINI ? &gemini_limits : &openai_limits};
}

static bool
exceeds(int64 amount, int64 limit)
{
	return limit != 0 && amount > limit;
}

static int64
encoded_size(const Media *media)
{
	return (media->size + 2) / 3 * 4;
}

static long long
decoded_kb(int64 encoded_bytes)
{
	return encoded_bytes / 4 * 3 / 1024;
}

/* Completes "The model's API takes ...".  The room includes the file. */
static const char *
broken_limit(const AttachmentRoom *room, const Media *media)
{
	const AttachmentLimits *limits = room->limits;

	if (text_equal(media->type, limits->refused_type))
		return psprintf("no files of type %s", media->type);
	if (!media_is_pdf(media) && exceeds(encoded_size(media), limits->image_bytes))
		return psprintf("images of at most %lld kB", decoded_kb(limits->image_bytes));
	if (exceeds(room->longest_side, limits->side))
		return psprintf("images of at most " INT64_FORMAT " pixels a side", limits->side);
	if (room->count > MANY_FILES && exceeds(room->longest_side, limits->side_among_many))
		return psprintf("at most %d files if an image has more than " INT64_FORMAT " pixels a side",
						MANY_FILES, limits->side_among_many);
	if (exceeds(room->encoded_bytes + ROOM_FOR_TEXT, limits->request_bytes))
		return psprintf("at most %lld kB of files in a request",
						decoded_kb(limits->request_bytes - ROOM_FOR_TEXT));
	if (exceeds(room->count, limits->count))
		return psprintf("at most " INT64_FORMAT " files in a request", limits->count);
	if (exceeds(room->pages, limits->pages))
		return psprintf("at most " INT64_FORMAT " pages in a request", limits->pages);
	return NULL;
}

const char *
model_admit_attachment(AttachmentRoom *room, const Attachment *attachment)
{
	const Media *media = &attachment->media;
	AttachmentRoom filled = *room;
	const char *limit;

	filled.encoded_bytes += encoded_size(media);
	filled.count++;
	filled.pages += media->pages;
	filled.longest_side = Max(filled.longest_side, Max(media->width, media->height));

	limit = broken_limit(&filled, media);
	if (limit != NULL)
		return psprintf("The API of model \"%s\" takes %s.", room->model->name, limit);
	*room = filled;
	return NULL;
}

int64
model_estimate_attachment(const ModelDef *model, const Attachment *attachment)
{
	const Media *media = &attachment->media;
	bool is_dear = model && model->server && strstr(model->model, "gpt-4o-mini");
	int64 least = is_dear ? GPT_4O_MINI_IMAGE_TOKENS : LEAST_IMAGE_TOKENS;
	int64 patches = (media->width + PATCH_PIXELS - 1) / PATCH_PIXELS *
					((media->height + PATCH_PIXELS - 1) / PATCH_PIXELS);
	int64 pages = media->pages
					  ? media->pages
					  : Min(media->size / BYTES_PER_UNCOUNTED_PAGE + 1, MOST_UNCOUNTED_PAGES);

	if (media_is_pdf(media))
		return pages * (least + PAGE_TEXT_TOKENS);
	return Max(least, patches > 0 ? Min(patches, MOST_IMAGE_TOKENS) : MOST_IMAGE_TOKENS);
}

/*
 * Local servers and routers report a model without vision as their own failure,
 * or as one that is not found.  Those failures may also quote a model's name, so
 * only whole phrases count there.
 */
bool
model_blames_attachment(const ModelReply *reply)
{
	const char *error = asc_tolower(reply->error, strlen(reply->error));

	if (strcmp(reply->error_code, "invalid_request") == 0)
		return strstr(error, "image") || strstr(error, "pdf") || strstr(error, "multimodal") ||
			   strstr(error, "mime");
	if (strcmp(reply->error_code, "server_error") == 0 ||
		strcmp(reply->error_code, "not_found") == 0)
		return strstr(error, "image input") || strstr(error, "file input");
	return false;
}

List *
model_request_attachments(const ModelRequest *request)
{
	List *attachments = NIL;

	foreach_ptr(const ModelMessage, message, request->messages)
		attachments = list_concat(attachments, message->attachments);
	return attachments;
}

/* OpenAI wants a name, and tells the type from its ending. */
const char *
attachment_pdf_name(const Attachment *attachment)
{
	if (attachment->name == NULL)
		return psprintf("attachment-" INT64_FORMAT ".pdf", attachment->id);
	return pg_str_endswith(attachment->name, ".pdf") ? attachment->name
													 : psprintf("%s.pdf", attachment->name);
}
