/*
 * follow.c
 *		follow(), which gives a client the events of runs and their text as it arrives.
 *
 * The server keeps nothing for a client.  At any moment a run has one text to
 * show: its answer, or the live text of the call that may become that, or none.
 * A cursor has the length and a hash of what the client holds.  If the run's text
 * begins with that, the client is sent the rest; if not, it is told to start anew.
 * So whatever was lost in between, the client ends with the answer.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "funcapi.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"
#include "utils/wait_event.h"

#include "api/access.h"
#include "api/arguments.h"
#include "api/follow_memory.h"
#include "engine/run_lock.h"
#include "exchange/exchange.h"
#include "model/stream.h"
#include "shmem/durable.h"
#include "shmem/wake.h"
#include "store/run.h"
#include "util/compat.h"
#include "util/text.h"

/* Nothing wakes a follower on a standby, or after COMMIT PREPARED, so it also polls. */
#define POLL_MS 500

/* Limited because each row's cursor may have a part for every run. */
#define MAX_RUNS 1000

/* Checking for news costs time for each run, so pause 1 ms between checks for this many runs. */
#define RUNS_PER_MS 40

PG_FUNCTION_INFO_V1(harness_follow);
PG_FUNCTION_INFO_V1(harness_follow_many);

typedef struct Followed
{
	int64 run_id;
	KnownRun *known;
	Position position;
	const char *cursor; /* its part of the cursor; NULL while it is at the start */
} Followed;

typedef struct Follower
{
	List *runs; /* of Followed, by id */
	bool own_cursors;
	uint64 channels;
	ReturnSetInfo *result;
	bool has_rows;
	bool has_recorded_rows; /* some come from the record, not from live text */
} Follower;

static int
compare_ids(const void *a, const void *b)
{
	const Followed *left = lfirst((const ListCell *) a);
	const Followed *right = lfirst((const ListCell *) b);

	return (left->run_id > right->run_id) - (left->run_id < right->run_id);
}

static Followed *
find_run(const Follower *follower, int64 run_id)
{
	ListCell key = {.ptr_value = &(Followed){.run_id = run_id}};
	const ListCell *found = NULL;

	if (follower->runs != NIL)
		found = bsearch(&key, list_head(follower->runs), list_length(follower->runs),
						sizeof(ListCell), compare_ids);
	return found ? lfirst(found) : NULL;
}

/* A part is RUN-EVENT-LENGTH-HASH.  Those of other runs are passed over. */
static void
read_cursor(Follower *follower, const char *cursor)
{
	foreach_ptr(const char, part, cursor && *cursor ? names_split(cursor, ',') : NIL)
	{
		List *fields = names_split(part, '-');
		uint64 numbers[4];
		Followed *run;

		if (list_length(fields) != lengthof(numbers) || part[strspn(part, "0123456789-")] != '\0')
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid cursor \"%s\"", text_clip(part, NAMEDATALEN)),
				errhint(
					"Pass the \"cursor\" of the last row that harness.follow() returned, or null to begin."));
		for (size_t i = 0; i < lengthof(numbers); i++)
			numbers[i] = strtou64(list_nth(fields, (int) i), NULL, 10);

		run = find_run(follower, (int64) numbers[0]);
		if (run != NULL)
		{
			run->position = (Position){(int64) numbers[1], numbers[2], numbers[3]};
			run->cursor = part;
		}
	}
}

/* The run's position must already be the one after this row. */
static void
add_row(Follower *follower, Followed *run, const char *type, const Json *data)
{
	const Position *position = &run->position;
	StringInfoData cursor;
	Datum values[4];
	bool nulls[4] = {0};

	run->cursor =
		psprintf(INT64_FORMAT "-" INT64_FORMAT "-" UINT64_FORMAT "-" UINT64_FORMAT, run->run_id,
				 position->event_id, position->text_length, position->text_hash);
	initStringInfo(&cursor);
	foreach_ptr(const Followed, each, follower->own_cursors ? list_make1(run) : follower->runs)
	{
		if (each->cursor != NULL)
			appendStringInfo(&cursor, "%s%s", cursor.len > 0 ? "," : "", each->cursor);
	}

	values[0] = Int64GetDatum(run->run_id);
	values[1] = CStringGetTextDatum(cursor.data);
	values[2] = CStringGetTextDatum(type);
	values[3] = PointerGetDatum(json_to_jsonb(data));
	tuplestore_putvalues(follower->result->setResult, follower->result->setDesc, values, nulls);
	pfree(DatumGetPointer(values[1]));
	pfree(cursor.data);
	follower->has_rows = true;
}

