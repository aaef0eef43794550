/*
 * webhook.c
 *		The payload and the signature of Standard Webhooks 1.0.0.
 */
#include "postgres.h"

#include <time.h>

#include "common/base64.h"
#include "common/hmac.h"
#include "common/sha2.h"
#include "endpoint/credentials.h"

#include "hook/webhook.h"
#include "util/text.h"

#define SECRET_PREFIX "whsec_"

/* The specification's advice. */
#define MAX_PAYLOAD_BYTES 20000

/* Removes the largest member of any of the subject's parts, and returns its path. */
static char *
remove_largest(Json *subject)
{
	const char *part_name = NULL;
	const char *member_name = NULL;
	size_t largest = 0;

	json_foreach(part, subject)
	{
		json_foreach(member, part)
		{
			size_t size = strlen(json_write(member));

			if (size <= largest)
				continue;
			largest = size;
			part_name = json_key(part, subject);
			member_name = json_key(member, part);
		}
	}
	json_remove(json_get(subject, part_name), member_name);
	return psprintf("%s.%s", part_name, member_name);
}

/* A value is whole or absent: nobody should act on half of a call's arguments. */
Json *
webhook_payload(Json *subject)
{
	const Json *event = json_get(subject, "event");
	Json *payload = json_set(json_new_object(), "type", json_get(event, "type"));
	List *omitted = NIL;

	json_set(payload, "timestamp", json_get(event, "created_at"));
	json_set(payload, "data", subject);
	while (strlen(json_write(payload)) > MAX_PAYLOAD_BYTES)
	{
		json_remove(subject, "omitted");
		omitted = lappend(omitted, remove_largest(subject));
		json_set(subject, "omitted", json_new_names(omitted));
	}
	return payload;
}

/* Returns the length of *key, which is not positive if the secret is malformed. */
static int
decode_secret(const char *secret, void **key)
{
	int length;

	if (!text_has_prefix(secret, SECRET_PREFIX))
		return -1;
	secret += strlen(SECRET_PREFIX);

	/* Some generators leave out the padding. */
	secret = psprintf("%s%.*s", secret, (int) ((4 - strlen(secret) % 4) % 4), "===");
	length = (int) strlen(secret);
	*key = palloc(pg_b64_dec_len(length));
	return pg_b64_decode(secret, length, *key, pg_b64_dec_len(length));
}

static char *
signature(const void *key, int key_length, const char *message)
{
	pg_hmac_ctx *hmac = pg_hmac_create(PG_SHA256);
	uint8 digest[PG_SHA256_DIGEST_LENGTH];

	if (pg_hmac_init(hmac, key, key_length) < 0 ||
		pg_hmac_update(hmac, (const uint8 *) message, strlen(message)) < 0 ||
		pg_hmac_final(hmac, digest, sizeof(digest)) < 0)
		elog(ERROR, "could not compute HMAC: %s", pg_hmac_error(hmac));
	pg_hmac_free(hmac);
	return psprintf("v1,%s", text_base64(digest, sizeof(digest)));
}

bool
webhook_sign(HttpRequest *request, const Endpoint *endpoint, Oid role, const char *id,
			 const char **problem)
{
	const char *secrets = credentials_signing_key(endpoint, role, problem);
	int64 now = time(NULL);
	const char *message = psprintf("%s." INT64_FORMAT ".%s", id, now, request->body);
	List *signatures = NIL;
	char *rest;

	if (secrets == NULL)
		return false;
	for (char *secret = strtok_r(pstrdup(secrets), " ", &rest); secret != NULL;
		 secret = strtok_r(NULL, " ", &rest))
	{
		void *key = NULL;
		int key_length = decode_secret(secret, &key);

		if (key_length <= 0)
		{
			*problem = psprintf("the key for server \"%s\" is not \"" SECRET_PREFIX
								"\" followed by base64",
								endpoint->name);
			return false;
		}
		signatures = lappend(signatures, signature(key, key_length, message));
		request->secrets = lappend(request->secrets, secret + strlen(SECRET_PREFIX));
	}

	endpoint_set_header(request, psprintf("webhook-id: %s", id));
	endpoint_set_header(request, psprintf("webhook-timestamp: " INT64_FORMAT, now));
	endpoint_set_header(request, psprintf("webhook-signature: %s", names_join(signatures, " ")));
	return true;
}
