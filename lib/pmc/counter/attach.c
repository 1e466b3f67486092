#include "pmc/counter/attach.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/hotplug.h"
#include "pmc/counter/instance.h"
#include "pmc/counter/multiplex.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/read.h"
#include "pmc/counter/switch_count.h"
#include "pmc/counter/user_read.h"
#include "pmc/counter/wakeup.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/group.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/tasks.h"
#include "pmc/target/attach_threads.h"
#include "pmc/target/overlap.h"

/* With more threads, rotating groups on each costs more than it gains. */
enum { ROTATE_THREADS_MAX = 16 };

struct set_attach_state {
	struct pmc_counters *set;
	struct pmci_set_attachment *attachment;
	bool descendants;
	size_t kept; /* instances that an undo leaves */
	struct pmci_refused refused;
};

static void
close_instances(struct pmci_set_attachment *attachment, size_t kept)
{
	while (attachment->ninstances > kept) {
		struct pmci_instance *instance =
		    &attachment->instances[--attachment->ninstances];

		if (instance->cpu >= 0)
			pmci_hotplug_close(instance);
		else
			pmci_instance_close(instance);
	}
}

static void
free_attachment(struct pmci_set_attachment *attachment)
{
	close_instances(attachment, 0);
	pmci_reservation_drop(&attachment->reservation);
	pmci_target_close(&attachment->target);
	free(attachment->instances);
	free(attachment);
}

void
pmci_set_free_attachments(struct pmc_counters *set)
{
	while (set->attachments != NULL) {
		struct pmci_set_attachment *attachment = set->attachments;

		set->attachments = attachment->next;
		free_attachment(attachment);
	}
}

static int
add_instance(struct set_attach_state *a, struct pmci_instance instance)
{
	struct pmci_set_attachment *attachment = a->attachment;

	if (!ARRAY_RESERVE(attachment->instances, attachment->capacity,
		attachment->ninstances + 1))
		return pmci_no_memory();
	if ((instance.cpu >= 0 ?
		    pmci_hotplug_open(
			a->set, &instance, instance.cgroup, &a->refused) :
		    pmci_instance_open(a->set, &instance, &a->refused)) < 0)
		return -1;
	attachment->instances[attachment->ninstances++] = instance;
	return 0;
}

static const struct pmci_target *
next_target(
    const void *arg, const struct pmci_target *previous, bool *descendants)
{
	const struct set_attach_state *a = arg;
	const struct pmci_set_attachment *next = previous == NULL ?
	    a->set->attachments :
	    ((const struct pmci_set_attachment *)previous)->next;

	*descendants = a->descendants;
	return next != NULL ? &next->target : NULL;
}

/* Whether an earlier attachment counts a thread, or with tid 0 its process. */
static bool
is_counted(const struct set_attach_state *a, pid_t pid, pid_t tid)
{
	return pmci_overlap_find(&(struct pmci_target_list) { next_target, a },
		   &(struct pmci_task) { pid, tid }) != NULL;
}

static struct pmci_instance
task_instance(const struct set_attach_state *a, const struct pmci_task *task)
{
	const bool inherits =
	    a->descendants || a->attachment->target.kind == PMC_TARGET_PROCESS;

	return (struct pmci_instance) { .pid = task->pid,
		.tid = task->tid,
		.cpu = -1,
		.descendants = a->descendants,
		.inherits = inherits,
		.stays_enabled = inherits && !pmci_is_per_thread(a->set),
		.awaits_exec = a->attachment->target.on_exec };
}

static int
open_task(void *arg, const struct pmci_task *task)
{
	struct set_attach_state *a = arg;

	if (task->pid != a->attachment->target.pid &&
	    is_counted(a, task->pid, task->tid))
		return 0;
	return add_instance(a, task_instance(a, task));
}

static void
undo_tasks(void *arg)
{
	const struct set_attach_state *a = arg;

	close_instances(a->attachment, a->kept);
}

/* New threads do not matter: only the one that calls exec will be left. */
static int
open_before_exec(struct set_attach_state *a)
{
	struct pmci_task *tasks;
	size_t count;
	int rc = 0;

	if (pmci_tasks_list(a->attachment->target.pid, false, &tasks, &count) <
	    0)
		return -1;
	for (size_t i = 0; rc == 0 && i < count; i++)
		if (open_task(a, &tasks[i]) < 0 && errno != ESRCH)
			rc = -1;
	free(tasks);
	return rc;
}

