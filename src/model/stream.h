/*
 * stream.h
 *		A model's reply that arrives as a stream of events.
 *
 * The stream is folded into the body that the server would have sent whole, so
 * that all else reads one form of reply.  No input raises an error.
 */
#ifndef HARNESS_MODEL_STREAM_H
#define HARNESS_MODEL_STREAM_H

#include "endpoint/http.h"

typedef enum Framing
{
	FRAMING_UNKNOWN, /* too little has arrived to tell */
	FRAMING_NONE,	 /* it is a whole reply after all */
	FRAMING_SSE,
	FRAMING_AWS
} Framing;

typedef struct ModelStream ModelStream;

extern Framing model_stream_framing(const HttpReply *so_far);

/* It lives in the current memory context.  "limit" is on the folded reply, and on each event. */
extern ModelStream *model_stream_begin(EndpointApi api, Framing framing, size_t limit);
extern void model_stream_feed(ModelStream *stream, const char *bytes, size_t length);

/* Has its last event come?  Has it gone wrong in a way that no later byte can mend? */
extern bool model_stream_has_ended(const ModelStream *stream);
extern bool model_stream_has_failed(const ModelStream *stream);

/* The reply's text so far.  It only grows, and may hold markup. */
extern const char *model_stream_text(const ModelStream *stream, size_t *length);

/* Given how the transfer ended, makes the reply what it would have been without a stream. */
extern void model_stream_finish(ModelStream *stream, HttpReply *reply);

/*
 * What can be shown of a text that is still being written: neither reasoning
 * nor a call, nor an end that may turn out to begin one.  "tools" are names.
 */
extern const char *model_showable_text(const char *text, const List *tools);

/* Does the text close reasoning that the prompt's template opened? */
extern bool model_text_begins_in_reasoning(const char *text);

/* Put before such a text, it makes the reasoning known as such from the start. */
#define REASONING_OPENER "<think>"

#endif /* HARNESS_MODEL_STREAM_H */
