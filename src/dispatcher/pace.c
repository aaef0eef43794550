/*
 * pace.c
 *		When a model's server may be sent its next request.
 *
 * Runs that each backed off alone would together keep a server at its limit, so
 * what one request learns holds for all.
 *
 * An account has a pace.  It has no limit until the server refuses it.  Then
 * nothing is sent for as long as the server asks, and after that requests leave
 * evenly spaced.  Their rate falls with each such hold and rises while requests
 * wait, so it stays near the server's own.
 *
 * A model has a health.  It is down when the requests of several runs have failed
 * for a second with nothing served.  It is then sent one request now and then,
 * until one passes.  The others are deferred: they go back to their runs, which
 * can show the wait, free their holds, or turn to a fallback.
 */
#include "postgres.h"

#include <math.h>

#include "utils/hsearch.h"
#include "utils/timestamp.h"

#include "dispatcher/internal.h"
#include "model/trouble.h"

/*
 * If the server names no wait, we choose one.  That wait, and the time between probes, grow
 * the longer the trouble lasts.
 */
#define FIRST_HOLD_MS 250
#define FIRST_PROBE_MS 1000
#define LONGEST_OWN_WAIT_MS 30000
#define WAIT_GROWTH_DIVISOR 8

/*
 * The run that was told to wait longer than this does so.  The others try again sooner, in
 * case the limit has been raised.
 */
#define LONGEST_HOLD_MS (5 * 60 * 1000)

/*
 * Rates are in requests a second.  A gain is added with each request, so the
 * first doubles the rate in a second, and the second adds 3% in that time.
 */
#define LEAST_RATE 1.0
#define SEARCHING_GAIN 0.7
#define CAUTIOUS_GAIN 0.03
#define RATE_KEPT_AFTER_HOLD 0.8

/* A rate that has gone unrefused for so long, and so many requests, is far below the limit. */
#define CALM_MS 15000
#define CALM_REQUESTS 20

/* The dispatcher may wake this late, and then makes up for it. */
#define CATCH_UP_MS 20

/* Some servers refuse a share of all requests whatever their rate, which no pace would mend. */
#define TOLERATED_SHARE_LIMITED 0.2
#define TOLERATED_SHARE_FAILED 0.5
#define TOLERATED_FAILURES 2.5

#define RUNS_TO_BE_DOWN 3
#define FAILING_TO_BE_DOWN_MS 1000

#define UNLIMITED_AFTER_MS 60000
#define FORGOTTEN_AFTER_MS (2 * LONGEST_HOLD_MS)

/* Requests and refusals of about the last second: each fades as it ages. */
typedef struct Tally
{
	double sent;
	double refused;
	TimestampTz faded_at;
} Tally;

/* What a pace and a health begin with. */
typedef struct Entry
{
	uint64 key;
	TimestampTz used_at;
	Tally tally;
	int status;					/* of the last refusal; 0 if it had none */
	TimestampTz troubled_since; /* or 0, if a request has passed since */
} Entry;

typedef struct Pace
{
	Entry entry;
	TimestampTz last_served;
	double rate;		 /* 0 is no limit */
	bool is_first_guess; /* the rate is what was let through before the first hold */
	bool is_searching;	 /* it may be far too low */
	TimestampTz held_until;
	int sent_since_hold;
	TimestampTz next_at;
	TimestampTz wanted_at; /* when a request last had to wait */
} Pace;

typedef struct Health
{
	Entry entry;
	int64 failed_runs[RUNS_TO_BE_DOWN]; /* since it is troubled; 0 where there is none */
	bool is_down;
	TimestampTz probe_at;
} Health;

static HTAB *paces;
static HTAB *healths;

void
pace_init(void)
{
	paces = dispatcher_create_table("harness paces", sizeof(uint64), sizeof(Pace));
	healths = dispatcher_create_table("harness healths", sizeof(uint64), sizeof(Health));
}

static void
forget_unused(HTAB *table, TimestampTz now)
{
	HASH_SEQ_STATUS scan;
	Entry *entry;

	hash_seq_init(&scan, table);
	while ((entry = hash_seq_search(&scan)) != NULL)
	{
		if (TimestampDifferenceExceeds(entry->used_at, now, FORGOTTEN_AFTER_MS))
			hash_search(table, &entry->key, HASH_REMOVE, NULL);
	}
}

static void *
enter(HTAB *table, uint64 key, size_t size, TimestampTz now)
{
	bool found;
	Entry *entry = hash_search(table, &key, HASH_ENTER, &found);

	if (!found || TimestampDifferenceExceeds(entry->used_at, now, FORGOTTEN_AFTER_MS))
		memset(entry, 0, size);
	entry->key = key;
	entry->used_at = now;
	return entry;
}

