#include "pmc/target/target.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/tasks.h"

static int
bad_target(const char *why)
{
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the target %s", why);
}

int
pmci_identity_parse(struct pmci_attachment *attachment,
    const struct pmc_target *theirs, const char **path)
{
	struct pmc_target target;
	struct stat status;
	bool task;

	if (pmci_struct_in(&target, sizeof(target), theirs) < 0)
		return -1;
	task = target.kind <= PMC_TARGET_THREAD;
	if (target.kind > PMC_TARGET_CGROUP)
		return bad_target("is of an unknown kind");
	if ((target.flags & ~(task ? PMC_TARGET_ON_EXEC : 0)) != 0)
		return bad_target("has flags that do not apply to it");
	if (target.kind == PMC_TARGET_CGROUP ? target.path == NULL :
					       target.id < 0)
		return bad_target(target.kind == PMC_TARGET_CGROUP ?
			"is a cgroup with no path" :
			"has a negative number");
	*attachment = (struct pmci_attachment) { .kind = target.kind,
		.id = target.kind == PMC_TARGET_CGROUP ? 0 : target.id,
		.on_exec = (target.flags & PMC_TARGET_ON_EXEC) != 0,
		.fd = -1 };
	if (task && target.id == 0)
		attachment->id =
		    target.kind == PMC_TARGET_PROCESS ? getpid() : gettid();
	if (target.kind == PMC_TARGET_CGROUP && stat(target.path, &status) == 0)
		attachment->identity = status.st_ino;
	*path = target.path;
	return 0;
}

int
pmci_identity_gone(const struct pmci_attachment *attachment)
{
	return pmci_fail(ESRCH, PMC_CAUSE_TARGET, "there is no %s %d",
	    attachment->kind == PMC_TARGET_THREAD ? "thread" : "process",
	    attachment->id);
}

static int
find_cgroup(struct pmci_attachment *attachment, const char *path)
{
	struct statfs system;

	attachment->fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (attachment->fd < 0)
		return pmci_refusal_shortage(errno) < 0 ?
		    -1 :
		    pmci_fail(errno,
			errno == EACCES ? PMC_CAUSE_PRIVILEGE :
					  PMC_CAUSE_TARGET,
			"cannot open cgroup %s: %s", path, strerror(errno));
	if (fstatfs(attachment->fd, &system) == 0 &&
	    (system.f_type == CGROUP2_SUPER_MAGIC ||
		system.f_type == CGROUP_SUPER_MAGIC))
		return 0;
	(void)pmci_fail(EINVAL, PMC_CAUSE_TARGET, "%s is not a cgroup", path);
	return pmci_remedy("name a directory under /sys/fs/cgroup");
}

static int
cannot_find(const struct pmci_attachment *attachment)
{
	if (errno == ENOENT || errno == ESRCH)
		return pmci_identity_gone(attachment);
	if (pmci_refusal_shortage(errno) < 0)
		return -1;
	return pmci_fail(errno, PMC_CAUSE_IO, "cannot read /proc/%d: %s",
	    attachment->id, strerror(errno));
}

static int
find_task(struct pmci_attachment *attachment)
{
	const bool process = attachment->kind == PMC_TARGET_PROCESS;
	struct pmci_task_state state;

	attachment->pid = attachment->id;
	if (process && attachment->id == getpid())
		return 0;
	if (process) {
		attachment->fd =
		    (int)syscall(SYS_pidfd_open, attachment->id, 0);
		if (attachment->fd >= 0)
			return 0;
	}
	if (!pmci_task_state(attachment->id, &state) ||
	    (attachment->pid = pmci_task_process(attachment->id)) < 0)
		return cannot_find(attachment);
	attachment->identity = state.born;
	if (!process || attachment->pid == attachment->id)
		return 0;
	(void)pmci_fail(ESRCH, PMC_CAUSE_TARGET,
	    "%d is a thread, not a process", attachment->id);
	return pmci_remedy("its process is %d", attachment->pid);
}

int
pmci_identity_find(struct pmci_attachment *attachment, const char *path)
{
	if (attachment->kind == PMC_TARGET_CGROUP)
		return find_cgroup(attachment, path);
	if (attachment->kind != PMC_TARGET_CPU)
		return find_task(attachment);
	if (attachment->id < pmci_cpu_count() && attachment->id < CPU_SETSIZE)
		return 0;
	return pmci_fail(
	    EINVAL, PMC_CAUSE_TARGET, "there is no CPU %d", attachment->id);
}

bool
pmci_identity_same(
    const struct pmci_attachment *a, const struct pmci_attachment *b)
{
	return a->kind == b->kind && a->id == b->id &&
	    (a->kind != PMC_TARGET_CGROUP || a->identity == b->identity);
}

bool
pmci_identity_alive(const struct pmci_attachment *attachment)
{
	struct pollfd exited = { .fd = attachment->fd, .events = POLLIN };
	const bool process = attachment->kind == PMC_TARGET_PROCESS;
	struct pmci_task_state state;

	if (attachment->pid == 0)
		return false;
	if (attachment->fd >= 0)
		return poll(&exited, 1, 0) <= 0;
	if (process && attachment->pid == getpid())
		return true;
	if (!pmci_task_state(attachment->id, &state))
		return errno != ENOENT && errno != ESRCH;
	if (attachment->identity != 0 && state.born != attachment->identity)
		return false;
	return (state.state != 'Z' && state.state != 'X') ||
	    (process && state.threads > 1);
}
