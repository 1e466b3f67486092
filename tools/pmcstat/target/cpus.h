/* Which CPUs are online. */
#ifndef PMCSTAT_CPUS_H
#define PMCSTAT_CPUS_H

#include <sched.h>

int cpus_online(cpu_set_t *cpus);

#endif