static Pace *
pace_of(const Errand *errand, TimestampTz now)
{
	Pace *pace = enter(paces, errand->request.pacing.account, sizeof(Pace), now);

	if (TimestampDifferenceExceeds(Max(pace->wanted_at, pace->held_until), now, UNLIMITED_AFTER_MS))
		pace->rate = 0;
	return pace;
}

static Health *
health_of(const Errand *errand, TimestampTz now)
{
	return enter(healths, errand->request.pacing.model, sizeof(Health), now);
}

static void
count(Tally *tally, int sent, int refused, TimestampTz now)
{
	double kept = exp((double) Min(tally->faded_at - now, 0) / USECS_PER_SEC);

	*tally = (Tally){tally->sent * kept + sent, tally->refused * kept + refused, now};
}

static int64
own_wait_ms(const Entry *entry, int64 first_ms, TimestampTz now)
{
	int64 troubled_ms = TimestampDifferenceMilliseconds(entry->troubled_since, now);

	return Min(first_ms + troubled_ms / WAIT_GROWTH_DIVISOR, LONGEST_OWN_WAIT_MS);
}

bool
pace_restricts(const Errand *errand, TimestampTz now)
{
	return errand->request.pacing.account != 0 &&
		   (pace_of(errand, now)->rate > 0 || health_of(errand, now)->is_down);
}

static TimestampTz
next_turn(const Pace *pace, const Health *health)
{
	return Max(pace->next_at, health->is_down ? health->probe_at : 0);
}

PaceVerdict
pace_consider(const Errand *errand, TimestampTz now, TimestampTz *turn)
{
	Pace *pace = pace_of(errand, now);
	const Health *health = health_of(errand, now);

	*turn = next_turn(pace, health);
	if (*turn <= now)
		return PACE_SEND;
	pace->wanted_at = now;
	return health->is_down || TimestampDifferenceExceeds(now, *turn, PACE_PATIENCE_MS) ? PACE_DEFER
																					   : PACE_WAIT;
}

static void
space_out(Pace *pace, TimestampTz now)
{
	pace->sent_since_hold = Min(pace->sent_since_hold + 1, CALM_REQUESTS);
	pace->is_searching |= pace->sent_since_hold == CALM_REQUESTS &&
						  TimestampDifferenceExceeds(pace->held_until, now, CALM_MS);

	/* Raise the rate only while requests wait for it.  Otherwise it would rise untested. */
	if (!TimestampDifferenceExceeds(pace->wanted_at, now, (int) (2000 / LEAST_RATE)))
		pace->rate += pace->is_searching ? SEARCHING_GAIN : CAUTIOUS_GAIN;
	pace->next_at = Max(pace->next_at, TimestampTzPlusMilliseconds(now, -CATCH_UP_MS)) +
					(int64) (USECS_PER_SEC / pace->rate);
}

void
pace_note_start(const Errand *errand)
{
	static TimestampTz swept_at;
	TimestampTz now = errand->started_at;
	Pace *pace;
	Health *health;

	if (errand->request.pacing.account == 0)
		return;
	if (TimestampDifferenceExceeds(swept_at, now, FORGOTTEN_AFTER_MS))
	{
		forget_unused(paces, now);
		forget_unused(healths, now);
		swept_at = now;
	}

	pace = pace_of(errand, now);
	health = health_of(errand, now);
	count(&pace->entry.tally, 1, 0, now);
	count(&health->entry.tally, 1, 0, now);
	if (health->is_down)
		health->probe_at =
			TimestampTzPlusMilliseconds(now, own_wait_ms(&health->entry, FIRST_PROBE_MS, now));
	else if (pace->rate > 0)
		space_out(pace, now);
}

static void
hold(Pace *pace, int64 wait_ms, TimestampTz now)
{
	pace->held_until =
		Max(pace->held_until, TimestampTzPlusMilliseconds(now, Min(wait_ms, LONGEST_HOLD_MS)));
	pace->next_at = Max(pace->next_at, pace->held_until);
}

static bool
is_tolerable(const Tally *tally, Trouble trouble)
{
	if (trouble == TROUBLE_RATE_LIMIT)
		return tally->refused < TOLERATED_SHARE_LIMITED * tally->sent;
	return tally->refused < Max(TOLERATED_SHARE_FAILED * tally->sent, TOLERATED_FAILURES);
}

