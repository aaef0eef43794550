/*
 * fork.h
 *		Forks: dry runs that begin as a past run did.
 *
 * A fork is an ordinary run.  Up to the point of the fork its model's replies are
 * the recorded ones, and gate/recorded.c gives its calls their recorded results.
 * So it arrives there with its own plan, steps and actions.
 *
 * Run.fork holds what it takes over, so that nothing later in the thread shows:
 * "prelude", the messages that the original was shown before its own; "replies";
 * and "news", each with the number of replies after which send() brought it.
 */
#ifndef HARNESS_ENGINE_FORK_H
#define HARNESS_ENGINE_FORK_H

#include "apply/batch.h"
#include "model/model.h"

#define FIRST_OF_EVALUATION (-1)

typedef struct Fork
{
	const Run *original;
	const AgentDef *agent;
	Json *contract;			 /* without the agent's */
	Json *taken;			 /* for Run.fork */
	const Json *attachments; /* those that came with the original's goal */
	bool is_next_turn;		 /* it has a goal of its own, which follows the original's messages */
	bool is_admins;
	int64 evaluation_id;
} Fork;

/* "at" is a message of the run, or 0 for its start.  "changes" is a checked contract. */
extern Fork *fork_prepare(int64 run_id, int64 at, const AgentDef *agent, const Json *changes);

/* The recorded reply that answers this call of a model, or NULL. */
extern ModelReply *fork_recorded_reply(const Run *run, const Call *call, int64 *recorded_id,
									   const char **author);

/* Was this call answered with what another model once said? */
extern bool fork_reply_was_anothers(const Run *run, const Call *call);

/* The "message" and "attachments" that the original was sent at this point, or NULL. */
extern const Json *fork_due_news(const Run *run);

#endif /* HARNESS_ENGINE_FORK_H */
