/*
 * attachment.h
 *		What each API takes of images and PDFs, and what they count for.
 */
#ifndef HARNESS_MODEL_ATTACHMENT_H
#define HARNESS_MODEL_ATTACHMENT_H

#include "media/attachment.h"
#include "model/model.h"

/* The reason code of a model's call that fails over a file. */
#define ATTACHMENT_REFUSED "attachment_refused"

/* What one request to a model holds so far. */
typedef struct AttachmentRoom
{
	const ModelDef *model;
	const struct AttachmentLimits *limits;
	int64 encoded_bytes;
	int64 count;
	int64 pages;
	int64 longest_side;
} AttachmentRoom;

extern AttachmentRoom model_attachment_room(const ModelDef *model);

/*
 * Adds it to the request and returns NULL, or says in a sentence why the model's API would
 * refuse that.
 */
extern const char *model_admit_attachment(AttachmentRoom *room, const Attachment *attachment);

/* Its tokens, erring high.  The model may be NULL. */
extern int64 model_estimate_attachment(const ModelDef *model, const Attachment *attachment);

/* Does a failure say that the model or its server cannot take a file? */
extern bool model_blames_attachment(const ModelReply *reply);

/* Of Attachment: those of all its messages. */
extern List *model_request_attachments(const ModelRequest *request);

#endif /* HARNESS_MODEL_ATTACHMENT_H */
