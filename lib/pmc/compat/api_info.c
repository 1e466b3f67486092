/* pmc_init(), and the calls that describe the machine and its rows. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "pmc/compat/owner.h"
#include "pmc/compat/pmc_group.h"
#include "pmc/compat/pool.h"
#include "pmc/kernel/perf_open.h"

static int
null_result(void)
{
	return pmci_fail(EINVAL, PMC_CAUSE_USAGE, "the result pointer is NULL");
}

static int
init(void)
{
	if (pmci_pool_cpuinfo() != NULL)
		return 0;
	if (pmci_perf_access(false) == ENOSYS) {
		(void)pmci_fail(ENOENT, PMC_CAUSE_UNSUPPORTED,
		    "there is no perf_event_open(2) here");
		return pmci_remedy("use a kernel with CONFIG_PERF_EVENTS, and "
				   "a sandbox that allows the call");
	}
	return pmci_pool_init();
}

int
pmc_init(void)
{
	pmci_owner_enter();
	return pmci_owner_leave(init());
}

int
pmc_ncpu(void)
{
	pmci_owner_enter();
	return pmci_owner_leave(pmci_owner_check_init() < 0 ?
		-1 :
		(int)pmci_pool_cpuinfo()->pm_ncpu);
}

int
pmc_npmc(int cpu)
{
	pmci_owner_enter();
	return pmci_owner_leave(pmci_owner_check_cpu(cpu, false) < 0 ?
		-1 :
		(int)pmci_pool_cpuinfo()->pm_npmc);
}

int
pmc_cpuinfo(const struct pmc_cpuinfo **cpu_info)
{
	int rc;

	if (cpu_info == NULL)
		return null_result();
	pmci_owner_enter();
	if ((rc = pmci_owner_check_init()) == 0)
		*cpu_info = pmci_pool_cpuinfo();
	return pmci_owner_leave(rc);
}

static void
name_rows(struct pmc_info *row, const struct pmc_classinfo *class)
{
	const char *name = pmc_name_of_class(class->pm_class);

	for (uint32_t i = 0; i < class->pm_num; i++, row++) {
		if (class->pm_class == PMC_CLASS_TSC)
			(void)snprintf(row->pm_name, PMC_NAME_MAX, "%s", name);
		else
			(void)snprintf(row->pm_name, PMC_NAME_MAX, "%s%s%u",
			    name, class->pm_class == PMC_CLASS_SOFT ? "" : "-",
			    i);
		row->pm_class = class->pm_class;
		row->pm_enabled = 1;
		row->pm_rowdisp = PMC_DISP_FREE;
		row->pm_ownerpid = -1;
	}
}

/* The row in its handle if that is free, or else any free one of its class. */
static struct pmc_info *
row_for(struct pmc_pmcinfo *table, const struct pmci_pmc *pmc)
{
	struct pmc_info *found = NULL;

	for (uint32_t i = 0; i < pmci_pool_cpuinfo()->pm_npmc; i++) {
		struct pmc_info *row = &table->pm_pmcs[i];

		if ((uint32_t)row->pm_class == pmc->pmc_class &&
		    row->pm_ownerpid == -1 &&
		    (found == NULL || i == PMC_ID_TO_ROWINDEX(pmc->id)))
			found = row;
	}
	return found;
}

