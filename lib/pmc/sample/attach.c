#include "pmc/sample/attach.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/sized_struct.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/group.h"
#include "pmc/kernel/shortage.h"
#include "pmc/kernel/tasks.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/hotplug.h"
#include "pmc/sample/kernel_groups.h"
#include "pmc/target/attach_threads.h"
#include "pmc/target/overlap.h"

struct attach_context {
	struct pmc_sampler *sampler;
	struct pmci_attachment *attachment;
	cpu_set_t online;
};

struct pmci_attachment *
pmci_attachment_find(
    const struct pmc_sampler *s, int group, const struct pmci_target *target)
{
	struct pmci_attachment *a = s->attachments;

	while (a != NULL &&
	    (a->group != group || !pmci_target_equal(&a->target, target)))
		a = a->next;
	return a;
}

/* A thread's events for a CPU that is offline wait for it to come back. */
static int
open_on_cpus(const struct attach_context *o, pid_t pid, pid_t tid)
{
	for (int cpu = 0; cpu < o->sampler->ncpus; cpu++) {
		if (CPU_ISSET((size_t)cpu, &o->sampler->present) ||
		    CPU_ISSET((size_t)cpu, &o->online)) {
			if (pmci_sampler_group_open(
				o->sampler, o->attachment, pid, tid, cpu) == 0)
				continue;
			if (CPU_ISSET((size_t)cpu, &o->online) ||
			    (errno != ENODEV && errno != ENOENT))
				return -1;
		}
		if (tid >= 0)
			CPU_SET((size_t)cpu, &o->attachment->left_out);
	}
	return tid >= 0 ? pmci_timer_open(o->sampler, o->attachment, tid) : 0;
}

/* Lists the older attachments that measure all that `attachment' would. */
static const struct pmci_target *
next_older(const void *attachment, const struct pmci_target *previous,
    bool *descendants)
{
	const struct pmci_attachment *const a = attachment;
	const struct pmci_attachment *older =
	    previous != NULL ? (const void *)previous : a;

	while ((older = older->next) != NULL)
		if (older->group == a->group &&
		    (older->descendants || !a->descendants)) {
			*descendants = older->descendants;
			return &older->target;
		}
	return NULL;
}

static int
open_task(void *context, const struct pmci_task *task)
{
	const struct attach_context *const o = context;
	const struct pmci_attachment *const a = o->attachment;
	const struct pmci_attachment *const overlap =
	    (const void *)pmci_overlap_find(
		&(struct pmci_target_list) { next_older, a }, task);
	/* A thread's own events would not pass to the threads that it starts.
	 */
	const bool narrower = overlap != NULL &&
	    overlap->target.kind == PMC_TARGET_THREAD &&
	    a->target.kind == PMC_TARGET_PROCESS && !overlap->descendants;

	if (narrower && a->group != PMCI_SIDEBAND_GROUP)
		return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
		    "the events are already attached to thread %d of that process",
		    task->tid);
	return overlap != NULL && !narrower ?
	    0 :
	    open_on_cpus(o, task->pid, task->tid);
}

static void
close_kernel_groups(void *context)
{
	const struct attach_context *const o = context;

	while (o->attachment->kernel_groups != NULL)
		pmci_sampler_group_close(
		    o->sampler, &o->attachment->kernel_groups);
}

static int
open_tasks(struct attach_context *o)
{
	struct pmci_attachment *const a = o->attachment;
	const struct pmci_attach_ops ops = { open_task, close_kernel_groups,
		o };

	if (!pmci_target_alive(&a->target))
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET, "%s %d has exited",
		    a->target.kind == PMC_TARGET_THREAD ? "thread" : "process",
		    a->target.id);
	/* Children from before an exec are not the new program's. */
	if (a->target.kind == PMC_TARGET_PROCESS) {
		const int rc = pmci_attach_threads(
		    a->target.pid, a->descendants && !a->target.on_exec, &ops);

		a->incomplete = rc == PMCI_ATTACH_INCOMPLETE;
		return rc < 0 ? -1 : 0;
	}
	if (a->descendants && a->target.pid == getpid() &&
	    pmci_thread_prepare() < 0)
		return -1;
	return open_task(
	    o, &(struct pmci_task) { a->target.pid, a->target.id });
}

