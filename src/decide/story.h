/*
 * story.h
 *		Tells a thread to a run's model: what was said and done, in the order in which it happened.
 */
#ifndef HARNESS_DECIDE_STORY_H
#define HARNESS_DECIDE_STORY_H

#include "store/record.h"

/*
 * "own" are the messages of one of the run's conversations.  The result has them, amid the turns
 * that the contract brought in and those of the thread's other runs, up to the last of them.
 */
extern List *story_around(const Run *run, const List *own);

/* The same without the run's own messages, as lines of text. */
extern List *story_of_others(const Run *run);

#endif /* HARNESS_DECIDE_STORY_H */
