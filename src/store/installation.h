/*
 * installation.h
 *		The extension as it is installed in the current database.
 *
 * After a restart on a new library, a database keeps an earlier release's tables
 * until ALTER EXTENSION UPDATE.  Its application must go on meanwhile, so runs can
 * be read, started and sent commands.  These are stored in the columns that the
 * old tables have, and the update script converts them with all the other rows.
 * No run is advanced, and no definition changed, before that.
 */
#ifndef HARNESS_INSTALLATION_H
#define HARNESS_INSTALLATION_H

#include "storage/lockdefs.h"
#include "utils/relcache.h"

typedef struct Installation
{
	uint64 generation; /* changes when the extension is dropped and created again */
	Oid schema;
	Oid owner;
} Installation;

/* Absence is an error, and so is a version that is neither the library's nor an earlier release. */
extern const Installation *installation_get(void);

extern bool installation_awaits_update(void);
extern void installation_require_current(void);

/* Is it there, in the library's version?  Then it stays until the transaction ends. */
extern bool installation_lock(void);

extern Oid installation_relation(const char *name);

extern Relation installation_open_table(const char *name, LOCKMODE mode);

#endif /* HARNESS_INSTALLATION_H */
