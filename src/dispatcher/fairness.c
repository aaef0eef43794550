/*
 * fairness.c
 *		Which waiting request goes next.
 *
 * Requests wait in lines.  A destination has one common line, and one for each
 * pace that restricts its requests, so that those hold up no others.  Lines are
 * served in rotation, and so are the tenants of one line.  Within a tenant,
 * higher priority goes first, and then the earlier arrival.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "dispatcher/internal.h"

#define NO_PACE 0

typedef struct LineKey
{
	Oid database;
	Oid server;
	uint64 pace;
} LineKey;

/* A line, like a tenant, exists only while errands wait in it. */
typedef struct Line
{
	LineKey key;
	Destination *destination;
	dlist_head tenants; /* the first goes next */
	dlist_node in_rotation;
} Line;

typedef struct TenantKey
{
	LineKey line;
	uint64 tenant;
} TenantKey;

/* One tenant's errands in one line. */
typedef struct Tenant
{
	TenantKey key;
	Line *line;
	pairingheap errands;
	dlist_node in_rotation;
} Tenant;

static HTAB *destinations;
static HTAB *lines;
static HTAB *tenants;
static dlist_head rotation = DLIST_STATIC_INIT(rotation);
static dlist_head paced = DLIST_STATIC_INIT(paced); /* errands, the first to be deferred first */
static TimestampTz soonest_turn = DT_NOEND;			/* of the lines that wait for their pace */
static int errands_in_flight;
static int errands_waiting;

void
fairness_init(void)
{
	destinations =
		dispatcher_create_table("harness destinations", 2 * sizeof(Oid), sizeof(Destination));
	lines = dispatcher_create_table("harness lines", sizeof(LineKey), sizeof(Line));
	tenants = dispatcher_create_table("harness tenants", sizeof(TenantKey), sizeof(Tenant));
}

static int
compare_urgency(const pairingheap_node *left, const pairingheap_node *right, void *arg)
{
	const Errand *a = pairingheap_const_container(Errand, place, left);
	const Errand *b = pairingheap_const_container(Errand, place, right);

	if (a->transfer->priority != b->transfer->priority)
		return a->transfer->priority > b->transfer->priority ? 1 : -1;
	return a->arrival < b->arrival ? 1 : -1;
}

static Destination *
enter_destination(Oid database, Oid server)
{
	Oid key[] = {database, server};
	bool found;
	Destination *destination = hash_search(destinations, key, HASH_ENTER, &found);

	if (!found)
	{
		*destination = (Destination){.database = database, .server = server};

		dlist_init(&destination->idle_slots);
	}
	return destination;
}

static void
forget_if_unused(Destination *destination)
{
	if (destination->slots == 0 && destination->lines == 0)
		hash_search(destinations, destination, HASH_REMOVE, NULL);
}

static Line *
enter_line(Destination *destination, uint64 pace)
{
	LineKey key = {destination->database, destination->server, pace};
	bool found;
	Line *line = hash_search(lines, &key, HASH_ENTER, &found);

	if (!found)
	{
		line->destination = destination;
		dlist_init(&line->tenants);
		dlist_push_tail(&rotation, &line->in_rotation);
		destination->lines++;
	}
	return line;
}

static Tenant *
enter_tenant(Line *line, uint64 name_hash)
{
	TenantKey key = {line->key, name_hash};
	bool found;
	Tenant *tenant = hash_search(tenants, &key, HASH_ENTER, &found);

	if (!found)
	{
		tenant->line = line;
		tenant->errands = (pairingheap){.ph_compare = compare_urgency};
		dlist_push_tail(&line->tenants, &tenant->in_rotation);
	}
	return tenant;
}

static void
start_waiting(Errand *errand, uint64 pace)
{
	errand->tenant = enter_tenant(enter_line(errand->destination, pace), errand->transfer->tenant);
	pairingheap_add(&errand->tenant->errands, &errand->place);
	errands_waiting++;
	if (pace == NO_PACE)
		return;
	errand->defer_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), PACE_PATIENCE_MS);
	dlist_push_tail(&paced, &errand->among_paced);
}

void
fairness_add(Errand *errand)
{
	static uint64 arrivals = 0;

	errand->destination = enter_destination(errand->transfer->database, errand->request.server);

	/* The newest request knows the server's current option. */
	errand->destination->max_in_flight = errand->request.max_in_flight;

	errand->arrival = ++arrivals;
	start_waiting(errand, NO_PACE);
}

