#include "pmc/compat/owner.h"

#include <pthread.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/compat/drain_thread.h"
#include "pmc/compat/owner_log.h"
#include "pmc/compat/pmc_group.h"
#include "pmc/compat/pool.h"
#include "pmc/compat/user_read.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/library_thread.h"

static bool watching_forks;
/* This is a forked child that still holds its parent's PMCs. */
static bool forked;
static pid_t self, parent;

/* The log goes at once: a pipe's reader waits for every copy to be closed. */
static void
in_child(void)
{
	pmci_owner_log_abandon();
	pmci_drain_abandon();
	pmci_pmc_pages_abandon();
	pmci_stats = (struct pmc_driverstats) { 0 };
	if (!forked)
		parent = self;
	self = getpid();
	forked = true;
	pmci_owner_unlock();
}

/* Handlers prepare in reverse order, and our lock is taken before the rest. */
static void
watch_forks(void)
{
	self = getpid();
	pmci_watch_forks();
	(void)pthread_atfork(pmci_owner_lock, pmci_owner_unlock, in_child);
	__atomic_store_n(&watching_forks, true, __ATOMIC_RELEASE);
}

/* A child may read a count of its parent's that includes the child. */
static bool
child_may_read(const struct pmci_pmc_group *group)
{
	if (group->inherited)
		return true;
	if (group->counters == NULL ||
	    !(group->members[0]->flags & PMC_F_DESCENDANTS))
		return false;
	for (size_t i = 0; i < group->ntargets; i++)
		if (group->targets[i].id == parent)
			return true;
	return false;
}

static void
free_if_ungrouped(void *unused, struct pmci_pmc *pmc)
{
	(void)unused;
	if (pmc->group == NULL)
		pmci_pmc_free(pmc);
}

static void
drop_parent_pmcs(void)
{
	forked = false;
	for (struct pmci_pmc_group *group = pmci_pmc_groups, *next;
	     group != NULL; group = next) {
		next = group->next;
		group->inherited = child_may_read(group);
		if (group->inherited)
			continue;
		/* It runs for the parent, and must not be stopped. */
		group->running = false;
		pmci_pmc_group_release(group);
	}
	pmci_pool_each(free_if_ungrouped, NULL);
}

void
pmci_owner_enter(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!__atomic_load_n(&watching_forks, __ATOMIC_ACQUIRE))
		pthread_once(&once, watch_forks);
	pthread_mutex_lock(&pmci_owner_mutex);
	if (forked)
		drop_parent_pmcs();
	pmci_stats.pm_syscalls++;
}

static int
freebsd_errno(const struct pmc_error *error)
{
	switch (error->cause) {
	case PMC_CAUSE_UNKNOWN_EVENT:
	case PMC_CAUSE_NO_PMU:
		return EINVAL;
	case PMC_CAUSE_PRIVILEGE:
	case PMC_CAUSE_SANDBOX:
		return EPERM;
	case PMC_CAUSE_LOCKED_MEMORY:
		return ENOMEM;
	default:
		return error->code;
	}
}

int
pmci_owner_leave(int rc)
{
	pmci_stats.pm_syscall_errors += rc < 0;
	if (pmci_drain_is_idle)
		pmci_drain_end_and_unlock();
	else
		pthread_mutex_unlock(&pmci_owner_mutex);
	return rc < 0 ? pmci_recode(freebsd_errno(pmc_last_error())) : rc;
}

int
pmci_owner_check_init(void)
{
	if (pmci_pool_cpuinfo() != NULL)
		return 0;
	(void)pmci_fail(ENXIO, PMC_CAUSE_USAGE, "libpmc is not initialized");
	return pmci_remedy("call pmc_init() first");
}

int
pmci_owner_check_cpu(int cpu, bool online)
{
	cpu_set_t cpus;

	if (pmci_owner_check_init() < 0)
		return -1;
	if (cpu < 0 || (uint32_t)cpu >= pmci_pool_cpuinfo()->pm_ncpu)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "there is no CPU %d: they are numbered 0 to %u", cpu,
		    pmci_pool_cpuinfo()->pm_ncpu - 1);
	if (!online || cpu >= CPU_SETSIZE)
		return 0;
	if (pmci_cpu_online(&cpus) < 0)
		return -1;
	if (!CPU_ISSET((size_t)cpu, &cpus))
		return pmci_fail(
		    ENXIO, PMC_CAUSE_TARGET, "CPU %d is offline", cpu);
	return 0;
}

bool
pmci_owner_has_nothing(void)
{
	return pmci_pool_is_empty() && pmci_pmc_groups == NULL &&
	    !pmci_owner_log_is_configured();
}

struct pmci_pmc *
pmci_owner_find(pmc_id_t id)
{
	struct pmci_pmc *pmc = pmci_pool_find(id);

	if (pmc == NULL)
		(void)pmci_fail(pmci_owner_has_nothing() &&
			    !pmci_pool_is_member_handle(id) ?
			ESRCH :
			EINVAL,
		    PMC_CAUSE_USAGE,
		    "%#x is not a PMC of this process, or has been released",
		    id);
	return pmc;
}

struct pmci_pmc *
pmci_owner_find_own(pmc_id_t id)
{
	struct pmci_pmc *pmc = pmci_owner_find(id);

	if (pmc == NULL || pmc->group == NULL || !pmc->group->inherited)
		return pmc;
	(void)pmci_fail(EPERM, PMC_CAUSE_USAGE,
	    "PMC %#x is the parent's: a forked child may only read it", id);
	return NULL;
}

/* What is still queued at exit belongs in the log. Our threads then end. */
__attribute__((destructor)) static void
finish(void)
{
	struct timespec limit;

	/* Unused; or a child made without the handlers, which has no threads.
	 */
	if (!__atomic_load_n(&watching_forks, __ATOMIC_ACQUIRE) ||
	    self != getpid())
		return;
	/* exit() may have been called from a signal handler, within a call. */
	(void)clock_gettime(CLOCK_REALTIME, &limit);
	limit.tv_sec++;
	if (pthread_mutex_timedlock(&pmci_owner_mutex, &limit) != 0)
		return;
	for (struct pmci_pmc_group *group = pmci_pmc_groups;
	     group != NULL && !forked; group = group->next)
		if (group->sampler != NULL)
			(void)pmci_pmc_group_stop(group);
	if (pmci_owner_log_is_open())
		(void)pmci_drain_close_log();
	(void)pmci_owner_leave(0);
}
