/*
 * validator.c
 *		The validator of the foreign-data wrapper.
 */
#include "postgres.h"

#include "access/reloptions.h"
#include "catalog/pg_foreign_server.h"
#include "catalog/pg_user_mapping.h"
#include "fmgr.h"
#include "miscadmin.h"
#include "nodes/parsenodes.h"
#include "utils/guc.h"

#include "endpoint/exposure.h"
#include "endpoint/options.h"
#include "util/compat.h"

PG_FUNCTION_INFO_V1(harness_validate_options);

/* For options that reach into the files or the environment of the server's process. */
static void
require_superuser(const char *option, const char *value)
{
	if (value != NULL && !superuser())
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to set option \"%s\"", option),
				errdetail(
					"Only a superuser may set it, or alter the options of an object that has it."));
}

/*
 * A dump of an earlier version must still restore.  A restore turns check_function_bodies off,
 * so there this is only a warning.
 */
static void
refuse_exposure(const Endpoint *endpoint)
{
	const char *option;
	const char *found = exposure_in_server(endpoint, &option);

	if (found != NULL)
		ereport(
			check_function_bodies ? ERROR : WARNING, errcode(ERRCODE_FDW_INVALID_ATTRIBUTE_VALUE),
			errmsg("option \"%s\" holds a credential, and every role can read a server's options",
				   option),
			errdetail("%s", found),
			errhint("Put it in a user mapping, as \"api_key\", \"headers\" or \"url\"."));
}

static void
validate_options(List *options, Oid catalog)
{
	if (catalog == ForeignServerRelationId)
	{
		const Endpoint *endpoint = endpoint_read_server_options(options);

		require_superuser("ca_file", endpoint->ca_file);
		require_superuser("token_ca_file", endpoint->token.ca_file);
		refuse_exposure(endpoint);
	}
	else if (catalog == UserMappingRelationId)
	{
		Credentials *credentials = endpoint_read_mapping_options(options);

		require_superuser("api_key_env", credentials->api_key_env);
		require_superuser("api_key_file", credentials->api_key_file);
		require_superuser("tenant_key_dir", credentials->tenant_key_dir);
	}
	else if (options != NIL)
		ereport(ERROR, errcode(ERRCODE_FDW_INVALID_OPTION_NAME),
				errmsg("invalid option \"%s\"", linitial_node(DefElem, options)->defname),
				errhint("Only servers and user mappings of this wrapper have options."));
}

Datum
harness_validate_options(PG_FUNCTION_ARGS)
{
	ErrorContextCallback *context = error_context_stack;

	/* The statement may hold a key, whatever is wrong with it. */
	exposure_hide_statement();
	validate_options(untransformRelOptions(PG_GETARG_DATUM(0)), PG_GETARG_OID(1));
	error_context_stack = context;
	PG_RETURN_VOID();
}
