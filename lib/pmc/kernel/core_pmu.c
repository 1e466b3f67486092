/* What kind of core PMU this is, and how many counters it has. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/pmc.h>
#include <unistd.h>
#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>
#endif

#include "pmc/kernel/cpu.h"
#include "pmc/kernel/perf_syscall.h"
#include "pmc/kernel/pmu.h"
#include "pmc/kernel/shortage.h"
#include "pmc/kernel/sysfs.h"

enum { COUNTERS_MAX = 32 };
/* A raw code that Arm's and Apple's drivers put on any general counter. */
enum { ARM_ORDINARY_EVENT = 0x03 };

/* Later models take the last type, whose programming model they share. */
static uint32_t
intel_cputype(const char *id)
{
	static const struct {
		uint8_t cputype, models[7];
	} types[] = {
		{ PMC_CPU_INTEL_CORE2, { 0x0f, 0x16, 0x17, 0x1d } },
		{ PMC_CPU_INTEL_ATOM, { 0x1c, 0x26, 0x27, 0x35, 0x36 } },
		{ PMC_CPU_INTEL_COREI7, { 0x1a, 0x1e, 0x1f } },
		{ PMC_CPU_INTEL_NEHALEM_EX, { 0x2e } },
		{ PMC_CPU_INTEL_WESTMERE, { 0x25, 0x2c } },
		{ PMC_CPU_INTEL_WESTMERE_EX, { 0x2f } },
		{ PMC_CPU_INTEL_SANDYBRIDGE, { 0x2a } },
		{ PMC_CPU_INTEL_SANDYBRIDGE_XEON, { 0x2d } },
		{ PMC_CPU_INTEL_IVYBRIDGE, { 0x3a } },
		{ PMC_CPU_INTEL_IVYBRIDGE_XEON, { 0x3e } },
		{ PMC_CPU_INTEL_HASWELL, { 0x3c, 0x45, 0x46 } },
		{ PMC_CPU_INTEL_HASWELL_XEON, { 0x3f } },
		{ PMC_CPU_INTEL_BROADWELL, { 0x3d, 0x47 } },
		{ PMC_CPU_INTEL_BROADWELL_XEON, { 0x4f, 0x56 } },
		{ PMC_CPU_INTEL_ATOM_SILVERMONT,
		    { 0x37, 0x4a, 0x4c, 0x4d, 0x5a } },
		{ PMC_CPU_INTEL_SKYLAKE,
		    { 0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6 } },
		{ PMC_CPU_INTEL_SKYLAKE_XEON, { 0x55 } },
		{ PMC_CPU_INTEL_ATOM_GOLDMONT, { 0x5c, 0x5f } },
		{ PMC_CPU_INTEL_ATOM_GOLDMONT_P, { 0x7a } },
		{ PMC_CPU_INTEL_ATOM_TREMONT, { 0x86, 0x96, 0x9c } },
		{ PMC_CPU_INTEL_ICELAKE, { 0x7d, 0x7e, 0x8c, 0x8d, 0xa7 } },
		{ PMC_CPU_INTEL_ICELAKE_XEON, { 0x6a, 0x6c } },
		{ PMC_CPU_INTEL_ALDERLAKE, { 0x97, 0x9a, 0xb7, 0xba, 0xbf } },
		{ PMC_CPU_INTEL_ALDERLAKEN, { 0xbe } },
		{ PMC_CPU_INTEL_SAPPHIRE_RAPIDS, { 0x8f } },
		{ PMC_CPU_INTEL_EMERALD_RAPIDS, { 0xcf } },
		{ PMC_CPU_INTEL_GRANITE_RAPIDS, { 0xad, 0xae } },
	};
	static const char family[] = "GenuineIntel-6-";
	const long model = strncmp(id, family, strlen(family)) == 0 ?
	    strtol(id + strlen(family), NULL, 16) :
	    0;

	for (size_t i = 0; model > 0 && i < nitems(types); i++)
		if (memchr(types[i].models, (int)model,
			sizeof(types[i].models)) != NULL)
			return types[i].cputype;
	return PMC_CPU_INTEL_METEOR_LAKE;
}

static uint32_t
arm_cputype(const char *id)
{
	switch (strtoull(id, NULL, 16) >> 4 & 0xfff) {
	case 0xd03:
		return PMC_CPU_ARMV8_CORTEX_A53;
	case 0xd07:
	case 0xd08:
		return PMC_CPU_ARMV8_CORTEX_A57;
	default:
		return PMC_CPU_ARMV8_CORTEX_A76;
	}
}

uint32_t
pmci_core_class(void)
{
	switch (pmci_cpu_vendor()) {
	case PMCI_VENDOR_AMD:
		return PMC_CLASS_K8;
	case PMCI_VENDOR_ARM:
		return PMC_CLASS_ARMV8;
	default:
		return PMC_CLASS_IAP;
	}
}

