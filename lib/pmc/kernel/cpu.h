/* The machine's CPUs and their counters. */
#ifndef PMCI_KERNEL_CPU_H
#define PMCI_KERNEL_CPU_H

#include <elf.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

#if defined(__x86_64__)
#define PMCI_ELF_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define PMCI_ELF_MACHINE EM_AARCH64
#else
#define PMCI_ELF_MACHINE EM_NONE
#endif

/* The highest possible CPU number, plus one. */
int pmci_cpu_count(void);
int pmci_cpu_online(cpu_set_t *cpus);

enum { PMCI_CPU_ID_MAX = 64 };

/*
 * As pmu-events spells it: "AuthenticAMD-25-1-1". Never NULL. LIBPMC_CPUID,
 * where set, replaces it.
 */
const char *pmci_cpu_id(void);
/* The id of the first of `cpus': Arm's core types each have their own. */
void pmci_cpu_id_of(const cpu_set_t *cpus, char id[PMCI_CPU_ID_MAX]);

enum pmci_vendor {
	PMCI_VENDOR_INTEL,
	PMCI_VENDOR_AMD,
	PMCI_VENDOR_ARM,
	PMCI_VENDOR_OTHER
};

enum pmci_vendor pmci_vendor_of(const char *id);
enum pmci_vendor pmci_cpu_vendor(void);

struct pmci_core_pmu {
	uint32_t cputype;   /* enum pmc_cputype; GENERIC with no PMU */
	uint32_t pmc_class; /* enum pmc_class of the general counters */
	uint32_t general;   /* counters that can be had; 0 with no PMU */
	uint32_t fixed;
	uint32_t width;
	uint32_t watchdog; /* counters left out above: the NMI watchdog's */
};

/* Found by trying, on first use. On a hybrid CPU, the smaller type's. */
const struct pmci_core_pmu *pmci_core_pmu(void);
/* The pmc_class that such a CPU's PMU would have. This opens no event. */
uint32_t pmci_core_class(void);
/* Intel's top-down metrics are fields of one register, not counters. */
bool pmci_is_topdown_metric(const struct perf_event_attr *attr);

#endif
