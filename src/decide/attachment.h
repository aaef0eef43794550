/*
 * attachment.h
 *		Which message a file goes with, and whether a request shows it.
 *
 * The files that a run was given must be shown, or its model's call fails.  Those
 * of tools, of earlier runs and of a parent are shown as far as the model takes
 * them, the newest first, and the model is told of the others.
 */
#ifndef HARNESS_DECIDE_ATTACHMENT_H
#define HARNESS_DECIDE_ATTACHMENT_H

#include "decide/decide.h"
#include "model/model.h"

/* What one request does with each file of its messages. */
typedef struct Showing Showing;

/* Gives the decision's new messages their attachments, and returns it. */
extern Decision *attachments_assign(const Run *run, Decision *decision);

/* For a request that is made of these Messages.  NULL if they have no files. */
extern Showing *attachments_choose(const Run *run, const ModelDef *model, const List *messages,
								   ModelRequest *request);

/*
 * Adds a stored message's files to its form in the request, and to the hash of the request so
 * far.
 */
extern uint64 attachments_show(Showing *showing, const Message *stored, ModelMessage *message,
							   uint64 hash);

/*
 * Adds the files that the acting model was shown to a judge's question, as far as so many
 * tokens go.
 */
extern void attachments_show_to_judge(const Run *run, const ModelDef *model, int64 tokens,
									  ModelRequest *request);

/* How much of the window a message's files are likely to take. */
extern int64 attachments_likely_tokens(const Message *message);

/* By how much a request's estimate exceeds that for its files. */
extern int64 attachments_margin(const ModelRequest *request);

#endif /* HARNESS_DECIDE_ATTACHMENT_H */
