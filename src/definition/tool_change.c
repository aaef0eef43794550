/*
 * tool_change.c
 *		Refuses a new definition of a tool that would loosen or break something in silence.
 *
 * define_tool() replaces the whole definition, so it is easy to leave out a part by accident.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "definition/spec.h"
#include "function/type.h"
#include "util/text.h"

static bool
binds(const ToolDef *tool, const char *argument)
{
	foreach_ptr(const Binding, binding, tool->bindings)
	{
		if (strcmp(binding->argument, argument) == 0)
			return true;
	}
	return false;
}

static void
check_bindings(Checker *checker, const ToolDef *old, const ToolDef *tool, const Json *bind)
{
	if (bind && json_length(bind) == 0)
		return;
	foreach_ptr(const Binding, binding, old->bindings)
	{
		if (!binds(tool, binding->argument) && !json_member(bind, binding->argument))
			check_refuse(
				checker, "bind",
				psprintf(
					"Give \"bind\" again. To drop the binding, give it as \"%s\": null, or drop all with bind => '{}'.",
					binding->argument),
				"argument \"%s\" would no longer be bound to %s", binding->argument,
				binding->source.text);
	}
}

static void
check_protections(Checker *checker, const ToolDef *old, const ToolDef *tool, const Json *arguments)
{
	check_bindings(checker, old, tool, json_get(arguments, "bind"));
	if (old->approver && !json_get(arguments, "approver"))
		check_refuse(checker, "approver",
					 "Give \"approver\" again, or drop it with approver => ''.",
					 "role \"%s\" would no longer be asked", old->approver);
	if (tool->risk < old->risk && !json_get(arguments, "risk"))
		check_refuse(checker, "risk", "Give the risk that you mean.",
					 "it would fall from \"%s\" to \"%s\"", risk_name(old->risk),
					 risk_name(tool->risk));
	if (old->risk > RISK_MEDIUM && old->confirm != CONFIRM_NONE && tool->confirm == CONFIRM_NONE &&
		!json_get(arguments, "confirm"))
		check_refuse(checker, "confirm",
					 "Give \"confirm\" again, or drop it with confirm => 'none'.",
					 "the run's user would no longer be asked");
	if (old->compensate && strcmp(old->compensate, UNDO_TOOL) != 0 &&
		!json_get(arguments, "compensate"))
		check_refuse(checker, "compensate",
					 "Give \"compensate\" again, or drop it with compensate => ''.",
					 "tool \"%s\" would no longer undo its calls", old->compensate);
	if (old->reversible && !json_get(arguments, "reversible"))
		check_refuse(checker, "reversible", "Give \"reversible\" again, as true or false.",
					 "its changed rows would no longer be kept");
	if (old->after != NIL && !json_get(arguments, "after"))
		check_refuse(checker, "after", "Give \"after\" again, or drop it with after => '{}'.",
					 "the tool would no longer wait for a result of \"%s\"",
					 (const char *) linitial(old->after));
	if (old->sources != NIL && !json_get(arguments, "sources"))
		check_refuse(checker, "sources",
					 "Give \"sources\" again, or drop them with sources => '{}'.",
					 "a contract's allowed_data_sources would no longer keep a run from the tool");
}

/* Refuses to drop an argument that "user", a guard or a budget, reads from the tool's calls. */
static void
check_still_there(Checker *checker, const ToolDef *old, const ToolDef *tool, const char *argument,
				  const char *kind, const char *user)
{
	if (names_contain(tool_argument_names(old), argument) &&
		!names_contain(tool_argument_names(tool), argument))
		check_fail(
			checker, ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST, "",
			psprintf(
				"In one transaction, undefine the %s, define the tool, and define the %s again.",
				kind, kind),
			"%s \"%s\" needs the argument \"%s\"", kind, user, argument);
}

static bool
covers(const List *tools, const ToolDef *tool)
{
	return tools == NIL || names_contain(tools, tool->name);
}

/* InvalidOid unless the tool is a function with that argument. */
static Oid
type_of(const ToolDef *tool, const char *name)
{
	const Function *function =
		tool->kind == TOOL_SQL ? function_lookup(tool->function, NULL) : NULL;

	foreach_ptr(const FunctionArgument, argument, function ? function->arguments : NIL)
	{
		if (strcmp(argument->name, name) == 0)
			return argument->type;
	}
	return InvalidOid;
}

/* Refuses a new type that the guard could not take.  Text and JSON can take any value. */
static void
check_still_fits(Checker *checker, const ToolDef *old, const ToolDef *tool,
				 const FunctionArgument *argument, const char *guard)
{
	Oid old_type = type_of(old, argument->name);
	Oid type = type_of(tool, argument->name);

	if (OidIsValid(old_type) && OidIsValid(type) && TypeCategory(type) != TypeCategory(old_type) &&
		TypeCategory(type) != TypeCategory(argument->type) &&
		TypeCategory(argument->type) != TYPCATEGORY_STRING &&
		type_shape(argument->type) != SHAPE_ANY)
		check_fail(
			checker, ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST, "",
			"In one transaction, undefine the guard, define the tool, and define the guard again.",
			"guard \"%s\" takes the argument \"%s\" as %s", guard, argument->name,
			format_type_be(argument->type));
}

