/* The PMUs that the kernel describes in sysfs. */
#ifndef PMCI_KERNEL_PMU_H
#define PMCI_KERNEL_PMU_H

#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A format for the pmci_sysfs_* calls, taking the PMU's name. */
#define PMCI_PMU_DIR "/sys/bus/event_source/devices/%s"

struct pmci_pmu {
	char name[64];
	uint32_t type;
	bool core;      /* the counters of the CPUs, or of one type of them */
	bool shared;    /* it counts for a package, through one CPU of each */
	cpu_set_t cpus; /* if shared, or one of several core types */
};

struct pmci_pmus {
	struct pmci_pmu *items;
	size_t count, capacity;
};

/* Whether name is `family', but for "uncore_" before or a box number after. */
bool pmci_pmu_is(const char *name, const char *family);

/*
 * The PMUs of the family `name'; with NULL, all. Finding none is no failure.
 * The caller frees pmus->items.
 */
int pmci_pmus_named(struct pmci_pmus *pmus, const char *name);
/*
 * One for each type of core that the machine has, the fastest first on x86.
 * None without a PMU.
 */
int pmci_pmus_core(struct pmci_pmus *pmus);

/*
 * An event of PERF_TYPE_HARDWARE or PERF_TYPE_HW_CACHE on one type of core, in
 * the modes that any user can try. `hybrid' says that there are other types.
 */
struct perf_event_attr pmci_pmu_generic(
    const struct pmci_pmu *pmu, bool hybrid, uint32_t type, uint64_t config);

#endif
