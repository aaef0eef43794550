/*
 * hook_spec.c
 *		Checks and reads the definition of a hook.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/formatting.h"

#include "definition/hook.h"
#include "definition/spec.h"
#include "json/template.h"
#include "util/text.h"

#define BINDABLE (BIND_EVENT | BIND_RUN_ID | BIND_GOAL | BIND_INPUT | BIND_OUTPUT | BIND_ANSWER)

/* clang-format off */
static const char *const event_types[] = {
	"run.started", "run.waiting", "run.paused", "run.resumed", "run.retried", "run.message",
	"run.compensating", "run.unresolved", "run.completed", "run.failed", "run.cancelled",
	"step.pending", "step.running", "step.passed", "step.failed", "step.skipped",
	"step.compensated", "step.cancelled",
	"action.intended", "action.attempted", "action.retrying", "action.unknown", "action.confirmed",
	"action.failed", "action.blocked", "action.rejected", "action.cancelled", "action.compensated",
	"approval.pending", "approval.approved", "approval.rejected", "approval.expired",
	"approval.stale", "approval.cancelled",
	"plan.set", "check.failed", "guard.logged", "budget.exhausted", "model.retrying", "model.waiting", "history.summarised",
	NULL
};
/* clang-format on */

static const char *const endings[] = {"run.completed", "run.failed", "run.cancelled", NULL};

/* Each is a key of event_to_json(), or of its "data". */
static const char *const link_placeholders[] = {"approval_id", "run_id", "tenant_id",
												"task_id",	   "agent",	 NULL};

static List *
listed(const char *const *names)
{
	List *list = NIL;

	for (; *names; names++)
		list = lappend(list, unconstify(char *, *names));
	return list;
}

/* The patterns are "*", and a family of events such as "run.*". */
static bool
event_matches(const char *pattern, const char *type)
{
	const char *star = strchr(pattern, '*');

	if (star && star[1] == '\0' && (star == pattern || star[-1] == '.'))
		return strncmp(pattern, type, star - pattern) == 0;
	return strcmp(pattern, type) == 0;
}

static Json *
check_event(Checker *checker, const Json *value, const char *path)
{
	Json *pattern = check_name(checker, value, path);
	List *known = listed(event_types);
	const char *hint;

	pattern->text = asc_tolower(pattern->text, strlen(pattern->text));
	for (const char *const *type = event_types; *type; type++)
	{
		if (event_matches(pattern->text, *type))
			return pattern;
		known = lappend(known, psprintf("%.*s.*", (int) strcspn(*type, "."), *type));
	}
	hint = hint_nearest(known, pattern->text);
	return check_refuse(checker, path,
						hint ? hint
							 : "Give a type such as \"run.completed\", a family such as "
							   "\"approval.*\", or \"*\".",
						"there is no event \"%s\"", pattern->text);
}

static Json *
check_events(Checker *checker, const Json *value, const char *path)
{
	if (json_length(value) == 0)
		return check_refuse(checker, path, "For every event, give '{*}'.", "the list is empty");
	return check_set(checker, value, path, check_event);
}

static Json *
check_channel(Checker *checker, const Json *value, const char *path)
{
	Json *channel = check_name(checker, value, path);

	if (strlen(channel->text) >= NAMEDATALEN)
		return check_fail(checker, ERRCODE_NAME_TOO_LONG, path, NULL,
						  "the name is longer than %d bytes", NAMEDATALEN - 1);

	/* LISTEN Tickets hears the channel "tickets". */
	if (strpbrk(channel->text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ\""))
		ereport(NOTICE, errmsg("channel \"%s\" is heard only by LISTEN %s", channel->text,
							   quote_identifier(channel->text)));
	return channel;
}

/* No placeholder can stand where it would choose the scheme or the host. */
static bool
has_fixed_host(const char *link)
{
	const char *host = strstr(link, "://");
	size_t length;

	if (pg_strncasecmp(link, "https://", 8) != 0 && pg_strncasecmp(link, "http://", 7) != 0)
		return false;
	host += strlen("://");
	length = strcspn(host, "/?#");
	return length > 0 && memchr(host, '{', length) == NULL;
}

static Json *
check_link(Checker *checker, const Json *value, const char *path)
{
	Json *link = check_name(checker, value, path);
	List *known = listed(link_placeholders);

	if (!has_fixed_host(link->text) || strpbrk(link->text, " \t\r\n<>|"))
		return check_refuse(checker, path,
							"Give one such as https://example.com/approvals/{approval_id}.",
							"it is not an http or https URL with a fixed host");
	if (template_has_stray_brace(link->text))
		return check_refuse(checker, path, "A placeholder is written as in {run_id}.",
							"the link holds a stray brace");
	foreach_ptr(const char, name, template_names(link->text))
	{
		if (!names_contain(known, name))
			return check_refuse(checker, path,
								psprintf("The placeholders are: %s.", names_join(known, ", ")),
								"there is no placeholder {%s}", name);
	}
	return link;
}

