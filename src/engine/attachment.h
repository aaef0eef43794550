/*
 * attachment.h
 *		The files that a run is given, and their bytes in its requests.
 *
 * A run's "attachments" are descriptions, of which two kinds are marked.  "news" is
 * the number of the send() that brought a file.  "inherited" is set on the files
 * of a parent or of a continued run, which were not chosen for this run's model.
 */
#ifndef HARNESS_ENGINE_ATTACHMENT_H
#define HARNESS_ENGINE_ATTACHMENT_H

#include "model/model.h"
#include "store/record.h"

/* Gives a new run the files of "source", which may be NULL, and those that its contract names. */
extern void attachments_give(Run *run, const AgentDef *agent, const Run *source);

/*
 * The descriptions of the files with these ids; NULL for none.  It is an error if
 * one is not the run's owner's, or its model could not be shown it.
 */
extern Json *attachments_check(const Run *run, const AgentDef *agent, const Json *ids);

/* The total size of the request's files. */
extern int64 attachments_size(const ModelRequest *request);

/*
 * Reads the request's files into a new memory context, which the caller deletes once the request
 * is written.  Returns NULL if there are no files.
 */
extern MemoryContext attachments_load(const ModelRequest *request);

#endif /* HARNESS_ENGINE_ATTACHMENT_H */
