/*
 * lanes.c
 *		Easy handles, their cached connections, and the descriptors they need.
 *
 * libcurl walks its whole connection cache whenever a transfer starts or ends,
 * which with thousands of connections costs more than all else.  So slots are
 * grouped in lanes, each with a small cache of its own for one destination.
 * A lane never keeps more connections than it has slots, so counting slots counts
 * sockets, the idle ones included; one that is used once is counted besides.
 * Closing a lane closes them.
 */
#include "postgres.h"

#include <sys/resource.h>

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "dispatcher/internal.h"

#define LANE_IDLE_MS 60000

/* Until it is connected, a transfer may have a resolver thread, with descriptors of its own. */
#define MAX_CONNECTING 256
#define DESCRIPTORS_TO_CONNECT 3

/* For PostgreSQL's own files, and those that libcurl reads. */
#define RESERVED_DESCRIPTORS 64

#define MAX_DESCRIPTORS (1024 * 1024)

typedef struct Lane
{
	Destination *destination;
	CURLSH *cache;
	int size;
	int busy;
	dlist_node idle; /* while none is busy */
	TimestampTz idle_since;
	Slot slots[LANE_SIZE];
} Lane;

static dlist_head idle_lanes = DLIST_STATIC_INIT(idle_lanes); /* the longest idle first */
static int descriptors_allowed;
static int descriptors_used;

/* Has a request waited for descriptors since a lane was last considered for closing? */
static bool descriptors_wanted;

/*
 * AcquireExternalFD() would grant a few hundred.  Its limit protects the files
 * that a backend keeps open, and this process keeps none.
 */
void
lanes_init(void)
{
	struct rlimit limit;
	rlim_t granted;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		ereport(ERROR, errcode(ERRCODE_SYSTEM_ERROR),
				errmsg("could not get the limit on open files: %m"));
	granted = Min(limit.rlim_cur, MAX_DESCRIPTORS);

	/* Some systems refuse what their own hard limit allows. */
	for (rlim_t wanted = Min(limit.rlim_max, MAX_DESCRIPTORS); wanted > granted; wanted /= 2)
	{
		limit.rlim_cur = wanted;
		if (setrlimit(RLIMIT_NOFILE, &limit) == 0)
			granted = wanted;
	}
	descriptors_allowed = Max((int) granted - RESERVED_DESCRIPTORS, (int) granted / 2);
}

static void
check_allocated(bool succeeded)
{
	if (!succeeded)
		ereport(ERROR, errcode(ERRCODE_OUT_OF_MEMORY), errmsg("out of memory"),
				errdetail("Failed while creating a libcurl handle."));
}

static Lane *
open_lane(Destination *destination)
{
	Lane *lane = MemoryContextAllocZero(TopMemoryContext, sizeof(Lane));

	lane->destination = destination;
	lane->cache = curl_share_init();
	check_allocated(
		lane->cache != NULL &&
		curl_share_setopt(lane->cache, CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT) == CURLSHE_OK &&
		curl_share_setopt(lane->cache, CURLSHOPT_SHARE, CURL_LOCK_DATA_SSL_SESSION) == CURLSHE_OK);
	dlist_push_tail(&idle_lanes, &lane->idle);
	return lane;
}

static void
add_slot(Destination *destination)
{
	Lane *lane = destination->unfilled_lane ? destination->unfilled_lane : open_lane(destination);
	Slot *slot = &lane->slots[lane->size++];

	slot->lane = lane;
	slot->easy = curl_easy_init();
	check_allocated(slot->easy != NULL &&
					curl_easy_setopt(slot->easy, CURLOPT_SHARE, lane->cache) == CURLE_OK);

	dlist_push_head(&destination->idle_slots, &slot->idle);
	destination->unfilled_lane = lane->size < LANE_SIZE ? lane : NULL;
	destination->slots++;
	descriptors_used++;
}

static bool
has_descriptors(Destination *destination, bool is_fresh)
{
	int needed = DESCRIPTORS_TO_CONNECT + is_fresh;
	int allowed = descriptors_allowed;

	/* A destination with many slots leaves some descriptors for the others to start with. */
	if (dlist_is_empty(&destination->idle_slots))
	{
		needed++;
		if (destination->slots >= LANE_SIZE)
			allowed -= allowed / 8;
	}
	else if (destination->connecting == 0 && !is_fresh)
		return true;
	return descriptors_used + needed <= allowed;
}

/* NULL if the request has to wait. */
Slot *
lanes_acquire(Destination *destination, bool is_fresh)
{
	Slot *slot;

	if (destination->connecting >= MAX_CONNECTING)
		return NULL;
	if (!has_descriptors(destination, is_fresh))
	{
		/*
		 * A transfer frees descriptors once it is connected, so close a lane only if none is
		 * connecting.
		 */
		descriptors_wanted |= destination->connecting == 0;
		return NULL;
	}

	if (dlist_is_empty(&destination->idle_slots))
		add_slot(destination);
	slot = dlist_container(Slot, idle, dlist_pop_head_node(&destination->idle_slots));
	if (slot->lane->busy++ == 0)
		dlist_delete(&slot->lane->idle);

	slot->connecting = true;
	destination->connecting++;
	slot->is_fresh = is_fresh;
	descriptors_used += DESCRIPTORS_TO_CONNECT + is_fresh;
	return slot;
}

/* Called from within libcurl. */
void
lanes_connected(Slot *slot)
{
	if (!slot->connecting)
		return;
	slot->connecting = false;
	slot->lane->destination->connecting--;
	descriptors_used -= DESCRIPTORS_TO_CONNECT;
}

void
lanes_release(Slot *slot)
{
	Lane *lane = slot->lane;

	lanes_connected(slot);
	descriptors_used -= slot->is_fresh;
	dlist_push_head(&lane->destination->idle_slots, &slot->idle);
	if (--lane->busy == 0)
	{
		lane->idle_since = GetCurrentTimestamp();
		dlist_push_tail(&idle_lanes, &lane->idle);
	}
}

/* The milliseconds until a lane is to be closed, or -1. */
long
lanes_idle_timeout(void)
{
	Lane *lane;

	if (dlist_is_empty(&idle_lanes))
		return -1;
	lane = dlist_head_element(Lane, idle, &idle_lanes);
	return TimestampDifferenceMilliseconds(
		GetCurrentTimestamp(), TimestampTzPlusMilliseconds(lane->idle_since, LANE_IDLE_MS));
}

/* Closes an idle lane if its time is up or its descriptors are wanted.  Returns whose it was. */
Destination *
lanes_close_idle(void)
{
	bool due = descriptors_wanted ? !dlist_is_empty(&idle_lanes) : lanes_idle_timeout() == 0;
	Destination *destination;
	Lane *lane;

	descriptors_wanted = false;
	if (!due)
		return NULL;

	lane = dlist_container(Lane, idle, dlist_pop_head_node(&idle_lanes));
	for (int i = 0; i < lane->size; i++)
	{
		dlist_delete(&lane->slots[i].idle);
		curl_easy_cleanup(lane->slots[i].easy);
	}
	curl_share_cleanup(lane->cache);

	destination = lane->destination;
	if (destination->unfilled_lane == lane)
		destination->unfilled_lane = NULL;
	destination->slots -= lane->size;
	descriptors_used -= lane->size;
	pfree(lane);
	return destination;
}
