/*
 * lease.c
 *		The leases behind claim().
 */
#include "postgres.h"

#include "store/lease.h"
#include "store/statement.h"

bool
lease_take(Run *run, const char *resource, TimestampTz now, TimestampTz expires_at)
{
	static Statement statement = {"INSERT INTO harness.lease AS l VALUES ($1, $2, $3, $4) "
								  "ON CONFLICT (resource, tenant_id) DO UPDATE "
								  "SET (run_id, expires_at) = ($3, $4) "
								  "WHERE l.run_id = $3 OR l.expires_at <= $5",
								  {TEXTOID, TEXTOID, INT8OID, TIMESTAMPTZOID, TIMESTAMPTZOID}};

	run->took_lease = true;
	return STATEMENT_RUN(&statement, param_text(resource), param_text(run->tenant_id),
						 PARAM_INT(run->id), PARAM_TIME(expires_at), PARAM_TIME(now))
			   .count == 1;
}
