/*
 * fairness.c
 *		Which waiting request goes next.
 *
 * Destinations are served in rotation, and so are the tenants of one destination.
 * Within a tenant, higher priority goes first, and then the earlier arrival.
 */
#include "postgres.h"

#include "utils/hsearch.h"

#include "dispatcher/internal.h"

typedef struct TenantKey
{
	Oid database;
	Oid server;
	uint64 tenant;
} TenantKey;

/* One tenant's waiting errands for one destination.  It exists only while there are some. */
typedef struct Tenant
{
	TenantKey key;
	pairingheap errands;
	dlist_node in_rotation;
} Tenant;

static HTAB *destinations;
static HTAB *tenants;
static dlist_head rotation = DLIST_STATIC_INIT(rotation);
static int errands_in_flight;
static int errands_waiting;

static HTAB *
create_table(const char *name, Size key_size, Size entry_size)
{
	HASHCTL control = {.keysize = key_size, .entrysize = entry_size};

	return hash_create(name, 64, &control, HASH_ELEM | HASH_BLOBS);
}

void
fairness_init(void)
{
	destinations = create_table("harness destinations", 2 * sizeof(Oid), sizeof(Destination));
	tenants = create_table("harness tenants", sizeof(TenantKey), sizeof(Tenant));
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
		dlist_init(&destination->tenants);
		dlist_init(&destination->idle_slots);
	}
	return destination;
}

static void
forget_if_unused(Destination *destination)
{
	if (destination->slots == 0 && dlist_is_empty(&destination->tenants))
		hash_search(destinations, destination, HASH_REMOVE, NULL);
}

static Tenant *
enter_tenant(Destination *destination, uint64 name_hash)
{
	TenantKey key = {destination->database, destination->server, name_hash};
	bool found;
	Tenant *tenant = hash_search(tenants, &key, HASH_ENTER, &found);

	if (!found)
	{
		tenant->errands = (pairingheap){.ph_compare = compare_urgency};
		if (dlist_is_empty(&destination->tenants))
			dlist_push_tail(&rotation, &destination->in_rotation);
		dlist_push_tail(&destination->tenants, &tenant->in_rotation);
	}
	return tenant;
}

void
fairness_add(Errand *errand)
{
	static uint64 arrivals = 0;

	errand->destination = enter_destination(errand->transfer->database, errand->request.server);

	/* The newest request knows the server's current option. */
	errand->destination->max_in_flight = errand->request.max_in_flight;

	errand->arrival = ++arrivals;
	errand->tenant = enter_tenant(errand->destination, errand->transfer->tenant);
	pairingheap_add(&errand->tenant->errands, &errand->place);
	errands_waiting++;
}

static void
stop_waiting(Errand *errand)
{
	Tenant *tenant = errand->tenant;

	pairingheap_remove(&tenant->errands, &errand->place);
	errand->tenant = NULL;
	errands_waiting--;
	if (!pairingheap_is_empty(&tenant->errands))
		return;

	dlist_delete(&tenant->in_rotation);
	hash_search(tenants, &tenant->key, HASH_REMOVE, NULL);
	if (dlist_is_empty(&errand->destination->tenants))
		dlist_delete(&errand->destination->in_rotation);
}

static Errand *
serve_next(Destination *destination, Slot *slot)
{
	Tenant *tenant = dlist_head_element(Tenant, in_rotation, &destination->tenants);
	Errand *errand = pairingheap_container(Errand, place, pairingheap_first(&tenant->errands));

	dlist_move_tail(&destination->tenants, &tenant->in_rotation);
	dlist_move_tail(&rotation, &destination->in_rotation);
	stop_waiting(errand);

	errand->slot = slot;
	destination->in_flight++;
	errands_in_flight++;
	return errand;
}

/* An errand that may start now, with its slot, or NULL. */
Errand *
fairness_next(void)
{
	dlist_iter iter;

	dlist_foreach(iter, &rotation)
	{
		Destination *destination = dlist_container(Destination, in_rotation, iter.cur);
		Slot *slot;

		if (destination->max_in_flight > 0 && destination->in_flight >= destination->max_in_flight)
			continue;
		slot = lanes_acquire(destination);
		if (slot != NULL)
			return serve_next(destination, slot);
	}
	return NULL;
}

/* An errand that is still waiting, or NULL. */
Errand *
fairness_any_waiting(void)
{
	Destination *destination;
	Tenant *tenant;

	if (dlist_is_empty(&rotation))
		return NULL;
	destination = dlist_head_element(Destination, in_rotation, &rotation);
	tenant = dlist_head_element(Tenant, in_rotation, &destination->tenants);
	return pairingheap_container(Errand, place, pairingheap_first(&tenant->errands));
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
