/*
 * Rows are only counted: the kernel picks the counter. A process PMC takes one
 * on every CPU and a system PMC one on its own. A handle's row field is a slot
 * in its bank, reissued oldest first.
 */
#include "pmc/compat/pool.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/kernel/cpu.h"

enum {
	SOFT_ROWS = 32,
	HARDWARE_ROWS_MAX = 32,
	OTHER_ROWS = 16,
	/* Slots from here on are for group members. */
	REAL_ROWS = 0x80,
	SLOTS = REAL_ROWS + PMC_GROUP_MAX_MEMBERS,
	GENERATION_SHIFT = 5,
	GENERATIONS = 4,
	CPU_NONE = 0xFFF
};

/* The handles of one CPU, or of the process modes. */
struct bank {
	struct pmci_pmc *slots[SLOTS];
	uint64_t freed_at[SLOTS];
	uint8_t generation[PMC_GROUP_MAX_MEMBERS];
	uint32_t rows_used[PMC_CLASS_MAX];
	unsigned fixed_used;
};

static struct {
	struct pmc_cpuinfo info;
	/* Those in info, and then those that it leaves out. */
	struct pmc_classinfo classes[PMC_CLASS_MAX];
	uint32_t nclasses;
	struct bank process;
	struct bank **cpus; /* each made at first use; NULL before init */
	uint64_t removals;
	size_t count;
} pool;

static void
add_class(uint32_t pmc_class, uint32_t caps, uint32_t width, uint32_t rows)
{
	if (rows > 0 && pmci_pool_class(pmc_class) == NULL)
		pool.classes[pool.nclasses++] =
		    (struct pmc_classinfo) { (enum pmc_class)pmc_class, caps,
			    width, rows };
}

static void
add_classes(const struct pmci_core_pmu *core)
{
	const uint32_t counts = PMC_CAP_READ | PMC_CAP_WRITE;
	const uint32_t samples =
	    counts | PMC_CAP_INTERRUPT | PMC_CAP_USER | PMC_CAP_SYSTEM;
	const uint32_t compares = PMC_CAP_EDGE | PMC_CAP_THRESHOLD |
	    PMC_CAP_INVERT | PMC_CAP_QUALIFIER;
	const enum pmci_vendor vendor = pmci_cpu_vendor();
	const bool x86 =
	    vendor == PMCI_VENDOR_INTEL || vendor == PMCI_VENDOR_AMD;

	add_class(PMC_CLASS_SOFT, samples, 64, SOFT_ROWS);
	if (x86 && core->general > 0)
		add_class(PMC_CLASS_TSC, PMC_CAP_READ, 64, 1);
	if (core->pmc_class == PMC_CLASS_IAP)
		add_class(PMC_CLASS_IAF, samples, core->width,
		    (uint32_t)min_u64(core->fixed, OTHER_ROWS));
	add_class(core->pmc_class, samples | (x86 ? compares : 0), core->width,
	    (uint32_t)min_u64(core->general, HARDWARE_ROWS_MAX));
	pool.info.pm_nclass = pool.nclasses;
	/* Linux does not say how many of these there are. */
	if (x86) {
		add_class(PMC_CLASS_TSC, PMC_CAP_READ, 64, 1);
		add_class(
		    PMC_CLASS_RAPL, counts | PMC_CAP_SYSWIDE, 64, OTHER_ROWS);
	}
	if (vendor == PMCI_VENDOR_AMD)
		add_class(PMC_CLASS_IBS, samples | PMC_CAP_PRECISE, 64, 2);
	add_class(PMC_CLASS_UCP, counts | PMC_CAP_SYSWIDE, 64, OTHER_ROWS);
}

int
pmci_pool_init(void)
{
	const struct pmci_core_pmu *core = pmci_core_pmu();
	const uint32_t ncpu =
	    (uint32_t)min_u64((uint64_t)pmci_cpu_count(), CPU_NONE);

	if ((pool.cpus = calloc(ncpu, sizeof(struct bank *))) == NULL)
		return pmci_no_memory();
	add_classes(core);
	pool.info.pm_cputype = (enum pmc_cputype)core->cputype;
	pool.info.pm_ncpu = ncpu;
	for (uint32_t i = 0; i < pool.info.pm_nclass; i++) {
		pool.info.pm_classes[i] = pool.classes[i];
		pool.info.pm_npmc += pool.classes[i].pm_num;
	}
	return 0;
}

const struct pmc_cpuinfo *
pmci_pool_cpuinfo(void)
{
	return pool.cpus != NULL ? &pool.info : NULL;
}

