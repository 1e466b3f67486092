/* From the kernel's errno to the real cause and the smallest remedy. */
#ifndef PMCI_KERNEL_OPEN_ERRORS_H
#define PMCI_KERNEL_OPEN_ERRORS_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include "pmc/kernel/shortage.h"

/* A call of perf_event_open(2) that failed, or would. */
struct pmci_refusal {
	int code;
	const char *name;
	const struct perf_event_attr *attr;
	int pid, cpu;
	bool member, cgroup;
};

/* These two record the failure, set errno and return -1. */
int pmci_refusal_explain(const struct pmci_refusal *refusal);
int pmci_refusal_no_pmu(int code, const char *name);

/* Whether the caller is exempt from kernel.perf_event_paranoid. */
bool pmci_has_perfmon(void);

#endif