static void
show_pmc(void *table, struct pmci_pmc *pmc)
{
	const int cpu = ((struct pmc_pmcinfo *)table)->pm_cpu;
	const struct pmci_pmc_group *group = pmc->group;
	struct pmc_info *row;

	if (!pmc->has_row || (pmc->cpu != PMC_CPU_ANY && pmc->cpu != cpu) ||
	    (row = row_for(table, pmc)) == NULL)
		return;
	row->pm_rowdisp =
	    pmc->cpu == PMC_CPU_ANY ? PMC_DISP_THREAD : PMC_DISP_STANDALONE;
	row->pm_ownerpid = group->inherited ? getppid() : getpid();
	row->pm_mode = pmc->mode;
	row->pm_event = (enum pmc_event)pmc->code;
	row->pm_flags = pmc->flags |
	    (group->was_attached ? PMC_F_ATTACH_DONE : 0) |
	    (pmci_pmc_group_needs_log(group) ? PMC_F_NEEDS_LOGFILE : 0);
	for (size_t i = 0; i < group->ntargets; i++)
		if (group->targets[i].id == row->pm_ownerpid)
			row->pm_flags |= PMC_F_ATTACHED_TO_OWNER;
	if (PMC_IS_SAMPLING_MODE(pmc->mode))
		row->pm_reloadcount = pmc->count;
}

static int
describe_rows(int cpu, struct pmc_pmcinfo **result)
{
	const struct pmc_cpuinfo *info = pmci_pool_cpuinfo();
	struct pmc_pmcinfo *table;

	if (pmci_owner_check_cpu(cpu, true) < 0)
		return -1;
	table =
	    calloc(1, sizeof(*table) + info->pm_npmc * sizeof(struct pmc_info));
	if (table == NULL)
		return pmci_no_memory();
	table->pm_cpu = cpu;
	for (uint32_t i = 0, first = 0; i < info->pm_nclass; i++) {
		name_rows(&table->pm_pmcs[first], &info->pm_classes[i]);
		first += info->pm_classes[i].pm_num;
	}
	pmci_pool_each(show_pmc, table);
	*result = table;
	return 0;
}

int
pmc_pmcinfo(int cpu, struct pmc_pmcinfo **pmc_info)
{
	if (pmc_info == NULL)
		return null_result();
	pmci_owner_enter();
	return pmci_owner_leave(describe_rows(cpu, pmc_info));
}

static int
refuse_row_change(int cpu, int row)
{
	if (pmci_owner_check_init() < 0)
		return -1;
	if (geteuid() != 0)
		return pmci_fail(EPERM, PMC_CAUSE_PRIVILEGE,
		    "only the superuser may enable or disable a row");
	if (pmci_owner_check_cpu(cpu, true) < 0)
		return -1;
	if (row < 0 || (uint32_t)row >= pmci_pool_cpuinfo()->pm_npmc)
		return pmci_fail(
		    EINVAL, PMC_CAUSE_USAGE, "there is no row %d", row);
	return pmci_fail(EOPNOTSUPP, PMC_CAUSE_UNSUPPORTED,
	    "Linux assigns counters itself, and cannot withdraw one");
}

int
pmc_disable(int cpu, int pmc)
{
	pmci_owner_enter();
	return pmci_owner_leave(refuse_row_change(cpu, pmc));
}

int
pmc_enable(int cpu, int pmc)
{
	return pmc_disable(cpu, pmc);
}

int
pmc_get_driver_stats(struct pmc_driverstats *gms)
{
	if (gms == NULL)
		return null_result();
	pmci_owner_enter();
	*gms = pmci_stats;
	return pmci_owner_leave(0);
}

int
pmc_capabilities(pmc_id_t pmc, uint32_t *caps)
{
	const struct pmci_pmc *found;

	if (caps == NULL)
		return null_result();
	pmci_owner_enter();
	if ((found = pmci_owner_find(pmc)) != NULL)
		*caps = found->caps;
	return pmci_owner_leave(found != NULL ? 0 : -1);
}

int
pmc_width(pmc_id_t pmc, uint32_t *width)
{
	const struct pmc_classinfo *class;

	if (width == NULL)
		return null_result();
	pmci_owner_enter();
	if ((class = pmci_pool_class(PMC_ID_TO_CLASS(pmc))) == NULL)
		return pmci_owner_leave(pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "%#x names no class of this machine", pmc));
	*width = class->pm_width;
	return pmci_owner_leave(0);
}
