/*
 * address.h
 *		The addresses that a reply's headers give.
 */
#ifndef HARNESS_REMOTE_ADDRESS_H
#define HARNESS_REMOTE_ADDRESS_H

#include "json/json.h"

/* Both take a RemoteReply's "response", and give NULL if it has no such address. */
extern const char *address_location(const Json *response);
extern const char *address_next_page(const Json *response);

#endif /* HARNESS_REMOTE_ADDRESS_H */
