#include "pmc/kernel/pmu.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <string.h>

#include "base/array.h"
#include "base/error.h"
#include "pmc/kernel/perf_syscall.h"
#include "pmc/kernel/shortage.h"
#include "pmc/kernel/sysfs.h"

struct search {
	struct pmci_pmus *found;
	const char *name;
	bool any; /* sysfs lists something */
};

static int
append(struct pmci_pmus *pmus, const struct pmci_pmu *pmu)
{
	if (!ARRAY_RESERVE(pmus->items, pmus->capacity, pmus->count + 1))
		return pmci_no_memory();
	pmus->items[pmus->count++] = *pmu;
	return 0;
}

static int
load(struct pmci_pmus *pmus, const char *name)
{
	struct pmci_pmu pmu = { 0 };
	long long type;

	if (strlen(name) >= sizeof(pmu.name))
		return 0;
	if (pmci_sysfs_number(&type, PMCI_PMU_DIR "/type", name) < 0)
		return pmci_refusal_shortage(errno);
	memcpy(pmu.name, name, strlen(name));
	pmu.type = (uint32_t)type;
	if (strcmp(name, "cpu") == 0 ||
	    pmci_sysfs_cpus(&pmu.cpus, PMCI_PMU_DIR "/cpus", name) == 0)
		pmu.core = true;
	else if (errno == ENOENT &&
	    pmci_sysfs_cpus(&pmu.cpus, PMCI_PMU_DIR "/cpumask", name) == 0)
		pmu.shared = true;
	else if (pmci_refusal_shortage(errno) < 0)
		return -1;
	/* A hybrid model has a PMU for each type of core, even one it lacks. */
	if (pmu.core && strcmp(name, "cpu") != 0 && CPU_COUNT(&pmu.cpus) == 0)
		return 0;
	return append(pmus, &pmu);
}

static bool
is_box_of(const char *name, const char *family)
{
	const size_t length = strlen(family);

	if (strncasecmp(name, family, length) != 0)
		return false;
	name += length;
	return name[0] == '\0' ||
	    (name[0] == '_' &&
		name[1 + strspn(name + 1, "0123456789")] == '\0');
}

bool
pmci_pmu_is(const char *name, const char *family)
{
	return is_box_of(name, family) ||
	    (strncmp(name, "uncore_", 7) == 0 && is_box_of(name + 7, family));
}

static int
load_if_named(void *arg, const char *name)
{
	const struct search *search = arg;

	if (search->name == NULL || pmci_pmu_is(name, search->name))
		return load(search->found, name);
	return 0;
}

static int
scan(struct search *search, pmci_name_fn *each)
{
	struct pmci_pmus *pmus = search->found;

	*pmus = (struct pmci_pmus) { 0 };
	if (pmci_sysfs_each(each, search, PMCI_PMU_DIR, "") == 0)
		return 0;
	free(pmus->items);
	*pmus = (struct pmci_pmus) { 0 };
	return -1;
}

int
pmci_pmus_named(struct pmci_pmus *pmus, const char *name)
{
	return scan(&(struct search) { pmus, name, false }, load_if_named);
}

static int
load_if_core(void *arg, const char *name)
{
	struct search *search = arg;
	struct pmci_pmus *pmus = search->found;
	const size_t before = pmus->count;

	search->any = true;
	/* A server has a hundred other PMUs, not worth opening. */
	if (strncmp(name, "cpu", 3) != 0 && strncmp(name, "armv", 4) != 0 &&
	    strncmp(name, "apple_", 6) != 0)
		return 0;
	if (load(pmus, name) < 0)
		return -1;
	if (pmus->count > before && !pmus->items[before].core) {
		pmus->count = before;
	} else if (pmus->count > before && strcmp(name, "cpu_core") == 0) {
		const struct pmci_pmu fastest = pmus->items[before];

		pmus->items[before] = pmus->items[0];
		pmus->items[0] = fastest;
	}
	return 0;
}

int
pmci_pmus_core(struct pmci_pmus *pmus)
{
	static const struct pmci_pmu unlisted = {
		.name = "cpu", .type = PERF_TYPE_RAW, .core = true
	};
	struct search search = { pmus, NULL, false };
	const struct perf_event_attr cycles = pmci_pmu_generic(
	    &unlisted, false, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);

	if (scan(&search, load_if_core) < 0)
		return -1;
	/* A chroot may have counters but no /sys. */
	if (!search.any && !pmci_sysfs_is_foreign() &&
	    pmci_perf_try(&cycles, 0, -1) == 0)
		return append(pmus, &unlisted);
	return 0;
}

struct perf_event_attr
pmci_pmu_generic(
    const struct pmci_pmu *pmu, bool hybrid, uint32_t type, uint64_t config)
{
	/* With no PMU named, x86 takes cpu_core, whether it has CPUs or not. */
	if (hybrid ||
	    (strncmp(pmu->name, "cpu_", 4) == 0 && pmu->type != PERF_TYPE_RAW))
		config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
	/* Apple's driver refuses an event that does not exclude guests. */
	return (struct perf_event_attr) { .type = type,
		.config = config,
		.exclude_kernel = 1,
		.exclude_guest = 1 };
}