static const Key hook_keys[] = {
	{"events", check_events},	{"agent", check_agent_name}, {"function", check_name},
	{"channel", check_channel}, {"server", check_name},		 {"link", check_link},
	{"content", check_boolean}, {"buttons", check_boolean},	 {NULL},
};

static void
describe_function(Checker *checker, Json *spec)
{
	const Function *function =
		check_function(checker, json_get(spec, "function"), "function", NULL);

	check_helper_arguments(checker, function, "function", BINDABLE, NIL);
	spec_set_function(spec, function);
}

static void
describe_traces(Checker *checker, Json *spec)
{
	spec_set_default(spec, "events", json_new_names(listed(endings)));
	json_foreach(event, json_get(spec, "events"))
	{
		if (!names_contain(listed(endings), event->text))
			check_refuse(checker, "events",
						 psprintf("Give some of %s, or leave the argument out.",
								  names_join(listed(endings), ", ")),
						 "a trace is sent when its run ends, not at \"%s\"", event->text);
	}
}

static const Endpoint *
describe_server(Checker *checker, Json *spec)
{
	const Endpoint *endpoint = check_server(checker, json_get(spec, "server"), "server");

	if (endpoint->api == API_OTLP)
		describe_traces(checker, spec);
	else if (endpoint->api == API_SLACK)
		spec_set_default(spec, "events",
						 json_push(json_new_array(), json_new_string("approval.pending")));
	else if (endpoint->api != API_WEBHOOK)
		check_fail(checker, ERRCODE_WRONG_OBJECT_TYPE, "server",
				   "Its option \"api\" must be webhook, slack or otlp.",
				   "server \"%s\" does not receive events", endpoint->name);
	return endpoint;
}

static void
check_buttons(Checker *checker, Json *spec, const Endpoint *endpoint)
{
	bool tells_of_approvals = false;

	if (endpoint == NULL || endpoint->api != API_SLACK)
		spec_refuse_key(checker, spec, "buttons", "only a message to Slack has buttons");
	if (!json_get_bool(spec, "content"))
		check_refuse(
			checker, "buttons",
			"If the channel may see arguments and rows, add content => true. Otherwise give a link.",
			"a message without content does not show what would be approved");
	json_foreach(event, json_get(spec, "events"))
		tells_of_approvals |= event_matches(event->text, "approval.pending");
	if (!tells_of_approvals)
		check_refuse(checker, "buttons", "Add it to the hook's events.",
					 "only the event \"approval.pending\" has buttons");
}

Json *
hook_spec_check(Checker *checker, const Json *value, const char *path)
{
	Json *spec = check_object(checker, value, path, hook_keys);
	int targets = (json_get(spec, "function") != NULL) + (json_get(spec, "channel") != NULL) +
				  (json_get(spec, "server") != NULL);
	const Endpoint *endpoint = NULL;

	if (targets != 1)
		check_refuse(checker, path, targets > 1 ? "Define a hook for each." : NULL,
					 "exactly one of \"function\", \"channel\" and \"server\" is required");
	if (json_get(spec, "function"))
		describe_function(checker, spec);
	if (json_get(spec, "server"))
		endpoint = describe_server(checker, spec);

	if (json_get(spec, "events") == NULL)
		check_refuse(checker, "events", "Give them as in events => '{run.completed}'.",
					 "the hook must name its events");
	if (endpoint == NULL || endpoint->api != API_SLACK)
		spec_refuse_key(checker, spec, "link", "only a message to Slack has a link");
	if (json_get_bool(spec, "content") && json_get(spec, "channel") == NULL &&
		(endpoint == NULL || endpoint->api == API_WEBHOOK))
		spec_refuse_key(checker, spec, "content",
						"only a trace, a channel or a message to Slack has content on request");
	if (json_get_bool(spec, "buttons"))
		check_buttons(checker, spec, endpoint);
	spec_set_default(spec, "content", json_new_bool(false));
	return spec;
}

void *
hook_spec_read(const char *name, int64 version, const Json *spec)
{
	HookDef *hook = palloc(sizeof(HookDef));

	*hook = (HookDef){
		.version = version,
		.name = name,
		.events = json_as_names(json_get(spec, "events")),
		.agent = json_get_string(spec, "agent"),
		.function = json_get_string(spec, "function"),
		.search_path = json_get_string(spec, "search_path"),
		.channel = json_get_string(spec, "channel"),
		.server = json_get_string(spec, "server"),
		.link = json_get_string(spec, "link"),
		.content = json_get_bool(spec, "content"),
		.buttons = json_get_bool(spec, "buttons"),
	};
	return hook;
}

bool
hook_wants(const HookDef *hook, const char *agent, const char *event_type)
{
	if (hook->agent && !text_equal(hook->agent, agent))
		return false;
	foreach_ptr(const char, pattern, hook->events)
	{
		if (event_matches(pattern, event_type))
			return true;
	}
	return false;
}