static uint64
hash_of(const char *text, uint64 length)
{
	return hash_bytes_extended((const unsigned char *) text, (int) length, 0);
}

/* Withdraws what the client holds, unless the text begins with it. */
static void
reset_unless_prefix(Follower *follower, Followed *run, const char *text)
{
	Position *position = &run->position;

	/* The cursor comes from the client, so check that its length does not split a character. */
	if (position->text_length == 0 ||
		(position->text_length <= strlen(text) &&
		 position->text_hash == hash_of(text, position->text_length) &&
		 pg_verifymbstr(text, (int) position->text_length, true)))
		return;
	position->text_length = position->text_hash = 0;
	add_row(follower, run, "text.reset", json_new_object());
}

static void
send_text(Follower *follower, Followed *run, const char *text)
{
	Position *position = &run->position;
	const char *rest;

	reset_unless_prefix(follower, run, text);
	rest = text + position->text_length;
	if (*rest == '\0')
		return;
	position->text_length = strlen(text);
	position->text_hash = hash_of(text, position->text_length);
	add_row(follower, run, "text.delta", json_set_string(json_new_object(), "text", rest));
}

/* NULL if the transfer is gone: the record is then about to say what became of it. */
static const char *
live_text(const KnownRun *known)
{
	const char *text = known->ticket != 0 ? exchange_read_text(known->ticket) : "";

	return text ? model_showable_text(text, known->tools) : NULL;
}

/* A transfer's text only grows, so its length says whether there is more. */
static void
send_live_text(Follower *follower, Followed *run)
{
	KnownRun *known = run->known;
	size_t length = exchange_text_length(known->ticket);
	const char *text;

	if (length == known->live_length &&
		memcmp(&known->caught_up, &run->position, sizeof(Position)) == 0)
		return;
	text = live_text(known);
	if (text == NULL)
		return;
	send_text(follower, run, text);
	known->live_length = length;
	known->caught_up = run->position;
}

static const char *
final_text(const Run *record)
{
	return run_answer(record) ? run_answer(record) : "";
}

static const Run *
peek(int64 run_id)
{
	const Run *record = store_peek(run_id);

	if (record == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("run " INT64_FORMAT " was removed", run_id));
	return record;
}

/* After these events, the text that came before them is not the answer. */
static bool
withdraws_text(const Event *event)
{
	return names_contain(list_make5("model.retrying", "model.waiting", "action.intended",
									"run.failed", "run.cancelled"),
						 event->type);
}

/*
 * Each read has a snapshot of its own, so their order matters.  The run is read after its
 * ticket; otherwise a run that ended in between would seem to have neither live text nor an
 * answer.  The events are read last, so that an ended run has them all.
 */
static void
read_record(Follower *follower, Followed *run, TimestampTz now)
{
	KnownRun *known = run->known;
	const Run *record;
	const char *text;
	List *events;

	known->trusted_until = 0;
	known->live_length = SIZE_MAX;
	known->changes = wake_record_changes(run->run_id);
	known->ticket = store_acting_ticket(run->run_id);
	record = peek(run->run_id);
	known->has_ended = run_has_ended(record);
	events = store_events_after(run->run_id, run->position.event_id);
	text = known->has_ended ? final_text(record) : live_text(known);

	foreach_ptr(const Event, event, events)
	{
		/* A client may stop at the last event, so the answer comes first. */
		if (strcmp(event->type, "run.completed") == 0)
		{
			text = final_text(peek(run->run_id));
			send_text(follower, run, text);
		}
		else if (withdraws_text(event))
			reset_unless_prefix(follower, run, "");
		run->position.event_id = event->id;
		add_row(follower, run, event->type, event->data);

		/* The text was read before this event, so the event may have withdrawn it. */
		if (withdraws_text(event) && !known->has_ended)
			text = NULL;
	}
	if (text != NULL)
		send_text(follower, run, text);
	follower->has_recorded_rows |= events != NIL || known->has_ended;

	/* Events may be newer than the ticket, so the reading is trusted only if it found none. */
	known->last_event_id = run->position.event_id;
	if (events == NIL && !known->has_ended)
		known->trusted_until = TimestampTzPlusMilliseconds(now, POLL_MS);
}

/* Returns when a record must next be read, or DT_NOEND if all the runs have ended. */
static TimestampTz
look(Follower *follower)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz next = DT_NOEND;

	foreach_ptr(Followed, run, follower->runs)
	{
		const KnownRun *known = run->known;

		if (now >= known->trusted_until || known->changes != wake_record_changes(run->run_id) ||
			run->position.event_id < known->last_event_id)
			read_record(follower, run, now);
		else
			send_live_text(follower, run);
		if (!known->has_ended)
			next = Min(next, known->trusted_until);
	}
	return next;
}

