/*
 * define.c
 *		Creating, replacing and removing definitions.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "definition/spec.h"
#include "store/definition.h"
#include "util/ids.h"
#include "util/spelling.h"
#include "util/text.h"

static Check *const spec_checks[] = {
	[DEFINITION_MODEL] = model_spec_check,	 [DEFINITION_TOOL] = tool_spec_check,
	[DEFINITION_AGENT] = agent_spec_check,	 [DEFINITION_GUARD] = guard_spec_check,
	[DEFINITION_BUDGET] = budget_spec_check, [DEFINITION_HOOK] = hook_spec_check,
};

static void
check_new_tool_name(Checker *checker, const char *name)
{
	if (strlen(name) > MAX_TOOL_NAME_LENGTH || name[strspn(name, TOOL_NAME_CHARACTERS)] != '\0')
		check_fail(checker, ERRCODE_INVALID_NAME, "name",
				   "A tool's name has 1 to 64 of the characters A-Z, a-z, 0-9, \"_\" and \"-\".",
				   "providers do not accept the name \"%s\"", name);
	if (names_contain(builtin_names(), name))
		check_fail(checker, ERRCODE_RESERVED_NAME, "name", "Choose another name.",
				   "\"%s\" is a built-in tool", name);
}

static const char *
check_new_name(Checker *checker, DefinitionKind kind, const Json *value)
{
	const char *name = json_as_string(check_name(checker, value, "name"));

	if (kind == DEFINITION_TOOL)
		check_new_tool_name(checker, name);
	else if (strlen(name) > MAX_NAME_BYTES)
		check_fail(checker, ERRCODE_NAME_TOO_LONG, "name", NULL, "the name is longer than %d bytes",
				   MAX_NAME_BYTES);
	return name;
}

/*
 * Warns if a new name is another spelling of an existing one, since its author may believe
 * that it replaces that definition.
 */
static void
warn_of_namesake(const char *kind_name, const char *name)
{
	const char *other =
		spelling_variant(store_definition_namesakes(kind_name, spelling_letters(name)), name);

	if (other != NULL)
		ereport(WARNING, errcode(ERRCODE_DUPLICATE_OBJECT),
				errmsg("%s \"%s\" is new, and does not replace \"%s\"", kind_name, name, other),
				errdetail("Letter case, punctuation and Unicode form count in a name."));
}

/* The agents that use the definition, directly or through others.  An agent counts itself. */
static List *
agents_reaching(DefinitionKind kind, const char *name)
{
	StoredDefinition changed = {.kind = definition_kind_names[kind], .name = name};
	List *reached = list_make1(&changed);
	List *versions = NIL;
	List *agents = NIL;

	foreach_ptr(const StoredDefinition, used, reached)
	{
		CHECK_FOR_INTERRUPTS();
		if (strcmp(used->kind, definition_kind_names[DEFINITION_AGENT]) == 0)
			agents = lappend(agents, unconstify(AgentDef *, definition_require_agent(used->name)));
		foreach_ptr(StoredDefinition, user, store_definitions_using(used->kind, used->name))
		{
			if (!ids_contain(versions, user->version))
			{
				versions = ids_append(versions, user->version);
				reached = lappend(reached, user);
			}
		}
	}
	return agents;
}

/* The agents that the change may have put under a cost limit, or on a new model. */
static const List *
agents_affected(DefinitionKind kind, const char *name, bool replaced)
{
	const BudgetDef *budget;

	switch (kind)
	{
		case DEFINITION_MODEL:
			return replaced ? agents_reaching(kind, name) : NIL;
		case DEFINITION_AGENT:
			return agents_reaching(kind, name);
		case DEFINITION_TOOL:
			return replaced && definition_require_tool(name)->kind == TOOL_AGENT
					   ? agents_reaching(kind, name)
					   : NIL;
		case DEFINITION_BUDGET:
			budget = definition_require_budget(name);
			if (budget->measure != MEASURE_COST || budget->tools != NIL)
				return NIL;
			return budget->agent
					   ? list_make1(unconstify(AgentDef *, definition_require_agent(budget->agent)))
					   : definition_all(DEFINITION_AGENT);
		case DEFINITION_GUARD:
		case DEFINITION_HOOK:
			break;
	}
	return NIL;
}

