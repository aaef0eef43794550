/*
 * fold.h
 *		Builds the body of a whole reply from the events of a stream.  Private to model/.
 */
#ifndef HARNESS_MODEL_FOLD_H
#define HARNESS_MODEL_FOLD_H

#include "lib/stringinfo.h"

#include "json/json.h"

/*
 * An event is freed once it is folded, so the body holds copies.  Only the
 * functions below may add to it.
 */
typedef struct Fold
{
	MemoryContext memory;
	Json *body;
	size_t size;		 /* no more than what the body would take as text */
	StringInfoData text; /* so far, less what the API marks as reasoning or commentary */
	bool has_output;	 /* the model has begun to write, so the work may be billed */
	bool may_end;		 /* the model has stopped, though its usage may follow */
	bool has_ended;		 /* the last event has come */
	bool is_too_wide;	 /* an object or an array has more members than any reply needs */
	bool in_commentary;	 /* of the Responses API */
} Fold;

extern void fold_init(Fold *fold);

/* Makes a copy of that the whole body. */
extern void fold_replace(Fold *fold, const Json *body);

/* These return the copy.  Each does nothing, and returns NULL, if it is given a NULL. */
extern Json *fold_set(Fold *fold, Json *object, const char *key, const Json *value);
extern Json *fold_push(Fold *fold, Json *array, const Json *value);

/* The member, which is made anew unless it is of that kind. */
extern Json *fold_member(Fold *fold, Json *object, const char *key, JsonKind kind);

/* Adds to the end of a member that is a string. */
extern void fold_append(Fold *fold, Json *object, const char *key, const char *piece);

/*
 * Takes a newer value of a member; objects are merged.  Servers fill what they
 * have nothing to say about with null, "" or 0, so those replace nothing.
 */
extern void fold_update(Fold *fold, Json *object, const char *key, const Json *value);

/* Likewise for each member of "news", but for those with the keys in "except". */
extern void fold_update_all(Fold *fold, Json *object, const Json *news, const List *except);

extern void fold_show(Fold *fold, const char *piece);

/* The last item whose "index" is that of "piece", or NULL.  If "piece" has none, the last item. */
extern Json *fold_indexed(const Json *array, const Json *piece);

/* fold_chat.c */
extern void fold_chat_event(Fold *fold, const Json *event);

/* fold_events.c */
extern void fold_responses_event(Fold *fold, const Json *event);
extern void fold_anthropic_event(Fold *fold, const Json *event);
extern void fold_gemini_event(Fold *fold, const Json *event);

#endif /* HARNESS_MODEL_FOLD_H */
