/* The kernel's own accounting of CPU time, independent of perf_event. */
#ifndef TOOLS_ACCOUNTING_CPU_USAGE_H
#define TOOLS_ACCOUNTING_CPU_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/types.h>

#include "base/macros.h"

struct cpu_usage {
	uint64_t own_ns;             /* of the targets' own threads */
	uint64_t descendants_ns;     /* of the processes below them */
	uint64_t user_ns, system_ns; /* of both, as split by the timer tick */
	uint64_t switches, faults;   /* of both */
	uint64_t peak_bytes;         /* of the largest process that has ended */
	uint64_t error_ns;           /* by which the times may fall short */
};

/*
 * A child's time moves to its parent when it is reaped, so a tree that is being
 * read can show it twice or not at all. The order of reading rules out one.
 */
enum cpu_usage_bound { CPU_USAGE_AT_LEAST, CPU_USAGE_AT_MOST };

struct pid_list {
	pid_t *items;
	size_t count, capacity;
};

/* Appends the children of all of a process's threads, as far as it can. */
void pid_list_add_children(struct pid_list *list, pid_t parent);
bool pid_list_has(const struct pid_list *list, pid_t pid);

/* Of all its threads, living or dead, but no child; 0 once it is reaped. */
uint64_t cpu_usage_process_ns(pid_t pid);
/*
 * Adds a process and everything below it, but for the trees of `others'.
 * Switches are left out. False if the process is gone.
 */
bool cpu_usage_add_tree(struct cpu_usage *usage, pid_t pid, bool is_target,
    const struct pid_list *others, enum cpu_usage_bound bound);
/* Adds what wait4(2) gave. Of its time, `own_ns' is a target's own. */
void cpu_usage_add_reaped(
    struct cpu_usage *usage, const struct rusage *reaped, uint64_t own_ns);
/* Adds a cgroup's cpu.stat. False if it has none, as in version 1. */
bool cpu_usage_add_cgroup(struct cpu_usage *usage, const char *path);
/*
 * Reads /proc/stat, and returns the machine's context switches. Unless it is
 * NULL, `cpu_ns' gets each of CPU_SETSIZE CPUs' time, busy or idle; that of an
 * offline CPU is 0.
 */
uint64_t cpu_usage_read_machine(uint64_t *cpu_ns);
/* Adds what was used between two readings. */
void cpu_usage_add_between(struct cpu_usage *sum, const struct cpu_usage *from,
    const struct cpu_usage *to);

#endif
