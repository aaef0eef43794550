/*
 * server.h
 *		Tells whether this server is the one that last advanced a database's runs.
 *
 * A physical copy has all of its source's tables, so it can only notice what lies
 * outside them: the file that is its pg_control, its timeline, and its host.
 */
#ifndef HARNESS_STORE_SERVER_H
#define HARNESS_STORE_SERVER_H

#include "json/json.h"

typedef enum Descent
{
	DESCENT_WHOLE,	/* the same server, or its successor with all that it did */
	DESCENT_BEHIND, /* a successor that may lack its last transactions */
	DESCENT_COPY	/* the other may still be running, or have gone on for long */
} Descent;

/* In the postmaster, before recovery removes the files that ask for it. */
extern void server_note_startup(void);

/* These two are for a primary. */
extern Json *server_identity(void);
extern Descent server_descent(const Json *earlier_identity);

#endif /* HARNESS_STORE_SERVER_H */