/*
 * Rules that span several definitions are checked after the new one is stored.  An error rolls
 * it back.
 */
static void
check_consequences(Checker *checker, DefinitionKind kind, const char *name, bool replaced)
{
	if (kind == DEFINITION_MODEL)
		model_check_fallbacks(checker, definition_require_model(name));
	if (kind == DEFINITION_TOOL)
		tool_check_uses(checker, name, replaced);
	if (kind == DEFINITION_AGENT)
		agent_check_tools(checker, definition_require_agent(name));
	foreach_ptr(const AgentDef, agent, agents_affected(kind, name, replaced))
		agent_check_prices(checker, agent);
}

void
definition_define(DefinitionKind kind, const Json *arguments)
{
	const char *kind_name = definition_kind_names[kind];
	Checker checker = {.subject = kind_name, .uses = json_new_object()};
	const char *name = check_new_name(&checker, kind, json_get(arguments, "name"));
	Json *rest = json_copy(arguments);
	const StoredDefinition *current;
	const char *spec;

	checker.subject = psprintf("%s \"%s\"", kind_name, name);
	json_remove(rest, "name");

	store_definitions_lock();
	spec = json_write(json_set(spec_checks[kind](&checker, rest, ""), "uses", checker.uses));
	current = store_definition_current(kind_name, name);

	/* Compared as text: the order of a schema's keys is part of a prompt. */
	if (current != NULL && strcmp(current->spec, spec) == 0)
		return;
	if (current != NULL)
		store_definition_retire(current->version);
	else
		warn_of_namesake(kind_name, name);
	store_definition_add(kind_name, name, spec);
	check_consequences(&checker, kind, name, current != NULL);
	if (kind == DEFINITION_TOOL && current != NULL)
		tool_check_change(&checker, definition_tool_version(current->version), arguments);
	if (kind == DEFINITION_AGENT && current != NULL && !json_get(arguments, "contract") &&
		json_length(json_get(json_parse_stored(current->spec), "contract")) > 0)
		check_refuse(&checker, "contract",
					 "Give \"contract\" again, or drop it with contract => '{}'.",
					 "the agent's limits and criteria would no longer hold");
}

static void
refuse_if_used(const StoredDefinition *definition)
{
	List *users = store_definitions_using(definition->kind, definition->name);
	List *names = NIL;

	foreach_ptr(const StoredDefinition, user, users)
	{
		/* An agent's plan may name the agent itself. */
		if (user->version != definition->version)
			names = lappend(names, psprintf("%s \"%s\"", user->kind, user->name));
	}
	if (names != NIL)
		ereport(ERROR, errcode(ERRCODE_DEPENDENT_OBJECTS_STILL_EXIST),
				errmsg("cannot undefine %s \"%s\" because other definitions use it",
					   definition->kind, definition->name),
				errdetail("It is used by %s.", names_join(names, ", ")),
				errhint("Redefine or undefine those first."));
}

void
definition_undefine(const Json *arguments)
{
	Checker checker = {.subject = "argument"};
	const char *kind_name = json_as_string(
		check_choice(&checker, json_get(arguments, "kind"), "kind", definition_kind_names));
	const char *name = json_as_string(check_name(&checker, json_get(arguments, "name"), "name"));
	const StoredDefinition *current;

	store_definitions_lock();
	definition_require(choice_position(definition_kind_names, kind_name), name);
	current = store_definition_current(kind_name, name);
	if (current == NULL)
		ereport(ERROR, errcode(ERRCODE_RESERVED_NAME),
				errmsg("cannot undefine built-in tool \"%s\"", name));
	refuse_if_used(current);
	store_definition_retire(current->version);
}
