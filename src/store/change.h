/*
 * change.h
 *		The rows that calls changed, and what has been taken back.
 */
#ifndef HARNESS_STORE_CHANGE_H
#define HARNESS_STORE_CHANGE_H

#include "store/call.h"

/* "entries" are those of row_diff_list(). "approval" is NULL if nobody was asked. */
extern void change_store_entries(const Call *action, const Call *approval, const Json *entries);

/* See undo/rows.h. Loading returns NULL if they have been removed. */
extern void change_store_images(const Call *action, const Json *images);
extern Json *change_load_images(int64 action_id);

/* Is the action confirmed, or compensated, as last committed? Neither, if it has been removed. */
extern bool change_action_stands(int64 action_id);
extern bool change_action_was_undone(int64 action_id);

/* For an action of an ended run, which another run has taken back or made again. */
extern void change_mark_action(int64 action_id, bool stands);

/* A run that undoes this one and has not ended, or 0. */
extern int64 change_open_undo(int64 run_id);

/* Has an undo of this run written anything? */
extern bool change_run_was_undone(int64 run_id);

#endif /* HARNESS_STORE_CHANGE_H */
