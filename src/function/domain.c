/*
 * domain.c
 *		Restates a domain's constraints in JSON Schema.
 *
 * This only tells the model early what will be asked.  The constraints
 * themselves are checked when the value is converted, so one that has no
 * keyword is merely quoted in the description.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/execnodes.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "function/type.h"
#include "util/amount.h"
#include "util/text.h"

static bool
is_value(Node *node)
{
	node = strip_implicit_coercions(node);
	while (IsA(node, RelabelType))
		node = (Node *) castNode(RelabelType, node)->arg;
	return IsA(node, CoerceToDomainValue);
}

static bool
is_call_on_value(Node *node, Oid function)
{
	FuncExpr *call = (FuncExpr *) node;

	return IsA(node, FuncExpr) && call->funcid == function && is_value(linitial(call->args));
}

static bool
is_length_of_value(Node *node)
{
	return is_call_on_value(node, F_LENGTH_TEXT) || is_call_on_value(node, F_CHAR_LENGTH_TEXT) ||
		   is_call_on_value(node, F_CHARACTER_LENGTH_TEXT);
}

static Json *
literal_of(Node *node)
{
	Const *literal = (Const *) node;

	if (!IsA(node, Const) || literal->constisnull)
		return NULL;
	return type_scalar_to_json(literal->constvalue, literal->consttype);
}

/* What a user's own operator means cannot be told from its name. */
static const char *
built_in_name(Oid operator_id)
{
	return OidIsValid(operator_id) && operator_id < FirstNormalObjectId ? get_opname(operator_id)
																		: "";
}

/* "direction" is 1 for a lower bound and -1 for an upper one. */
static void
tighten(Json *schema, const char *keyword, const Json *bound, int direction)
{
	Numeric old = json_as_numeric(json_get(schema, keyword));

	if (old == NULL || direction * amount_compare(json_as_numeric(bound), old) > 0)
		json_set(schema, keyword, bound);
}

static bool
restate_bound(Json *schema, const char *comparison, const Json *bound)
{
	bool is_equal = strcmp(comparison, "=") == 0;

	if (is_equal || strcmp(comparison, ">=") == 0)
		tighten(schema, "minimum", bound, 1);
	if (is_equal || strcmp(comparison, "<=") == 0)
		tighten(schema, "maximum", bound, -1);
	if (strcmp(comparison, ">") == 0)
		tighten(schema, "exclusiveMinimum", bound, 1);
	if (strcmp(comparison, "<") == 0)
		tighten(schema, "exclusiveMaximum", bound, -1);
	return is_equal || strcmp(comparison, "<>") != 0;
}

static bool
restate_count(Json *schema, const char *comparison, Node *limit, const char *least,
			  const char *most)
{
	int64 count;

	if (exprType(limit) != INT4OID || strcmp(comparison, "<>") == 0)
		return false;
	count = DatumGetInt32(castNode(Const, limit)->constvalue);
	count += (strcmp(comparison, ">") == 0) - (strcmp(comparison, "<") == 0);
	if (count < 0)
		return false;
	if (comparison[0] != '<')
		tighten(schema, least, json_new_int(count), 1);
	if (comparison[0] != '>')
		tighten(schema, most, json_new_int(count), -1);
	return true;
}

/* Whether the expression keeps to what PostgreSQL and ECMA-262 read alike. */
static bool
pattern_is_portable(const char *pattern)
{
	static const char *const own_syntax[] = {"(?", "***", "[:", "[.", "[=", "[]", "[^]"};

	for (size_t i = 0; i < lengthof(own_syntax); i++)
	{
		if (strstr(pattern, own_syntax[i]))
			return false;
	}
	for (const char *c = strchr(pattern, '\\'); c; c = strchr(c + 2, '\\'))
	{
		if (c[1] == '\0' || strchr("^$\\.*+?()[]{}|/d", c[1]) == NULL)
			return false;
	}
	return true;
}

