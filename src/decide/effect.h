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

typedef struct Effect
{
	const Json *json;
	int64 action_id;
	int64 step_id; /* in this run; 0 if it belongs to none */
	bool inherited;
	const char *compensate; /* NULL if it cannot be undone */
} Effect;

/* Those that still stand, in the order in which they were written. */
extern List *effects_standing(const Run *run);

/* Of these, the ones that can be undone and that nobody has said should stand. */
extern List *effects_to_undo(const Run *run, const List *effects);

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

/* The run's latest attempt to compensate that action, or NULL. */
extern const Call *effect_compensation(const Run *run, int64 action_id);

/* The role that a call acts as: for a recovery, that of the action which it is for. */
extern Oid effect_role(const Run *run, const Call *call, const char **name);

#endif /* HARNESS_DECIDE_EFFECT_H */
