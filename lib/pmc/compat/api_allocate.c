/* pmc_allocate(), pmc_allocate_group() and pmc_release(). */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "pmc/compat/api_group.h"
#include "pmc/compat/backend.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/pmc_group.h"
#include "pmc/compat/pool.h"
#include "pmc/counter/counter.h"
#include "pmc/event/event.h"
#include "pmc/event/name_match.h"
#include "pmc/kernel/perf_open.h"

#undef pmc_allocate

#define LOG_FLAGS (PMC_F_LOG_PROCCSW | PMC_F_LOG_PROCEXIT)
#define MUX_FLAGS (PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT | PMC_F_GROUP_BOUNDS)
#define VALID_FLAGS                                                      \
	(PMC_F_DESCENDANTS | LOG_FLAGS | PMC_F_GROUP_DEFER | MUX_FLAGS | \
	    PMC_F_CALLCHAIN | PMC_F_USERCALLCHAIN | PMC_F_EV_PMU |       \
	    PMC_F_THREAD)

static const char *
why_invalid(enum pmc_mode mode, uint32_t flags, int cpu, uint64_t count)
{
	const bool system = PMC_IS_SYSTEM_MODE(mode);

	if ((unsigned)mode > PMC_MODE_LAST)
		return "the mode is none of PMC_MODE_SS, SC, TS and TC";
	if (flags & ~(uint32_t)VALID_FLAGS)
		return "a flag is unknown, or cannot be asked for";
	if (system && cpu == PMC_CPU_ANY)
		return "a system PMC needs a CPU's number";
	if (!system && cpu != PMC_CPU_ANY)
		return "a process PMC needs PMC_CPU_ANY";
	if ((flags & PMC_F_USERCALLCHAIN) &&
	    !((flags & PMC_F_CALLCHAIN) && PMC_IS_SAMPLING_MODE(mode)))
		return "PMC_F_USERCALLCHAIN needs PMC_F_CALLCHAIN and a sampling mode";
	if (system && (flags & (LOG_FLAGS | PMC_F_THREAD)))
		return "PMC_F_LOG_* and PMC_F_THREAD are for process PMCs";
	if ((flags & PMC_F_THREAD) && (flags & PMC_F_DESCENDANTS))
		return "PMC_F_THREAD and PMC_F_DESCENDANTS contradict each other";
	if (!(flags & PMC_F_GROUP_DEFER))
		return flags & MUX_FLAGS ?
		    "only a group takes turns: use pmc_allocate_group()" :
		    NULL;
	if (PMC_IS_COUNTING_MODE(mode) && count != 0)
		return "a group's counting member needs a count of 0";
	return NULL;
}

/* Whether the kernel might refuse an event that has resolved. */
static bool
needs_trial_open(const struct pmci_pmc *pmc)
{
	/* The trial is a count, and IBS cannot count. */
	if (pmc->pmc_class == PMC_CLASS_IBS)
		return false;
	return PMC_IS_SYSTEM_MODE(pmc->mode) || pmc->limited ||
	    pmci_perf_access(false) != 0;
}

static int
check_event(struct pmci_pmc *pmc)
{
	if ((pmc->flags & PMC_F_GROUP_DEFER) &&
	    pmc->pmc_class == PMC_CLASS_TSC) {
		(void)pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
		    "the time stamp counter cannot be in a group");
		return pmci_remedy("use unhalted-cycles or cpu-clock");
	}
	if (pmc->mode == PMC_MODE_TC && (pmc->flags & PMC_F_LOG_PROCCSW) &&
	    pmci_perf_access(true) != 0) {
		(void)pmci_fail(EPERM, PMC_CAUSE_PRIVILEGE,
		    "PMC_F_LOG_PROCCSW samples in the kernel, which is not allowed");
		return pmci_remedy(
		    "set kernel.perf_event_paranoid=1, or run with CAP_PERFMON");
	}
	/* As a multiplexed group, so that no row need be free. */
	if (needs_trial_open(pmc) &&
	    pmci_backend_try(&pmc, 1, PMC_EVENT_MUX) < 0 &&
	    pmc_last_error()->cause != PMC_CAUSE_NO_COUNTER)
		return -1;
	return 0;
}