static bool
restate_text_test(Json *schema, const char *name, const char *text)
{
	if (strcmp(name, "<>") == 0 && text[0] == '\0')
		tighten(schema, "minLength", json_new_int(1), 1);
	else if (strcmp(name, "~") == 0 && pattern_is_portable(text) && !json_get(schema, "pattern"))
		json_set_string(schema, "pattern", text);
	else
		return false;
	return true;
}

static bool
has_type(const Json *schema, const char *type)
{
	return text_equal(json_get_string(schema, "type"), type);
}

/* "subject" and "operand" are the left and right of the operator. */
static bool
restate_operator(Json *schema, Oid operator_id, Node *subject, Node *operand)
{
	const char *name = built_in_name(operator_id);
	Json *literal = literal_of(operand);

	if (json_is(literal, JSON_KIND_STRING))
		return is_value(subject) && restate_text_test(schema, name, literal->text);
	if (!json_is(literal, JSON_KIND_NUMBER) || name[0] == '\0')
		return false;
	if (is_length_of_value(subject))
		return restate_count(schema, name, operand, "minLength", "maxLength");
	if (is_call_on_value(subject, F_CARDINALITY))
		return restate_count(schema, name, operand, "minItems", "maxItems");
	return is_value(subject) && (has_type(schema, "integer") || has_type(schema, "number")) &&
		   restate_bound(schema, name, literal);
}

/* VALUE IN (...), as the planner leaves it. */
static bool
restate_choices(Json *schema, const ScalarArrayOpExpr *test)
{
	Const *array = lsecond(test->args);
	Json *choices = json_new_array();
	ArrayIterator iterator;
	Datum element;
	bool isnull;

	if (!test->useOr || strcmp(built_in_name(test->opno), "=") != 0 ||
		!is_value(linitial(test->args)) || !IsA(array, Const) || array->constisnull)
		return false;

	iterator = array_create_iterator(DatumGetArrayTypeP(array->constvalue), 0, NULL);
	while (array_iterate(iterator, &element, &isnull))
	{
		Json *choice =
			isnull ? NULL : type_scalar_to_json(element, get_element_type(array->consttype));

		if (choice == NULL)
			return false;
		json_push(choices, choice);
	}
	json_set(schema, "enum", choices);
	return true;
}

static bool
restate(Json *schema, Node *condition)
{
	OpExpr *test = (OpExpr *) condition;

	if (IsA(condition, ScalarArrayOpExpr))
		return restate_choices(schema, (ScalarArrayOpExpr *) condition);
	if (!IsA(condition, OpExpr) || list_length(test->args) != 2)
		return false;
	return restate_operator(schema, test->opno, linitial(test->args), lsecond(test->args)) ||
		   restate_operator(schema, get_commutator(test->opno), lsecond(test->args),
							linitial(test->args));
}

static bool
forbids_null(Node *condition)
{
	NullTest *test = (NullTest *) condition;

	return IsA(condition, NullTest) && test->nulltesttype == IS_NOT_NULL &&
		   is_value((Node *) test->arg);
}

bool
domain_narrow_schema(Oid domain, Json *schema)
{
	/* The reference must live as long as the memory context that it is tied to. */
	DomainConstraintRef *reference = palloc(sizeof(DomainConstraintRef));
	bool not_null = false;

	InitDomainConstraintRef(domain, reference, CurrentMemoryContext, false);
	foreach_ptr(DomainConstraintState, constraint, reference->constraints)
	{
		not_null |= constraint->constrainttype == DOM_CONSTRAINT_NOTNULL;
		foreach_ptr(Node, condition, make_ands_implicit(constraint->check_expr))
		{
			if (forbids_null(condition))
				not_null = true;
			else if (!restate(schema, condition))
				schema_add_description(
					schema,
					psprintf("Must satisfy %s.", deparse_expression(condition, NIL, false, false)));
		}
	}
	return not_null;
}