/* The guards or budgets that may cover the tool. */
static List *
rules_near(DefinitionKind kind, const ToolDef *tool)
{
	return list_concat(definition_naming_tool(kind, tool->name),
					   definition_for_all_tools(kind, NULL));
}

static void
check_guards(Checker *checker, const ToolDef *old, const ToolDef *tool)
{
	foreach_ptr(const GuardDef, guard, rules_near(DEFINITION_GUARD, tool))
	{
		const Function *function = function_lookup(guard->function, NULL);

		if (function == NULL || guard->stage == GUARD_START || !covers(guard->tools, tool))
			continue;
		foreach_ptr(const FunctionArgument, argument, function->arguments)
		{
			check_still_there(checker, old, tool, argument->name, "guard", guard->name);
			check_still_fits(checker, old, tool, argument, guard->name);
		}
	}
}

/* The ValuePaths that the budget reads from a call. */
static List *
paths_of(BudgetDef *budget)
{
	List *paths = list_copy(budget->per);

	if (budget->measure == MEASURE_PATH)
		paths = lappend(paths, &budget->amount);
	return budget->settle ? lappend(paths, unconstify(ValuePath *, budget->settle)) : paths;
}

static void
check_budgets(Checker *checker, const ToolDef *old, const ToolDef *tool)
{
	foreach_ptr(BudgetDef, budget, rules_near(DEFINITION_BUDGET, tool))
	{
		if (!covers(budget->tools, tool))
			continue;
		foreach_ptr(const ValuePath, path, paths_of(budget))
		{
			if (path->root == PATH_ARGS)
				check_still_there(checker, old, tool, linitial(path->keys), "budget", budget->name);
		}
	}
}

static const char *
use_for_recovery(const ToolDef *original, const ToolDef *recovery)
{
	return text_equal(original->compensate, recovery->name)	 ? "compensate"
		   : text_equal(original->reconcile, recovery->name) ? "reconcile"
															 : NULL;
}

static bool
has_property(const Json *schema, const char *name)
{
	return json_get(json_get(schema, "properties"), name) != NULL;
}

/* Does the tool bind an argument, by whatever name, to that value of the call that it recovers? */
static bool
binds_to(const ToolDef *tool, const char *name)
{
	foreach_ptr(const Binding, binding, tool->bindings)
	{
		const ValuePath *source = &binding->source;

		if ((source->root == PATH_ARGS || source->root == PATH_RESULT) && source->keys != NIL &&
			strcmp(linitial(source->keys), name) == 0)
			return true;
	}
	return false;
}

/*
 * A tool that compensates or reconciles gets the original call's arguments by name.  If either
 * tool drops a name, the argument would silently take its default, or be found missing only
 * during a recovery.
 */
static void
check_recovery_argument(Checker *checker, const ToolDef *old, const ToolDef *tool,
						const char *argument)
{
	foreach_ptr(const ToolDef, other, definition_all(DEFINITION_TOOL))
	{
		if (use_for_recovery(other, tool) && has_property(old->input_schema, argument) &&
			!binds_to(tool, argument))
			check_refuse(
				checker, "bind",
				psprintf(
					"Bind its successor, for example to args.%s, or give \"%s\": null in \"bind\" if it is not needed.",
					argument, argument),
				"argument \"%s\" would no longer be given to %s a call of \"%s\"", argument,
				use_for_recovery(other, tool), other->name);
		if (use_for_recovery(tool, other) && use_for_recovery(old, other) &&
			(has_property(other->input_schema, argument) || binds_to(other, argument)))
			check_refuse(
				checker, "bind",
				psprintf(
					"If that is meant, give \"%s\": null in \"bind\", and then define tool \"%s\" again.",
					argument, other->name),
				"tool \"%s\" would no longer be given argument \"%s\" to %s a call", other->name,
				argument, use_for_recovery(tool, other));
	}
}

static void
check_recovery(Checker *checker, const ToolDef *old, const ToolDef *tool, const Json *bind)
{
	foreach_ptr(const char, argument, tool_argument_names(old))
	{
		if (!names_contain(tool_argument_names(tool), argument) && !json_member(bind, argument))
			check_recovery_argument(checker, old, tool, argument);
	}
}

void
tool_check_change(Checker *checker, const ToolDef *old, const Json *arguments)
{
	const ToolDef *tool = definition_require_tool(old->name);

	check_protections(checker, old, tool, arguments);
	check_guards(checker, old, tool);
	check_budgets(checker, old, tool);
	check_recovery(checker, old, tool, json_get(arguments, "bind"));
}
