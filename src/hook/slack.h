/*
 * slack.h
 *		An event as a message for one of Slack's incoming webhooks.
 */
#ifndef HARNESS_HOOK_SLACK_H
#define HARNESS_HOOK_SLACK_H

#include "definition/hook.h"
#include "json/json.h"
#include "store/record.h"

extern Json *slack_message(const HookDef *hook, const Run *run, const Event *happened);

#endif /* HARNESS_HOOK_SLACK_H */
