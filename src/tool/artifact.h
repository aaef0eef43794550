/*
 * artifact.h
 *		Texts and files that are kept beside the conversation, not in it.
 *
 * An artifact has no row of its own.  It is the argument of a confirmed
 * save_artifact, or the result of a call that was too large to show whole.
 */
#ifndef HARNESS_ARTIFACT_H
#define HARNESS_ARTIFACT_H

#include "store/record.h"

extern char *artifact_name_for_result(const Call *call);

/* The length of the longest start of the text that surely has at most so many tokens. */
extern size_t artifact_fit(const char *text, int64 tokens);

/* The text, cut to fit if need be, with a mark that says so. */
extern const char *artifact_clip(const char *text, int64 tokens);

/* The page that starts at a byte offset, ending with a line on how to go on. */
extern char *artifact_page(const char *name, const char *text, int64 offset, int64 tokens,
						   bool can_read_on);

/* The two built-in tools.  Their errors go to the model. */
extern Json *artifact_save(const Json *args);
extern Json *artifact_read(const Run *run, const Json *args, int64 tokens);

#endif /* HARNESS_ARTIFACT_H */
