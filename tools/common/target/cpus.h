/* Which CPUs are online. */
#ifndef TOOLS_TARGET_CPUS_H
#define TOOLS_TARGET_CPUS_H

#include <sched.h>

int cpus_online(cpu_set_t *cpus);

#endif
