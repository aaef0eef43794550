/*
 * thread_sql.h
 *		What the statements about a thread share.
 */
#ifndef HARNESS_STORE_THREAD_SQL_H
#define HARNESS_STORE_THREAD_SQL_H

#include "store/statement.h"

/* A condition on harness.run r, which takes the first six parameters. */
#define OTHERS_IN_THREAD                                                                           \
	"r.thread_id = $1 AND r.started_by = $2 AND r.started_by_id = $3 "                             \
	"AND r.tenant_id IS NOT DISTINCT FROM $4 AND r.id <> $5 "                                      \
	"AND r.user_id IS NOT DISTINCT FROM $6 "
#define THREAD_TYPES TEXTOID, TEXTOID, REGROLEOID, TEXTOID, INT8OID, TEXTOID
#define THREAD_OF(run)                                                                             \
	param_text((run)->thread_id), param_text((run)->started_by),                                   \
		PARAM(ObjectIdGetDatum((run)->started_by_id)), param_text((run)->tenant_id),               \
		PARAM_INT((run)->id), param_text((run)->user_id)

#define AWAITS_PERSON "r.status IN ('waiting_for_approval', 'waiting_for_input', 'unresolved') "

#endif /* HARNESS_STORE_THREAD_SQL_H */