static int
open_cgroup(const struct attach_context *o)
{
	struct pmci_attachment *const a = o->attachment;

	if (open_on_cpus(o, -1, -1) == 0)
		return 0;
	if (errno != EBADF)
		return -1;
	(void)pmci_fail(
	    EINVAL, PMC_CAUSE_TARGET, "%.200s is not a cgroup", a->target.path);
	return pmci_remedy("name a directory under /sys/fs/cgroup");
}

static int
open_kernel_groups(struct pmc_sampler *s, struct pmci_attachment *a)
{
	struct attach_context o = { .sampler = s, .attachment = a };

	if (pmci_cpu_online(&o.online) < 0)
		return -1;
	if (!pmci_is_system(a))
		return open_tasks(&o);
	pmci_sampler_hotplug_watch(s, a);
	if (a->target.kind == PMC_TARGET_CGROUP)
		return open_cgroup(&o);
	if (pmci_sampler_group_open(s, a, -1, -1, a->target.id) == 0)
		return 0;
	/* Its events are opened when it comes online. */
	return a->target.may_be_offline &&
		!CPU_ISSET((size_t)a->target.id, &o.online) &&
		(errno == ENODEV || errno == ENOENT) ?
	    0 :
	    -1;
}

static int
add_attachment(struct pmc_sampler *s, int group,
    const struct pmci_target *target, bool descendants)
{
	struct pmci_attachment *const a = malloc(sizeof(*a));

	if (a == NULL)
		return pmci_no_memory();
	*a = (struct pmci_attachment) { .next = s->attachments,
		.group = group,
		.target = *target,
		.descendants = descendants };
	s->attachments = a;
	if (pmci_target_open(&a->target, PMCI_TARGET_ANY_THREAD) == 0 &&
	    open_kernel_groups(s, a) == 0)
		return 0;
	pmci_attachment_close(s, a);
	return -1;
}

static bool
needs_sideband(const struct pmc_sampler *s, uint32_t group_flags)
{
	const uint32_t wanted =
	    PMC_SAMPLER_CONTEXT | PMC_SAMPLER_SWITCHES | PMC_SAMPLER_EXECS;

	return (group_flags & PMCI_COUNTS_FLAGS) != 0 ||
	    ((s->opts.flags & wanted) != 0 &&
		(group_flags & PMC_EVENT_NO_CONTEXT) == 0);
}

/* What a group and its side-band events take for one thread on one CPU. */
static size_t
descriptors_each(const struct pmc_sampler *s, int group)
{
	const uint32_t flags = s->groups[group].flags;
	size_t n = pmci_sampler_group_parts(s, group) +
	    ((flags & PMC_EVENT_SWITCH_COUNTS) != 0);

	if (needs_sideband(s, flags))
		n += pmci_sideband_is_split(s, &s->task_sideband) ? 2 : 1;
	return n;
}

void
pmci_attach_explain_descriptors(
    const struct pmc_sampler *s, int group, const struct pmci_target *target)
{
	const size_t cpus = (size_t)CPU_COUNT(&s->present);
	const size_t each = descriptors_each(s, group);
	struct pmci_task *tasks;
	struct rlimit limit;
	size_t threads;

	if (errno != EMFILE || target->kind != PMC_TARGET_PROCESS)
		return;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0 ||
	    pmci_tasks_list(target->id != 0 ? target->id : getpid(),
		(s->groups[group].flags & PMC_EVENT_DESCENDANTS) != 0, &tasks,
		&threads) < 0) {
		(void)pmci_refusal_shortage(EMFILE);
		return;
	}
	free(tasks);
	/* Each CPU's ring takes one too. */
	(void)pmci_fail(EMFILE, PMC_CAUSE_DESCRIPTORS,
	    "sampling this process needs %zu file descriptors beside those "
	    "already open (threads: %zu, CPUs: %zu), and the limit is %ju",
	    (threads * each + 1) * cpus, threads, cpus,
	    (uintmax_t)limit.rlim_cur);
	(void)pmci_remedy("raise the limit (ulimit -n), or sample the "
			  "process from its start, or sample its cgroup");
}