static void
slow_down(Pace *pace, TimestampTz now)
{
	const Tally *tally = &pace->entry.tally;

	pace->is_first_guess = pace->rate == 0;

	/* If nothing has passed since the last hold, this one says little of the limit. */
	pace->is_searching = pace->is_first_guess || pace->entry.troubled_since != 0;
	if (pace->is_first_guess)
		pace->rate = tally->sent - tally->refused;
	else if (pace->sent_since_hold > 1)
		pace->rate *= RATE_KEPT_AFTER_HOLD;
	pace->rate = Max(pace->rate, LEAST_RATE);

	if (pace->entry.troubled_since == 0)
		pace->entry.troubled_since = now;
	pace->entry.tally = (Tally){0};
	pace->sent_since_hold = 0;
	hold(pace, own_wait_ms(&pace->entry, FIRST_HOLD_MS, now), now);
}

static void
note_refusal(Pace *pace, const Errand *errand, Trouble trouble, int64 stated_ms, TimestampTz now)
{
	/*
	 * A request that left before the last hold ended was sent at the old rate, which has
	 * already been lowered.
	 */
	if (errand->started_at < pace->held_until)
	{
		if (pace->is_first_guess)
			pace->rate = Max(pace->rate - 1, LEAST_RATE);
	}
	else
	{
		count(&pace->entry.tally, 0, 1, now);
		if (stated_ms > 0 || !is_tolerable(&pace->entry.tally, trouble))
			slow_down(pace, now);
	}
	if (stated_ms > 0)
		hold(pace, stated_ms, now);
}

/* One run's request may be what breaks the server, so it takes several to call it down. */
static void
note_failure(Health *health, int64 run_id, TimestampTz now)
{
	Entry *entry = &health->entry;
	int place = 0;

	count(&entry->tally, 0, 1, now);
	if (entry->troubled_since == 0)
		entry->troubled_since = now;
	while (place < RUNS_TO_BE_DOWN - 1 && health->failed_runs[place] != 0 &&
		   health->failed_runs[place] != run_id)
		place++;
	health->failed_runs[place] = run_id;

	if (!health->is_down && health->failed_runs[RUNS_TO_BE_DOWN - 1] != 0 &&
		entry->tally.refused >= TOLERATED_SHARE_FAILED * entry->tally.sent &&
		TimestampDifferenceExceeds(entry->troubled_since, now, FAILING_TO_BE_DOWN_MS))
	{
		health->is_down = true;
		health->probe_at = TimestampTzPlusMilliseconds(now, FIRST_PROBE_MS);
	}
}

/*
 * Any reply but an outage shows that the server is up.  That includes a refusal: if the
 * requests are at fault, their runs should learn so at once instead of being deferred.
 */
static void
note_sign_of_life(Health *health)
{
	health->entry.troubled_since = 0;
	health->is_down = false;
	memset(health->failed_runs, 0, sizeof(health->failed_runs));
}

void
pace_note_reply(const Errand *errand, HttpReply *reply)
{
	uint64 address = errand->request.pacing.address;
	TimestampTz now = GetCurrentTimestamp();
	Pace *pace;
	Health *health;
	Trouble trouble;
	bool is_answer;

	if (address == 0)
		return;
	pace = pace_of(errand, now);
	health = health_of(errand, now);
	trouble = trouble_at_a_glance(reply, &is_answer);
	if (is_answer)
	{
		served_add(address);
		pace->last_served = Max(pace->last_served, errand->started_at);
		pace->entry.troubled_since = 0;
	}
	reply->has_served = served_ever(address);
	reply->last_served = pace->last_served;

	if (trouble == TROUBLE_POSSIBLE && !reply->has_served)
		return;
	if (trouble != TROUBLE_NONE)
	{
		pace->entry.status = trouble == TROUBLE_RATE_LIMIT ? 429 : reply->status;
		note_refusal(pace, errand, trouble, trouble_stated_wait_ms(reply), now);
	}
	if (trouble == TROUBLE_OUTAGE || trouble == TROUBLE_POSSIBLE)
	{
		health->entry.status = reply->status;
		note_failure(health, errand->transfer->run_id, now);
	}
	else
		note_sign_of_life(health);
}

/* The server's own words were to another run, perhaps another tenant's, so they are not quoted. */
void
pace_write_deferral(const Errand *errand, HttpReply *reply)
{
	TimestampTz now = GetCurrentTimestamp();
	const Pace *pace = pace_of(errand, now);
	const Health *health = health_of(errand, now);
	int status = health->is_down ? health->entry.status : pace->entry.status;
	long wait_ms = TimestampDifferenceMilliseconds(now, next_turn(pace, health));

	*reply = (HttpReply){
		.outcome = HTTP_DEFERRED,
		.error = status >= 400 ? psprintf("the server answers other requests with HTTP %d", status)
							   : "the server gives other requests no answer",
		.status = status,
		.headers = list_make1(psprintf("retry-after-ms: %ld", wait_ms)),
		.body = "",
		.has_served = true,
		.last_served = pace->last_served};
}
