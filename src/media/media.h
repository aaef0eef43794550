/*
 * media.h
 *		What an image or a PDF is, from its bytes.
 *
 * Only headers are read, and no content raises an error.
 */
#ifndef HARNESS_MEDIA_MEDIA_H
#define HARNESS_MEDIA_MEDIA_H

#define MEDIA_PDF "application/pdf"
#define MEDIA_GIF "image/gif"
#define MEDIA_HEIC "image/heic"

/* This many bytes tell the type. */
#define MEDIA_SIGNATURE_BYTES 16

/* What cannot be found out is 0. */
typedef struct Media
{
	const char *type; /* NULL if it is none that a model can be shown */
	int64 size;
	int64 width;
	int64 height;
	int64 pages;
} Media;

extern const char *media_type_of(const char *start, size_t length);
extern Media media_measure(const char *start, size_t length);
extern bool media_is_pdf(const Media *media);

/* pdf.c: it errs high for a file that keeps earlier revisions of its pages. */
extern int64 pdf_count_pages(const char *bytes, size_t length);

#endif /* HARNESS_MEDIA_MEDIA_H */
