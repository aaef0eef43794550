/*
 * invalidation.c
 *		Tells the library's caches when a relation has changed.
 */
#include "postgres.h"

#include "utils/inval.h"

#include "util/invalidation.h"

#define MAX_LISTENERS 8

static InvalidationListener listeners[MAX_LISTENERS];
static int listener_count;

static void
tell_listeners(Datum argument, Oid relation)
{
	for (int i = 0; i < listener_count; i++)
		listeners[i](relation);
}

void
invalidation_listen(InvalidationListener listener)
{
	for (int i = 0; i < listener_count; i++)
	{
		if (listeners[i] == listener)
			return;
	}

	Assert(listener_count < MAX_LISTENERS);
	if (listener_count == 0)
		CacheRegisterRelcacheCallback(tell_listeners, 0);
	listeners[listener_count++] = listener;
}
