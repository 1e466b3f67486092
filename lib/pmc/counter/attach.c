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
#include "pmc/kernel/library_thread.h"
#include "pmc/kernel/tasks.h"
#include "pmc/target/target.h"

/* Past this, changing turns on each thread costs more than it gains. */
enum { OWN_TURNS_THREADS_MAX = 16, ANCESTORS_MAX = 4096 };

struct attaching {
	struct pmc_counters *set;
	struct pmci_attachment *target;
	bool descendants;
	size_t kept; /* sites that an undo leaves */
	struct pmci_refused refused;
};

static void
close_sites(struct pmci_attachment *target, size_t kept)
{
	while (target->nsites > kept) {
		struct pmci_site *site = &target->sites[--target->nsites];

		if (site->cpu >= 0)
			pmci_hotplug_close(site);
		else
			pmci_site_close(site);
	}
}

static void
free_target(struct pmci_attachment *target)
{
	close_sites(target, 0);
	pmci_claim_drop(&target->claim);
	if (target->fd >= 0)
		(void)close(target->fd);
	free(target->sites);
	free(target);
}

void
pmci_targets_free(struct pmc_counters *set)
{
	while (set->targets != NULL) {
		struct pmci_attachment *target = set->targets;

		set->targets = target->next;
		free_target(target);
	}
}

static int
add_site(struct attaching *a, struct pmci_site site)
{
	struct pmci_attachment *target = a->target;

	if (!ARRAY_RESERVE(target->sites, target->capacity, target->nsites + 1))
		return pmci_no_memory();
	if ((site.cpu >= 0 ?
		    pmci_hotplug_open(a->set, &site, site.cgroup, &a->refused) :
		    pmci_site_open(a->set, &site, &a->refused)) < 0)
		return -1;
	target->sites[target->nsites++] = site;
	return 0;
}

static bool
has_process(const struct pmc_counters *set, pid_t pid)
{
	for (const struct pmci_attachment *t = set->targets; t != NULL;
	     t = t->next)
		if (t->kind == PMC_TARGET_PROCESS && t->pid == pid &&
		    pmci_identity_alive(t))
			return true;
	return false;
}

/* Whether an earlier target already takes the process in. */
static bool
is_covered(const struct pmc_counters *set, pid_t pid, bool descendants)
{
	struct pmci_task_state state;

	for (int i = 0; set->targets != NULL && i < ANCESTORS_MAX; i++) {
		if (has_process(set, pid))
			return true;
		if (!descendants || pid <= 1 || !pmci_task_state(pid, &state))
			break;
		pid = state.parent;
	}
	return false;
}

static struct pmci_site
task_site(const struct attaching *a, const struct pmci_task *task)
{
	const bool inherits =
	    a->descendants || a->target->kind == PMC_TARGET_PROCESS;

	return (struct pmci_site) { .pid = task->pid,
		.tid = task->tid,
		.cpu = -1,
		.descendants = a->descendants,
		.inherits = inherits,
		.stays_on = inherits && !pmci_by_thread(a->set),
		.waiting = a->target->on_exec };
}

static int
open_task(void *arg, const struct pmci_task *task)
{
	struct attaching *a = arg;

	if (task->pid != a->target->pid && is_covered(a->set, task->pid, true))
		return 0;
	return add_site(a, task_site(a, task));
}

static void
undo_tasks(void *arg)
{
	const struct attaching *a = arg;

	close_sites(a->target, a->kept);
}

/* Only the thread that calls exec will be left, and nothing counts till then.
 */
static int
open_waiting(struct attaching *a)
{
	struct pmci_task *tasks;
	size_t count;
	int rc = 0;

	if (pmci_tasks_list(a->target->pid, false, &tasks, &count) < 0)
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
	struct pmci_attachment *target = a->target;
	const struct pmci_task task = { target->pid, target->id };
	const struct pmci_cover cover = { open_task, undo_tasks, a };
	int rc;

	if (!a->set->plan.reaches[descendants] ||
	    is_covered(a->set, target->pid, descendants))
		return 0;
	a->descendants = descendants;
	a->kept = target->nsites;
	if (target->kind == PMC_TARGET_THREAD) {
		if (descendants && target->pid == getpid() &&
		    pmci_thread_prepare() < 0)
			return -1;
		return open_task(a, &task);
	}
	rc = target->on_exec ?
	    open_waiting(a) :
	    pmci_tasks_cover(target->pid, descendants, &cover);
	if (rc < 0)
		return -1;
	if (rc > 0 && a->set->needs_whole_targets) {
		(void)pmci_fail(EAGAIN, PMC_CAUSE_TARGET,
		    "process %d starts threads too fast for all to be counted",
		    target->pid);
		return pmci_remedy("try again, or stop it during the attach");
	}
	if (rc > 0)
		target->incomplete =
		    "threads that started during the attach may be missed";
	/* The number may have passed to another process meanwhile. */
	if (target->nsites == a->kept || !pmci_identity_alive(target))
		return pmci_identity_gone(target);
	return 0;
}

