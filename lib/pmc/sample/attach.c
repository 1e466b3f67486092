#include "pmc/sample/attach.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/group.h"
#include "pmc/kernel/open_errors.h"
#include "pmc/kernel/tasks.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/hotplug.h"
#include "pmc/sample/kernel_groups.h"
#include "pmc/target/attach_threads.h"

/* Ends a walk up the parents that pid reuse has bent into a loop. */
enum { MAX_ANCESTORS = 4096 };

struct opening {
	struct pmc_sampler *sampler;
	struct pmci_attachment *attachment;
	cpu_set_t online;
};

int
pmci_target_in(struct pmc_target *ours, const struct pmc_target *theirs)
{
	if (pmci_struct_in(ours, sizeof(*ours), theirs) < 0)
		return -1;
	if (ours->kind > PMC_TARGET_CGROUP ||
	    (ours->flags & ~(PMC_TARGET_ON_EXEC | PMC_TARGET_MAY_BE_OFFLINE)) !=
		0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "unknown kind of target, or unknown flags");
	if (ours->kind != PMC_TARGET_CPU &&
	    (ours->flags & PMC_TARGET_MAY_BE_OFFLINE) != 0)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "only a CPU can be offline");
	if (ours->kind >= PMC_TARGET_CPU &&
	    (ours->flags & PMC_TARGET_ON_EXEC) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "only a process or thread can start at its exec");
	if (ours->kind == PMC_TARGET_CGROUP) {
		ours->id = 0;
		return ours->path != NULL ? 0 :
					    pmci_fail(EINVAL, PMC_CAUSE_USAGE,
						"a cgroup target needs a path");
	}
	if (ours->id < 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%d is no process, thread or CPU", ours->id);
	if ((ours->flags & PMC_TARGET_ON_EXEC) == 0)
		ours->path = NULL;
	if (ours->id == 0 && ours->kind != PMC_TARGET_CPU)
		ours->id =
		    ours->kind == PMC_TARGET_THREAD ? gettid() : getpid();
	return 0;
}

static bool
is_cgroup(const struct pmci_attachment *a, const char *path)
{
	struct stat ours, theirs;

	return strcmp(a->path, path) == 0 ||
	    (fstat(a->cgroup_fd, &ours) == 0 && stat(path, &theirs) == 0 &&
		ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino);
}

static bool
aims_at(const struct pmci_attachment *a, uint32_t kind, int32_t id,
    const char *path)
{
	return a->kind == kind && a->id == id &&
	    (kind != PMC_TARGET_CGROUP || is_cgroup(a, path));
}

struct pmci_attachment *
pmci_attachment_find(
    const struct pmc_sampler *s, int group, const struct pmc_target *target)
{
	struct pmci_attachment *a = s->attachments;

	while (a != NULL &&
	    (a->group != group ||
		!aims_at(a, target->kind, target->id, target->path)))
		a = a->next;
	return a;
}

/* A process may have been named by any of its threads. */
static pid_t
task_of(const struct pmci_attachment *a)
{
	return a->kind == PMC_TARGET_PROCESS ? a->pid : a->id;
}

static bool
is_alive(const struct pmci_attachment *a)
{
	struct pmci_task_state state;

	if (!pmci_task_state(task_of(a), &state))
		return !pmci_task_is_gone(errno);
	if (state.born != a->born)
		return false;
	/* A leader that has exited stays a zombie until its threads have. */
	return (state.state != 'Z' && state.state != 'X') ||
	    (a->kind == PMC_TARGET_PROCESS && state.threads > 1);
}

/* The first attachment from `o' on that measures a task, or NULL. */
static const struct pmci_attachment *
find_cover(const struct pmci_attachment *o, int group, bool descendants,
    const struct pmci_task *task)
{
	bool ancestors = true;
	pid_t pid = task->pid;

	for (int step = 0; ancestors && pid > 0 && step < MAX_ANCESTORS;
	     step++) {
		struct pmci_task_state state;

		ancestors = false;
		for (const struct pmci_attachment *c = o; c != NULL;
		     c = c->next) {
			const bool process = c->kind == PMC_TARGET_PROCESS;

			if (c->group != group ||
			    (descendants && !c->descendants))
				continue;
			ancestors |= process && c->descendants;
			if ((process ? c->pid == pid &&
					(step == 0 || c->descendants) :
				       c->kind == PMC_TARGET_THREAD &&
					c->id == task->tid) &&
			    is_alive(c))
				return c;
		}
		pid = ancestors && pmci_task_state(pid, &state) ? state.parent :
								  0;
	}
	return NULL;
}