static int
open_tasks(struct set_attach_state *a, bool descendants)
{
	struct pmci_set_attachment *attachment = a->attachment;
	const struct pmci_task task = { attachment->target.pid,
		attachment->target.id };
	const struct pmci_attach_ops cover = { open_task, undo_tasks, a };
	int rc;

	a->descendants = descendants;
	if (!a->set->plan.has_groups[descendants] ||
	    is_counted(a, attachment->target.pid, 0))
		return 0;
	a->kept = attachment->ninstances;
	if (attachment->target.kind == PMC_TARGET_THREAD) {
		if (descendants && attachment->target.pid == getpid() &&
		    pmci_thread_prepare() < 0)
			return -1;
		return open_task(a, &task);
	}
	rc = attachment->target.on_exec ?
	    open_before_exec(a) :
	    pmci_attach_threads(attachment->target.pid, descendants, &cover);
	if (rc < 0)
		return -1;
	if (rc > 0 && a->set->needs_whole_targets) {
		(void)pmci_fail(EAGAIN, PMC_CAUSE_TARGET,
		    "process %d starts threads too fast for all to be counted",
		    attachment->target.pid);
		return pmci_remedy("try again, or stop it during the attach");
	}
	if (rc > 0)
		attachment->incomplete =
		    "threads that started during the attach may be missed";
	/* The number may have passed to another process meanwhile. */
	if (attachment->ninstances == a->kept ||
	    !pmci_target_alive(&attachment->target))
		return pmci_target_gone(&attachment->target);
	return 0;
}

static struct pmci_instance
cpu_instance(const struct pmci_set_attachment *attachment, int cpu)
{
	return (struct pmci_instance) { .tid = attachment->target.fd,
		.cpu = cpu,
		.cgroup = attachment->target.kind == PMC_TARGET_CGROUP };
}

static int
open_instances(struct set_attach_state *a)
{
	const struct pmci_set_attachment *attachment = a->attachment;

	if (a->set->plan.nsched_groups == 0)
		return 0;
	if (attachment->target.pid != 0)
		return open_tasks(a, false) < 0 ? -1 : open_tasks(a, true);
	if (attachment->target.kind == PMC_TARGET_CPU)
		return add_instance(
		    a, cpu_instance(attachment, attachment->target.id));
	for (int cpu = 0; cpu < pmci_cpu_count() && cpu < CPU_SETSIZE; cpu++)
		if (add_instance(a, cpu_instance(attachment, cpu)) < 0)
			return -1;
	return 0;
}

/* Alters the counter that the kernel refused, if it may. True to try again. */
static bool
adapt(struct pmc_counters *set, const struct pmci_refused *refused)
{
	struct pmci_counter *counter = refused->counter;

	if (set->attached || counter == NULL || pmci_failed_for_shortage())
		return false;
	if ((counter->flags & PMC_EVENT_MUX) != 0) {
		if (counter->event->pool == PMCI_POOL_BREAKPOINT &&
		    pmc_last_error()->code == ENOSPC && refused->slots > 0 &&
		    refused->slots < set->limits.slots) {
			set->limits.slots = refused->slots;
			return true;
		}
		if (refused->in_group && !counter->starts_kernel_group &&
		    (counter->flags & PMC_EVENT_NO_SPLIT) == 0) {
			counter->starts_kernel_group = true;
			return true;
		}
	}
	return (counter->flags & PMC_EVENT_OPTIONAL) != 0 &&
	    pmci_counter_refuse(counter) == 0;
}

static size_t
count_tasks(const struct pmci_set_attachment *attachment, bool descendants)
{
	struct pmci_task *tasks;
	size_t count;

	if (attachment->target.kind != PMC_TARGET_PROCESS ||
	    pmci_tasks_list(
		attachment->target.pid, descendants, &tasks, &count) < 0)
		return 1;
	free(tasks);
	return count;
}

