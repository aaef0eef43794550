/*
 * situation.h
 *		All that deciding may read: a run, and what was looked up for it beforehand.
 */
#ifndef HARNESS_DECIDE_SITUATION_H
#define HARNESS_DECIDE_SITUATION_H

#include "definition/contract.h"
#include "definition/definition.h"
#include "store/record.h"

typedef struct Situation
{
	const Run *run;
	const Contract *contract;
	TimestampTz now;
	const AgentDef *agent; /* NULL if the run has none */
	const char *model;	   /* these two are past any fallbacks taken */
	const char *judge;
	int64 context_tokens; /* the model's window; 0 if unknown */
	bool has_start_guards;
	int64 run_ahead; /* the run of its thread that it must wait for, before it says anything */
	List *unaware;	 /* the ids of earlier runs that await a person, and have not heard its goal */
} Situation;

/* When the run's time will be up, if it goes on as it is; 0 for never. */
extern TimestampTz situation_deadline(const Situation *situation);

/* How many tokens one result may take up in a prompt. */
extern int64 situation_page_tokens(const Situation *situation);

/* The same for one action, whose reply's results share a page. */
extern int64 situation_result_tokens(const Situation *situation, const Call *action);

/* The model that stands in for this one in this run, after any fallbacks. */
extern const char *situation_model(const Run *run, const char *model);

#endif /* HARNESS_DECIDE_SITUATION_H */
