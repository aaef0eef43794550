/*
 * peer.c
 *		What this process has learnt of an MCP server, for one set of credentials.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "mcp/peer.h"
#include "util/text.h"

/* Beyond this, the longest unused is forgotten, which costs its next call a handshake. */
#define MAX_PEERS 1024

static dlist_head peers = DLIST_STATIC_INIT(peers); /* the last used first */
static int peer_count;

static void
evict_one(void)
{
	dlist_iter iter;

	dlist_reverse_foreach(iter, &peers)
	{
		McpPeer *peer = dlist_container(McpPeer, recency, iter.cur);

		if (peer->users > 0)
			continue;
		mcp_peer_forget(peer, peer->generation);
		dlist_delete(&peer->recency);
		pfree(peer);
		peer_count--;
		return;
	}
}

static McpPeer *
find_or_add(const char *key)
{
	size_t size = strlen(key) + 1;
	dlist_iter iter;
	McpPeer *peer;

	dlist_foreach(iter, &peers)
	{
		peer = dlist_container(McpPeer, recency, iter.cur);
		if (strcmp(peer->key, key) == 0)
			return peer;
	}
	if (peer_count >= MAX_PEERS)
		evict_one();
	peer = MemoryContextAllocZero(TopMemoryContext, offsetof(McpPeer, key) + size);
	memcpy(peer->key, key, size);
	dlist_push_head(&peers, &peer->recency);
	peer_count++;
	return peer;
}

McpPeer *
mcp_peer_acquire(Oid database, const HttpRequest *request)
{
	McpPeer *peer = find_or_add(psprintf("%u %u %s\n%s\n%s", database, request->server,
										 request->url, request->grant ? request->grant : "",
										 names_join(request->headers, "\n")));

	dlist_move_head(&peers, &peer->recency);
	peer->users++;
	return peer;
}

void
mcp_peer_release(McpPeer *peer)
{
	peer->users--;
}

void
mcp_peer_agree(McpPeer *peer, const McpTerms *terms)
{
	char *session = terms->session ? MemoryContextStrdup(TopMemoryContext, terms->session) : NULL;

	mcp_peer_forget(peer, peer->generation);
	peer->terms = *terms;
	peer->terms.session = session;
	peer->generation++;
}

void
mcp_peer_forget(McpPeer *peer, uint64 generation)
{
	if (peer->generation != generation)
		return;
	if (peer->terms.session != NULL)
		pfree(peer->terms.session);
	peer->terms = (McpTerms){0};
}
