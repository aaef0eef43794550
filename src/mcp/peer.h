/*
 * peer.h
 *		What this process has learnt of an MCP server, for one set of credentials.
 */
#ifndef HARNESS_MCP_PEER_H
#define HARNESS_MCP_PEER_H

#include "lib/ilist.h"

#include "endpoint/http.h"

/* How to address a server. */
typedef struct McpTerms
{
	const char *version; /* a constant string; NULL if none is agreed */
	bool stateless;
	bool has_client_credentials; /* which is an extension that the client declares */
	char *session;				 /* NULL if there is none */
} McpTerms;

typedef struct McpPeer
{
	McpTerms terms;
	uint64 generation; /* counts agreements, so that a late failure cannot undo a newer one */
	bool negotiating;  /* one dialogue does, and the others wait for it */

	int users;
	dlist_node recency;
	char key[FLEXIBLE_ARRAY_MEMBER];
} McpPeer;

/* The peer of a request's server, address and headers.  It lasts until it is released. */
extern McpPeer *mcp_peer_acquire(Oid database, const HttpRequest *request);
extern void mcp_peer_release(McpPeer *peer);

extern void mcp_peer_agree(McpPeer *peer, const McpTerms *terms);
extern void mcp_peer_forget(McpPeer *peer, uint64 generation);

#endif /* HARNESS_MCP_PEER_H */
