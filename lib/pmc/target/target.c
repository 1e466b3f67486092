#include "pmc/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/tasks.h"

static int
check_fields(const struct pmc_target *t, uint32_t allowed)
{
	const char *why = NULL;

	if (t->kind > PMC_TARGET_CGROUP || (t->flags & ~allowed) != 0)
		why = "unknown kind of target, or unknown flags";
	else if (t->kind != PMC_TARGET_CPU &&
	    (t->flags & PMC_TARGET_MAY_BE_OFFLINE) != 0)
		why = "only a CPU can be offline";
	else if (t->kind >= PMC_TARGET_CPU &&
	    (t->flags & PMC_TARGET_ON_EXEC) != 0)
		why = "only a process or thread can start at its exec";
	else if (t->kind == PMC_TARGET_CGROUP && t->path == NULL)
		why = "a cgroup target needs a path";
	else if (t->kind != PMC_TARGET_CGROUP && t->id < 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%d is no process, thread or CPU", t->id);
	return why != NULL ? pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s", why) : 0;
}

int
pmci_target_parse(struct pmci_target *target, const struct pmc_target *theirs,
    uint32_t allowed)
{
	struct pmc_target ours;
	struct stat status;

	if (pmci_struct_in(&ours, sizeof(ours), theirs) < 0 ||
	    check_fields(&ours, allowed) < 0)
		return -1;
	*target = (struct pmci_target) { .kind = ours.kind,
		.id = ours.kind == PMC_TARGET_CGROUP ? 0 : ours.id,
		.on_exec = (ours.flags & PMC_TARGET_ON_EXEC) != 0,
		.may_be_offline = (ours.flags & PMC_TARGET_MAY_BE_OFFLINE) != 0,
		.fd = -1 };
	if (ours.kind == PMC_TARGET_CGROUP || target->on_exec)
		target->path = ours.path;
	if (pmci_target_is_task(target) && ours.id == 0)
		target->id =
		    ours.kind == PMC_TARGET_PROCESS ? getpid() : gettid();
	if (ours.kind == PMC_TARGET_CGROUP && stat(ours.path, &status) == 0) {
		target->device = status.st_dev;
		target->inode = status.st_ino;
	}
	return 0;
}

int
pmci_target_gone(const struct pmci_target *target)
{
	return pmci_fail(ESRCH, PMC_CAUSE_TARGET, "there is no %s %d",
	    target->kind == PMC_TARGET_THREAD ? "thread" : "process",
	    target->id);
}

static int
open_cgroup(struct pmci_target *target)
{
	const char *const path = target->path;
	struct statfs system;

	target->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (target->fd < 0)
		return pmci_refusal_shortage(errno) < 0 ?
		    -1 :
		    pmci_fail(errno,
			errno == EACCES ? PMC_CAUSE_PRIVILEGE :
					  PMC_CAUSE_TARGET,
			"cannot open cgroup %.200s: %s", path, strerror(errno));
	if (fstatfs(target->fd, &system) == 0 &&
	    (system.f_type == CGROUP2_SUPER_MAGIC ||
		system.f_type == CGROUP_SUPER_MAGIC))
		return 0;
	(void)pmci_fail(
	    EINVAL, PMC_CAUSE_TARGET, "%.200s is not a cgroup", path);
	return pmci_remedy("name a directory under /sys/fs/cgroup");
}

static int
check_cpu(int cpu)
{
	if (cpu < pmci_cpu_count() && cpu < CPU_SETSIZE)
		return 0;
	return pmci_fail(EINVAL, PMC_CAUSE_TARGET, "there is no CPU %d", cpu);
}

static int
cannot_read_task(const struct pmci_target *target)
{
	if (pmci_task_is_gone(errno))
		return pmci_target_gone(target);
	if (pmci_refusal_shortage(errno) < 0)
		return -1;
	return pmci_fail(errno, PMC_CAUSE_IO, "cannot read /proc/%d: %s",
	    target->id, strerror(errno));
}

/* The task whose end is the target's: for a process, its first thread. */
static pid_t
watched_task(const struct pmci_target *target)
{
	return target->kind == PMC_TARGET_PROCESS ? target->pid : target->id;
}

static int
open_task(struct pmci_target *target, unsigned options)
{
	const bool process = target->kind == PMC_TARGET_PROCESS;
	struct pmci_task_state state;

	target->pid = target->id;
	if (process && target->id == getpid())
		return 0;
	/* If this is refused, procfs tells why. */
	if (process && (options & PMCI_TARGET_PIDFD) != 0 &&
	    (target->fd = (int)syscall(SYS_pidfd_open, target->id, 0)) >= 0)
		return 0;
	if ((target->pid = pmci_task_process(target->id)) < 0 ||
	    !pmci_task_state(watched_task(target), &state))
		return cannot_read_task(target);
	target->start_time = state.born;
	if (!process || target->pid == target->id ||
	    (options & PMCI_TARGET_ANY_THREAD) != 0)
		return 0;
	(void)pmci_fail(ESRCH, PMC_CAUSE_TARGET,
	    "%d is a thread, not a process", target->id);
	return pmci_remedy("its process is %d", target->pid);
}

int
pmci_target_open(struct pmci_target *target, unsigned options)
{
	int rc;

	if (target->path != NULL &&
	    (target->path = target->path_copy = strdup(target->path)) == NULL)
		return pmci_no_memory();
	if (pmci_target_is_task(target))
		rc = open_task(target, options);
	else if (target->path == NULL)
		rc = check_cpu(target->id);
	else
		rc = open_cgroup(target);
	if (rc < 0)
		pmci_target_close(target);
	return rc;
}

void
pmci_target_close(struct pmci_target *target)
{
	const int saved = errno;

	if (target->fd >= 0)
		(void)close(target->fd);
	free(target->path_copy);
	target->fd = -1;
	target->path = target->path_copy = NULL;
	errno = saved;
}

bool
pmci_target_equal(const struct pmci_target *a, const struct pmci_target *b)
{
	if (a->kind != b->kind || a->id != b->id)
		return false;
	return a->kind != PMC_TARGET_CGROUP || strcmp(a->path, b->path) == 0 ||
	    (a->inode != 0 && a->inode == b->inode && a->device == b->device);
}

bool
pmci_target_alive(const struct pmci_target *target)
{
	struct pollfd exited = { .fd = target->fd, .events = POLLIN };
	const bool process = target->kind == PMC_TARGET_PROCESS;
	struct pmci_task_state state;

	if (!pmci_target_is_task(target))
		return false;
	if (target->fd >= 0)
		return poll(&exited, 1, 0) <= 0;
	if (process && target->start_time == 0 && target->pid == getpid())
		return true;
	if (!pmci_task_state(watched_task(target), &state))
		return !pmci_task_is_gone(errno);
	if (target->start_time != 0 && state.born != target->start_time)
		return false;
	/* A first thread that has exited is a zombie until the others have. */
	return (state.state != 'Z' && state.state != 'X') ||
	    (process && state.threads > 1);
}
