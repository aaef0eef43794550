/*
 * thread_sql.h
 *		What the statements about a thread share.
 */
#ifndef HARNESS_STORE_THREAD_SQL_H
#define HARNESS_STORE_THREAD_SQL_H

#include "store/statement.h"
#include "store/thread.h"

/*
 * A condition on harness.run r.  THREAD_TYPES and THREAD_OF() give a statement's first seven
 * parameters: this uses six, and OF_HORIZON() the seventh.
 */
#define OTHERS_IN_THREAD                                                                           \
	"r.thread_id = $1 AND r.started_by = $2 AND r.started_by_id = $3 "                             \
	"AND r.tenant_id IS NOT DISTINCT FROM $4 AND r.id <> $5 "                                      \
	"AND r.user_id IS NOT DISTINCT FROM $6 "
#define THREAD_TYPES TEXTOID, TEXTOID, REGROLEOID, TEXTOID, INT8OID, TEXTOID, TEXTOID
#define THREAD_OF(run)                                                                             \
	param_text((run)->thread_id), param_text((run)->started_by),                                   \
		PARAM(ObjectIdGetDatum((run)->started_by_id)), param_text((run)->tenant_id),               \
		PARAM_INT((run)->id), param_text((run)->user_id), param_text(thread_key(run))

/* Bounds on the ids of the thread's runs, for the index; see store/horizon.h. */
#define OF_HORIZON(column) "(SELECT " column " FROM harness.horizon WHERE thread = $7)"
#define FIRST_UNFINISHED "coalesce(" OF_HORIZON("first_run") ", 0) "
#define LAST_BEGUN "coalesce(" OF_HORIZON("last_begun") ", 9223372036854775807) "

#define AWAITS_PERSON "r.status IN ('waiting_for_approval', 'waiting_for_input', 'unresolved') "

#endif /* HARNESS_STORE_THREAD_SQL_H */
