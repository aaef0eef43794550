/*
 * apply.c
 *		Evaluates a schema: the keywords that apply further schemas.
 *
 * The same code decides whether a value is valid, and explains why it is not.
 * Validation.room is the number of violations still to be reported.  At 0,
 * evaluation stops at the first failure and composes no message.  A value is
 * first tried in that way, and alternatives always are.
 *
 * References can lead to one node by exponentially many ways, so the verdict
 * of a node with several uses is remembered for each value.  Explaining goes
 * over failures again, but each visit uses up some of the room.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "jsonschema/node.h"
#include "util/text.h"

#define MAX_VIOLATIONS 1000
#define MAX_SCOPES 256
#define ALTERNATIVES_SHOWN 8
#define LONGEST_NAME_LIST 500

/* One value under one node. */
typedef struct Visit
{
	const SchemaNode *node;
	const Json *value;
	const Place *place;
	Bitmapset *evaluated; /* positions of items or properties */
} Visit;

typedef struct VerdictKey
{
	const SchemaNode *node;
	const Json *value;
	const Scope *scope;
} VerdictKey;

typedef struct Verdict
{
	VerdictKey key;
	bool valid;
	Bitmapset *evaluated;
} Verdict;

static bool evaluate(Validation *v, const SchemaNode *node, const Json *value, const Place *place,
					 Bitmapset **evaluated);

void
schema_report(Validation *v, const Place *place, const char *message)
{
	SchemaViolation *violation = schema_violation(place, message);

	v->room--;
	foreach_ptr(SchemaViolation, earlier, v->violations)
	{
		if (strcmp(earlier->path, violation->path) == 0 && strcmp(earlier->message, message) == 0)
			return;
	}
	v->violations = lappend(v->violations, violation);
}

/* Unlike a failure, this cannot be turned into success by "not". */
void
schema_give_up(Validation *v, const Place *place, const char *reason)
{
	if (v->gave_up == NULL)
		v->gave_up = schema_violation(place, psprintf("cannot be validated: %s", reason));
}

static bool
goes_on(const Validation *v, bool valid)
{
	return valid || v->room > 0;
}

/* Evaluates without reporting violations. */
static bool
passes(Validation *v, const SchemaNode *node, const Json *value, const Place *place,
	   Bitmapset **evaluated)
{
	int room = v->room;
	bool valid;

	v->room = 0;
	valid = evaluate(v, node, value, place, evaluated);
	v->room = room;
	return valid;
}

bool
schema_passes(Validation *v, const SchemaNode *node, const Json *value)
{
	return passes(v, node, value, NULL, NULL);
}

/* The first thing that is wrong with a value that is known to fail. */
static const SchemaViolation *
first_violation(Validation *v, const SchemaNode *node, const Json *value, const Place *place)
{
	Validation saved = *v;
	const SchemaViolation *first;

	v->room = 1;
	v->violations = NIL;
	v->summarising = true;
	evaluate(v, node, value, place, NULL);
	first = v->violations ? linitial(v->violations) : v->gave_up;
	v->room = saved.room;
	v->violations = saved.violations;
	v->summarising = saved.summarising;
	return first;
}

static bool
apply(Validation *v, Visit *visit, const SchemaNode *node)
{
	return node == NULL || evaluate(v, node, visit->value, visit->place, &visit->evaluated);
}

static Place
place_of_part(const Visit *visit, int position)
{
	const List *keys = visit->value->keys;

	return (Place){visit->place, keys ? list_nth(keys, position) : NULL, position};
}

static void
mark_evaluated(const Validation *v, Visit *visit, int position)
{
	if (v->schema->has_unevaluated)
		visit->evaluated = bms_add_member(visit->evaluated, position);
}

static bool
apply_to_part(Validation *v, Visit *visit, const SchemaNode *node, int position)
{
	Place place = place_of_part(visit, position);

	mark_evaluated(v, visit, position);
	return evaluate(v, node, list_nth(visit->value->items, position), &place, NULL);
}

/* What a branch that is only a reference stands for. */
static const SchemaNode *
look_through_references(const SchemaNode *node)
{
	while (node->ref && node->types == 0 && node->properties == NIL)
		node = node->ref;
	return node;
}