/* A thread's events for a CPU that is offline wait for it to come back. */
static int
open_on_cpus(const struct opening *o, pid_t pid, pid_t tid)
{
	for (int cpu = 0; cpu < o->sampler->ncpus; cpu++) {
		if (CPU_ISSET((size_t)cpu, &o->sampler->present) ||
		    CPU_ISSET((size_t)cpu, &o->online)) {
			if (pmci_binding_open(
				o->sampler, o->attachment, pid, tid, cpu) == 0)
				continue;
			if (CPU_ISSET((size_t)cpu, &o->online) ||
			    (errno != ENODEV && errno != ENOENT))
				return -1;
		}
		if (tid >= 0)
			CPU_SET((size_t)cpu, &o->attachment->left_out);
	}
	return 0;
}

static int
open_task(void *opening, const struct pmci_task *task)
{
	const struct opening *const o = opening;
	const struct pmci_attachment *const a = o->attachment;
	const struct pmci_attachment *const cover =
	    find_cover(a->next, a->group, a->descendants, task);
	/* A thread's own events would not pass to the threads that it starts.
	 */
	const bool narrower = cover != NULL &&
	    cover->kind == PMC_TARGET_THREAD && a->kind == PMC_TARGET_PROCESS &&
	    !cover->descendants;

	if (narrower && a->group != PMCI_TRACKER_GROUP)
		return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
		    "the events are already attached to thread %d of that process",
		    task->tid);
	return cover != NULL && !narrower ?
	    0 :
	    open_on_cpus(o, task->pid, task->tid);
}

static void
close_bindings(void *opening)
{
	const struct opening *const o = opening;

	while (o->attachment->bindings != NULL)
		pmci_binding_close(o->sampler, &o->attachment->bindings);
}

static int
open_tasks(struct opening *o)
{
	struct pmci_attachment *const a = o->attachment;
	const struct pmci_attach_ops cover = { open_task, close_bindings, o };
	const char *const noun =
	    a->kind == PMC_TARGET_THREAD ? "thread" : "process";
	struct pmci_task_state state;

	a->pid = pmci_task_process(a->id);
	if (a->pid < 0 || !pmci_task_state(task_of(a), &state)) {
		if (errno != EMFILE && errno != ENFILE)
			return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
			    "there is no %s %d", noun, a->id);
		(void)pmci_fail(errno, PMC_CAUSE_DESCRIPTORS,
		    "cannot look at %s %d: out of file descriptors", noun,
		    a->id);
		return pmci_remedy("raise the limit (ulimit -n)");
	}
	a->born = state.born;
	if (!is_alive(a))
		return pmci_fail(
		    ESRCH, PMC_CAUSE_TARGET, "%s %d has exited", noun, a->id);
	/* Children from before an exec are not the new program's. */
	if (a->kind == PMC_TARGET_PROCESS) {
		const int rc = pmci_attach_threads(
		    a->pid, a->descendants && !a->on_exec, &cover);

		a->incomplete = rc == PMCI_ATTACH_INCOMPLETE;
		return rc < 0 ? -1 : 0;
	}
	if (a->descendants && a->pid == getpid() && pmci_thread_prepare() < 0)
		return -1;
	return open_task(o, &(struct pmci_task) { a->pid, a->id });
}

static int
open_cgroup(const struct opening *o)
{
	struct pmci_attachment *const a = o->attachment;

	a->cgroup_fd = open(a->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (a->cgroup_fd < 0)
		return pmci_refusal_shortage(errno) < 0 ?
		    -1 :
		    pmci_fail(errno, PMC_CAUSE_TARGET,
			"cannot open cgroup %.200s: %s", a->path,
			strerror(errno));
	if (open_on_cpus(o, -1, -1) == 0)
		return 0;
	if (errno != EBADF)
		return -1;
	(void)pmci_fail(
	    EINVAL, PMC_CAUSE_TARGET, "%.200s is not a cgroup", a->path);
	return pmci_remedy("name a directory under /sys/fs/cgroup");
}

static int
open_bindings(
    struct pmc_sampler *s, struct pmci_attachment *a, bool may_be_offline)
{
	struct opening o = { .sampler = s, .attachment = a };

	if (pmci_cpu_online(&o.online) < 0)
		return -1;
	if (!pmci_is_system(a))
		return open_tasks(&o);
	if (a->id >= s->ncpus)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_TARGET, "there is no CPU %d", a->id);
	pmci_hotplug_watch(s, a);
	if (a->kind == PMC_TARGET_CGROUP)
		return open_cgroup(&o);
	if (pmci_binding_open(s, a, -1, -1, a->id) == 0)
		return 0;
	/* Its events are opened when it comes online. */
	return may_be_offline && !CPU_ISSET((size_t)a->id, &o.online) &&
		(errno == ENODEV || errno == ENOENT) ?
	    0 :
	    -1;
}

