/*
 * server.c
 *		Tells whether this server is the one that last advanced a database's runs.
 */
#include "postgres.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
#include "replication/syncrep.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "store/server.h"
#include "util/text.h"

#define NAME_OPTION "application_name="
#define MAX_HOST_BYTES 256

static bool was_recovered_from_archive;
static const char *primary_at_startup = "";

void
server_note_startup(void)
{
	was_recovered_from_archive = access(RECOVERY_SIGNAL_FILE, F_OK) == 0;
	primary_at_startup = MemoryContextStrdup(TopMemoryContext, PrimaryConnInfo);
}

/*
 * PostgreSQL only ever writes pg_control in place, and every way of copying files makes a
 * new one.  A time of birth tells that best: a copy may get the same inode number, and
 * some file systems give out new numbers at each mount.
 */
static char *
control_file_identity(void)
{
	struct stat status;

#ifdef STATX_BTIME
	struct statx extended;

	if (statx(AT_FDCWD, XLOG_CONTROL_FILE, 0, STATX_BTIME, &extended) == 0 &&
		(extended.stx_mask & STATX_BTIME))
		return psprintf("born %lld.%09u", (long long) extended.stx_btime.tv_sec,
						extended.stx_btime.tv_nsec);
#endif
	if (stat(XLOG_CONTROL_FILE, &status) != 0)
		ereport(ERROR, errcode_for_file_access(),
				errmsg("could not stat file \"%s\": %m", XLOG_CONTROL_FILE));
	return psprintf("inode %llu", (unsigned long long) status.st_ino);
}

Json *
server_identity(void)
{
	Json *identity = json_new_object();
	char *host = palloc0(MAX_HOST_BYTES + 1);

	(void) gethostname(host, MAX_HOST_BYTES);
	json_set_string(identity, "system", psprintf(UINT64_FORMAT, GetSystemIdentifier()));
	json_set_int(identity, "timeline", GetWALInsertionTimeLine());
	json_set_string(identity, "control_file", control_file_identity());
	json_set_string(identity, "host", text_clean(host, strlen(host)));
	return json_set_string(identity, "synchronous_standbys", pstrdup(SyncRepStandbyNames));
}

/*
 * As its primary knew it; NULL if it followed none, as one that reads only the archive.
 * A failover manager may have removed the setting by now.
 */
static const char *
name_as_standby(void)
{
	const char *primary = *PrimaryConnInfo ? PrimaryConnInfo : primary_at_startup;
	const char *name = strstr(primary, NAME_OPTION);

	if (*primary == '\0')
		return NULL;
	if (name == NULL)
		return *cluster_name ? cluster_name : "walreceiver";

	name += strlen(NAME_OPTION);
	return *name == '\'' ? pnstrdup(name + 1, strcspn(name + 1, "'"))
						 : pnstrdup(name, strcspn(name, " &"));
}

/* "standbys" is the primary's synchronous_standby_names. */
static bool
was_synchronous(const char *standbys)
{
	const char *own = name_as_standby();

	while (own && *(standbys += strspn(standbys, " \t,()")) != '\0')
	{
		bool is_quoted = *standbys == '"';
		const char *start = standbys + is_quoted;
		const char *name = pnstrdup(start, strcspn(start, is_quoted ? "\"" : " \t,()"));

		if (strcmp(name, "*") == 0 || pg_strcasecmp(name, own) == 0)
			return true;
		standbys = start + strlen(name);
		standbys += *standbys == '"';
	}
	return false;
}

static bool
differ_in(const Json *a, const Json *b, const char *key)
{
	return !json_equal(json_get(a, key), json_get(b, key));
}

Descent
server_descent(const Json *earlier)
{
	const Json *identity = server_identity();

	/* Only pg_upgrade takes a table's files to another system. */
	if (earlier == NULL || differ_in(earlier, identity, "system"))
		return DESCENT_WHOLE;

	if (differ_in(earlier, identity, "timeline"))
	{
		if (was_recovered_from_archive || recoveryTarget != RECOVERY_TARGET_UNSET)
			return DESCENT_COPY;
		return was_synchronous(json_get_string(earlier, "synchronous_standbys")) ? DESCENT_WHOLE
																				 : DESCENT_BEHIND;
	}
	if (differ_in(earlier, identity, "control_file"))
		return DESCENT_COPY;

	/* It may be a snapshot of the disk, or only a container that was made anew. */
	return differ_in(earlier, identity, "host") ? DESCENT_BEHIND : DESCENT_WHOLE;
}