static void
stop_waiting(Errand *errand)
{
	Tenant *tenant = errand->tenant;
	Line *line = tenant->line;

	if (line->key.pace != NO_PACE)
		dlist_delete(&errand->among_paced);
	pairingheap_remove(&tenant->errands, &errand->place);
	errand->tenant = NULL;
	errands_waiting--;
	if (!pairingheap_is_empty(&tenant->errands))
		return;

	dlist_delete(&tenant->in_rotation);
	hash_search(tenants, &tenant->key, HASH_REMOVE, NULL);
	if (!dlist_is_empty(&line->tenants))
		return;

	line->destination->lines--;
	dlist_delete(&line->in_rotation);
	hash_search(lines, &line->key, HASH_REMOVE, NULL);
}

static void
join_paced_line(Errand *errand)
{
	stop_waiting(errand);
	start_waiting(errand, errand->request.pacing.account);
}

static Errand *
first_in(Line *line)
{
	Tenant *tenant = dlist_head_element(Tenant, in_rotation, &line->tenants);

	return pairingheap_container(Errand, place, pairingheap_first(&tenant->errands));
}

/* Gives the first errand of a line its slot, if there is one. */
static bool
serve(Errand *errand, TimestampTz now)
{
	Destination *destination = errand->destination;
	Line *line = errand->tenant->line;

	if (destination->max_in_flight > 0 && destination->in_flight >= destination->max_in_flight)
		return false;
	errand->slot = lanes_acquire(destination, errand->request.is_unrepeatable);
	if (errand->slot == NULL)
		return false;

	dlist_move_tail(&line->tenants, &errand->tenant->in_rotation);
	dlist_move_tail(&rotation, &line->in_rotation);
	stop_waiting(errand);

	errand->started_at = now;
	pace_note_start(errand);
	destination->in_flight++;
	errands_in_flight++;
	return true;
}

/* An errand that has waited too long for its pace, or NULL. */
static Errand *
next_overdue(TimestampTz now)
{
	while (!dlist_is_empty(&paced))
	{
		Errand *errand = dlist_head_element(Errand, among_paced, &paced);
		TimestampTz turn;

		if (errand->defer_at > now)
			break;
		if (pace_consider(errand, now, &turn) != PACE_SEND)
			return errand;

		/* Its pace would let it go, so it is only waiting for a slot.  Restart its timer. */
		join_paced_line(errand);
	}
	return NULL;
}

/*
 * Returns an errand that has just been given its slot, one that is to be deferred, or one that
 * must move from the common line to a paced one.  NULL if all must go on waiting.
 */
static Errand *
next_to_move(TimestampTz now)
{
	dlist_iter iter;

	soonest_turn = DT_NOEND;
	dlist_foreach(iter, &rotation)
	{
		Line *line = dlist_container(Line, in_rotation, iter.cur);
		Errand *errand = first_in(line);
		PaceVerdict verdict = PACE_SEND;
		TimestampTz turn = DT_NOEND;

		if (line->key.pace != NO_PACE)
			verdict = pace_consider(errand, now, &turn);
		else if (pace_restricts(errand, now))
			return errand;

		if (verdict == PACE_WAIT)
			soonest_turn = Min(soonest_turn, turn);
		else if (verdict == PACE_DEFER || serve(errand, now))
			return errand;
	}
	return NULL;
}

/*
 * Returns the next errand to act on, or NULL.  If it has a slot, it may start now.  If not, it
 * is to be deferred.
 */
Errand *
fairness_next(void)
{
	TimestampTz now = GetCurrentTimestamp();
	Errand *errand;

	while ((errand = next_to_move(now)) != NULL)
	{
		if (errand->slot != NULL || errand->tenant->line->key.pace != NO_PACE)
			return errand;
		join_paced_line(errand);
	}
	return next_overdue(now);
}

/* The milliseconds until fairness_next() may have an errand though nothing has happened, or -1. */
long
fairness_timeout(void)
{
	TimestampTz defer_at;

	if (dlist_is_empty(&paced))
		return -1;
	defer_at = dlist_head_element(Errand, among_paced, &paced)->defer_at;
	return TimestampDifferenceMilliseconds(GetCurrentTimestamp(), Min(soonest_turn, defer_at));
}

/* An errand that is still waiting, or NULL. */
Errand *
fairness_any_waiting(void)
{
	return dlist_is_empty(&rotation) ? NULL
									 : first_in(dlist_head_element(Line, in_rotation, &rotation));
}

/* For an errand that ends, whether or not it was started. */
void
fairness_remove(Errand *errand)
{
	if (errand->slot == NULL)
		stop_waiting(errand);
	else
	{
		lanes_release(errand->slot);
		errand->destination->in_flight--;
		errands_in_flight--;
	}
	forget_if_unused(errand->destination);
}

/* Closes one lane at a time, since that can take a while with TLS.  True if it did. */
bool
fairness_close_idle(void)
{
	Destination *destination = lanes_close_idle();

	if (destination != NULL)
		forget_if_unused(destination);
	return destination != NULL;
}

void
fairness_count(int *in_flight, int *waiting)
{
	*in_flight = errands_in_flight;
	*waiting = errands_waiting;
}
