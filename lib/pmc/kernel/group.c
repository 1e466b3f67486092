#include "pmc/kernel/group.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "pmc/kernel/perf_syscall.h"
#include "pmc/kernel/tasks.h"

/*
 * A repeat is needed again only if a thread with the old state is itself in
 * clone(2) just then: about one time in twenty where threads do nothing else.
 */
enum { REPEATS_MAX = 8 };
/* Reads that are retried at once, before each further one sleeps. */
enum { QUICK_READS = 16 };
#define READ_TIMEOUT_NS (10 * NS_PER_SECOND)

int
pmci_group_set_enabled(int leader, bool enabled, bool members)
{
	return ioctl(leader,
	    enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
	    members ? PERF_IOC_FLAG_GROUP : 0);
}

long
pmci_group_retry_read(int fd, uint64_t *words, size_t count)
{
	const uint64_t began = monotonic_ns();
	long got = -1;

	for (int tries = 0; got < 0 && (errno == ECHILD || errno == EINTR) &&
	     monotonic_ns() - began < READ_TIMEOUT_NS;
	     tries++) {
		if (tries >= QUICK_READS)
			(void)syscall(SYS_nanosleep,
			    &(struct timespec) { .tv_nsec = 20000 }, NULL);
		got = syscall(SYS_read, fd, words, count * sizeof(*words));
	}
	return got;
}

/*
 * clone(2) holds the mutex of its caller's perf context while it copies events,
 * and perf_event_open(2) on that thread waits for the mutex.
 */
static void
wait_for_clone(pid_t tid)
{
	const struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1 };

	(void)pmci_perf_try(&attr, tid, -1);
}

/* Moves to the front the threads whose ids, which wrap, came after `since'. */
static size_t
count_newer(struct pmci_task *tasks, size_t ntasks, pid_t since)
{
	const pid_t newest = pmci_tasks_load().newest;
	size_t n = 0;

	for (size_t i = 0; i < ntasks; i++) {
		const struct pmci_task task = tasks[i];
		const bool above = task.tid > since, below = task.tid <= newest;

		if (newest >= since ? above && below : above || below) {
			tasks[i] = tasks[n];
			tasks[n++] = task;
		}
	}
	return n;
}

void
pmci_tasks_repeat_ioctl(pid_t pid, bool descendants, pid_t newest,
    void (*repeat)(void *arg), void *arg)
{
	const int saved = errno;
	const pid_t caller = gettid();
	bool needed = true;

	for (int i = 0; needed && i < REPEATS_MAX; i++) {
		struct pmci_task *tasks;
		size_t ntasks, newer;

		if (pmci_tasks_list(pid, descendants, &tasks, &ntasks) < 0) {
			repeat(arg);
			break;
		}
		newer = count_newer(tasks, ntasks, newest);
		needed = (ntasks > 1 || tasks[0].tid != caller) &&
		    (i == 0 || newer > 0);
		/* Until its first wait, an old thread may swap events with a
		 * new one. */
		for (size_t j = 0; needed && j < (i < 2 ? ntasks : newer); j++)
			wait_for_clone(tasks[j].tid);
		free(tasks);
		if (needed)
			repeat(arg);
	}
	errno = saved;
}
