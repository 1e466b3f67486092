/*
 * Enabling and reading a kernel group: a leader, and the events that were
 * opened with it as their group_fd. A lone event is a group of one.
 */
#ifndef PMCI_KERNEL_GROUP_H
#define PMCI_KERNEL_GROUP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/types.h>
#include <unistd.h>

/*
 * Enables or disables the leader and, with `members', each member as well.
 * Fails with -1 and errno alone; only a security policy refuses.
 */
int pmci_group_set_enabled(int leader, bool enabled, bool members);

/*
 * A clone(2) that overlaps PERF_EVENT_IOC_ENABLE or DISABLE gives the new
 * thread the old state, which it hands down. After such an ioctl on inheriting
 * events, this waits out the clones in progress and calls repeat() to make it
 * again. `newest' is pmci_tasks_load().newest from before the first ioctl.
 * Keeps errno.
 */
void pmci_tasks_repeat_ioctl(pid_t pid, bool descendants, pid_t newest,
    void (*repeat)(void *arg), void *arg);

/* The slow path of pmci_group_read(), with errno as the first read left it. */
long pmci_group_retry_read(int fd, uint64_t *words, size_t count);

/*
 * Reads up to `count' words, and returns the number of bytes: 0 for a pinned
 * group in the error state, or -1 with errno alone. The kernel gives ECHILD
 * while a thread that inherited the group is starting or exiting; that is
 * retried for ten seconds. Unlike read(3), this is no cancellation point.
 */
static inline long
pmci_group_read(int fd, uint64_t *words, size_t count)
{
	const long got = syscall(SYS_read, fd, words, count * sizeof(*words));

	return got >= 0 ? got : pmci_group_retry_read(fd, words, count);
}

#endif
