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
#include "storage/condition_variable.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/arguments.h"
#include "engine/run_lock.h"
#include "exchange/exchange.h"
#include "model/stream.h"
#include "shmem/durable.h"
#include "shmem/wake.h"
#include "store/run.h"
#include "util/compat.h"
#include "util/text.h"

/* A standby hears of no commit, and nobody hears of a prepared one. */
#define POLL_MS 500

/* Each row's cursor has a part for each run. */
#define MAX_RUNS 1000

PG_FUNCTION_INFO_V1(harness_follow);
PG_FUNCTION_INFO_V1(harness_follow_many);

/* What a client has had of one run. */
typedef struct Position
{
	int64 event_id;
	uint64 text_length;
	uint64 text_hash;
} Position;

typedef struct Followed
{
	int64 run_id;
	Position position;
	const char *cursor; /* its part of the cursor; NULL while it is at the start */
	List *tools;		/* their names */

	/* As of the last reading of its record. */
	uint32 changes;
	bool has_ended;
	int64 ticket;
} Followed;

typedef struct Follower
{
	List *runs; /* of Followed */
	uint64 channels;
	ReturnSetInfo *result;
	bool has_rows;
	bool has_recorded_rows; /* some come from the record, not from live text */
} Follower;

static Followed *
find_run(const Follower *follower, int64 run_id)
{
	foreach_ptr(Followed, run, follower->runs)
	{
		if (run->run_id == run_id)
			return run;
	}
	return NULL;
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
	foreach_ptr(const Followed, each, follower->runs)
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

	/* A cursor is the client's word, and must not cut a character in two. */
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
live_text(const Followed *run)
{
	const char *text = run->ticket != 0 ? exchange_read_text(run->ticket) : "";

	return text ? model_showable_text(text, run->tools) : NULL;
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
 * Each statement has a snapshot of its own.  The run is read after its ticket,
 * or one that ended in between would seem to have neither live text nor an
 * answer; and its events are read last, so that an ended run has them all.
 */
static void
read_record(Follower *follower, Followed *run)
{
	const Run *record;
	const char *text;
	List *events;

	run->changes = wake_record_changes(run->run_id);
	run->ticket = store_acting_ticket(run->run_id);
	record = peek(run->run_id);
	run->has_ended = run_has_ended(record);
	events = store_events_after(run->run_id, run->position.event_id);
	text = run->has_ended ? final_text(record) : live_text(run);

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

		/* Text that was read before such an event may be the very text that it withdraws. */
		if (withdraws_text(event) && !run->has_ended)
			text = NULL;
	}
	if (text != NULL)
		send_text(follower, run, text);
	follower->has_recorded_rows |= events != NIL || run->has_ended;
}

/* Returns whether any of the runs has yet to end. */
static bool
look(Follower *follower, bool reads_all)
{
	bool any_live = false;

	foreach_ptr(Followed, run, follower->runs)
	{
		const char *text;

		if (reads_all || run->changes != wake_record_changes(run->run_id))
			read_record(follower, run);
		else if (run->ticket != 0 && (text = live_text(run)) != NULL)
			send_text(follower, run, text);
		any_live |= !run->has_ended;
	}
	return any_live;
}

static void
check_committed(const Follower *follower)
{
	foreach_ptr(const Followed, run, follower->runs)
	{
		if (!run->has_ended && (store_written_here(run->run_id) || run_is_locked_here(run->run_id)))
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
	TimestampTz next_poll = 0;

	for (bool is_first = true;; is_first = false)
	{
		TimestampTz now = GetCurrentTimestamp();
		bool polls = now >= next_poll;

		if (polls)
			next_poll = TimestampTzPlusMilliseconds(now, POLL_MS);
		wake_prepare_to_follow(follower->channels);
		if (!look(follower, polls) || follower->has_rows || now >= deadline)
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

static void
add_run(Follower *follower, int64 run_id)
{
	const Run *record = access_read_run(run_id);
	Followed *run = palloc0(sizeof(Followed));

	run->run_id = run_id;
	run->tools = record->tool_versions ? record->tool_versions->keys : NIL;
	follower->runs = lappend(follower->runs, run);
	follower->channels |= wake_channel(run_id);
}

static Datum
follow(FunctionCallInfo fcinfo, const Datum *run_ids, int count)
{
	TimestampTz deadline =
		argument_time_after(required_datum(fcinfo, 2, "timeout"), GetCurrentTimestamp());
	Follower follower = {.result = (ReturnSetInfo *) fcinfo->resultinfo};

	access_refuse_inside_run("follow a run");
	if (IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot follow a run above isolation level READ COMMITTED"),
				errdetail("The transaction's snapshot would hide what the run does."));
	for (int i = 0; i < count; i++)
	{
		if (find_run(&follower, DatumGetInt64(run_ids[i])) == NULL)
			add_run(&follower, DatumGetInt64(run_ids[i]));
	}
	read_cursor(&follower, optional_text(fcinfo, 1));

	InitMaterializedSRF(fcinfo, 0);
	await_rows(&follower, deadline);

	/* If a crash took these events back, others would get their ids, behind the client's cursor. */
	if (follower.has_rows && follower.has_recorded_rows && !RecoveryInProgress())
		durable_wait_for_all();
	return (Datum) 0;
}

Datum
harness_follow(PG_FUNCTION_ARGS)
{
	Datum run_id = required_datum(fcinfo, 0, "run");

	return follow(fcinfo, &run_id, 1);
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
	return follow(fcinfo, run_ids, count);
}
