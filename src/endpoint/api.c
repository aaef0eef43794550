/*
 * api.c
 *		The APIs that a server can speak, and what each expects of a request.
 */
#include "postgres.h"

#include "common/string.h"

#include "endpoint/api.h"
#include "endpoint/url.h"
#include "util/compat.h"
#include "util/text.h"

#define MODEL_PLACEHOLDER "{model}"

/* Anthropic's versions are those that compatible servers speak too. */
const Api apis[API_COUNT] = {
	[API_OPENAI_CHAT] = {"openai_chat", "openai", {{"Authorization", "chat/completions"}}},
	[API_OPENAI_RESPONSES] = {"openai_responses", "openai", {{"Authorization", "responses"}}},
	[API_ANTHROPIC] =
		{"anthropic",
		 "anthropic",
		 {
			 [PLATFORM_DIRECT] = {"x-api-key", "messages", "v1", "2023-06-01"},
			 [PLATFORM_VERTEX] = {"Authorization", "publishers/anthropic/models/{model}:rawPredict",
								  "v1 v1beta1", "vertex-2023-10-16",
								  "publishers/anthropic/models/{model}:streamRawPredict"},
			 [PLATFORM_BEDROCK] = {"Authorization", "model/{model}/invoke", NULL,
								   "bedrock-2023-05-31",
								   "model/{model}/invoke-with-response-stream"},
		 }},
	[API_GEMINI] = {"gemini",
					"gcp.gemini",
					{
						[PLATFORM_DIRECT] = {"x-goog-api-key", "models/{model}:generateContent",
											 "v1 v1beta v1alpha", NULL,
											 "models/{model}:streamGenerateContent", "alt=sse"},
						[PLATFORM_VERTEX] =
							{"Authorization", "publishers/google/models/{model}:generateContent",
							 "v1 v1beta1", NULL,
							 "publishers/google/models/{model}:streamGenerateContent", "alt=sse"},
					}},
	[API_HTTP] = {"http", NULL, {{"Authorization"}}},
	[API_MCP] = {"mcp", NULL, {{"Authorization"}}},
	[API_WEBHOOK] = {"webhook"},
	[API_SLACK] = {"slack"},
	[API_OTLP] = {"otlp", NULL, {{"Authorization"}}},
};

const char *const platform_names[] = {"direct", "vertex", "bedrock", NULL};

/*
 * The first that matches counts.  OpenAI's reasoning models refuse "max_tokens",
 * and many other servers ignore "max_completion_tokens".
 */
static const KnownHost known_hosts[] = {
	{"api.openai.com", "openai", "max_completion_tokens"},
	{"openai.azure.com", "azure.ai.openai", "max_completion_tokens", "api-key"},
	{"cognitiveservices.azure.com", "azure.ai.openai", "max_completion_tokens", "api-key"},
	{"services.ai.azure.com", "azure.ai.inference", "max_completion_tokens"},
	{"openai.azure.us", "azure.ai.openai", "max_completion_tokens"},
	{"openai.azure.cn", "azure.ai.openai", "max_completion_tokens"},
	{"cognitiveservices.azure.us", "azure.ai.openai", "max_completion_tokens"},
	{"cognitiveservices.azure.cn", "azure.ai.openai", "max_completion_tokens"},
	{"generativelanguage.googleapis.com", "gcp.gemini"},
	{"api.deepseek.com", "deepseek"},
	{"api.groq.com", "groq"},
	{"api.mistral.ai", "mistral_ai"},
	{"api.perplexity.ai", "perplexity"},
	{"api.x.ai", "x_ai"},
	{NULL},
};

/* The hosts of these two have a region in their names. */
static const KnownHost vertex_host = {.provider = "gcp.vertex_ai"};
static const KnownHost bedrock_host = {.provider = "aws.bedrock"};

const char *const *
api_names(void)
{
	static const char *names[API_COUNT + 1];

	for (int api = 0; api < API_COUNT; api++)
		names[api] = apis[api].name;
	return names;
}

