/* The C library's calls that act on events, taken over. */
#include <errno.h>
#include <stdarg.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "interpose.h"
#include "model.h"

long
real_call(long number, long a, long b, long c, long d, long e, long f)
{
	const int saved = errno;
	long result = NEXT(syscall)(number, a, b, c, d, e, f);

	if (result == -1)
		result = -errno;
	errno = saved;
	return result;
}

static long
with_errno(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

static long
close_event(struct event *event)
{
	const struct pmu *pmu = group_pmu(event->leader);
	const pid_t tid = event->tid;
	const long result = real_call(SYS_close, event->fd, 0, 0, 0, 0, 0);
	const bool counted = event->leader->enabled;

	events_remove(event);
	if (counted)
		schedule(pmu, tid);
	return result;
}

static long
control_event(struct event *event, long request, long argument)
{
	const bool whole_group = (argument & PERF_IOC_FLAG_GROUP) != 0;
	long result;

	/* The shares are set first, so that the stand-in starts with them. */
	if (request == PERF_EVENT_IOC_ENABLE)
		schedule_switch(event, true, whole_group);
	if (request == PERF_EVENT_IOC_RESET)
		counts_mark(event->leader);
	result = real_call(SYS_ioctl, event->fd, request, argument, 0, 0, 0);
	if (request == PERF_EVENT_IOC_DISABLE)
		schedule_switch(event, false, whole_group);
	if (request == PERF_EVENT_IOC_RESET)
		counts_reset(event, whole_group);
	return result;
}

/* read(2), ioctl(2) or close(2) of what is probably an event. */
static long
call_on_event(long number, int fd, long a, long b)
{
	struct event *event;
	long result = 0;

	events_lock();
	event = events_find(fd);
	if (event != NULL && number == SYS_read)
		result = counts_read(event, (void *)a, (size_t)b);
	else if (event != NULL && number == SYS_ioctl)
		result = control_event(event, a, b);
	else if (event != NULL)
		result = close_event(event);
	events_unlock();
	return with_errno(
	    event != NULL ? result : real_call(number, fd, a, b, 0, 0, 0));
}

EXPORT long
syscall(long number, ...)
{
	va_list list;
	long a[6], result;

	va_start(list, number);
	for (size_t i = 0; i < COUNT_OF(a); i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if ((number == SYS_read || number == SYS_ioctl ||
		number == SYS_close) &&
	    events_may_hold((int)a[0]))
		return call_on_event(number, (int)a[0], a[1], a[2]);
	if (number != SYS_perf_event_open || settings()->npmus == 0)
		return NEXT(syscall)(
		    number, a[0], a[1], a[2], a[3], a[4], a[5]);
	events_lock();
	result = model_open((const struct perf_event_attr *)a[0], (int)a[1],
	    (int)a[2], (int)a[3], (unsigned long)a[4]);
	events_unlock();
	return with_errno(result);
}

EXPORT ssize_t
read(int fd, void *buffer, size_t size)
{
	return events_may_hold(fd) ?
	    call_on_event(SYS_read, fd, (long)buffer, (long)size) :
	    NEXT(read)(fd, buffer, size);
}

EXPORT int
close(int fd)
{
	return events_may_hold(fd) ? (int)call_on_event(SYS_close, fd, 0, 0) :
				     NEXT(close)(fd);
}

EXPORT int
ioctl(int fd, unsigned long request, ...)
{
	va_list list;
	long argument;

	va_start(list, request);
	argument = va_arg(list, long);
	va_end(list);
	return events_may_hold(fd) ?
	    (int)call_on_event(SYS_ioctl, fd, (long)request, argument) :
	    NEXT(ioctl)(fd, request, argument);
}

static bool has_pages;

/* A mapping with a ring is the stand-in's own. */
EXPORT void *
mmap(
    void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
	void *page = NULL;

	if (events_may_hold(fd) && size == (size_t)getpagesize() &&
	    offset == 0) {
		struct event *event;

		events_lock();
		event = events_find(fd);
		if (event != NULL && event->pmu != NULL &&
		    event->pmu->driver->x86) {
			__atomic_store_n(&has_pages, true, __ATOMIC_RELAXED);
			page = userpage_map(event);
		}
		events_unlock();
	}
	return page != NULL ?
	    page :
	    NEXT(mmap)(address, size, protection, flags, fd, offset);
}
ALSO_64(mmap);

EXPORT int
munmap(void *address, size_t size)
{
	if (__atomic_load_n(&has_pages, __ATOMIC_RELAXED) &&
	    size == (size_t)getpagesize()) {
		events_lock();
		for (struct event *e = events_first(); e != NULL; e = e->next)
			if (e->page == address)
				e->page = NULL;
		events_unlock();
	}
	return NEXT(munmap)(address, size);
}
