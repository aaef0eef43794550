/*
 * api.h
 *		The APIs that a server can speak, and what each expects of a request.
 */
#ifndef HARNESS_ENDPOINT_API_H
#define HARNESS_ENDPOINT_API_H

/* A call's hold stores these numbers, so a new API goes last. */
typedef enum EndpointApi
{
	API_OPENAI_CHAT,
	API_OPENAI_RESPONSES,
	API_ANTHROPIC,
	API_HTTP,
	API_MCP,
	API_WEBHOOK,
	API_SLACK,
	API_OTLP,
	API_GEMINI
} EndpointApi;

#define API_COUNT (API_GEMINI + 1)

/* A cloud serves another's API under paths of its own. */
typedef enum Platform
{
	PLATFORM_DIRECT,
	PLATFORM_VERTEX,
	PLATFORM_BEDROCK
} Platform;

#define PLATFORM_COUNT (PLATFORM_BEDROCK + 1)

/* How an API is reached on one platform. */
typedef struct Route
{
	const char *auth_header;	   /* NULL if no key is sent */
	const char *path;			   /* for models; it may hold "{model}" */
	const char *versions;		   /* separated by spaces; a URL with none of them gets the first */
	const char *anthropic_version; /* the default */
	const char *stream_path;	   /* where a stream is asked for by another path */
	const char *stream_query;	   /* and what that needs in the query */
} Route;

typedef struct Api
{
	const char *name;
	const char *provider;		  /* for models: OpenTelemetry's name for whose API it is */
	Route routes[PLATFORM_COUNT]; /* all zero where a platform does not serve it */
} Api;

/* What a well-known host needs that its API does not say.  Any member may be NULL. */
typedef struct KnownHost
{
	const char *domain;
	const char *provider;
	const char *max_tokens_field;
	const char *auth_header;
} KnownHost;

extern const Api apis[API_COUNT];

/* These two end with NULL. */
extern const char *const *api_names(void);
extern const char *const platform_names[];

/* Never NULL. */
extern const KnownHost *api_known_host(const char *host);

/* The platform that a URL on this host belongs to. */
extern Platform api_default_platform(EndpointApi api, const char *url, const char *host);

/* Where a server at "url" answers for that model. */
extern char *api_model_url(const Route *route, const char *url, const char *model, bool streams);

/* Reads the region and the service from an AWS host's name.  Both are NULL for any other host. */
extern void api_read_aws_host(const char *host, const char **region, const char **service);

#endif /* HARNESS_ENDPOINT_API_H */
