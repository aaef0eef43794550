/*
 * undo.c
 *		The built-in tool that takes calls back.
 */
#include "postgres.h"

#include "utils/acl.h"
#include "utils/varlena.h"

#include "function/role.h"
#include "store/change.h"
#include "tool/tool.h"
#include "tool/undo.h"
#include "undo/rows.h"
#include "util/text.h"

bool
undo_is_opened_by(const Run *run, const Call *call)
{
	return run->undoes != 0 && call->purpose == PURPOSE_ACT;
}

bool
undo_is_rehearsed_by(const Run *run, const Call *call)
{
	return undo_is_opened_by(run, call) && json_get(run->inherited, "effects") != NULL;
}

const Json *
undo_effects_of(const Run *run, const Call *call)
{
	if (call->purpose == PURPOSE_COMPENSATE)
		return json_push(json_new_array(), call->detail.effect);
	return undo_is_opened_by(run, call) ? json_get(run->inherited, "restores") : NULL;
}

bool
undo_is_by_rows(const Json *effect)
{
	return text_equal(json_get_string(effect, "compensate"), UNDO_TOOL);
}

/*
 * Raises a conflict unless the action is in the expected state.  Undoing an undo makes the
 * original actions again, so those must not have been made again already.
 */
static void
check_status(const Json *effect, bool should_stand)
{
	int64 action = json_get_int(effect, "action", 0);

	if (should_stand ? change_action_was_undone(action) : change_action_stands(action))
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				should_stand
					? errmsg("action " INT64_FORMAT " has been undone already", action)
					: errmsg("action " INT64_FORMAT " has been made again already", action));
	json_foreach(undone, json_get(effect, "undid"))
		check_status(undone, !should_stand);
}

static void
name_action(void *effect)
{
	if (geterrcode() == ERRCODE_UNDO_CONFLICT)
		errhint("That is in the way of undoing action " INT64_FORMAT " (%s).",
				json_get_int(effect, "action", 0), json_get_string(effect, "tool"));
}

/*
 * The search path of the tool that wrote the rows.  The tables' checks and indexes found their
 * functions on it, and may need it again.
 */
static List *
schemas_of(const Json *effect)
{
	const ToolDef *tool = definition_tool(json_get_string(effect, "tool"));
	List *schemas = NIL;

	if (tool && tool->search_path)
		(void) SplitIdentifierString(pstrdup(tool->search_path), ',', &schemas);
	json_foreach(undone, json_get(effect, "undid"))
		schemas = list_concat(schemas, schemas_of(undone));
	return schemas;
}

static void
restore_rows(const Json *effect)
{
	ErrorContextCallback naming = {error_context_stack, name_action, unconstify(Json *, effect)};
	const Json *images = change_load_images(json_get_int(effect, "action", 0));

	error_context_stack = &naming;
	if (images == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDO_CONFLICT),
				errmsg("the changed rows are no longer kept"));
	undo_write_rows(images, schemas_of(effect));
	error_context_stack = naming.previous;
}

/* A tool with a "preview" cannot be run and rolled back, so it is skipped. */
static void
rehearse_compensation(const Run *run, const Json *effect)
{
	const ToolDef *tool = definition_require_tool(json_get_string(effect, "compensate"));
	SavedRole saved;

	if (tool->kind != TOOL_SQL || tool->preview)
		return;
	saved = role_enter(get_role_oid(json_get_string(effect, "role"), false), run->settings, false);
	tool_check_privileges(tool);
	tool_run(&(ToolCall){run, tool, json_get(effect, "compensation_args"), .is_inspected = true});
	role_leave(&saved);
}

Json *
undo_tool_run(const Run *run, const Call *call)
{
	const Json *effects = undo_is_rehearsed_by(run, call) ? json_get(run->inherited, "effects")
														  : undo_effects_of(run, call);
	Json *actions = json_new_array();

	if (effects == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("tool \"%s\" cannot be called by name", UNDO_TOOL),
				errhint("Use harness.undo()."));

	foreach_newest(const Json, effect, effects->items)
	{
		check_status(effect, true);
		if (undo_is_by_rows(effect))
			restore_rows(effect);
		else
			rehearse_compensation(run, effect);
		json_push(actions, json_get(effect, "action"));
	}
	return json_set(json_new_object(), "actions", actions);
}
