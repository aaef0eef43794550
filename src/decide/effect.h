/*
 * effect.h
 *		What a run answers for: the writes of its own, of its children and of the run it continues.
 *
 * An effect is JSON, since it travels between runs.  It holds all that its
 * compensation needs, as it was registered before the action.
 */
#ifndef HARNESS_DECIDE_EFFECT_H
#define HARNESS_DECIDE_EFFECT_H

#include "store/record.h"

/*
 * What deciding needs to know of an effect.  Any decision may list all of a run's effects, so
 * the costly JSON form is built only on demand, by effect_json().
 */
typedef struct Effect
{
	int64 action_id;
	int64 write_number;
	int64 step_id; /* in this run; 0 if it belongs to none */
	const char *tool;
	const char *compensate;	  /* NULL if it cannot be undone */
	const Call *compensation; /* the run's latest attempt at that, or NULL */
	bool inherited;

	const Run *run;
	const Call *call;	  /* the action, or the call of the child that reported it */
	const Json *reported; /* NULL if the action is the run's own */
} Effect;

/* Those that still stand, in the order in which they were written. */
extern List *effects_standing(const Run *run);

extern const Json *effect_json(const Effect *effect);

/* Can it be undone, with nobody having said that it should stand? */
extern bool effect_is_undoable(const Effect *effect);

/* Did the user confirm it, or the call of the child that made it? */
extern bool effect_is_confirmed(const Effect *effect);

/* For a parent or a continuing run. */
extern Json *effects_export(const Run *run);

/* Its arguments without the bound ones, which no model is to see. */
extern const Json *effect_shown_arguments(const Json *effect);

/* For a model, and for a person, who is shown the bound arguments too. */
extern char *effect_describe(const Json *effect);
extern char *effect_describe_whole(const Json *effect);

/* For an entry of an undo's "not_undone". */
extern char *effect_describe_lasting(const Json *entry);

/* The effect that an action has, or would have if it were confirmed. */
extern Json *effect_of(const Run *run, const Call *action);

/* The arguments of a compensating or reconciling tool, by name or by its own bindings. */
extern Json *effect_arguments(const Run *run, const Json *effect, const char *name);

/* The role that a call acts as: for a recovery, that of the action which it is for. */
extern Oid effect_role(const Run *run, const Call *call, const char **name);

#endif /* HARNESS_DECIDE_EFFECT_H */