/* A property that the branch fixes, such as "kind", and for which the value has something else. */
static const NamedNode *
find_wrong_tag(Validation *v, const Visit *visit, const SchemaNode *branch)
{
	foreach_ptr(NamedNode, property, branch->properties)
	{
		const Json *member = schema_member(visit->value, property->name);

		if (member && (property->node->constant || json_length(property->node->choices) == 1) &&
			!passes(v, property->node, member, visit->place, NULL))
			return property;
	}
	return NULL;
}

static char *
summarise_branches(Validation *v, const Visit *visit, const List *branches)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < Min(list_length(branches), ALTERNATIVES_SHOWN); i++)
	{
		const SchemaNode *branch = list_nth(branches, i);
		const NamedNode *tag = find_wrong_tag(v, visit, look_through_references(branch));
		Place tag_place = {visit->place, tag ? tag->name : NULL, 0};
		const SchemaViolation *first =
			tag ? first_violation(v, tag->node, schema_member(visit->value, tag->name), &tag_place)
				: first_violation(v, branch, visit->value, visit->place);

		appendStringInfo(&text, "%s %s %s", i == 0 ? ": either" : "; or", first->path,
						 first->message);
	}
	if (list_length(branches) > ALTERNATIVES_SHOWN)
		appendStringInfo(&text, "; or one of %d more", list_length(branches) - ALTERNATIVES_SHOWN);
	return text.data;
}

/* If the value's type and tag show which branch was meant, only that one is explained. */
static bool
explain_branches(Validation *v, const Visit *visit, const List *branches)
{
	List *by_type = NIL;
	List *by_tag = NIL;
	List *meant;
	int types = 0;

	if (v->room == 0)
		return false;
	foreach_ptr(SchemaNode, branch, branches)
	{
		const SchemaNode *target = look_through_references(branch);

		types |= target->types;
		if (target->types != 0 && !(target->types & schema_types_of(visit->value)))
			continue;
		by_type = lappend(by_type, branch);
		if (find_wrong_tag(v, visit, target) == NULL)
			by_tag = lappend(by_tag, branch);
	}

	meant = by_tag ? by_tag : by_type;
	if (meant == NIL)
		return schema_assert_type(v, types, visit->value, visit->place);
	if (list_length(meant) == 1)
		return evaluate(v, linitial(meant), visit->value, visit->place, NULL);
	return schema_fail(v, visit->place, "must match one of its alternatives%s",
					   v->summarising ? "" : summarise_branches(v, visit, meant));
}

static bool
apply_any_of(Validation *v, Visit *visit)
{
	bool valid = visit->node->any_of == NIL;

	foreach_ptr(SchemaNode, branch, visit->node->any_of)
	{
		valid |= passes(v, branch, visit->value, visit->place, &visit->evaluated);
		if (valid && !v->schema->has_unevaluated)
			break;
	}
	return valid || explain_branches(v, visit, visit->node->any_of);
}

static bool
apply_one_of(Validation *v, Visit *visit)
{
	const List *branches = visit->node->one_of;
	int matched = -1;

	for (int i = 0; i < list_length(branches); i++)
	{
		if (!passes(v, list_nth(branches, i), visit->value, visit->place, &visit->evaluated))
			continue;
		if (matched >= 0)
			return schema_fail(
				v, visit->place,
				"must match exactly one of its alternatives, but matches both [%d] and [%d]",
				matched, i);
		matched = i;
	}
	return branches == NIL || matched >= 0 || explain_branches(v, visit, branches);
}

static bool
apply_not(Validation *v, Visit *visit)
{
	const SchemaNode *negated = visit->node->negated;

	if (negated == NULL || !passes(v, negated, visit->value, visit->place, NULL))
		return true;
	return schema_fail(v, visit->place, "must not match the schema %s",
					   text_clip(json_write(negated->source), LONGEST_NAME_LIST));
}

static bool
apply_condition(Validation *v, Visit *visit)
{
	const SchemaNode *node = visit->node;

	if (node->condition == NULL)
		return true;
	if (passes(v, node->condition, visit->value, visit->place, &visit->evaluated))
		return apply(v, visit, node->then);
	return apply(v, visit, node->otherwise);
}

/* The outermost resource with the anchor decides. */
static const SchemaNode *
dynamic_target(const Validation *v, const SchemaNode *node)
{
	const SchemaNode *target = node->dynamic_ref;

	for (const Scope *scope = v->scope; node->dynamic_anchor && scope->resource;
		 scope = scope->outer)
	{
		const SchemaNode *anchor =
			schema_find_anchor(scope->resource->dynamic_anchors, node->dynamic_anchor);

		if (anchor)
			target = anchor;
	}
	return target;
}