bool
pmci_is_topdown_metric(const struct perf_event_attr *attr)
{
	return attr->type == PERF_TYPE_RAW &&
	    (attr->config & ~UINT64_C(0x700)) == 0x8000 &&
	    pmci_core_class() == PMC_CLASS_IAP;
}

/* What such a CPU has when the counters cannot be tried. */
static struct pmci_core_pmu
nominal(void)
{
	const uint32_t class = pmci_core_class();
	struct pmci_core_pmu intel = { 0, class, 4, 3, 48, 0 };

	if (class == PMC_CLASS_K8)
		return (struct pmci_core_pmu) { PMC_CPU_AMD_K8, class, 6, 0, 48,
			0 };
	if (class == PMC_CLASS_ARMV8)
		return (struct pmci_core_pmu) { arm_cputype(pmci_cpu_id()),
			class, 6, 1, 32, 0 };
	intel.cputype = intel_cputype(pmci_cpu_id());
#if defined(__x86_64__) || defined(__i386__)
	unsigned int a, b, c, d;

	if (!pmci_sysfs_is_foreign() && __get_cpuid(0xa, &a, &b, &c, &d) &&
	    (a & 0xff) != 0) {
		intel.general = a >> 8 & 0xff;
		intel.width = a >> 16 & 0xff;
		intel.fixed = d & 0x1f;
	}
#endif
	return intel;
}

/*
 * The size of the largest group of an event that no fixed counter takes, or 0
 * if that cannot be tried. The members are enabled, as Arm's driver leaves
 * disabled ones out of its check; their disabled leader keeps them idle.
 */
static uint32_t
largest_group(const struct pmci_pmu *pmu, bool hybrid)
{
	struct perf_event_attr leader = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
		.exclude_kernel = 1 };
	struct perf_event_attr member = pmci_pmu_generic(
	    pmu, hybrid, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
	int fds[1 + COUNTERS_MAX];
	uint32_t opened = 0;
	bool full;

	if (pmci_cpu_vendor() == PMCI_VENDOR_ARM) {
		member.type = pmu->type;
		member.config = ARM_ORDINARY_EVENT;
	}
	while (opened < nitems(fds) &&
	    (fds[opened] = pmci_perf_open_quietly(opened ? &member : &leader, 0,
		 -1, opened ? fds[0] : -1, 0)) >= 0)
		opened++;
	full = opened > 0 && opened < nitems(fds) && errno == EINVAL;
	for (uint32_t i = opened; i > 0; i--)
		(void)close(fds[i - 1]);
	return full ? opened - 1 : 0;
}

/* The watchdog counts cycles, on the fixed counter for them if there is one. */
static bool
deduct_watchdog(struct pmci_core_pmu *core)
{
	long long on = 0;

	if (pmci_sysfs_number(&on, "/proc/sys/kernel/nmi_watchdog") < 0)
		return pmci_refusal_shortage(errno) == 0;
	core->watchdog = on != 0;
	if (on && core->fixed > 0)
		core->fixed--;
	else if (on && core->general > 1)
		core->general--;
	return true;
}

static const struct pmci_core_pmu generic = { .cputype = PMC_CPU_GENERIC,
	.pmc_class = PMC_CLASS_SOFT };

/* False if descriptors or memory ran out. */
static bool
discover(struct pmci_core_pmu *core)
{
	struct pmci_pmus pmus;
	uint32_t fewest = 0;

	if (pmci_pmus_core(&pmus) < 0)
		return false;
	for (size_t i = 0; i < pmus.count && !pmci_sysfs_is_foreign(); i++) {
		const uint32_t n =
		    largest_group(&pmus.items[i], pmus.count > 1);

		if (n > 0 && (fewest == 0 || n < fewest))
			fewest = n;
	}
	free(pmus.items);
	*core = pmus.count > 0 ? nominal() : generic;
	if (fewest > 0)
		core->general = fewest;
	return pmus.count == 0 || deduct_watchdog(core);
}

/* A shortage is not remembered, or a PMU would stay hidden after it. */
const struct pmci_core_pmu *
pmci_core_pmu(void)
{
	enum { UNKNOWN, WRITING, KNOWN };
	static _Thread_local struct pmci_core_pmu own;
	static struct pmci_core_pmu found;
	static atomic_int state;
	const int saved = errno;
	int unknown = UNKNOWN;

	if (atomic_load(&state) == KNOWN)
		return &found;
	own = generic;
	if (discover(&own) &&
	    atomic_compare_exchange_strong(&state, &unknown, WRITING)) {
		found = own;
		atomic_store(&state, KNOWN);
	}
	errno = saved;
	return atomic_load(&state) == KNOWN ? &found : &own;
}
