/*
 * prompt.h
 *		Assembles a model's request from the record.  A request is never stored.
 */
#ifndef HARNESS_DECIDE_PROMPT_H
#define HARNESS_DECIDE_PROMPT_H

#include "decide/decide.h"
#include "model/model.h"

/* The reason code of a call that is made again without earlier turns' reasoning. */
#define REPLAY_REFUSED "replay_refused"

/* The request of a model call, without its output cap.  *prefix is a hash of it. */
extern ModelRequest *prompt_build(const Situation *situation, const Call *call,
								  const ModelDef *model, int64 *prefix);

/* Of that request only the tools, the output schema, and the text of what others said. */
extern ModelRequest *prompt_offer(const Run *run, const Call *call);

/*
 * Identifies the model that wrote a reply.  Only the same author is sent that reply again in the
 * provider's own form.
 */
extern char *prompt_author(const ModelDef *model);

/* Is the context window nearly full, and would a summary free enough to be worth its call? */
extern bool prompt_wants_summary(const Situation *situation, const Step *step);

/* Has the model said anything that a summary could replace? */
extern bool prompt_can_shrink(const Situation *situation, const Step *step);

#endif /* HARNESS_DECIDE_PROMPT_H */
