/*
 * criterion.c
 *		Evaluates the criteria that need neither a model nor a person.
 */
#include "postgres.h"

#include <ctype.h>

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "jsonschema/schema.h"
#include "tool/criterion.h"
#include "tool/tool.h"
#include "util/pii.h"

static Outcome
judged(bool passed, const Json *evidence)
{
	Outcome outcome = outcome_confirmed(evidence);

	outcome.verdict = passed ? VERDICT_PASS : VERDICT_FAIL;
	return outcome;
}

/* The answer as JSON if it is that, else as a string; for a plan, its steps. */
static const Json *
value_of(const Json *subject)
{
	const Json *output = json_member(subject, "output");

	return json_get(subject, "answer") ? output : json_get(subject, "plan");
}

static Outcome
evaluate_schema(const Json *schema, const Json *subject)
{
	const char *answer = json_get_string(subject, "answer");
	const Json *value = answer ? json_schema_read_answer(schema, answer) : value_of(subject);
	List *violations =
		json_schema_validate_formats(json_to_jsonb(schema), json_to_jsonb(value), FORMATS_ENFORCED);
	const char *problem;
	Json *evidence = json_new_array();

	/* Say that the answer is not JSON, unless it is a plain string with only its format wrong. */
	if (violations != NIL && answer && value->kind == JSON_KIND_STRING &&
		json_schema_validate(json_to_jsonb(schema), json_to_jsonb(value)) != NIL &&
		!json_parse_fenced(answer, &problem))
		return judged(
			false,
			json_push(evidence, json_set_string(json_new_object(), "message",
												psprintf("The answer is not JSON. %s", problem))));
	foreach_ptr(SchemaViolation, violation, violations)
		json_push(evidence,
				  json_set_string(json_set_string(json_new_object(), "path", violation->path),
								  "message", violation->message));
	return judged(violations == NIL, evidence);
}

/* A predicate must be true; any other path must find something, and no false or null. */
static bool
jsonpath_holds(const Json *path, const Json *value, bool silent, Json **found)
{
	*found = json_from_jsonb(DatumGetJsonbP(DirectFunctionCall4(
		jsonb_path_query_array, JsonbPGetDatum(json_to_jsonb(value)),
		DirectFunctionCall1(jsonpath_in, CStringGetDatum(path->text)),
		JsonbPGetDatum(json_to_jsonb(json_new_object())), BoolGetDatum(silent))));

	json_foreach(item, *found)
	{
		if (item->kind == JSON_KIND_NULL || (item->kind == JSON_KIND_BOOL && !item->boolean))
			return false;
	}
	return json_length(*found) > 0;
}

static Outcome
evaluate_jsonpath(const Json *path, const Json *subject)
{
	Json *found;
	bool passed = jsonpath_holds(path, value_of(subject), false, &found);

	return judged(passed, json_set(json_set(json_new_object(), "jsonpath", path), "found", found));
}

/* Evidence reaches reports and hooks, so it keeps only enough to find the match in the answer. */
static char *
outline(const char *match, int length)
{
	char *masked = palloc0(length + 1);
	char *end = masked;

	for (int i = 0; i < length; i += pg_utf_mblen((const unsigned char *) match + i))
	{
		bool is_kept = !IS_HIGHBIT_SET(match[i]) && (i == 0 || !isalnum((unsigned char) match[i]));

		*end++ = (char) (is_kept ? match[i] : '*');
	}
	return masked;
}

static void
find_pii(const Json *value, Json *evidence)
{
	List *texts = list_copy(value->keys);

	if (value->text)
		texts = lappend(texts, unconstify(char *, value->text));
	foreach_ptr(const char, text, texts)
	{
		foreach_ptr(PiiMatch, match, pii_find(text))
			json_push(evidence,
					  json_set_string(json_set_string(json_new_object(), "kind", match->kind),
									  "text", outline(text + match->offset, match->length)));
	}
	json_foreach(item, value)
		find_pii(item, evidence);
}

/* JSON is searched as values too, since its escapes can hide what the text holds. */
static Outcome
evaluate_no_pii(const Json *subject)
{
	Json *evidence = json_new_array();

	if (json_get(subject, "answer"))
		find_pii(json_get(subject, "answer"), evidence);
	if (json_length(evidence) == 0)
		find_pii(value_of(subject), evidence);
	return judged(json_length(evidence) == 0, evidence);
}

static Outcome
evaluate_function(const Json *signature, const Json *subject)
{
	Json *result = tool_call_function(signature->text, NULL, subject, true);

	if (result->kind == JSON_KIND_ARRAY)
		return judged(json_length(result) == 0, result);
	return judged(result->kind == JSON_KIND_BOOL && result->boolean,
				  json_set(json_new_object(), "returned", result));
}

Outcome
criterion_evaluate(CriterionKind kind, const Json *value, const Json *subject)
{
	switch (kind)
	{
		case CRITERION_SCHEMA:
			return evaluate_schema(value, subject);
		case CRITERION_JSONPATH:
			return evaluate_jsonpath(value, subject);
		case CRITERION_NO_PII:
			return evaluate_no_pii(subject);
		case CRITERION_FUNCTION:
			return evaluate_function(value, subject);
		default:
			elog(ERROR, "a criterion of kind \"%s\" needs a call of its own",
				 criterion_kind_name(kind));
	}
}

Verdict
criterion_read_tool_result(const Json *result)
{
	const Json *passed = json_is(result, JSON_KIND_OBJECT) ? json_get(result, "passed") : result;
	int64 exit_code = json_get_int(result, "exit_code", PG_INT64_MIN);

	if (json_is(passed, JSON_KIND_BOOL))
		return passed->boolean ? VERDICT_PASS : VERDICT_FAIL;
	if (exit_code != PG_INT64_MIN)
		return exit_code == 0 ? VERDICT_PASS : VERDICT_FAIL;
	return VERDICT_UNREADABLE;
}

Verdict
criterion_read_reconciliation(const Json *effect, const Json *result)
{
	const Json *confirmed_if = json_get(effect, "confirmed_if");
	const Json *failed_if = json_get(effect, "failed_if");
	Json *found;
	bool is_there = confirmed_if && jsonpath_holds(confirmed_if, result, true, &found);
	bool is_not = failed_if && jsonpath_holds(failed_if, result, true, &found);

	return is_there == is_not ? VERDICT_UNSURE : is_there ? VERDICT_PASS : VERDICT_FAIL;
}
