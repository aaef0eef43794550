/*
 * tokens.c
 *		The cache of OAuth tokens.
 *
 * There is one token for each distinct grant, which holds the client's secret, so
 * no role is lent a token that it could not get itself.  It is kept only in this
 * process's memory.
 *
 * An errand that finds no token waits for one, with its slot.  The first of those
 * that wait fetches it on that slot.  Their transfers count as queued until then,
 * so no write is in doubt if this process ends meanwhile.
 */
#include "postgres.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "dispatcher/internal.h"
#include "endpoint/grant.h"
#include "shmem/pause.h"
#include "util/text.h"

#define HTTP_UNAUTHORIZED_STATUS 401

typedef struct Token
{
	dlist_node node;
	MemoryContext memory; /* for the request that fetches it, and then for its value */
	uint64 hash;		  /* of the grant */
	const char *value;	  /* NULL if there is none to lend */
	TimestampTz renew_at;
	bool has_passed; /* a request with it has succeeded */
	dlist_head waiting;
	const HttpRequest *request;
	char grant[FLEXIBLE_ARRAY_MEMBER];
} Token;

static dlist_head tokens = DLIST_STATIC_INIT(tokens);

static bool
is_usable(const Token *token, TimestampTz now)
{
	return token->value != NULL && now < token->renew_at;
}

static Token *
find_token(const char *grant)
{
	uint64 hash = text_hash(grant, 0);
	dlist_iter iter;

	dlist_foreach(iter, &tokens)
	{
		Token *token = dlist_container(Token, node, iter.cur);

		if (token->hash == hash && strcmp(token->grant, grant) == 0)
			return token;
	}
	return NULL;
}

static void
forget_expired(TimestampTz now)
{
	dlist_mutable_iter iter;

	dlist_foreach_modify(iter, &tokens)
	{
		Token *token = dlist_container(Token, node, iter.cur);

		if (is_usable(token, now) || !dlist_is_empty(&token->waiting))
			continue;
		dlist_delete(&token->node);
		MemoryContextDelete(token->memory);
		pfree(token);
	}
}

static Token *
add_token(const char *grant)
{
	size_t size = strlen(grant) + 1;
	Token *token = MemoryContextAllocZero(TopMemoryContext, offsetof(Token, grant) + size);

	token->memory = AllocSetContextCreate(TopMemoryContext, "harness token", ALLOCSET_SMALL_SIZES);
	token->hash = text_hash(grant, 0);
	memcpy(token->grant, grant, size);
	dlist_init(&token->waiting);
	dlist_push_head(&tokens, &token->node);
	return token;
}

static void
lend(const Token *token, Errand *errand, bool has_passed)
{
	errand->bearer = MemoryContextStrdup(TopMemoryContext, token->value);
	errand->bearer_has_passed = has_passed;
	errand_send(errand);
}

static Errand *
take_waiting(Token *token)
{
	Errand *errand;

	if (dlist_is_empty(&token->waiting))
		return NULL;
	errand = dlist_container(Errand, awaiting, dlist_pop_head_node(&token->waiting));
	errand->awaited = NULL;
	return errand;
}

static void
fail_waiting(Token *token, HttpOutcome outcome, const char *reason)
{
	HttpReply reply = {outcome, psprintf("could not get a token: %s", reason), .body = ""};
	Errand *errand;

	while ((errand = take_waiting(token)) != NULL)
		errand_return(errand, reply);
}

static void
fetch(Token *token)
{
	Errand *errand = dlist_head_element(Errand, awaiting, &token->waiting);
	const char *problem = NULL;
	MemoryContext caller;

	token->value = NULL;
	MemoryContextReset(token->memory);
	caller = MemoryContextSwitchTo(token->memory);
	token->request = grant_request(token->grant, &problem);
	MemoryContextSwitchTo(caller);

	if (token->request == NULL)
		fail_waiting(token, HTTP_UNAUTHORIZED, problem);
	else if (pause_is_on())
		fail_waiting(token, HTTP_PAUSED, PAUSED_ERROR);
	else
	{
		errand->wire = http_start(errand, errand->slot, token->request);
		if (http_is_finished(errand->wire))
			tokens_receive(errand);
	}
}

/* Sends the errand with its token, now or when there is one. */
void
tokens_lend(Errand *errand)
{
	TimestampTz now = GetCurrentTimestamp();
	Token *token = find_token(errand->request.grant);

	if (token == NULL)
	{
		forget_expired(now);
		token = add_token(errand->request.grant);
	}
	if (is_usable(token, now))
	{
		lend(token, errand, token->has_passed);
		return;
	}
	errand->awaited = token;
	dlist_push_tail(&token->waiting, &errand->awaiting);
	if (!dlist_has_prev(&token->waiting, &errand->awaiting))
		fetch(token);
}

/* For the errand whose wire has fetched a token, or has failed to. */
void
tokens_receive(Errand *errand)
{
	Token *token = errand->awaited;
	HttpReply reply;
	TokenReply read;

	http_read_reply(errand->wire, &reply);
	read = token_reply_read(&reply,
							list_concat_copy(errand->request.secrets, token->request->secrets));
	http_stop(errand->wire);
	errand->wire = NULL;

	if (read.value == NULL)
	{
		fail_waiting(token, read.outcome, read.refusal);
		return;
	}
	MemoryContextReset(token->memory);
	token->request = NULL;
	token->value = MemoryContextStrdup(token->memory, read.value);
	token->renew_at =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), 1000 * read.usable_seconds);
	token->has_passed = false;
	while ((errand = take_waiting(token)) != NULL)
		lend(token, errand, false);
}

/*
 * Drops a token that was refused.  If it had worked before, it has been revoked, and the
 * request is worth repeating with a new one.  If it never worked, a new one would be refused
 * too.
 */
void
tokens_note_reply(const Errand *errand, HttpReply *reply)
{
	Token *token = find_token(errand->request.grant);
	bool is_current = token != NULL && text_equal(token->value, errand->bearer);

	if (is_current && reply->status / 100 == 2)
		token->has_passed = true;
	if (reply->status != HTTP_UNAUTHORIZED_STATUS)
		return;
	if (is_current)
		token->value = NULL;
	if (errand->bearer_has_passed)
		*reply = (HttpReply){HTTP_STALE_TOKEN, "the token was refused", .body = ""};
}

/* For an errand that ends, once its wire is stopped.  The next in line takes its fetch over. */
void
tokens_leave(Errand *errand)
{
	Token *token = errand->awaited;
	bool was_fetching = token != NULL && !dlist_has_prev(&token->waiting, &errand->awaiting);

	if (errand->bearer != NULL)
		pfree(errand->bearer);
	if (token != NULL)
		dlist_delete(&errand->awaiting);
	if (was_fetching && !dlist_is_empty(&token->waiting))
		fetch(token);
}