const struct pmc_classinfo *
pmci_pool_class(uint32_t pmc_class)
{
	for (uint32_t i = 0; i < pool.nclasses; i++)
		if ((uint32_t)pool.classes[i].pm_class == pmc_class)
			return &pool.classes[i];
	return NULL;
}

/* For a class that is present. */
static size_t
class_index(uint32_t pmc_class)
{
	return (size_t)(pmci_pool_class(pmc_class) - pool.classes);
}

static struct bank *
bank_of(const struct pmci_pmc *pmc)
{
	return pmc->cpu == PMC_CPU_ANY ? &pool.process : pool.cpus[pmc->cpu];
}

static uint32_t
slot_of(pmc_id_t id)
{
	const uint32_t row = PMC_ID_TO_ROWINDEX(id);

	return row < REAL_ROWS ? row : REAL_ROWS + row % PMC_GROUP_MAX_MEMBERS;
}

static uint32_t
free_rows(size_t index, int cpu)
{
	uint32_t busiest = 0;

	for (uint32_t i = 0; i < pool.info.pm_ncpu; i++)
		if (pool.cpus[i] != NULL &&
		    (cpu == PMC_CPU_ANY || cpu == (int)i) &&
		    pool.cpus[i]->rows_used[index] > busiest)
			busiest = pool.cpus[i]->rows_used[index];
	return pool.classes[index].pm_num - pool.process.rows_used[index] -
	    busiest;
}

static unsigned
fixed_in_use(int cpu)
{
	unsigned used = pool.process.fixed_used;

	for (uint32_t i = 0; i < pool.info.pm_ncpu; i++)
		if (pool.cpus[i] != NULL &&
		    (cpu == PMC_CPU_ANY || cpu == (int)i))
			used |= pool.cpus[i]->fixed_used;
	return used;
}

/* The class that its row would be of. A fixed counter is added to *used. */
static uint32_t
row_class(const struct pmci_pmc *pmc, unsigned *used)
{
	const struct pmc_classinfo *fixed = pmci_pool_class(PMC_CLASS_IAF);

	if (fixed == NULL || (pmc->fixed & ~*used) == 0 ||
	    (uint32_t)__builtin_popcount(*used) >= fixed->pm_num)
		return pmc->pmc_class;
	*used |= pmc->fixed;
	return PMC_CLASS_IAF;
}

/* The free slot in the range that has been so the longest, or SLOTS. */
static uint32_t
oldest_slot(const struct bank *bank, uint32_t first, uint32_t n)
{
	uint32_t best = SLOTS;

	for (uint32_t i = first; i < first + n; i++)
		if (bank->slots[i] == NULL &&
		    (best == SLOTS || bank->freed_at[i] < bank->freed_at[best]))
			best = i;
	return best;
}

static void
take_row(struct pmci_pmc *pmc)
{
	unsigned used = fixed_in_use(pmc->cpu);

	pmc->pmc_class = row_class(pmc, &used);
	if (pmc->pmc_class == PMC_CLASS_IAF)
		bank_of(pmc)->fixed_used |= pmc->fixed;
	bank_of(pmc)->rows_used[class_index(pmc->pmc_class)]++;
	pmc->has_row = true;
}

static int
real_row(struct pmci_pmc *pmc)
{
	unsigned used = fixed_in_use(pmc->cpu);
	const size_t index = class_index(row_class(pmc, &used));
	const struct pmc_classinfo *class = &pool.classes[index];
	uint32_t first = 0;

	if (free_rows(index, pmc->cpu) == 0) {
		(void)pmci_fail(EINVAL, PMC_CAUSE_NO_COUNTER,
		    "no row is free for %.200s: class %s has %u", pmc->spec,
		    pmc_name_of_class(class->pm_class), class->pm_num);
		return pmci_remedy(
		    "release a PMC, or use groups with PMC_F_GROUP_MUX");
	}
	for (size_t i = 0; i < index; i++)
		first += pool.classes[i].pm_num;
	take_row(pmc);
	return (int)oldest_slot(bank_of(pmc), first, class->pm_num);
}

static int
stand_in_row(const struct pmci_pmc *pmc)
{
	struct bank *bank = bank_of(pmc);
	const uint32_t slot =
	    oldest_slot(bank, REAL_ROWS, PMC_GROUP_MAX_MEMBERS);
	uint32_t row;

	if (slot == SLOTS) {
		(void)pmci_fail(EMFILE, PMC_CAUSE_NO_COUNTER,
		    "all %d handles for group members are taken",
		    PMC_GROUP_MAX_MEMBERS);
		return pmci_remedy(
		    "release a group, or use pmc_counters_create(3)");
	}
	do
		row = slot |
		    (uint32_t)(bank->generation[slot - REAL_ROWS]++ %
			GENERATIONS)
			<< GENERATION_SHIFT;
	while (row == PMC_ROW_UNASSIGNED);
	return (int)row;
}