static bool
apply_in_place(Validation *v, Visit *visit)
{
	const SchemaNode *node = visit->node;
	bool valid = apply(v, visit, node->ref);

	valid &= goes_on(v, valid) && apply(v, visit, dynamic_target(v, node));
	foreach_ptr(SchemaNode, branch, node->all_of)
		valid &= goes_on(v, valid) && apply(v, visit, branch);
	foreach_ptr(NamedNode, dependent, node->dependent_schemas)
	{
		if (schema_member(visit->value, dependent->name))
			valid &= goes_on(v, valid) && apply(v, visit, dependent->node);
	}
	valid &= goes_on(v, valid) && apply_any_of(v, visit);
	valid &= goes_on(v, valid) && apply_one_of(v, visit);
	valid &= goes_on(v, valid) && apply_not(v, visit);
	valid &= goes_on(v, valid) && apply_condition(v, visit);
	return valid;
}

static bool
apply_contains(Validation *v, Visit *visit)
{
	Range range = visit->node->contains_count;
	int count = 0;

	for (int i = 0; i < json_length(visit->value); i++)
	{
		Place place = place_of_part(visit, i);

		if (passes(v, visit->node->contains, json_at(visit->value, i), &place, NULL))
		{
			mark_evaluated(v, visit, i);
			count++;
		}
	}
	if (count >= range.min && count <= range.max)
		return true;
	return schema_fail(
		v, visit->place, "must have %s %d of its items match the schema %s, not %d",
		count < range.min ? "at least" : "at most", count < range.min ? range.min : range.max,
		text_clip(json_write(visit->node->contains->source), LONGEST_NAME_LIST), count);
}

static bool
apply_to_items(Validation *v, Visit *visit)
{
	const SchemaNode *node = visit->node;
	bool valid = true;

	for (int i = 0; i < json_length(visit->value) && goes_on(v, valid); i++)
	{
		const SchemaNode *item =
			i < list_length(node->prefix_items) ? list_nth(node->prefix_items, i) : node->items;

		if (item == NULL)
			break;
		valid &= apply_to_part(v, visit, item, i);
	}
	return goes_on(v, valid) && (node->contains == NULL || apply_contains(v, visit)) && valid;
}

static const char *
suggest_property(const SchemaNode *node, const char *key)
{
	const List *names = node->properties ? node->property_keys->keys : NIL;
	const char *nearest = names_nearest(names, key);

	if (nearest)
		return psprintf("; the nearest is %s", schema_quote(nearest));
	if (names == NIL || node->pattern_properties)
		return "";
	return psprintf("; those are %s", text_clip(names_join(names, ", "), LONGEST_NAME_LIST));
}

static bool
apply_to_name(Validation *v, const SchemaNode *names, const Place *place)
{
	const Json *name = json_new_string(place->key);

	return passes(v, names, name, place, NULL) ||
		   schema_fail(v, place, "has a name that %s",
					   first_violation(v, names, name, place)->message);
}

static bool
apply_to_property(Validation *v, Visit *visit, int position)
{
	const SchemaNode *node = visit->node;
	Place place = place_of_part(visit, position);
	int declared = schema_find_key(node->property_keys, place.key);
	bool is_additional = declared < 0;
	bool valid = node->property_names == NULL || apply_to_name(v, node->property_names, &place);

	if (declared >= 0)
		valid &= apply_to_part(v, visit, ((NamedNode *) list_nth(node->properties, declared))->node,
							   position);
	foreach_ptr(NamedNode, named, node->pattern_properties)
	{
		if (!schema_matches(v, named->pattern, place.key, &place))
			continue;
		is_additional = false;
		valid &= apply_to_part(v, visit, named->node, position);
	}

	if (!is_additional || node->additional_properties == NULL)
		return valid;
	if (!node->additional_properties->never)
		return apply_to_part(v, visit, node->additional_properties, position) && valid;
	mark_evaluated(v, visit, position);
	return schema_fail(v, &place, "is not one of the allowed properties%s",
					   suggest_property(node, place.key));
}

static bool
apply_to_parts(Validation *v, Visit *visit)
{
	bool valid = true;

	if (visit->value->kind == JSON_KIND_ARRAY)
		return apply_to_items(v, visit);
	for (int i = 0; i < json_length(visit->value) && goes_on(v, valid); i++)
	{
		CHECK_FOR_INTERRUPTS();
		valid &= apply_to_property(v, visit, i);
	}
	return valid;
}

