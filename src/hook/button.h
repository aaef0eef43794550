/*
 * button.h
 *		The value of a button in Slack, which names one decision on one approval.
 */
#ifndef HARNESS_HOOK_BUTTON_H
#define HARNESS_HOOK_BUTTON_H

#include "store/record.h"

typedef struct Button
{
	bool approves; /* else it rejects */
	int64 approval_id;
} Button;

extern const char *button_value(const Call *approval, bool approves);

/* False unless this database made the value, for an approval that it still has. */
extern bool button_read(const char *value, Button *button);

#endif /* HARNESS_HOOK_BUTTON_H */
