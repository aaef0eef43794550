/*
 * fault.c
 *		Named points at which a test can make the process fail.
 */
#include "postgres.h"

#include "base/fault.h"

#ifdef HARNESS_FAULT_POINTS

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

void
fault_point(const char *name)
{
	char path[MAXPGPATH];
	char action[16] = {0};
	int file;
	ssize_t length;

	snprintf(path, sizeof(path), "harness_fault.%s", name);
	file = open(path, O_RDONLY);
	if (file < 0)
		return;
	length = read(file, action, sizeof(action) - 1);
	close(file);

	/* Only one process succeeds in removing it. */
	if (length <= 0 || unlink(path) != 0)
		return;
	if (strcmp(action, "crash") == 0)
		(void) raise(SIGKILL);
	elog(strcmp(action, "exit") == 0 ? FATAL : ERROR, "fault point \"%s\" reached", name);
}

#endif /* HARNESS_FAULT_POINTS */