static bool
is_in_domain(const char *host, const char *domain)
{
	size_t length = strlen(host);
	size_t suffix = strlen(domain);

	return length >= suffix && strcmp(host + length - suffix, domain) == 0 &&
		   (length == suffix || host[length - suffix - 1] == '.');
}

const KnownHost *
api_known_host(const char *host)
{
	const KnownHost *known = known_hosts;

	if (strstr(host, "aiplatform.") && is_in_domain(host, "googleapis.com"))
		return &vertex_host;
	if (strstr(host, "bedrock") &&
		(is_in_domain(host, "amazonaws.com") || is_in_domain(host, "api.aws")))
		return &bedrock_host;
	while (known->domain != NULL && !is_in_domain(host, known->domain))
		known++;
	return known;
}

/* Below "/anthropic", Bedrock has Anthropic's own paths. */
Platform
api_default_platform(EndpointApi api, const char *url, const char *host)
{
	const KnownHost *known = api_known_host(host);
	Platform platform = PLATFORM_DIRECT;

	if (known == &vertex_host)
		platform = PLATFORM_VERTEX;
	else if (known == &bedrock_host && !url_has_segment(url, "anthropic"))
		platform = PLATFORM_BEDROCK;
	return apis[api].routes[platform].path ? platform : PLATFORM_DIRECT;
}

/*
 * The providers' own clients take a base URL without the API's version, so that is what their
 * documentation gives.  Adds the version if it is missing.
 */
static const char *
with_version(const Route *route, const char *url)
{
	List *versions = route->versions ? names_split(route->versions, ' ') : NIL;

	if (versions == NIL || url_has_segment(url, route->path))
		return url;
	foreach_ptr(const char, version, versions)
	{
		if (url_has_segment(url, version))
			return url;
	}
	return url_with_path(url, linitial(versions));
}

/* Google lists its models as "models/NAME".  Their names hold "@", and Bedrock's hold ":". */
static char *
model_segment(const char *model)
{
	const char *listed = strstr(model, "models/");

	return url_escape_except(listed ? listed + strlen("models/") : model, ":@");
}

char *
api_model_url(const Route *route, const char *url, const char *model, bool streams)
{
	const char *path = streams && route->stream_path ? route->stream_path : route->path;
	const char *placeholder = strstr(path, MODEL_PLACEHOLDER);
	char *before;
	char *whole;

	if (placeholder == NULL)
		return url_with_path(with_version(route, url), path);

	/* A URL that was copied from an example may already name a model.  Cut that off. */
	before = pnstrdup(path, placeholder - path);
	url = with_version(route, url_without_tail(url, before));
	whole = url_with_path(url, psprintf("%s%s%s", before, model_segment(model),
										placeholder + strlen(MODEL_PLACEHOLDER)));
	if (!streams || route->stream_query == NULL || strstr(whole, route->stream_query) != NULL)
		return whole;
	return psprintf("%s%c%s", whole, strchr(whole, '?') ? '&' : '?', route->stream_query);
}

/*
 * An AWS host's name is "[...].SERVICE.REGION.DOMAIN".  The region is the only label that has
 * hyphens and ends in a digit.
 */
void
api_read_aws_host(const char *host, const char **region, const char **service)
{
	static const char *const suffixes[] = {"-fips", "-runtime", "-url"};
	List *labels = names_split(host, '.');
	bool is_amazons = is_in_domain(host, "amazonaws.com") || is_in_domain(host, "aws") ||
					  is_in_domain(host, "amazonaws.com.cn");

	*region = *service = NULL;
	for (int i = list_length(labels) - 1; is_amazons && i > 0; i--)
	{
		const char *label = list_nth(labels, i);
		char *name = list_nth(labels, i - 1);

		if (strchr(label, '-') == NULL || !isdigit((unsigned char) label[strlen(label) - 1]))
			continue;
		for (size_t s = 0; s < lengthof(suffixes); s++)
		{
			if (pg_str_endswith(name, suffixes[s]))
				name[strlen(name) - strlen(suffixes[s])] = '\0';
		}
		*region = label;
		*service = name;
		return;
	}
}
