/*
 * call_detail.c
 *		Moves a call's detail to and from its stored form.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "store/call_detail.h"

const char *const finish_names[] = {NULL, "stop", "tool_calls", "length", "paused", NULL};
const char *const matter_names[] = {NULL,
									"action",
									"input",
									"result",
									"plan",
									"question",
									"stuck",
									"check",
									"critique",
									"unknown_outcome",
									"compensation_failed",
									NULL};
const char *const resolution_names[] = {NULL, "confirmed", "failed", "compensated", "stands", NULL};
const char *const resolver_names[] = {NULL, "person", "reconcile", NULL};
const char *const check_scope_names[] = {NULL, "run", "step", "plan", "action", NULL};

typedef enum KeyType
{
	KEY_BOOL,
	KEY_INT,
	KEY_TEXT,
	KEY_JSON,
	KEY_ENUM
} KeyType;

typedef struct Key
{
	const char *name;
	size_t offset;
	KeyType type;
	const char *const *names; /* of an enum's values */
} Key;

#define KEY(member, type, names)                                                                   \
	{                                                                                              \
#member, offsetof(CallDetail, member), type, names                                         \
	}
#define MEMBER(type, detail, key) (*(type *) ((char *) (detail) + (key)->offset))

/* These names are in users' databases, so only an update script can change one. */
static const Key keys[] = {
	KEY(finish, KEY_ENUM, finish_names),
	KEY(empty, KEY_BOOL, NULL),
	KEY(stray_call, KEY_BOOL, NULL),
	KEY(request_id, KEY_TEXT, NULL),
	KEY(estimated, KEY_BOOL, NULL),
	KEY(fallback, KEY_TEXT, NULL),
	KEY(waiting_since, KEY_INT, NULL),
	KEY(refused_at, KEY_INT, NULL),
	KEY(excused, KEY_INT, NULL),
	KEY(stands_in_for, KEY_TEXT, NULL),
	KEY(waits_alone, KEY_BOOL, NULL),
	KEY(short_since, KEY_INT, NULL),
	KEY(short_until, KEY_INT, NULL),
	KEY(locked_ms, KEY_INT, NULL),
	KEY(conflicts, KEY_INT, NULL),
	KEY(ends_run, KEY_BOOL, NULL),
	KEY(version, KEY_INT, NULL),
	KEY(is_ordered, KEY_BOOL, NULL),
	KEY(repeats, KEY_INT, NULL),
	KEY(write_number, KEY_INT, NULL),
	KEY(started_runs, KEY_BOOL, NULL),
	KEY(is_unsent, KEY_BOOL, NULL),
	KEY(cleared_after, KEY_INT, NULL),
	KEY(binding, KEY_TEXT, NULL),
	KEY(told, KEY_TEXT, NULL),
	KEY(edited, KEY_BOOL, NULL),
	KEY(is_confirmed, KEY_BOOL, NULL),
	KEY(objections, KEY_JSON, NULL),
	KEY(withheld, KEY_BOOL, NULL),
	KEY(charged, KEY_JSON, NULL),
	KEY(attachments, KEY_JSON, NULL),
	KEY(logged, KEY_JSON, NULL),
	KEY(dry_run, KEY_BOOL, NULL),
	KEY(needs_approval, KEY_BOOL, NULL),
	KEY(recorded, KEY_INT, NULL),
	KEY(output_cap, KEY_INT, NULL),
	KEY(sent_hash, KEY_INT, NULL),
	KEY(compensate, KEY_TEXT, NULL),
	KEY(reconcile, KEY_TEXT, NULL),
	KEY(confirmed_if, KEY_TEXT, NULL),
	KEY(failed_if, KEY_TEXT, NULL),
	KEY(writes, KEY_BOOL, NULL),
	KEY(maybe_done, KEY_BOOL, NULL),
	KEY(response, KEY_JSON, NULL),
	KEY(resolved_by, KEY_ENUM, resolver_names),
	KEY(effect, KEY_JSON, NULL),
	KEY(settled, KEY_ENUM, resolution_names),
	KEY(run_id, KEY_INT, NULL),
	KEY(actions, KEY_TEXT, NULL),
	KEY(effects, KEY_JSON, NULL),
	KEY(unmade, KEY_JSON, NULL),
	KEY(criterion, KEY_TEXT, NULL),
	KEY(criterion_kind, KEY_TEXT, NULL),
	KEY(scope, KEY_ENUM, check_scope_names),
	KEY(undone, KEY_JSON, NULL),
	{"kind", offsetof(CallDetail, matter), KEY_ENUM, matter_names},
	KEY(request, KEY_TEXT, NULL),
	KEY(reason, KEY_TEXT, NULL),
	KEY(risk_tier, KEY_TEXT, NULL),
	KEY(approver, KEY_TEXT, NULL),
	KEY(timeout_ms, KEY_INT, NULL),
	KEY(objectors, KEY_JSON, NULL),
	KEY(callee, KEY_TEXT, NULL),
	KEY(action, KEY_INT, NULL),
	KEY(undoes, KEY_INT, NULL),
	KEY(has_reader, KEY_BOOL, NULL),
	KEY(unread, KEY_JSON, NULL),
	KEY(said_since, KEY_JSON, NULL),
	KEY(decided_by, KEY_TEXT, NULL),
	KEY(actor, KEY_TEXT, NULL),
	KEY(comment, KEY_TEXT, NULL),
	KEY(calls, KEY_JSON, NULL),
	KEY(outcome, KEY_ENUM, resolution_names),
	KEY(key, KEY_TEXT, NULL),
};

