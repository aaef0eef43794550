/*
 * harness.c
 *		Module start-up.
 *
 * The library also loads without shared_preload_libraries.  It then has no
 * workers, but a dump can be restored and drive() works.
 */
#include "postgres.h"

#include "fmgr.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#include "dispatcher/dispatcher.h"
#include "exchange/exchange.h"
#include "shmem/pool.h"
#include "shmem/shortages.h"
#include "store/separation.h"
#include "store/server.h"
#include "util/compat.h"
#include "util/settings.h"
#include "worker/launcher.h"
#include "worker/removal.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

static shmem_request_hook_type previous_request_hook;
static shmem_startup_hook_type previous_startup_hook;

static void
request_shmem(void)
{
	if (previous_request_hook)
		previous_request_hook();
	pool_request_shmem();
	exchange_request_shmem();
	shortages_request_shmem();
}

static void
init_shmem(void)
{
	if (previous_startup_hook)
		previous_startup_hook();
	pool_init_shmem();
	exchange_init_shmem();
	shortages_init_shmem();
}

void
_PG_init(void)
{
	settings_define();
	if (!process_shared_preload_libraries_in_progress || IsBinaryUpgrade)
		return;

	previous_request_hook = shmem_request_hook;
	shmem_request_hook = request_shmem;
	previous_startup_hook = shmem_startup_hook;
	shmem_startup_hook = init_shmem;
	server_note_startup();
	launcher_register();
	dispatcher_register();
	removal_watch();
	separation_watch_settings();
}
