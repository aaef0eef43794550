/*
 * criterion.c
 *		Checks and reads the criteria of runs, steps and plans.
 *
 * In normal form a criterion for the judge is a string, and any other is an
 * object with "text" and the key that names its kind.
 */
#include "postgres.h"

#include "catalog/pg_type_d.h"

#include "definition/contract_parts.h"
#include "util/text.h"

static const char *const kind_names[] = {
	[CRITERION_SCHEMA] = "schema", [CRITERION_JSONPATH] = "jsonpath",
	[CRITERION_NO_PII] = "no_pii", [CRITERION_FUNCTION] = "function",
	[CRITERION_TOOL] = "tool",	   [CRITERION_JUDGE] = "judge",
	[CRITERION_HUMAN] = "human",
};

const char *
criterion_kind_name(CriterionKind kind)
{
	return kind_names[kind];
}

static Json *
check_true(Checker *checker, const Json *value, const char *path)
{
	if (!json_is(value, JSON_KIND_BOOL) || !value->boolean)
		return check_mismatch(checker, value, path, "true");
	return unconstify(Json *, value);
}

static const Key criterion_keys[] = {
	{"text", check_text, KEY_REQUIRED}, {"function", check_name}, {"schema", check_schema},
	{"jsonpath", check_jsonpath},		{"no_pii", check_true},	  {"tool", check_tool_name},
	{"args", check_any_object},			{"human", check_true},	  {NULL},
};

static Json *
resolve_function(Checker *checker, const Json *name, const char *path, int bindable)
{
	const Function *function;

	if (checker->generated)
		return check_refuse(checker, path, "State the criterion as a string.",
							"a generated plan cannot name a function");
	function = check_function(checker, name, path, NULL);
	if (!function->returns_set && function->result_type != BOOLOID)
		return check_fail(checker, ERRCODE_INVALID_FUNCTION_DEFINITION, path,
						  "The rows of a set are the violations; with none, the check passes.",
						  "function %s must return boolean or a set", function->signature);
	check_helper_arguments(checker, function, path, bindable, NIL);
	return json_new_string(function->signature);
}

static Json *
check_criterion(Checker *checker, const Json *value, const char *path, int bindable)
{
	List *kinds = NIL;
	Json *criterion;
	const Json *function;

	if (json_is(value, JSON_KIND_STRING))
		return check_text(checker, value, path);
	if (!json_is(value, JSON_KIND_OBJECT))
		return check_mismatch(checker, value, path, "a string or an object");
	criterion = check_object(checker, value, path, criterion_keys);

	for (size_t i = 0; i < lengthof(kind_names); i++)
	{
		if (json_get(criterion, kind_names[i]))
			kinds = lappend(kinds, unconstify(char *, kind_names[i]));
	}
	if (list_length(kinds) > 1)
		return check_refuse(checker, path, "Write one criterion for each.",
							"a criterion is of one kind, but this one has %s",
							names_join(kinds, " and "));
	if (json_get(value, "args") && !json_get(value, "tool"))
		return check_refuse(checker, path_to_key(path, "args"), NULL,
							"only a criterion with \"tool\" takes arguments");
	if (kinds == NIL)
		return json_get(criterion, "text");

	function = json_get(criterion, "function");
	if (function != NULL)
		json_set(criterion, "function",
				 resolve_function(checker, function, path_to_key(path, "function"), bindable));
	if (json_get(criterion, "tool") && !json_get(criterion, "args"))
		json_set(criterion, "args", json_new_object());
	return criterion;
}

static Json *
check_answer_criterion(Checker *checker, const Json *value, const char *path)
{
	return check_criterion(checker, value, path,
						   BIND_INPUT | BIND_OUTPUT | BIND_ANSWER | BIND_PLAN | BIND_RUN_ID);
}

static Json *
check_plan_criterion(Checker *checker, const Json *value, const char *path)
{
	return check_criterion(checker, value, path, BIND_INPUT | BIND_PLAN | BIND_RUN_ID);
}

Json *
check_criteria(Checker *checker, const Json *value, const char *path)
{
	return check_sentences(checker, value, path, check_answer_criterion);
}

Json *
check_plan_criteria(Checker *checker, const Json *value, const char *path)
{
	return check_sentences(checker, value, path, check_plan_criterion);
}

static Criterion *
criterion_read(const Json *json)
{
	Criterion *criterion = palloc0(sizeof(Criterion));

	criterion->kind = CRITERION_JUDGE;
	criterion->text = json->kind == JSON_KIND_STRING ? json->text : json_get_string(json, "text");
	criterion->args = json_get(json, "args");
	for (size_t i = 0; i < lengthof(kind_names); i++)
	{
		const Json *value = json_get(json, kind_names[i]);

		if (value != NULL)
		{
			criterion->kind = (CriterionKind) i;
			criterion->value = value;
		}
	}
	return criterion;
}

List *
criteria_read(const Json *criteria)
{
	List *list = NIL;

	json_foreach(criterion, criteria)
		list = lappend(list, criterion_read(criterion));
	return list;
}