static int
add_attachment(struct pmc_sampler *s, int group,
    const struct pmc_target *target, bool descendants)
{
	struct pmci_attachment *const a = malloc(sizeof(*a));

	if (a == NULL)
		return pmci_no_memory();
	*a = (struct pmci_attachment) { .next = s->attachments,
		.group = group,
		.kind = target->kind,
		.id = target->id,
		.pid = -1,
		.cgroup_fd = -1,
		.descendants = descendants,
		.on_exec = (target->flags & PMC_TARGET_ON_EXEC) != 0 };
	s->attachments = a;
	if (target->path != NULL && (a->path = strdup(target->path)) == NULL)
		(void)pmci_no_memory();
	else if (open_bindings(s, a,
		     (target->flags & PMC_TARGET_MAY_BE_OFFLINE) != 0) == 0)
		return 0;
	pmci_attachment_close(s, a);
	return -1;
}

int
pmci_attach(struct pmc_sampler *s, int group, const struct pmc_target *target)
{
	const uint32_t flags = s->groups[group].flags;
	const bool system = target->kind >= PMC_TARGET_CPU;
	const bool descendants =
	    !system && (flags & PMC_EVENT_DESCENDANTS) != 0;
	const struct pmci_attachment *tracker;

	if (pmci_attachment_find(s, group, target) != NULL)
		return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
		    "the events are already attached to that target");
	if (system && (flags & PMCI_COUNTS_FLAGS) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "counts at exits and switches are for processes and threads");
	if (!s->ever_attached)
		pmci_events_settle_trackers(s);
	if (add_attachment(s, group, target, descendants) < 0)
		return -1;
	s->groups[group].attached = s->ever_attached = true;
	for (size_t i = 0; i < s->groups[group].count; i++)
		s->events[s->groups[group].first + i]->system |= system;
	if ((s->opts.flags & (PMC_SAMPLER_CONTEXT | PMC_SAMPLER_SWITCHES)) ==
		0 &&
	    (flags & PMCI_COUNTS_FLAGS) == 0)
		return 0;
	tracker = pmci_attachment_find(s, PMCI_TRACKER_GROUP, target);
	if (tracker != NULL && (tracker->descendants || !descendants))
		return 0;
	if (add_attachment(s, PMCI_TRACKER_GROUP, target, descendants) == 0)
		return 0;
	pmci_attachment_close(s, s->attachments);
	return -1;
}

void
pmci_attachment_close(struct pmc_sampler *s, struct pmci_attachment *a)
{
	struct pmci_attachment **link = &s->attachments;
	const int saved = errno;

	while (*link != a)
		link = &(*link)->next;
	*link = a->next;
	while (a->bindings != NULL)
		pmci_binding_close(s, &a->bindings);
	if (a->cgroup_fd >= 0)
		(void)close(a->cgroup_fd);
	free(a->path);
	free(a);
	errno = saved;
}

int
pmci_attachment_enable(const struct pmci_attachment *a)
{
	for (const struct pmci_binding *b = a->bindings; b != NULL; b = b->next)
		if (pmci_binding_enable(b, true) < 0)
			return -1;
	return 0;
}

void
pmci_attachment_disable(const struct pmci_attachment *a)
{
	for (const struct pmci_binding *b = a->bindings; b != NULL; b = b->next)
		(void)pmci_binding_enable(b, false);
}

static void
enable_again(void *attachment)
{
	(void)pmci_attachment_enable(attachment);
}

static void
disable_again(void *attachment)
{
	pmci_attachment_disable(attachment);
}

void
pmci_attachment_confirm(struct pmci_attachment *a, bool enabled, pid_t newest)
{
	if (pmci_inherits(a) && a->bindings != NULL)
		pmci_tasks_repeat_ioctl(a->pid, a->descendants, newest,
		    enabled ? enable_again : disable_again, a);
}

bool
pmci_tracker_is_outgrown(
    const struct pmc_sampler *s, const struct pmci_attachment *tracker)
{
	for (const struct pmci_attachment *a = s->attachments;
	     a != tracker && !tracker->descendants; a = a->next)
		if (a->group == PMCI_TRACKER_GROUP &&
		    aims_at(a, tracker->kind, tracker->id, tracker->path))
			return true;
	return false;
}

bool
pmci_tracker_is_idle(
    const struct pmc_sampler *s, const struct pmci_attachment *tracker)
{
	bool relied_on = false;

	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next) {
		if (a->group != PMCI_TRACKER_GROUP &&
		    aims_at(a, tracker->kind, tracker->id, tracker->path))
			return false;
		/* That one opened nothing, so this may be doing its work. */
		relied_on |= a->group == PMCI_TRACKER_GROUP && a != tracker &&
		    a->bindings == NULL && tracker->bindings != NULL;
	}
	return !relied_on;
}

uint32_t
pmci_targets_alive(const struct pmc_sampler *s)
{
	uint32_t alive = 0;

	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next) {
		const struct pmci_attachment *twin = a->next;

		while (twin != NULL && !aims_at(twin, a->kind, a->id, a->path))
			twin = twin->next;
		alive += twin == NULL && !pmci_is_system(a) && is_alive(a);
	}
	return alive;
}