int
pmci_pool_insert(struct pmci_pmc *pmc)
{
	int row;

	if (pmci_pool_class(pmc->pmc_class) == NULL)
		return pmci_fail(EINVAL, PMC_CAUSE_NO_PMU,
		    "this machine has no counters for %.200s", pmc->spec);
	if (bank_of(pmc) == NULL &&
	    (pool.cpus[pmc->cpu] = calloc(1, sizeof(struct bank))) == NULL)
		return pmci_no_memory();
	row =
	    pmc->flags & PMC_F_GROUP_DEFER ? stand_in_row(pmc) : real_row(pmc);
	if (row < 0)
		return -1;
	pmc->id = PMC_ID_MAKE_ID((uint32_t)pmc->cpu, (uint32_t)pmc->mode,
	    pmc->pmc_class, (uint32_t)row);
	bank_of(pmc)->slots[slot_of(pmc->id)] = pmc;
	pool.count++;
	return 0;
}

void
pmci_pool_remove(struct pmci_pmc *pmc)
{
	struct bank *bank = bank_of(pmc);

	if (pmc->has_row)
		bank->rows_used[class_index(pmc->pmc_class)]--;
	if (pmc->pmc_class == PMC_CLASS_IAF)
		bank->fixed_used &= ~pmc->fixed;
	bank->slots[slot_of(pmc->id)] = NULL;
	bank->freed_at[slot_of(pmc->id)] = ++pool.removals;
	pool.count--;
}

struct pmci_pmc *
pmci_pool_find(pmc_id_t id)
{
	const uint32_t cpu = PMC_ID_TO_CPU(id);
	const struct bank *bank = &pool.process;
	struct pmci_pmc *pmc;

	if (cpu != CPU_NONE &&
	    (cpu >= pool.info.pm_ncpu || (bank = pool.cpus[cpu]) == NULL))
		return NULL;
	pmc = bank->slots[slot_of(id)];
	return pmc != NULL && pmc->id == id ? pmc : NULL;
}

bool
pmci_pool_is_member_handle(pmc_id_t id)
{
	return slot_of(id) >= REAL_ROWS;
}

bool
pmci_pool_is_empty(void)
{
	return pool.count == 0;
}

void
pmci_pool_each(void (*each)(void *arg, struct pmci_pmc *pmc), void *arg)
{
	for (uint32_t i = 0; i <= pool.info.pm_ncpu; i++) {
		const struct bank *bank =
		    i == 0 ? &pool.process : pool.cpus[i - 1];

		for (size_t slot = 0; bank != NULL && slot < SLOTS; slot++)
			if (bank->slots[slot] != NULL)
				each(arg, bank->slots[slot]);
	}
}

static int
check_room(const struct pmci_pmc_group *group, bool when_empty)
{
	unsigned used = when_empty ? 0 : fixed_in_use(group->members[0]->cpu);
	uint32_t need[PMC_CLASS_MAX] = { 0 };

	for (uint32_t i = 0; i < group->nmembers; i++)
		need[class_index(row_class(group->members[i], &used))]++;
	for (size_t i = 0; i < pool.nclasses; i++) {
		const uint32_t room = when_empty ?
		    pool.classes[i].pm_num :
		    free_rows(i, group->members[0]->cpu);

		if (need[i] <= room)
			continue;
		(void)pmci_fail(ENOSPC, PMC_CAUSE_NO_COUNTER,
		    "the group needs %u rows of class %s, which has %u%s",
		    need[i], pmc_name_of_class(pool.classes[i].pm_class), room,
		    when_empty ? "" : " free");
		return pmci_remedy("make it smaller, or let it take turns by "
				   "giving its leader PMC_F_GROUP_MUX");
	}
	return 0;
}

int
pmci_pool_check_size(const struct pmci_pmc_group *group)
{
	return check_room(group, true);
}

int
pmci_pool_take_rows(struct pmci_pmc_group *group)
{
	const struct pmci_pmc *leader = group->members[0];

	if (leader->has_row || (leader->flags & PMC_F_GROUP_MUX))
		return 0;
	if (check_room(group, false) < 0)
		return -1;
	for (uint32_t i = 0; i < group->nmembers; i++)
		take_row(group->members[i]);
	return 0;
}
