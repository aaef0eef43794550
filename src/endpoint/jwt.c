/*
 * jwt.c
 *		Signed assertions, as JSON Web Tokens.
 *
 * OpenSSL's objects are not in a memory context, so nothing that can raise an
 * error is called while one exists.
 */
#include "postgres.h"

#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <time.h>

#include "endpoint/jwt.h"
#include "util/text.h"

#define LIFETIME_SECONDS 300

/* An issuer whose clock is behind ours would refuse an assertion from its future. */
#define CLOCK_MARGIN_SECONDS 10

#define P256_BITS 256
#define P256_BYTES (P256_BITS / 8)

/* Enough for an RSA key of 8,192 bits. */
#define MAX_SIGNATURE_BYTES 1024

static char *
base64url(const void *bytes, size_t length)
{
	char *text = text_base64(bytes, length);

	text[strcspn(text, "=")] = '\0';
	for (char *c = text; *c; c++)
	{
		if (*c == '+' || *c == '/')
			*c = *c == '+' ? '-' : '_';
	}
	return text;
}

static char *
encode(const Json *json)
{
	const char *text = json_write(json);

	return base64url(text, strlen(text));
}

/* The empty passphrase keeps OpenSSL from asking a terminal for one. */
static EVP_PKEY *
read_key(const char *pem)
{
	BIO *source = BIO_new_mem_buf(pem, -1);
	EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;

	BIO_free(source);
	return key;
}

static const char *
algorithm_of(const char *pem)
{
	EVP_PKEY *key = read_key(pem);
	const char *algorithm = NULL;

	if (key != NULL && EVP_PKEY_base_id(key) == EVP_PKEY_RSA)
		algorithm = "RS256";
	else if (key != NULL && EVP_PKEY_base_id(key) == EVP_PKEY_EC && EVP_PKEY_bits(key) == P256_BITS)
		algorithm = "ES256";
	EVP_PKEY_free(key);
	return algorithm;
}

/* OpenSSL writes an ECDSA signature in DER, and a JWT has its two numbers side by side. */
static bool
unwrap_ecdsa(unsigned char *signature, size_t *length)
{
	const unsigned char *der = signature;
	ECDSA_SIG *numbers = d2i_ECDSA_SIG(NULL, &der, (long) *length);
	bool succeeded =
		numbers != NULL && BN_bn2binpad(ECDSA_SIG_get0_r(numbers), signature, P256_BYTES) > 0 &&
		BN_bn2binpad(ECDSA_SIG_get0_s(numbers), signature + P256_BYTES, P256_BYTES) > 0;

	ECDSA_SIG_free(numbers);
	*length = (size_t) 2 * P256_BYTES;
	return succeeded;
}

static char *
sign(const char *text, const char *pem)
{
	EVP_PKEY *key = read_key(pem);
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	unsigned char signature[MAX_SIGNATURE_BYTES];
	size_t length = sizeof(signature);
	bool succeeded = key != NULL && context != NULL && EVP_PKEY_size(key) <= MAX_SIGNATURE_BYTES &&
					 EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
					 EVP_DigestSign(context, signature, &length, (const unsigned char *) text,
									strlen(text)) == 1 &&
					 (EVP_PKEY_base_id(key) != EVP_PKEY_EC || unwrap_ecdsa(signature, &length));

	EVP_MD_CTX_free(context);
	EVP_PKEY_free(key);
	return succeeded ? base64url(signature, length) : NULL;
}

static Json *
with_fresh_claims(const Json *claims)
{
	Json *all = json_copy(claims);
	int64 issued = (int64) time(NULL) - CLOCK_MARGIN_SECONDS;
	char id[16];

	if (!pg_strong_random(id, sizeof(id)))
		ereport(ERROR, errcode(ERRCODE_INTERNAL_ERROR), errmsg("could not generate random values"));
	json_set_int(json_set_int(all, "iat", issued), "exp", issued + LIFETIME_SECONDS);
	return json_set_string(all, "jti", base64url(id, sizeof(id)));
}

char *
jwt_sign(const Json *claims, const char *private_key, const char *key_id, const char **problem)
{
	const char *algorithm = algorithm_of(private_key);
	Json *header =
		json_set_string(json_set_string(json_new_object(), "alg", algorithm), "typ", "JWT");
	const char *text = psprintf("%s.%s", encode(json_set_string(header, "kid", key_id)),
								encode(with_fresh_claims(claims)));
	const char *signature = algorithm ? sign(text, private_key) : NULL;

	/* libcurl shares the queue, and would take what is left in it for a failure of its own. */
	ERR_clear_error();
	if (signature != NULL)
		return psprintf("%s.%s", text, signature);
	*problem = "the private key is not an RSA or P-256 key in PEM, without a passphrase";
	return NULL;
}
