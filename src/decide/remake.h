/*
 * remake.h
 *		The calls that retry() makes again, because a shortage had ended them.
 *
 * A run that fails gives each call of its last reply a result, and the record keeps those.
 * So a call is made again as a new action, and all the reply's results are then given
 * anew.  A model is shown only the last set.
 */
#ifndef HARNESS_DECIDE_REMAKE_H
#define HARNESS_DECIDE_REMAKE_H

#include "store/record.h"

/* The latest action for each call of a reply, in the reply's order. */
extern List *remake_latest_actions(const Run *run, const Message *reply);

/* Those of them that are to be made again now. */
extern List *remake_due(const Run *run, const List *actions);

/* The reply whose calls have yet to get their results, given a conversation's last message. */
extern const Message *remake_unanswered_reply(const Run *run, const Message *last);

/* Has a later action taken the place of this one? */
extern bool remake_has_replaced(const Run *run, const Call *action);

/* Must the action be left out of a list for a model, which is not to hear of a shortage? */
extern bool remake_is_hidden(const Run *run, const Call *action);

/* Some of one run's messages, less the results that were given anew. */
extern List *remake_without_old_results(const List *messages);

#endif /* HARNESS_DECIDE_REMAKE_H */
