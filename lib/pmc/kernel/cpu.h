/* The machine's CPUs and their counters. */
#ifndef PMCI_KERNEL_CPU_H
#define PMCI_KERNEL_CPU_H

#include <sched.h>
#include <stdint.h>

/* The highest possible CPU number, plus one. */
int pmci_cpu_count(void);
int pmci_cpu_online(cpu_set_t *cpus);
/* As pmu-events spells it: "AuthenticAMD-25-1-1". Never NULL. */
const char *pmci_cpu_id(void);

struct pmci_core_pmu {
	uint32_t cputype;   /* enum pmc_cputype; GENERIC with no PMU */
	uint32_t pmc_class; /* enum pmc_class of the general counters */
	uint32_t general;   /* counters that can be had; 0 with no PMU */
	uint32_t fixed;
	uint32_t width;
};

/* Found by trying, on first use. */
const struct pmci_core_pmu *pmci_core_pmu(void);

#endif