static bool
apply_to_unevaluated(Validation *v, Visit *visit)
{
	const SchemaNode *node = visit->value->kind == JSON_KIND_ARRAY
								 ? visit->node->unevaluated_items
								 : visit->node->unevaluated_properties;
	bool valid = true;

	for (int i = 0; node && i < json_length(visit->value) && goes_on(v, valid); i++)
	{
		if (!bms_is_member(i, visit->evaluated))
			valid &= apply_to_part(v, visit, node, i);
	}
	return valid;
}

static bool
apply_keywords(Validation *v, Visit *visit)
{
	bool valid = schema_assert(v, visit->node, visit->value, visit->place);

	valid &= goes_on(v, valid) && apply_to_parts(v, visit);

	/*
	 * If a subschema fails, it is not known which parts it would have evaluated.  So the
	 * "unevaluated" keywords are then skipped, to avoid false reports.
	 */
	return goes_on(v, valid) && apply_in_place(v, visit) && goes_on(v, valid) &&
		   apply_to_unevaluated(v, visit) && valid;
}

static bool
apply_keywords_once(Validation *v, Visit *visit)
{
	VerdictKey key = {visit->node, visit->value, v->scope};
	HASHCTL table = {
		.keysize = sizeof(VerdictKey), .entrysize = sizeof(Verdict), .hcxt = CurrentMemoryContext};
	Verdict *verdict;
	bool valid;

	if (v->verdicts == NULL)
		v->verdicts =
			hash_create("harness verdicts", 16, &table, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	verdict = hash_search(v->verdicts, &key, HASH_FIND, NULL);
	if (verdict && (verdict->valid || v->room == 0))
	{
		visit->evaluated = verdict->evaluated;
		return verdict->valid;
	}

	valid = apply_keywords(v, visit);
	verdict = hash_search(v->verdicts, &key, HASH_ENTER, NULL);
	verdict->valid = valid;
	verdict->evaluated = visit->evaluated;
	return valid;
}

/* Entering a resource again changes nothing, since its first entry takes precedence. */
static Scope *
enter_resource(Validation *v, const Resource *resource, const Place *place)
{
	Scope *inner;

	for (const Scope *scope = v->scope; scope->resource; scope = scope->outer)
	{
		if (scope->resource == resource)
			return v->scope;
	}
	foreach_ptr(Scope, known, v->scope->inner)
	{
		if (known->resource == resource)
			return known;
	}

	if (++v->scope_count > MAX_SCOPES)
		schema_give_up(v, place, "the schema's dynamic anchors combine in too many ways");
	inner = palloc0(sizeof(Scope));
	inner->outer = v->scope;
	inner->resource = resource;
	v->scope->inner = lappend(v->scope->inner, inner);
	return inner;
}

/* On success, adds to *evaluated, if given, the parts of the value that the node looked at. */
static bool
evaluate(Validation *v, const SchemaNode *node, const Json *value, const Place *place,
		 Bitmapset **evaluated)
{
	Visit visit = {node, value, place, NULL};
	Scope *outer = v->scope;
	bool valid;

	CHECK_FOR_INTERRUPTS();
	if (stack_is_too_deep())
		schema_give_up(v, NULL, "it is nested too deeply for this schema");
	if (v->gave_up)
		return false;
	if (node->nullable && value->kind == JSON_KIND_NULL)
		return true;

	if (node->resource->dynamic_anchors)
		v->scope = enter_resource(v, node->resource, place);
	valid = node->uses > 1 ? apply_keywords_once(v, &visit) : apply_keywords(v, &visit);
	v->scope = outer;
	if (valid && evaluated)
		*evaluated = bms_add_members(*evaluated, visit.evaluated);
	return valid;
}

/* A NULL value is one that was too deep to read. */
List *
schema_evaluate(const Schema *schema, const Json *value, SchemaFormats formats)
{
	Scope outermost = {0};
	Validation v = {.schema = schema, .formats = formats, .scope = &outermost};

	if (value == NULL)
		schema_give_up(&v, NULL, psprintf("it is nested deeper than %d levels", SCHEMA_MAX_DEPTH));
	else if (!evaluate(&v, schema->root, value, NULL, NULL))
	{
		v.room = MAX_VIOLATIONS;
		evaluate(&v, schema->root, value, NULL, NULL);
	}
	return v.gave_up ? list_make1(v.gave_up) : v.violations;
}
