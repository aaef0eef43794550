/*
 * button.c
 *		The value of a button in Slack, which names one decision on one approval.
 *
 * Several databases may post through one Slack app, and their approvals have the
 * same numbers.  So the signature covers the database's origin, which differs even in
 * a copy.  It covers the approval's time too, since a failover can reuse a number.
 */
#include "postgres.h"

#include "hook/button.h"
#include "store/origin.h"
#include "store/run.h"
#include "util/text.h"

static const char *
sign(int64 approval_id, TimestampTz created_at, bool approves)
{
	const char *decision =
		psprintf("%s:" INT64_FORMAT, approves ? "approve" : "reject", approval_id);

	return psprintf("%s:%s", decision,
					text_sha256(psprintf("%s " INT64_FORMAT " " INT64_FORMAT " %s", decision,
										 created_at, origin_current(), origin_secret())));
}

const char *
button_value(const Call *approval, bool approves)
{
	return sign(approval->id, approval->created_at, approves);
}

bool
button_read(const char *value, Button *button)
{
	const char *colon = strchr(value, ':');
	TimestampTz created_at;

	if (colon == NULL)
		return false;
	*button = (Button){text_has_prefix(value, "approve:"), strtoll(colon + 1, NULL, 10)};
	created_at = store_time_of_call(button->approval_id);

	/* Compare hashes, so that the time it takes reveals nothing about the right value. */
	return created_at != 0 &&
		   text_equal(text_sha256(value),
					  text_sha256(sign(button->approval_id, created_at, button->approves)));
}
