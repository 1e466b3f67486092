/* From a specifier to what the kernel must be asked for. */
#ifndef PMCI_EVENT_H
#define PMCI_EVENT_H

#include <libpmc/event.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

/* How the event will be used, which can change what its name means. */
struct pmci_event_use {
	bool sampling;
	bool system;        /* on a CPU or cgroup, not a task */
	bool trace;         /* the specifier must name an AUX PMU */
	bool stack_copy;    /* samples hold the user's registers and stack */
	bool memory;        /* samples should describe an access to data */
	bool branches;      /* samples must hold branch records */
	const char *name;   /* replaces the event's own; may be NULL */
	const char *filter; /* may be NULL */
};

enum pmci_source {
	PMCI_SOURCE_PERF,
	/*
	 * Context switches without kernel privilege, where the event would
	 * read 0. The part is a dummy event: count PERF_RECORD_SWITCH instead.
	 */
	PMCI_SOURCE_SWITCH_RECORDS
};

/* What limits how many such events count at once. */
enum pmci_pool {
	PMCI_POOL_NONE,       /* software, tracepoints, probes, msr, energy */
	PMCI_POOL_CORE,       /* the CPU's PMU; the kernel can rotate it */
	PMCI_POOL_BREAKPOINT, /* a slot is held even while disabled */
	PMCI_POOL_UNCORE
};

/* An event is the sum of its parts: core types, uncore boxes, probe sites. */
struct pmci_event_part {
	/* Only type, config*, bp_*, exclude_* and precise_ip are filled. */
	struct perf_event_attr attr;
	bool some_cpus; /* it counts only on `cpus' */
	cpu_set_t cpus;
};

struct pmci_uprobe;

struct pmci_event {
	struct pmc_event_info info; /* owns its strings; group is 0 */
	enum pmci_source source;
	enum pmci_pool pool;
	uint32_t code; /* enum pmc_event, or a table index */
	uint32_t caps; /* PMC_CAP_* */
	bool clock;    /* the kernel counts it in nanoseconds of CPU time */
	/* Nonzero: its value is nanoseconds * tick_hz / 1e9. */
	uint32_t tick_hz;
	/* Nonzero: its value is in microjoules, and the kernel's is not. */
	uint64_t counts_per_joule;
	/* Nonzero: the driver rounds a period down to a multiple of this. */
	uint32_t period_step;
	/* It stands in for a hardware event: sample at the default rate. */
	bool stand_in;
	/* The library chose precise_ip, and may lower it at an open. */
	bool automatic_precision;
	bool branches;           /* its samples are to hold branch records */
	uint64_t default_period; /* the table's, or 0 */
	char *filter;            /* or NULL */
	char *tracepoint;        /* "group/event", if named as one; or NULL */
	struct pmci_uprobe *uprobe; /* registered while the event lasts */
	bool anchored; /* each thread that inherits it needs an anchor */
	size_t nparts;
	struct pmci_event_part *parts;
};

/* Whether its value is in another unit than the kernel's count. */
static inline bool
pmci_event_is_converted(const struct pmci_event *event)
{
	return event->tick_hz != 0 || event->counts_per_joule != 0;
}

/* Its value, given the kernel's count. */
static inline uint64_t
pmci_event_convert(const struct pmci_event *event, uint64_t count)
{
	if (event->tick_hz != 0)
		return mul_div_u64(count, event->tick_hz, NS_PER_SECOND);
	if (event->counts_per_joule != 0)
		return mul_div_u64(count, 1000000, event->counts_per_joule);
	return count;
}

/*
 * Chooses the name, scope and precision that this user can have here. On
 * failure, returns NULL with the cause and remedy recorded.
 */
struct pmci_event *pmci_event_resolve(
    const char *spec, const struct pmci_event_use *use);
void pmci_event_free(struct pmci_event *event);

/*
 * Opens one part, close-on-exec, with `attr' a copy of the part's that the
 * caller has completed. Applies the filter. Retries without exclude_guest and
 * exclude_hv, or without a precise_ip that the library chose, and then leaves
 * in `attr' what opened. Returns the descriptor, or -1 with the kernel's errno
 * and with its cause and remedy recorded.
 */
int pmci_event_open(const struct pmci_event *event,
    struct perf_event_attr *attr, int pid, int cpu, int group_fd,
    unsigned long flags);

#endif
