/*
 * served.c
 *		The addresses that have ever given a model's answer.
 *
 * A connection that is refused means an outage at such an address, and a mistake
 * at any other.  PostgreSQL may restart during the outage, so they are kept in a
 * file, as hashes, beside its statistics.  Losing the file only makes runs that
 * have yet to get an answer fail early.
 */
#include "postgres.h"

#include "pgstat.h"
#include "storage/fd.h"
#include "utils/hsearch.h"

#include "dispatcher/internal.h"

#define SERVED_FILE PGSTAT_STAT_PERMANENT_DIRECTORY "/harness_served"

static HTAB *addresses;

void
served_init(void)
{
	FILE *file = AllocateFile(SERVED_FILE, "r");
	char line[32];

	addresses = dispatcher_create_table("harness served addresses", sizeof(uint64), sizeof(uint64));
	if (file == NULL)
		return;
	while (fgets(line, sizeof(line), file) != NULL)
	{
		uint64 address = strtou64(line, NULL, 10);

		hash_search(addresses, &address, HASH_ENTER, NULL);
	}
	FreeFile(file);
}

bool
served_ever(uint64 address)
{
	return hash_search(addresses, &address, HASH_FIND, NULL) != NULL;
}

void
served_add(uint64 address)
{
	bool found;
	FILE *file;

	hash_search(addresses, &address, HASH_ENTER, &found);
	if (found)
		return;
	file = AllocateFile(SERVED_FILE, "a");
	if (file != NULL)
		fprintf(file, UINT64_FORMAT "\n", address);
	if (file == NULL || FreeFile(file) != 0)
		ereport(LOG, errcode_for_file_access(),
				errmsg("could not write file \"%s\": %m", SERVED_FILE));
}