int
pmci_attach(struct pmc_sampler *s, int group, const struct pmci_target *target)
{
	const uint32_t flags = s->groups[group].flags;
	const bool system = !pmci_target_is_task(target);
	const bool descendants =
	    !system && (flags & PMC_EVENT_DESCENDANTS) != 0;
	const struct pmci_attachment *sideband;

	if (pmci_attachment_find(s, group, target) != NULL)
		return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
		    "the events are already attached to that target");
	if (system && (flags & PMCI_COUNTS_FLAGS) != 0)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "counts at exits and switches are for processes and threads");
	if (!s->ever_attached)
		pmci_events_configure_sideband(s);
	if (add_attachment(s, group, target, descendants) < 0)
		return -1;
	s->groups[group].attached = s->ever_attached = true;
	for (size_t i = 0; i < s->groups[group].count; i++)
		s->events[s->groups[group].first + i]->system |= system;
	if (!needs_sideband(s, flags))
		return 0;
	sideband = pmci_attachment_find(s, PMCI_SIDEBAND_GROUP, target);
	if (sideband != NULL && (sideband->descendants || !descendants))
		return 0;
	if (add_attachment(s, PMCI_SIDEBAND_GROUP, target, descendants) == 0)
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
	while (a->kernel_groups != NULL)
		pmci_sampler_group_close(s, &a->kernel_groups);
	pmci_target_close(&a->target);
	free(a);
	errno = saved;
}

int
pmci_attachment_enable(const struct pmci_attachment *a)
{
	for (const struct pmci_sampler_group *kg = a->kernel_groups; kg != NULL;
	     kg = kg->next)
		if (pmci_sampler_group_enable(kg, true) < 0)
			return -1;
	pmci_timers_enable(a, true);
	return 0;
}

void
pmci_attachment_disable(const struct pmci_attachment *a)
{
	pmci_timers_enable(a, false);
	for (const struct pmci_sampler_group *kg = a->kernel_groups; kg != NULL;
	     kg = kg->next)
		(void)pmci_sampler_group_enable(kg, false);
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
pmci_attachment_repeat_ioctl(
    struct pmci_attachment *a, bool enabled, pid_t newest)
{
	if (pmci_inherits(a) && a->kernel_groups != NULL)
		pmci_tasks_repeat_ioctl(a->target.pid, a->descendants, newest,
		    enabled ? enable_again : disable_again, a);
}

bool
pmci_sideband_is_replaced(
    const struct pmc_sampler *s, const struct pmci_attachment *sideband)
{
	for (const struct pmci_attachment *a = s->attachments;
	     a != sideband && !sideband->descendants; a = a->next)
		if (a->group == PMCI_SIDEBAND_GROUP &&
		    pmci_target_equal(&a->target, &sideband->target))
			return true;
	return false;
}

bool
pmci_sideband_is_unused(
    const struct pmc_sampler *s, const struct pmci_attachment *sideband)
{
	bool relied_on = false;

	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next) {
		if (a->group != PMCI_SIDEBAND_GROUP &&
		    pmci_target_equal(&a->target, &sideband->target))
			return false;
		/* That one opened nothing, so this may be doing its work. */
		relied_on |= a->group == PMCI_SIDEBAND_GROUP && a != sideband &&
		    a->kernel_groups == NULL && sideband->kernel_groups != NULL;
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

		while (twin != NULL &&
		    !pmci_target_equal(&twin->target, &a->target))
			twin = twin->next;
		alive += twin == NULL && pmci_target_alive(&a->target);
	}
	return alive;
}
