/*
 * batch.c
 *		Opens a batch, and looks up what deciding needs to know of its runs.
 */
#include "postgres.h"

#include "utils/timestamp.h"

#include "apply/apply.h"
#include "budget/budget.h"
#include "gate/guard.h"
#include "shmem/pause.h"
#include "store/history.h"
#include "store/thread.h"
#include "util/ids.h"

Batch *
batch_begin(const List *runs, bool offline)
{
	Batch *batch = palloc0(sizeof(Batch));

	batch->now = GetCurrentTimestamp();
	batch->runs = list_copy(runs);
	batch->offline = offline;
	batch->paused = !offline && pause_is_on();
	foreach_ptr(Run, run, runs)
		apply_loaded(run);
	return batch;
}

void
batch_lock(Batch *batch)
{
	List *accounts = NIL;
	List *threads = NIL;

	foreach_ptr(const Run, run, batch->runs)
	{
		accounts = list_concat(accounts, budget_accounts(run, batch->now));
		if (run->thread_id)
			threads = ids_append(threads, thread_lock_key(run));
	}
	ledger_open(&batch->ledger, accounts, threads);

	/* The wait may have been long, and the order of a thread's runs rests on this time. */
	batch->now = GetCurrentTimestamp();
}

static void
look_at_earlier_turns(Situation *situation)
{
	foreach_ptr(const EarlierTurn, turn, thread_earlier_turns(situation->run))
	{
		if (turn->awaits_person && turn->has_heard)
			continue;
		situation->run_ahead = turn->id;
		if (turn->awaits_person)
			situation->unaware = ids_append(situation->unaware, turn->id);
	}
}

Situation
batch_situation(const Batch *batch, Run *run)
{
	Situation situation = {.run = run, .contract = run->contract, .now = batch->now};

	if (run->agent)
	{
		const ModelDef *model;

		situation.agent = definition_agent_version(run->agent_version);
		situation.model = situation_model(run, situation.agent->model);
		situation.judge = situation_model(run, situation.agent->judge);
		model = definition_model(situation.model);
		situation.context_tokens = model ? model->context_tokens : 0;
	}
	if (run->steps == NIL)
		situation.has_start_guards = guards_for(run, NULL, GUARD_START) != NIL;
	if (run->thread_id && run->started_at == 0)
		situation.run_ahead = thread_run_ahead(run);
	else if (run->thread_id && run->messages != NIL)
		history_refresh(run, batch->now);
	else if (run->thread_id && run->agent && run->steps == NIL && !run_is_stopping(run))
		look_at_earlier_turns(&situation);
	return situation;
}

bool
batch_may_call(const Batch *batch, const Run *run)
{
	return !batch->paused && !run->restored;
}
