/*
 * sockets.c
 *		Waiting for the latch and for libcurl's sockets.
 *
 * A WaitEventSet cannot drop a socket, and every request adds and drops one.
 * Where there is epoll, the sockets are in an instance of their own, whose
 * descriptor is the one socket of a lasting set.  Elsewhere a set is built for
 * each wait, at a cost that grows with the number of sockets.
 *
 * A set latch hides ready sockets from WaitEventSetWait(), so readiness is
 * always asked for separately.  sockets_watch() and sockets_for_each_ready()
 * run inside or around libcurl, and raise no error.
 */
#include "postgres.h"

#if defined(HAVE_SYS_EPOLL_H) && !defined(WAIT_USE_POLL)
#define USE_EPOLL
#include <sys/epoll.h>
#else
#include <poll.h>
#endif

#include "miscadmin.h"
#include "utils/memutils.h"

#include "dispatcher/internal.h"
#include "shmem/activity.h"
#include "util/compat.h"

/* Set when a socket could not be watched; its transfer would hang until its timeout. */
static int watch_errno;

static WaitEventSet *
create_set(int sockets)
{
	WaitEventSet *set = create_wait_event_set(sockets + 2);

	AddWaitEventToSet(set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
	AddWaitEventToSet(set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	return set;
}

static void
wait_on(WaitEventSet *set, long timeout_ms)
{
	WaitEvent event;

	if (watch_errno != 0)
	{
		errno = watch_errno;
		ereport(ERROR, errcode_for_socket_access(), errmsg("could not watch a socket: %m"));
	}
	WaitEventSetWait(set, timeout_ms, &event, 1, activity_wait_event);
}

static int
interest(int events, int readable, int writable)
{
	return (events & CURL_POLL_IN ? readable : 0) | (events & CURL_POLL_OUT ? writable : 0);
}

/* A socket that has failed counts as readable: reading it tells libcurl why. */
static int
readiness(int events, int writable)
{
	return (events & ~writable ? CURL_CSELECT_IN : 0) | (events & writable ? CURL_CSELECT_OUT : 0);
}

#ifdef USE_EPOLL

/* Replies reach executors between groups of sockets. */
#define BATCH_SIZE 256

static int poller;
static WaitEventSet *lasting_set;

void
sockets_init(void)
{
	poller = epoll_create1(EPOLL_CLOEXEC);
	if (poller < 0)
		ereport(ERROR, errcode_for_socket_access(), errmsg("%s() failed: %m", "epoll_create1"));
	lasting_set = create_set(1);
	AddWaitEventToSet(lasting_set, WL_SOCKET_READABLE, poller, NULL, NULL);
}

void
sockets_watch(curl_socket_t socket, int events)
{
	struct epoll_event event = {.events = interest(events, EPOLLIN, EPOLLOUT), .data.fd = socket};

	/* libcurl may have closed the socket already, which removed it too. */
	if (events == CURL_POLL_REMOVE)
		epoll_ctl(poller, EPOLL_CTL_DEL, socket, NULL);
	else if (epoll_ctl(poller, EPOLL_CTL_ADD, socket, &event) != 0 &&
			 (errno != EEXIST || epoll_ctl(poller, EPOLL_CTL_MOD, socket, &event) != 0))
		watch_errno = errno;
}

void
sockets_wait(long timeout_ms)
{
	wait_on(lasting_set, timeout_ms);
}

void
sockets_for_each_ready(SocketHandler handler)
{
	struct epoll_event ready[BATCH_SIZE];
	int count = epoll_wait(poller, ready, BATCH_SIZE, 0);

	for (int i = 0; i < count; i++)
		handler(ready[i].data.fd, readiness((int) ready[i].events, EPOLLOUT));
}

#else /* !USE_EPOLL */

/* Indexed by socket.  poll() ignores the entries whose fd is negative. */
static struct pollfd *watched;
static int capacity;
static int length;

void
sockets_init(void)
{
	/* The array starts empty. */
}

static bool
make_room_for(curl_socket_t socket)
{
	if (socket >= capacity)
	{
		struct pollfd *larger = realloc(watched, sizeof(struct pollfd) * 2 * (socket + 1));

		if (larger == NULL)
			return false;
		watched = larger;
		capacity = 2 * (socket + 1);
	}
	while (length <= socket)
		watched[length++] = (struct pollfd){.fd = -1};
	return true;
}

void
sockets_watch(curl_socket_t socket, int events)
{
	short wanted = (short) interest(events, POLLIN, POLLOUT);

	if (make_room_for(socket))
		watched[socket] = (struct pollfd){.fd = wanted ? socket : -1, .events = wanted};
	else
		watch_errno = ENOMEM;
	while (length > 0 && watched[length - 1].fd < 0)
		length--;
}

void
sockets_wait(long timeout_ms)
{
	WaitEventSet *set = create_set(length);

	for (int i = 0; i < length; i++)
	{
		uint32 events = (watched[i].events & POLLIN ? WL_SOCKET_READABLE : 0) |
						(watched[i].events & POLLOUT ? WL_SOCKET_WRITEABLE : 0);

		if (events != 0)
			AddWaitEventToSet(set, events, i, NULL, NULL);
	}
	wait_on(set, timeout_ms);
	FreeWaitEventSet(set);
}

void
sockets_for_each_ready(SocketHandler handler)
{
	if (poll(watched, length, 0) <= 0)
		return;

	/* The handler changes the array, and an entry that it sets has no revents. */
	for (int i = 0; i < length; i++)
	{
		if (watched[i].revents != 0)
			handler(i, readiness(watched[i].revents, POLLOUT));
	}
}

#endif /* USE_EPOLL */
