/*
 * inbox.h
 *		The commands that wait for the next batches of their runs.
 */
#ifndef HARNESS_INBOX_H
#define HARNESS_INBOX_H

#include "json/json.h"

typedef struct Command
{
	int64 run_id;
	const Json *body;
} Command;

extern void inbox_post(int64 run_id, const Json *command);

/* These return lists of Command, in the order of their posting. */
extern List *inbox_take(const List *run_ids);
extern List *inbox_peek(int64 run_id);

extern void inbox_discard_for_ended(const List *run_ids);

/* Some of the runs that have commands waiting. */
extern List *inbox_addressees(int limit);

#endif /* HARNESS_INBOX_H */
