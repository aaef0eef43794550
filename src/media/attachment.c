/*
 * attachment.c
 *		A file for a model to see, before and after it is stored.
 */
#include "postgres.h"

#include "media/attachment.h"

static Json *
unless_zero(int64 measure)
{
	return measure != 0 ? json_new_int(measure) : NULL;
}

Json *
attachment_to_json(const Attachment *attachment)
{
	Json *description = json_set_int(json_new_object(), "id", attachment->id);

	json_set_string(description, "name", attachment->name);
	json_set_string(description, "media_type", attachment->media.type);
	json_set_int(description, "size", attachment->media.size);
	json_set(description, "width", unless_zero(attachment->media.width));
	json_set(description, "height", unless_zero(attachment->media.height));
	return json_set(description, "pages", unless_zero(attachment->media.pages));
}

Attachment *
attachment_from_json(const Json *description)
{
	Attachment *attachment = palloc(sizeof(Attachment));

	*attachment = (Attachment){
		.id = json_get_int(description, "id", 0),
		.name = json_get_string(description, "name"),
		.media = {.type = json_get_string(description, "media_type"),
				  .size = json_get_int(description, "size", 0),
				  .width = json_get_int(description, "width", 0),
				  .height = json_get_int(description, "height", 0),
				  .pages = json_get_int(description, "pages", 0)},
	};
	return attachment;
}

char *
attachment_label(const Attachment *attachment)
{
	if (attachment->name == NULL)
		return psprintf(INT64_FORMAT " (%s)", attachment->id, attachment->media.type);
	return psprintf(INT64_FORMAT " (%s, %s)", attachment->id,
					json_write(json_new_string(attachment->name)), attachment->media.type);
}

List *
result_files_add(List *files, const char *bytes, size_t length, const char *name, Json *place)
{
	ResultFile *file;

	if (media_type_of(bytes, length) == NULL)
		return files;
	file = palloc(sizeof(ResultFile));
	*file = (ResultFile){bytes, length, name, place};
	return lappend(files, file);
}
