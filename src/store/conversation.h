/*
 * conversation.h
 *		Reads the view harness.conversation, past its row security.
 */
#ifndef HARNESS_STORE_CONVERSATION_H
#define HARNESS_STORE_CONVERSATION_H

#include "store/record.h"
#include "store/statement.h"

/* The rows of these runs, in order. */
extern Rows conversation_rows(const List *run_ids);

/* The same as a JSON array, without the columns that name the thread. */
extern Json *conversation_json(const List *run_ids);

/*
 * The open calls on a person, with only their id, run and detail.  Those of runs that this role
 * started are left out.
 */
extern List *conversation_open_matters(Oid role);

#endif /* HARNESS_STORE_CONVERSATION_H */
