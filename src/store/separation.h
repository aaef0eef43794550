/*
 * separation.h
 *		The settings that keep tenants and users apart, as this database knows them.
 *
 * Neither a dump nor a template carries ALTER DATABASE ... SET, and a session may
 * be older than it.  So their values are also kept in harness.kept_setting, which
 * stands in wherever they are empty.
 */
#ifndef HARNESS_STORE_SEPARATION_H
#define HARNESS_STORE_SEPARATION_H

#include "nodes/pg_list.h"

/* The name of the setting that carries the tenant, or NULL if tenants are not kept apart. */
extern const char *separation_tenant_setting(void);

/* The names in harness.captured_settings. */
extern List *separation_captured_settings(void);

/* Keeps this session's values, if they are new.  For transactions that write anyway. */
extern void separation_keep(void);

/* Makes ALTER DATABASE and ALTER ROLE keep the values that they set for the current database. */
extern void separation_watch_settings(void);

#endif /* HARNESS_STORE_SEPARATION_H */
