/*
 * function.h
 *		Users' SQL functions, described and called in terms of JSON.
 */
#ifndef HARNESS_FUNCTION_H
#define HARNESS_FUNCTION_H

#include "base/json.h"

typedef struct FunctionArgument
{
	const char *name;
	Oid type;
	bool has_default;
} FunctionArgument;

typedef struct Function
{
	Oid oid;
	const char *signature; /* fully qualified: the form that is stored */
	List *arguments;	   /* of FunctionArgument; input arguments only */
	Oid result_type;
	bool returns_set;
	bool read_only; /* STABLE or IMMUTABLE */
} Function;

/*
 * Finds a function as a user names it, with or without schema and argument
 * types.  Raises an error if there is none, if there are several, or if it
 * cannot be called with named JSON values.  An unnamed argument is an error
 * too, except that a sole unnamed one takes the name "sole_name", if given.
 */
extern Function *function_resolve(const char *name, const char *sole_name);

/* The same for a stored signature, whatever the search path.  NULL if it is gone. */
extern Function *function_lookup(const char *signature, const char *sole_name);

extern const char *function_comment(const Function *function);
extern Json *function_input_schema(const Function *function);

/*
 * Calls the function as the current user, whose privileges are checked.  Each
 * argument takes the member of "values" with its name; other members are not
 * used.  A missing member leaves the default, and is an error without one.
 * A set becomes an array; NULL and void become a JSON null.  A result above
 * harness.max_result_size is an error.
 */
extern Json *function_call(const Function *function, const Json *values);

#endif /* HARNESS_FUNCTION_H */