static const Key *
key_named(const char *name)
{
	for (const Key *key = keys; key < keys + lengthof(keys); key++)
	{
		if (strcmp(key->name, name) == 0)
			return key;
	}
	elog(ERROR, "unrecognized key \"%s\" in the detail of a call", name);
}

static int
enum_value(const Key *key, const char *name)
{
	for (int i = 1; key->names[i] != NULL; i++)
	{
		if (strcmp(key->names[i], name) == 0)
			return i;
	}
	elog(ERROR, "unrecognized %s \"%s\" in the detail of a call", key->name, name);
}

static void
set_member(CallDetail *detail, const Key *key, const Json *value)
{
	switch (key->type)
	{
		case KEY_BOOL:
			MEMBER(bool, detail, key) = value->boolean;
			break;
		case KEY_INT:
			MEMBER(int64, detail, key) = pg_strtoint64(json_display(value));
			break;
		case KEY_TEXT:
			MEMBER(const char *, detail, key) = json_display(value);
			break;
		case KEY_JSON:
			MEMBER(const Json *, detail, key) = value;
			break;
		case KEY_ENUM:
			MEMBER(int, detail, key) = enum_value(key, json_display(value));
			break;
	}
}

/* NULL if the member is not set. */
static const Json *
get_member(const CallDetail *detail, const Key *key)
{
	switch (key->type)
	{
		case KEY_BOOL:
			return MEMBER(bool, detail, key) ? json_new_bool(true) : NULL;
		case KEY_INT:
			return MEMBER(int64, detail, key) != 0 ? json_new_int(MEMBER(int64, detail, key))
												   : NULL;
		case KEY_TEXT:
			return json_new_string(MEMBER(const char *, detail, key));
		case KEY_JSON:
			return MEMBER(const Json *, detail, key);
		case KEY_ENUM:
			return json_new_string(key->names[MEMBER(int, detail, key)]);
	}
	pg_unreachable();
}

CallDetail
call_detail_from_json(const Json *json)
{
	CallDetail detail = {0};

	json_foreach(value, json)
	{
		if (value->kind != JSON_KIND_NULL)
			set_member(&detail, key_named(json_key(value, json)), value);
	}
	return detail;
}

Json *
call_detail_to_json(const CallDetail *detail)
{
	Json *json = NULL;

	for (const Key *key = keys; key < keys + lengthof(keys); key++)
	{
		const Json *value = get_member(detail, key);

		if (value)
			json = json_set(json ? json : json_new_object(), key->name, value);
	}
	return json;
}

bool
call_detail_add(CallDetail *detail, const CallDetail *notes)
{
	bool has_any = false;

	for (const Key *key = keys; key < keys + lengthof(keys); key++)
	{
		const Json *value = get_member(notes, key);

		if (value == NULL)
			continue;
		set_member(detail, key, json_copy(value));
		has_any = true;
	}
	return has_any;
}