static struct pmci_site
cpu_site(const struct pmci_attachment *target, int cpu)
{
	return (struct pmci_site) { .tid = target->fd,
		.cpu = cpu,
		.cgroup = target->kind == PMC_TARGET_CGROUP };
}

static int
open_sites(struct attaching *a)
{
	const struct pmci_attachment *target = a->target;

	if (a->set->plan.nteams == 0)
		return 0;
	if (target->pid != 0)
		return open_tasks(a, false) < 0 ? -1 : open_tasks(a, true);
	if (target->kind == PMC_TARGET_CPU)
		return add_site(a, cpu_site(target, target->id));
	for (int cpu = 0; cpu < pmci_cpu_count() && cpu < CPU_SETSIZE; cpu++)
		if (add_site(a, cpu_site(target, cpu)) < 0)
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
count_tasks(const struct pmci_attachment *target, bool descendants)
{
	struct pmci_task *tasks;
	size_t count;

	if (target->kind != PMC_TARGET_PROCESS ||
	    pmci_tasks_list(target->pid, descendants, &tasks, &count) < 0)
		return 1;
	free(tasks);
	return count;
}

static int
explain_descriptors(struct attaching *a)
{
	const struct pmci_attachment *target = a->target;
	struct pmci_site site = cpu_site(target, target->id);
	size_t needed = 1;
	struct rlimit limit;

	if (target->pid == 0)
		needed += pmci_site_descriptors(a->set, &site) *
		    (site.cgroup ? (size_t)pmci_cpu_count() : 1);
	for (int reach = 0; target->pid != 0 && reach < 2; reach++) {
		a->descendants = reach;
		site = task_site(a, &(struct pmci_task) { 0, 0 });
		if (a->set->plan.reaches[reach])
			needed += pmci_site_descriptors(a->set, &site) *
				count_tasks(target, reach) +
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
wants_own_turns(
    const struct pmc_counters *set, const struct pmci_attachment *target)
{
	size_t hardware = 0;

	if (set->opts.slice_us > 0)
		return true;
	for (size_t i = 0; i < set->nentries; i++)
		hardware += pmci_entry_is(&set->entries[i], PMCI_POOL_CORE);
	return hardware > 1 && (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0 &&
	    target->pid != 0 &&
	    (target->on_exec ||
		count_tasks(target, false) <= OWN_TURNS_THREADS_MAX);
}

static int
try_plan(struct attaching *a)
{
	struct pmc_counters *set = a->set;
	struct pmci_attachment *target = a->target;

	a->refused = (struct pmci_refused) { 0 };
	target->incomplete = NULL;
	if (!set->attached) {
		pmci_plan_free(&set->plan);
		if (pmci_plan_make(&set->plan, set->entries, set->nentries,
			&set->limits) < 0)
			return -1;
		pmci_rotation_begin(set);
	}
	target->claim = (struct pmci_claim) { .pid = target->pid,
		.tid = target->kind == PMC_TARGET_THREAD ? target->id : 0,
		.cpu = target->kind == PMC_TARGET_CPU ? target->id : -1,
		.counters = set->plan.pinned_counters };
	if (pmci_claim_take(&target->claim) == 0 && open_sites(a) == 0 &&
	    pmci_monitor_prepare(set) == 0)
		return 0;
	close_sites(target, 0);
	pmci_claim_drop(&target->claim);
	if (!set->attached) {
		pmci_journals_free(set);
		pmci_census_free(set);
		pmci_monitor_close(set);
	}
	return -1;
}

static int
open_target(struct pmc_counters *set, struct pmci_attachment *target)
{
	struct attaching a = { .set = set, .target = target };

	if (!set->attached)
		set->limits = (struct pmci_plan_limits) { set->opts.limit,
			UINT32_MAX, wants_own_turns(set, target) };
	while (try_plan(&a) < 0)
		if (!adapt(set, &a.refused))
			return pmc_last_error()->code == EMFILE ?
			    explain_descriptors(&a) :
			    -1;
	return 0;
}

static int
check_overlap(
    const struct pmc_counters *set, const struct pmci_attachment *target)
{
	for (const struct pmci_attachment *t = set->targets; t != NULL;
	     t = t->next) {
		if (pmci_identity_same(t, target) &&
		    (t->pid == 0 || pmci_identity_alive(t)))
			return pmci_fail(EEXIST, PMC_CAUSE_USAGE,
			    "the set is already attached to that target");
		if (target->kind == PMC_TARGET_PROCESS &&
		    t->kind == PMC_TARGET_THREAD && t->pid == target->pid &&
		    pmci_identity_alive(t)) {
			(void)pmci_fail(EBUSY, PMC_CAUSE_USAGE,
			    "thread %d of process %d would be counted twice",
			    t->id, t->pid);
			return pmci_remedy("detach the thread first");
		}
	}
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
	const struct pmci_attachment *target;
};

static void
enable_sites(void *arg)
{
	const struct enabling *e = arg;

	for (size_t i = 0; i < e->target->nsites; i++)
		pmci_site_enable(e->set, &e->target->sites[i]);
}

/* Whether enabling it takes an ioctl on events that new threads inherit. */
static bool
races_with_clone(
    const struct pmc_counters *set, const struct pmci_attachment *target)
{
	for (size_t i = 0; i < target->nsites; i++) {
		const struct pmci_site *site = &target->sites[i];

		if (site->inherits && !site->waiting &&
		    (!site->stays_on || set->plan.multiplexes))
			return true;
	}
	return false;
}

void
pmci_target_enable(
    const struct pmc_counters *set, const struct pmci_attachment *target)
{
	const bool races = races_with_clone(set, target);
	const pid_t newest = races ? pmci_tasks_load().newest : 0;
	struct enabling enabling = { set, target };

	enable_sites(&enabling);
	if (races)
		pmci_tasks_repeat_ioctl(target->pid, set->plan.reaches[true],
		    newest, enable_sites, &enabling);
}

int
pmci_target_attach(struct pmc_counters *set, const struct pmc_target *theirs)
{
	struct pmci_attachment *target;
	const char *path;

	if (set->nentries == 0)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "the set has no events");
	if (set->forked)
		return pmci_fail(EPERM, PMC_CAUSE_USAGE,
		    "a child cannot attach a set that its parent attached");
	if ((target = malloc(sizeof(*target))) == NULL)
		return pmci_no_memory();
	if (pmci_identity_parse(target, theirs, &path) < 0) {
		free(target);
		return -1;
	}
	if (pmci_identity_find(target, path) < 0 ||
	    check_overlap(set, target) < 0 || open_target(set, target) < 0) {
		free_target(target);
		return -1;
	}
	target->next = set->targets;
	set->targets = target;
	if (target->incomplete != NULL)
		set->incomplete = target->incomplete;
	pmci_direct_attach(set);
	pmci_read_prepare(set);
	set->attached = true;
	for (size_t i = 0; i < target->nsites; i++) {
		note_opened(&set->plan, &target->sites[i]);
		pmci_family_update(&target->sites[i]);
	}
	if (set->running)
		pmci_target_enable(set, target);
	return 0;
}

int
pmc_counters_attach(struct pmc_counters *set, const struct pmc_target *target)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(set, pmci_target_attach(set, target));
}

static int
detach(struct pmc_counters *set, const struct pmc_target *theirs)
{
	struct pmci_attachment **link = &set->targets, wanted, *target;
	const char *path;

	if (pmci_identity_parse(&wanted, theirs, &path) < 0)
		return -1;
	while (*link != NULL && !pmci_identity_same(*link, &wanted))
		link = &(*link)->next;
	if ((target = *link) == NULL)
		return pmci_fail(ESRCH, PMC_CAUSE_TARGET,
		    "the set is not attached to that target");
	if (pmci_collect(set) < 0)
		return -1;
	pmci_direct_retire(set);
	for (size_t i = 0; !set->forked && i < target->nsites; i++) {
		/* A child of ours may hold the descriptors too. */
		target->sites[i].stays_on = false;
		pmci_site_disable(set, &target->sites[i]);
		pmci_family_update(&target->sites[i]);
	}
	*link = target->next;
	pmci_read_prepare(set);
	free_target(target);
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
	for (const struct pmci_attachment *t = set->targets; t != NULL;
	     t = t->next)
		alive += pmci_identity_alive(t);
	return pmci_set_leave(set, alive);
}
