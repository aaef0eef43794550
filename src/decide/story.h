/*
 * story.h
 *		Tells a thread to a run's model: what was said and done, in the order in which it happened.
 */
#ifndef HARNESS_DECIDE_STORY_H
#define HARNESS_DECIDE_STORY_H

#include "store/record.h"

/*
 * "own" are the messages of one of the run's conversations.  Returns them merged with the
 * contract's "history" and the messages of the thread's other runs, up to the last of "own".
 */
extern List *story_around(const Run *run, const List *own);

/* The same without the run's own messages, as lines of text. */
extern List *story_of_others(const Run *run);

#endif /* HARNESS_DECIDE_STORY_H */
