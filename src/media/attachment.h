/*
 * attachment.h
 *		A file for a model to see, before and after it is stored.
 *
 * A run's record has only each attachment's description: a JSON object with its
 * id, name and measures.  The bytes are read when a request is written.
 */
#ifndef HARNESS_MEDIA_ATTACHMENT_H
#define HARNESS_MEDIA_ATTACHMENT_H

#include "json/json.h"
#include "media/media.h"

typedef struct Attachment
{
	int64 id;
	const char *name; /* may be NULL */
	Media media;

	/* Set in a request. */
	int64 tokens;		  /* erring high */
	const char *data_url; /* these two only while it is written */
	const char *base64;
} Attachment;

/* A file in a tool's result, which is yet to be stored. */
typedef struct ResultFile
{
	const char *bytes;
	size_t length;
	const char *name; /* may be NULL */
	Json *place;	  /* the object that stands for it, and is to get its id */
} ResultFile;

extern Json *attachment_to_json(const Attachment *attachment);
extern Attachment *attachment_from_json(const Json *description);

/* Such as: 7 ("receipt.png", image/png) */
extern char *attachment_label(const Attachment *attachment);

/* Adds the bytes to a list of ResultFile, if they are an image or a PDF. */
extern List *result_files_add(List *files, const char *bytes, size_t length, const char *name,
							  Json *place);

#endif /* HARNESS_MEDIA_ATTACHMENT_H */
