/*
 * webhook.h
 *		The payload and the signature of Standard Webhooks 1.0.0.
 */
#ifndef HARNESS_HOOK_WEBHOOK_H
#define HARNESS_HOOK_WEBHOOK_H

#include "endpoint/endpoint.h"
#include "json/json.h"

/* Takes the result of event_subject(), and removes from it what is too large. */
extern Json *webhook_payload(Json *subject);

/* Adds the headers for an attempt made now.  On failure, *problem quotes no secret. */
extern bool webhook_sign(HttpRequest *request, const Endpoint *endpoint, Oid role, const char *id,
						 const char **problem);

#endif /* HARNESS_HOOK_WEBHOOK_H */
