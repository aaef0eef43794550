/*
 * slack.h
 *		An event as a message for one of Slack's incoming webhooks.
 */
#ifndef HARNESS_HOOK_SLACK_H
#define HARNESS_HOOK_SLACK_H

#include "json/json.h"

/* Takes a hook_subject(), and the hook's template for a link, or NULL. */
extern Json *slack_message(const Json *subject, const char *link, bool content);

#endif /* HARNESS_HOOK_SLACK_H */