/*
 * Pauses between checks.  A client of many busy runs would otherwise call as fast as it can,
 * and get only a row or two each time.
 */
static void
keep_pace(const Follower *follower, TimestampTz deadline)
{
	static TimestampTz looked_at;
	int pace_ms = list_length(follower->runs) / RUNS_PER_MS;
	long pause_ms = TimestampDifferenceMilliseconds(
		GetCurrentTimestamp(), Min(deadline, TimestampTzPlusMilliseconds(looked_at, pace_ms)));

	if (pause_ms > 0)
		(void) WaitLatch(NULL, WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, Min(pause_ms, pace_ms),
						 PG_WAIT_EXTENSION);
	looked_at = GetCurrentTimestamp();
}

static void
check_committed(const Follower *follower)
{
	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()))
		return;
	foreach_ptr(const Followed, run, follower->runs)
	{
		if (!run->known->has_ended &&
			(store_written_here(run->run_id) || run_is_locked_here(run->run_id)))
			ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
					errmsg("cannot wait for run " INT64_FORMAT
						   ", which this transaction has not committed",
						   run->run_id),
					errdetail("The workers cannot see it until the transaction commits."),
					errhint("Commit first."));
	}
}

static void
await_rows(Follower *follower, TimestampTz deadline)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "harness follow", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	for (bool is_first = true;; is_first = false)
	{
		TimestampTz next_poll;
		TimestampTz now;

		keep_pace(follower, deadline);
		wake_prepare_to_follow(follower->channels);
		now = GetCurrentTimestamp();
		next_poll = look(follower);
		if (next_poll == DT_NOEND || follower->has_rows || now >= deadline)
			break;
		if (is_first)
			check_committed(follower);
		wake_follow(follower->channels,
					TimestampDifferenceMilliseconds(now, Min(deadline, next_poll)));
		MemoryContextReset(scratch);
	}
	ConditionVariableCancelSleep();
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static int
compare_datums(const void *a, const void *b)
{
	int64 left = DatumGetInt64(*(const Datum *) a);
	int64 right = DatumGetInt64(*(const Datum *) b);

	return (left > right) - (left < right);
}

static void
add_runs(Follower *follower, Datum *run_ids, int count)
{
	follow_memory_tidy();
	qsort(run_ids, count, sizeof(Datum), compare_datums);
	for (int i = 0; i < count; i++)
	{
		Followed *run;

		if (i > 0 && compare_datums(&run_ids[i - 1], &run_ids[i]) == 0)
			continue;
		run = palloc0(sizeof(Followed));
		run->run_id = DatumGetInt64(run_ids[i]);
		run->known = follow_memory_run(run->run_id);
		follower->runs = lappend(follower->runs, run);
		follower->channels |= wake_channel(run->run_id);
	}
}

static Datum
follow(FunctionCallInfo fcinfo, Datum *run_ids, int count, bool own_cursors)
{
	TimestampTz deadline =
		argument_time_after(required_datum(fcinfo, 2, "timeout"), GetCurrentTimestamp());
	Follower follower = {.result = (ReturnSetInfo *) fcinfo->resultinfo,
						 .own_cursors = own_cursors};

	access_refuse_inside_run("follow a run");
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot follow a run above isolation level READ COMMITTED"),
				errdetail("The transaction's snapshot would hide what the run does."));
	add_runs(&follower, run_ids, count);
	read_cursor(&follower, optional_text(fcinfo, 1));

	InitMaterializedSRF(fcinfo, 0);
	await_rows(&follower, deadline);

	/*
	 * Wait until these events are durable.  If a crash lost them, new events would reuse their
	 * ids, and the client's cursor would skip those.
	 */
	if (follower.has_rows && follower.has_recorded_rows && !RecoveryInProgress())
		durable_wait_for_all();
	return (Datum) 0;
}

Datum
harness_follow(PG_FUNCTION_ARGS)
{
	Datum run_id = required_datum(fcinfo, 0, "run");

	return follow(fcinfo, &run_id, 1, true);
}

Datum
harness_follow_many(PG_FUNCTION_ARGS)
{
	Datum array = required_datum(fcinfo, 0, "runs");
	Datum *run_ids;
	int count;

	deconstruct_array(DatumGetArrayTypeP(array), INT8OID, sizeof(int64), FLOAT8PASSBYVAL,
					  TYPALIGN_DOUBLE, &run_ids, NULL, &count);
	if (count > MAX_RUNS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot follow more than %d runs at once", MAX_RUNS));
	return follow(fcinfo, run_ids, count, DatumGetBool(required_datum(fcinfo, 3, "own_cursors")));
}
