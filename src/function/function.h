/*
 * function.h
 *		Users' SQL functions, described and called in terms of JSON.
 */
#ifndef HARNESS_FUNCTION_H
#define HARNESS_FUNCTION_H

#include "nodes/primnodes.h"

#include "json/json.h"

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
	const char *sole_column; /* of a TABLE with one column, which result_type does not name */
	bool read_only;			 /* STABLE or IMMUTABLE */
} Function;

/*
 * Finds a function as a user names it, with or without schema and argument
 * types.  Raises an error if there is none, if there are several, or if it
 * cannot be called with named JSON values.  An unnamed argument is an error
 * too, except that a sole unnamed one takes the name "sole_name", if given.
 */
extern Function *function_resolve(const char *name, const char *sole_name);

/* The same for a stored signature, whatever the search path and user.  NULL if it is gone. */
extern Function *function_lookup(const char *signature, const char *sole_name);

/* NULL if it has none. */
extern const char *function_comment(const Function *function);

/* The default of an argument that has one.  Positions start at 0. */
extern Expr *function_default(const Function *function, int position);

extern Json *function_input_schema(const Function *function);

/* Raises an error unless the current user may call it. */
extern void function_check_privileges(const Function *function);

/*
 * Calls the function as the current user, whose privileges are checked.  Each
 * argument takes the member of "values" with its name; other members are not
 * used.  A missing member leaves the default, and is an error without one.
 * A JSON null is a value for json and jsonb; for other types it leaves the
 * default, and is NULL without one.
 *
 * A set becomes an array; NULL and void become a JSON null.  A result above
 * harness.max_result_size is an error.
 *
 * A read-only function sees the active snapshot, if there is one, and all that
 * this transaction has written so far.
 */
extern Json *function_call(const Function *function, const Json *values);

/*
 * The values as the function would receive them, so that two spellings of one
 * number, date or address are the same.  One that it would refuse is an error.
 */
extern Json *function_normal_values(const Function *function, const Json *values);

/* The values, with the defaults that the function would use, unless those are volatile. */
extern Json *function_fill_defaults(const Function *function, const Json *values);

#endif /* HARNESS_FUNCTION_H */
