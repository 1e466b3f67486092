/* The events that this process has open, and their groups. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "model.h"

enum { DESCRIPTORS = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct event *first;
static struct event *_Atomic by_fd[DESCRIPTORS];

void
events_lock(void)
{
	(void)pthread_mutex_lock(&lock);
}

void
events_unlock(void)
{
	(void)pthread_mutex_unlock(&lock);
}

/* What a child closes stays open in its parent, so it must change nothing. */
static void
forget_in_child(void)
{
	for (const struct event *e = first; e != NULL; e = e->next)
		by_fd[e->fd] = NULL;
	first = NULL;
	events_unlock();
}

__attribute__((constructor)) static void
watch_forks(void)
{
	(void)pthread_atfork(events_lock, events_unlock, forget_in_child);
}

bool
events_may_hold(long fd)
{
	return fd >= 0 && fd < DESCRIPTORS && by_fd[fd] != NULL;
}

struct event *
events_first(void)
{
	return first;
}

static uint64_t
id_of(int fd)
{
	uint64_t id = 0;

	(void)real_call(
	    SYS_ioctl, fd, (long)PERF_EVENT_IOC_ID, (long)&id, 0, 0, 0);
	return id;
}

/* The descriptor may have been closed by a call that the model does not see. */
struct event *
events_find(int fd)
{
	if (events_may_hold(fd) && by_fd[fd]->id != id_of(fd))
		events_remove(by_fd[fd]);
	return events_may_hold(fd) ? by_fd[fd] : NULL;
}

void
events_add(struct event *event)
{
	struct event **end = &first;

	if (event->fd >= DESCRIPTORS)
		abort();
	(void)events_find(event->fd);
	event->id = id_of(event->fd);
	while (*end != NULL)
		end = &(*end)->next;
	*end = event;
	by_fd[event->fd] = event;
}

/* kernel/events/core.c perf_group_detach(): members go on alone. */
void
events_remove(struct event *event)
{
	struct event **at = &first;

	while (*at != event)
		at = &(*at)->next;
	*at = event->next;
	for (struct event *e = event->next; e != NULL; e = e->next)
		if (e->leader == event) {
			e->leader = e;
			e->share = event->share;
			e->evicted = e->hw.metric;
		}
	by_fd[event->fd] = NULL;
	free(event);
}

size_t
group_list(struct event *leader, struct event *list[GROUP_MAX])
{
	size_t count = 0;

	for (struct event *e = leader; e != NULL && count < GROUP_MAX;
	     e = e->next)
		if (e->leader == leader)
			list[count++] = e;
	return count;
}

const struct pmu *
group_pmu(struct event *leader)
{
	for (const struct event *e = leader; e != NULL; e = e->next)
		if (e->leader == leader && e->pmu != NULL)
			return e->pmu;
	return NULL;
}