static int
resolve(struct pmci_pmc *pmc)
{
	const struct pmci_event_use use = {
		.sampling = PMC_IS_SAMPLING_MODE(pmc->mode),
		.system = PMC_IS_SYSTEM_MODE(pmc->mode),
	};
	struct pmci_event *event = pmci_event_resolve(pmc->spec, &use);
	int rc = -1;

	if (event != NULL) {
		pmc->pmc_class = event->info.pmc_class;
		pmc->code = event->code;
		pmc->caps = event->caps;
		pmc->fixed = pmci_fixed_counter(event);
		pmc->limited = event->pool != PMCI_POOL_NONE;
		pmci_event_free(event);
		rc = check_event(pmc);
	}
	if (rc < 0 && pmc_last_error()->cause == PMC_CAUSE_UNSUPPORTED)
		return pmci_recode(EOPNOTSUPP);
	return rc;
}

/* The kernel's count starts from 0, where FreeBSD's is the register's own. */
static int
start_free_running(struct pmci_pmc *pmc)
{
	if (pmci_pmc_group_start(pmc->group) < 0)
		return -1;
#if defined(__x86_64__) || defined(__i386__)
	return pmci_backend_write(pmc, __builtin_ia32_rdtsc());
#else
	return 0;
#endif
}

/* On failure, the PMC is freed. */
static int
make_ordinary(struct pmci_pmc *pmc)
{
	struct pmci_pmc_group *group = pmci_pmc_group_create();

	if (group == NULL) {
		pmci_pmc_free(pmc);
		return -1;
	}
	group->members[group->nmembers++] = pmc;
	group->has_leader = group->committed = true;
	pmc->group = group;
	pmc->load_count = pmc->mode == PMC_MODE_SC;
	if (pmc_is_free_running(pmc) && start_free_running(pmc) < 0) {
		pmci_pmc_group_release(group);
		return -1;
	}
	return 0;
}

static int
allocate(const char *spec, enum pmc_mode mode, uint32_t flags, int cpu,
    pmc_id_t *id, uint64_t count)
{
	const char *wrong = why_invalid(mode, flags, cpu, count);
	struct pmci_pmc *pmc;
	size_t size;

	if (pmci_owner_check_init() < 0)
		return -1;
	if (spec == NULL || id == NULL)
		wrong = "the specifier or the result pointer is NULL";
	if (wrong != NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "%s", wrong);
	if (cpu != PMC_CPU_ANY && pmci_owner_check_cpu(cpu, true) < 0)
		return -1;
	size = strlen(spec) + 1;
	if ((pmc = calloc(1, sizeof(*pmc) + size)) == NULL)
		return pmci_no_memory();
	pmc->mode = mode;
	pmc->flags = flags;
	pmc->cpu = cpu;
	pmc->count = count;
	memcpy(pmc->spec, spec, size);
	if (resolve(pmc) < 0 || pmci_pool_insert(pmc) < 0) {
		free(pmc);
		return -1;
	}
	if (!(flags & PMC_F_GROUP_DEFER) && make_ordinary(pmc) < 0)
		return -1;
	*id = pmc->id;
	return 0;
}

/*
 * To FreeBSD, a name that needs an absent PMU is unknown. But it knows `cycles'
 * on any machine, as the time stamp counter, which cannot be sampled.
 */
static bool
samples_cycles_without_pmu(const char *spec, enum pmc_mode mode)
{
	return pmc_last_error()->cause == PMC_CAUSE_NO_PMU &&
	    PMC_IS_SAMPLING_MODE(mode) &&
	    name_is_n("cycles", spec, strcspn(spec, ",:"));
}

int
pmc_allocate(const char *ctrspec, enum pmc_mode mode, uint32_t flags, int cpu,
    pmc_id_t *pmcid, uint64_t count)
{
	pmci_owner_enter();
	if (pmci_owner_leave(
		allocate(ctrspec, mode, flags, cpu, pmcid, count)) == 0)
		return 0;
	return samples_cycles_without_pmu(ctrspec, mode) ?
	    pmci_recode(EOPNOTSUPP) :
	    -1;
}

int
pmc_allocate_group(const char *ctrspec, enum pmc_mode mode, uint32_t flags,
    int cpu, pmc_id_t *pmcid, uint64_t count)
{
	return pmc_allocate(
	    ctrspec, mode, flags | PMC_F_GROUP_DEFER, cpu, pmcid, count);
}

static int
release(pmc_id_t id)
{
	struct pmci_pmc *pmc = pmci_owner_find(id);

	if (pmc == NULL)
		return -1;
	if (pmc->group != NULL && pmc->group->committed) {
		if (pmci_pmc_group_check_leader(pmc) < 0)
			return -1;
		pmci_pmc_group_release(pmc->group);
		return 0;
	}
	if (pmc->group != NULL)
		pmci_pmc_group_drop(pmc);
	pmci_pmc_free(pmc);
	return 0;
}

int
pmc_release(pmc_id_t pmc)
{
	pmci_owner_enter();
	return pmci_owner_leave(release(pmc));
}
