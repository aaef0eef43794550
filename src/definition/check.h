/*
 * check.h
 *		Checks JSON that a person or a model wrote, driven by tables of keys.
 *
 * Every check returns the value's normal form.  For a bad value it raises an
 * error or, if the checker collects its problems, returns NULL.
 */
#ifndef HARNESS_CHECK_H
#define HARNESS_CHECK_H

#include "endpoint/endpoint.h"
#include "function/function.h"
#include "json/json.h"

typedef struct Checker
{
	const char *subject; /* completes "invalid ..." */
	bool generated;		 /* a model wrote it: collect the problems */
	List *problems;		 /* strings */
	Json *uses;			 /* if set, gathers the names of definitions, by kind */
} Checker;

typedef Json *Check(Checker *checker, const Json *value, const char *path);

/* Combines two values of one key.  The inner one may not loosen the outer. */
typedef Json *Merge(Checker *checker, const Json *outer, const Json *inner, const char *path);

#define KEY_REQUIRED 0x01
#define KEY_PER_RUN 0x02   /* an agent's contract cannot hold it */
#define KEY_INHERITED 0x04 /* it binds child runs too */
#define KEY_WHOLE_RUN 0x08 /* a step cannot have it */

/* A table of these ends with a NULL name, and gives the order of the normal form. */
typedef struct Key
{
	const char *name;
	Check *check;
	int flags;
	Merge *merge;
} Key;

/* Reports a problem, and returns NULL if it returns.  The hint may be NULL. */
extern Json *check_fail(Checker *checker, int sqlstate, const char *path, const char *hint,
						const char *format, ...) pg_attribute_printf(5, 6);
#define check_refuse(checker, ...) check_fail(checker, ERRCODE_INVALID_PARAMETER_VALUE, __VA_ARGS__)

/* "expected" completes "expected ...". */
extern Json *check_mismatch(Checker *checker, const Json *value, const char *path,
							const char *expected);

/* A hint that names the nearest of the names, or NULL. */
extern const char *hint_nearest(const List *names, const char *word);

/* Refuses a name that is only another spelling of one of the names, which are "what". */
extern void check_spelling(Checker *checker, const char *name, const char *path, const List *names,
						   const char *what);

extern const char *path_to_key(const char *path, const char *key);
extern const char *path_to_item(const char *path, int index);

/* For a name, or another short text, that has no smaller limit of its own. */
#define MAX_LABEL_BYTES 8192

/* The limit on any list, and a lower one for lists whose items are costly to use. */
#define MAX_LIST_ITEMS 10000
#define MAX_SHORT_LIST_ITEMS 1000

/* False, after a failure, if the value is an array of more than "most" items. */
extern bool check_length(Checker *checker, const Json *value, const char *path, int most);

extern Json *check_object(Checker *checker, const Json *value, const char *path, const Key *keys);
extern Json *check_array(Checker *checker, const Json *value, const char *path, Check *check_item);

/* An array of strings, less the repeated ones. */
extern Json *check_set(Checker *checker, const Json *value, const char *path, Check *check_item);

/* Like check_array(), but the list is short, and a lone string stands for an array of one. */
extern Json *check_sentences(Checker *checker, const Json *value, const char *path,
							 Check *check_item);

/* "choices" ends with NULL.  Letter case and surrounding spaces do not count. */
extern Json *check_choice(Checker *checker, const Json *value, const char *path,
						  const char *const *choices);

/* The position of a normal form among the choices; for NULL, the first. */
extern int choice_position(const char *const *choices, const char *choice);

extern Json *check_integer(Checker *checker, const Json *value, const char *path, int64 least,
						   int64 most);

extern Check check_anything;
extern Check check_any_object;
extern Check check_boolean;
extern Check check_text;   /* a string that is not blank */
extern Check check_name;   /* likewise, trimmed */
extern Check check_names;  /* a set of those */
extern Check check_id;	   /* a short string, or a number that becomes one */
extern Check check_count;  /* a whole number, 0 or more */
extern Check check_amount; /* any number, 0 or more */
extern Check check_usable_schema;
extern Check check_schema; /* also warns of a misspelt keyword */
extern Check check_jsonpath;
extern Check check_timestamp;

/* In reference.c: names of things that must exist. */
extern Check check_model_name;
extern Check check_tool_name;
extern Check check_tool_names;
extern Check check_forbidden_tools; /* these need not */
extern Check check_sources;
extern Check check_allowed_sources;
extern Check check_agent_name;
extern Check check_role_name;

/* Like check_spelling(), but the relation crm.notes is not the source crm_notes. */
extern void check_source_spelling(Checker *checker, const char *name, const char *path,
								  const List *sources);

extern const Endpoint *check_server(Checker *checker, const Json *value, const char *path);

/* function_resolve(), with the path as the context of its errors. */
extern Function *check_function(Checker *checker, const Json *value, const char *path,
								const char *sole_name);

/* What the harness can pass to a helper function, besides a call's arguments. */
#define BIND_ARGS 0x01
#define BIND_RESULT 0x02
#define BIND_INPUT 0x04
#define BIND_OUTPUT 0x08
#define BIND_PLAN 0x10
#define BIND_ANSWER 0x20
#define BIND_GOAL 0x40
#define BIND_RUN_ID 0x80
#define BIND_RESPONSE 0x100
#define BIND_EVENT 0x200

/*
 * Refuses a helper function with an argument that nothing would fill.  With
 * BIND_ARGS it is called for the given ToolDefs, or for any tool if NIL.
 */
extern void check_helper_arguments(Checker *checker, const Function *function, const char *path,
								   int bindable, const List *tools);

/*
 * "found" is what a function of endpoint/exposure.h returned.  Unless it is NULL, the value is
 * refused and the statement is kept out of the log.
 */
extern void check_no_credential(Checker *checker, const char *path, const char *found);

#endif /* HARNESS_CHECK_H */
