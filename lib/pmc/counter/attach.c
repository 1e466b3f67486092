#include "pmc/counter/attach.h"

#include <errno.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/hotplug.h"
#include "pmc/counter/multiplex.h"
#include "pmc/counter/mux_thread.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/read.h"
#include "pmc/counter/switch_count.h"
#include "pmc/counter/user_read.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/group.h"
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/tasks.h"
#include "pmc/target/attach_threads.h"
#include "pmc/target/overlap.h"

/* Past this, changing turns on each thread costs more than it gains. */
enum { OWN_TURNS_THREADS_MAX = 16 };

struct attaching {
	struct pmc_counters *set;
	struct pmci_set_attachment *attachment;
	bool descendants;
	size_t kept; /* sites that an undo leaves */
	struct pmci_refused refused;
};

static void
close_sites(struct pmci_set_attachment *attachment, size_t kept)
{
	while (attachment->nsites > kept) {
		struct pmci_site *site =
		    &attachment->sites[--attachment->nsites];

		if (site->cpu >= 0)
			pmci_hotplug_close(site);
		else
			pmci_site_close(site);
	}
}

static void
free_attachment(struct pmci_set_attachment *attachment)
{
	close_sites(attachment, 0);
	pmci_reservation_drop(&attachment->reservation);
	pmci_target_close(&attachment->target);
	free(attachment->sites);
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
add_site(struct attaching *a, struct pmci_site site)
{
	struct pmci_set_attachment *attachment = a->attachment;

	if (!ARRAY_RESERVE(attachment->sites, attachment->capacity,
		attachment->nsites + 1))
		return pmci_no_memory();
	if ((site.cpu >= 0 ?
		    pmci_hotplug_open(a->set, &site, site.cgroup, &a->refused) :
		    pmci_site_open(a->set, &site, &a->refused)) < 0)
		return -1;
	attachment->sites[attachment->nsites++] = site;
	return 0;
}

static const struct pmci_target *
next_target(
    const void *arg, const struct pmci_target *previous, bool *descendants)
{
	const struct attaching *a = arg;
	const struct pmci_set_attachment *next = previous == NULL ?
	    a->set->attachments :
	    ((const struct pmci_set_attachment *)previous)->next;

	*descendants = a->descendants;
	return next != NULL ? &next->target : NULL;
}

/* Whether an earlier attachment already counts every thread of a process. */
static bool
is_counted(const struct attaching *a, pid_t pid)
{
	return pmci_overlap_find(&(struct pmci_target_list) { next_target, a },
		   &(struct pmci_task) { pid, 0 }) != NULL;
}

static struct pmci_site
task_site(const struct attaching *a, const struct pmci_task *task)
{
	const bool inherits =
	    a->descendants || a->attachment->target.kind == PMC_TARGET_PROCESS;

	return (struct pmci_site) { .pid = task->pid,
		.tid = task->tid,
		.cpu = -1,
		.descendants = a->descendants,
		.inherits = inherits,
		.stays_on = inherits && !pmci_by_thread(a->set),
		.waiting = a->attachment->target.on_exec };
}

static int
open_task(void *arg, const struct pmci_task *task)
{
	struct attaching *a = arg;

	if (task->pid != a->attachment->target.pid && is_counted(a, task->pid))
		return 0;
	return add_site(a, task_site(a, task));
}

static void
undo_tasks(void *arg)
{
	const struct attaching *a = arg;

	close_sites(a->attachment, a->kept);
}

/* Only the thread that calls exec will be left, and nothing counts till then.
 */
static int
open_waiting(struct attaching *a)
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
open_tasks(struct attaching *a, bool descendants)
{
	struct pmci_set_attachment *attachment = a->attachment;
	const struct pmci_task task = { attachment->target.pid,
		attachment->target.id };
	const struct pmci_attach_ops cover = { open_task, undo_tasks, a };
	int rc;

	a->descendants = descendants;
	if (!a->set->plan.reaches[descendants] ||
	    is_counted(a, attachment->target.pid))
		return 0;
	a->kept = attachment->nsites;
	if (attachment->target.kind == PMC_TARGET_THREAD) {
		if (descendants && attachment->target.pid == getpid() &&
		    pmci_thread_prepare() < 0)
			return -1;
		return open_task(a, &task);
	}
	rc = attachment->target.on_exec ?
	    open_waiting(a) :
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
	if (attachment->nsites == a->kept ||
	    !pmci_target_alive(&attachment->target))
		return pmci_target_gone(&attachment->target);
	return 0;
}

static struct pmci_site
cpu_site(const struct pmci_set_attachment *attachment, int cpu)
{
	return (struct pmci_site) { .tid = attachment->target.fd,
		.cpu = cpu,
		.cgroup = attachment->target.kind == PMC_TARGET_CGROUP };
}

static int
open_sites(struct attaching *a)
{
	const struct pmci_set_attachment *attachment = a->attachment;

	if (a->set->plan.nteams == 0)
		return 0;
	if (attachment->target.pid != 0)
		return open_tasks(a, false) < 0 ? -1 : open_tasks(a, true);
	if (attachment->target.kind == PMC_TARGET_CPU)
		return add_site(a, cpu_site(attachment, attachment->target.id));
	for (int cpu = 0; cpu < pmci_cpu_count() && cpu < CPU_SETSIZE; cpu++)
		if (add_site(a, cpu_site(attachment, cpu)) < 0)
			return -1;
	return 0;
}

/* Changes what the kernel refused, if that is allowed. */
static bool
adapt(struct pmc_counters *set, const struct pmci_refused *refused)
{
	struct pmci_entry *entry = refused->entry;

	if (set->attached || entry == NULL || pmci_failed_for_shortage())
		return false;
	if ((entry->flags & PMC_EVENT_MUX) != 0) {
		if (entry->event->pool == PMCI_POOL_BREAKPOINT &&
		    pmc_last_error()->code == ENOSPC && refused->slots > 0 &&
		    refused->slots < set->limits.slots) {
			set->limits.slots = refused->slots;
			return true;
		}
		if (refused->in_group && !entry->apart &&
		    (entry->flags & PMC_EVENT_NO_SPLIT) == 0) {
			entry->apart = true;
			return true;
		}
	}
	return (entry->flags & PMC_EVENT_OPTIONAL) != 0 &&
	    pmci_entry_refuse(entry) == 0;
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
explain_descriptors(struct attaching *a)
{
	const struct pmci_set_attachment *attachment = a->attachment;
	struct pmci_site site = cpu_site(attachment, attachment->target.id);
	size_t needed = 1;
	struct rlimit limit;

	if (attachment->target.pid == 0)
		needed += pmci_site_descriptors(a->set, &site) *
		    (site.cgroup ? (size_t)pmci_cpu_count() : 1);
	for (int reach = 0; attachment->target.pid != 0 && reach < 2; reach++) {
		a->descendants = reach;
		site = task_site(a, &(struct pmci_task) { 0, 0 });
		if (a->set->plan.reaches[reach])
			needed += pmci_site_descriptors(a->set, &site) *
				count_tasks(attachment, reach) +
			    pmci_journal_descriptors(a->set, &site) +
			    pmci_family_descriptors(a->set, &site);
	}
	/* The monitor's two, and one at a time for procfs. */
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
wants_own_turns(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment)
{
	size_t hardware = 0;

	if (set->opts.slice_us > 0)
		return true;
	for (size_t i = 0; i < set->nentries; i++)
		hardware += pmci_entry_is(&set->entries[i], PMCI_POOL_CORE);
	return hardware > 1 && (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0 &&
	    attachment->target.pid != 0 &&
	    (attachment->target.on_exec ||
		count_tasks(attachment, false) <= OWN_TURNS_THREADS_MAX);
}

static int
try_plan(struct attaching *a)
{
	struct pmc_counters *set = a->set;
	struct pmci_set_attachment *attachment = a->attachment;

	a->refused = (struct pmci_refused) { 0 };
	attachment->incomplete = NULL;
	if (!set->attached) {
		pmci_plan_free(&set->plan);
		if (pmci_plan_make(&set->plan, set->entries, set->nentries,
			&set->limits) < 0)
			return -1;
		pmci_rotation_begin(set);
	}
	if (pmci_reservation_take(&attachment->reservation, &attachment->target,
		set->plan.pinned_counters) == 0 &&
	    open_sites(a) == 0 && pmci_monitor_prepare(set) == 0)
		return 0;
	close_sites(attachment, 0);
	pmci_reservation_drop(&attachment->reservation);
	if (!set->attached) {
		pmci_journals_free(set);
		pmci_census_free(set);
		pmci_monitor_close(set);
	}
	return -1;
}

static int
open_attachment(
    struct pmc_counters *set, struct pmci_set_attachment *attachment)
{
	struct attaching a = { .set = set, .attachment = attachment };

	if (pmci_target_open(&attachment->target, PMCI_TARGET_PIDFD) < 0 ||
	    pmci_overlap_check(&(struct pmci_target_list) { next_target, &a },
		&attachment->target, EBUSY) < 0)
		return -1;
	if (!set->attached)
		set->limits = (struct pmci_plan_limits) { set->opts.limit,
			UINT32_MAX, wants_own_turns(set, attachment) };
	while (try_plan(&a) < 0)
		if (!adapt(set, &a.refused))
			return pmc_last_error()->code == EMFILE ?
			    explain_descriptors(&a) :
			    -1;
	return 0;
}

static void
note_opened(const struct pmci_plan *plan, const struct pmci_site *site)
{
	for (size_t i = 0; i < site->ncells; i++)
		if (site->cells[i].fd >= 0 && plan->lanes[i].entry != NULL)
			plan->lanes[i].entry->opened = true;
	for (size_t i = 0; plan->nslots > 0 && i < plan->nmembers; i++)
		plan->members[i]->opened |= plan->members[i]->slotted;
}

struct enabling {
	const struct pmc_counters *set;
	const struct pmci_set_attachment *attachment;
};

static void
enable_sites(void *arg)
{
	const struct enabling *e = arg;

	for (size_t i = 0; i < e->attachment->nsites; i++)
		pmci_site_enable(e->set, &e->attachment->sites[i]);
}

/* Whether enabling it takes an ioctl on events that new threads inherit. */
static bool
races_with_clone(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment)
{
	for (size_t i = 0; i < attachment->nsites; i++) {
		const struct pmci_site *site = &attachment->sites[i];

		if (site->inherits && !site->waiting &&
		    (!site->stays_on || set->plan.multiplexes))
			return true;
	}
	return false;
}

void
pmci_set_enable_attachment(const struct pmc_counters *set,
    const struct pmci_set_attachment *attachment)
{
	const bool races = races_with_clone(set, attachment);
	const pid_t newest = races ? pmci_tasks_load().newest : 0;
	struct enabling enabling = { set, attachment };

	enable_sites(&enabling);
	if (races)
		pmci_tasks_repeat_ioctl(attachment->target.pid,
		    set->plan.reaches[true], newest, enable_sites, &enabling);
}

int
pmci_set_attach(struct pmc_counters *set, const struct pmc_target *theirs)
{
	struct pmci_set_attachment *attachment;
	struct pmci_target parsed;

	if (set->nentries == 0)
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
	pmci_direct_attach(set);
	pmci_read_prepare(set);
	set->attached = true;
	for (size_t i = 0; i < attachment->nsites; i++) {
		note_opened(&set->plan, &attachment->sites[i]);
		pmci_family_update(&attachment->sites[i]);
	}
	if (set->running)
		pmci_set_enable_attachment(set, attachment);
	return 0;
}

int
pmc_counters_attach(struct pmc_counters *set, const struct pmc_target *target)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(set, pmci_set_attach(set, target));
}

static int
detach(struct pmc_counters *set, const struct pmc_target *theirs)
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
	pmci_direct_retire(set);
	for (size_t i = 0; !set->forked && i < attachment->nsites; i++) {
		/* A child of ours may hold the descriptors too. */
		attachment->sites[i].stays_on = false;
		pmci_site_disable(set, &attachment->sites[i]);
		pmci_family_update(&attachment->sites[i]);
	}
	*link = attachment->next;
	pmci_read_prepare(set);
	free_attachment(attachment);
	return 0;
}

int
pmc_counters_detach(struct pmc_counters *set, const struct pmc_target *target)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(set, detach(set, target));
}

int
pmc_counters_alive(struct pmc_counters *set)
{
	int alive = 0;

	if (pmci_set_enter(set) < 0)
		return -1;
	for (const struct pmci_set_attachment *t = set->attachments; t != NULL;
	     t = t->next)
		alive += pmci_target_alive(&t->target);
	return pmci_set_leave(set, alive);
}
