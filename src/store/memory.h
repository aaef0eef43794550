/*
 * memory.h
 *		Long-term memory, kept apart by role, tenant and user.
 */
#ifndef HARNESS_MEMORY_H
#define HARNESS_MEMORY_H

#include "store/record.h"

#define MAX_MEMORY_BYTES 65536

typedef struct MemoryScope
{
	const char *role;
	Oid role_id;
	const char *tenant_id;
	const char *user_id;
	int64 run_id; /* that remembers; 0 outside a run */
} MemoryScope;

typedef struct Recollection
{
	int64 id;
	const char *content;
	float4 rank;
	TimestampTz created_at;
} Recollection;

/* A run's memories are its starter's, so that a shared run_as role does not pool them. */
extern MemoryScope memory_scope_of(const Run *run);

/* Returns the memory's id.  The same text is kept once. */
extern int64 memory_remember(const MemoryScope *scope, const char *content);

/* Of Recollection: those that share words with the query, the best first. */
extern List *memory_recall(const MemoryScope *scope, const char *query, int64 limit);

extern bool memory_forget(const MemoryScope *scope, int64 id);

#endif /* HARNESS_MEMORY_H */
