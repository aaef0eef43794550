/*
 * interrupts.c
 *		What a process does each time round a loop that waits on its latch.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "postmaster/interrupt.h"
#include "storage/latch.h"
#include "utils/guc.h"

#include "util/interrupts.h"

void
interrupts_process(void)
{
	/* First, so that a signal that comes after the checks still ends the next wait. */
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	if (ConfigReloadPending)
	{
		ConfigReloadPending = false;
		ProcessConfigFile(PGC_SIGHUP);
	}
}