static int
explain_descriptors(struct set_attach_state *a)
{
	const struct pmci_set_attachment *attachment = a->attachment;
	struct pmci_instance instance =
	    cpu_instance(attachment, attachment->target.id);
	size_t needed = 1;
	struct rlimit limit;

	if (attachment->target.pid == 0)
		needed += pmci_instance_descriptors(a->set, &instance) *
		    (instance.cgroup ? (size_t)pmci_cpu_count() : 1);
	for (int follows = 0; attachment->target.pid != 0 && follows < 2;
	     follows++) {
		a->descendants = follows;
		instance = task_instance(a, &(struct pmci_task) { 0, 0 });
		if (a->set->plan.has_groups[follows])
			needed += pmci_instance_descriptors(a->set, &instance) *
				count_tasks(attachment, follows) +
			    pmci_switch_count_descriptors(a->set, &instance) +
			    pmci_thread_tree_descriptors(a->set, &instance);
	}
	/* The multiplexing thread's two, and one at a time for procfs. */
	needed += 3;
	if (getrlimit(RLIMIT_NOFILE, &limit) < 0)
		limit.rlim_cur = 0;
	(void)pmci_fail(EMFILE, PMC_CAUSE_DESCRIPTORS,
	    "counting this target needs %zu file descriptors beside those "
	    "already open, and the limit is %ju",
	    needed, (uintmax_t)limit.rlim_cur);
	return pmci_remedy(
	    "raise the limit (ulimit -n), or count fewer events");
}

static bool
library_should_rotate(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment)
{
	size_t hardware = 0;

	if (set->opts.slice_us > 0)
		return true;
	for (size_t i = 0; i < set->ncounters; i++)
		hardware += pmci_counter_is(&set->counters[i], PMCI_POOL_CORE);
	return hardware > 1 && (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0 &&
	    attachment->target.pid != 0 &&
	    (attachment->target.on_exec ||
		count_tasks(attachment, false) <= ROTATE_THREADS_MAX);
}

static int
try_plan(struct set_attach_state *a)
{
	struct pmc_counters *set = a->set;
	struct pmci_set_attachment *attachment = a->attachment;

	a->refused = (struct pmci_refused) { 0 };
	attachment->incomplete = NULL;
	if (!set->attached) {
		pmci_plan_free(&set->plan);
		if (pmci_plan_make(&set->plan, set->counters, set->ncounters,
			&set->limits) < 0)
			return -1;
		pmci_rotation_begin(set);
	}
	if (pmci_reservation_take(&attachment->reservation, &attachment->target,
		set->plan.pinned_hw_counters) == 0 &&
	    open_instances(a) == 0 && pmci_mux_thread_prepare(set) == 0)
		return 0;
	close_instances(attachment, 0);
	pmci_reservation_drop(&attachment->reservation);
	if (!set->attached) {
		pmci_switch_counts_free(set);
		pmci_thread_tables_free(set);
		pmci_wakeup_close(set);
	}
	return -1;
}

static int
open_attachment(
    struct pmc_counters *set, struct pmci_set_attachment *attachment)
{
	struct set_attach_state a = { .set = set, .attachment = attachment };

	if (pmci_target_open(&attachment->target, PMCI_TARGET_PIDFD) < 0 ||
	    pmci_overlap_check(&(struct pmci_target_list) { next_target, &a },
		&attachment->target, EBUSY) < 0)
		return -1;
	if (!set->attached)
		set->limits = (struct pmci_plan_limits) { set->opts.limit,
			UINT32_MAX, library_should_rotate(set, attachment) };
	while (try_plan(&a) < 0)
		if (!adapt(set, &a.refused))
			return pmc_last_error()->code == EMFILE ?
			    explain_descriptors(&a) :
			    -1;
	return 0;
}

static void
note_opened(const struct pmci_plan *plan, const struct pmci_instance *instance)
{
	for (size_t i = 0; i < instance->nevents; i++)
		if (instance->events[i].fd >= 0 &&
		    plan->kernel_events[i].counter != NULL)
			plan->kernel_events[i].counter->opened = true;
	for (size_t i = 0; plan->nslots > 0 && i < plan->nmembers; i++)
		plan->members[i]->opened |= plan->members[i]->uses_slot;
}

struct set_enable_args {
	const struct pmc_counters *set;
	const struct pmci_set_attachment *attachment;
};

static void
enable_instances(void *arg)
{
	const struct set_enable_args *e = arg;

	for (size_t i = 0; i < e->attachment->ninstances; i++)
		pmci_instance_enable(e->set, &e->attachment->instances[i]);
}

/* Whether enabling it takes an ioctl on events that new threads inherit. */
static bool
races_with_clone(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment)
{
	for (size_t i = 0; i < attachment->ninstances; i++) {
		const struct pmci_instance *instance =
		    &attachment->instances[i];

		if (instance->inherits && !instance->awaits_exec &&
		    (!instance->stays_enabled || set->plan.multiplexes))
			return true;
	}
	return false;
}

/* Then no thread can inherit the events meanwhile. */
static bool
is_caller_alone(pid_t pid, bool descendants)
{
	struct pmci_task *tasks;
	size_t ntasks;
	bool alone = true;

	if ((pid != 0 && pid != getpid()) ||
	    pmci_tasks_list(pid, descendants, &tasks, &ntasks) < 0)
		return false;
	for (size_t i = 0; i < ntasks; i++)
		alone &= tasks[i].tid == gettid() ||
		    pmci_thread_is_ours(tasks[i].tid);
	free(tasks);
	return alone;
}

void
pmci_set_prepare_attachment(
    const struct pmc_counters *set, struct pmci_set_attachment *attachment)
{
	attachment->races = races_with_clone(set, attachment) &&
	    !is_caller_alone(
		attachment->target.pid, set->plan.has_groups[true]);
}

void
pmci_set_enable_attachment(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment)
{
	const pid_t newest = attachment->races ? pmci_tasks_load().newest : 0;
	struct set_enable_args enabling = { set, attachment };

	enable_instances(&enabling);
	if (attachment->races)
		pmci_tasks_repeat_ioctl(attachment->target.pid,
		    set->plan.has_groups[true], newest, enable_instances,
		    &enabling);
}

int
pmci_set_attach(struct pmc_counters *set, const struct pmc_target *theirs)
{
	struct pmci_set_attachment *attachment;
	struct pmci_target parsed;

	if (set->ncounters == 0)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the set has no events");
	if (set->forked)
		return pmci_fail(EPERM, PMC_CAUSE_USAGE,
		    "a child cannot attach a set that its parent attached");
	if (pmci_target_parse(&parsed, theirs, PMC_TARGET_ON_EXEC) < 0)
		return -1;
	if ((attachment = malloc(sizeof(*attachment))) == NULL)
		return pmci_no_memory();
	*attachment = (struct pmci_set_attachment) { .target = parsed };
	if (open_attachment(set, attachment) < 0) {
		free_attachment(attachment);
		return -1;
	}
	attachment->next = set->attachments;
	set->attachments = attachment;
	if (attachment->incomplete != NULL)
		set->incomplete = attachment->incomplete;
	pmci_user_read_attach(set);
	pmci_read_prepare(set);
	set->attached = true;
	for (size_t i = 0; i < attachment->ninstances; i++) {
		note_opened(&set->plan, &attachment->instances[i]);
		pmci_thread_tree_update(&attachment->instances[i]);
	}
	if (set->running) {
		pmci_set_prepare_attachment(set, attachment);
		pmci_set_enable_attachment(set, attachment);
	}
	return 0;
}

int
pmci_set_detach(struct pmc_counters *set, const struct pmc_target *theirs)
{
	struct pmci_set_attachment **link = &set->attachments, *attachment;
	struct pmci_target wanted;

	if (pmci_target_parse(&wanted, theirs, PMC_TARGET_ON_EXEC) < 0)
		return -1;
	while (*link != NULL && !pmci_target_equal(&(*link)->target, &wanted))
		link = &(*link)->next;
	if ((attachment = *link) == NULL)
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
		    "the set is not attached to that target");
	if (pmci_collect(set) < 0)
		return -1;
	pmci_user_read_end(set);
	for (size_t i = 0; !set->forked && i < attachment->ninstances; i++) {
		/* A child of ours may hold the descriptors too. */
		attachment->instances[i].stays_enabled = false;
		pmci_instance_disable(set, &attachment->instances[i]);
		pmci_thread_tree_update(&attachment->instances[i]);
	}
	*link = attachment->next;
	pmci_read_prepare(set);
	free_attachment(attachment);
	return 0;
}
