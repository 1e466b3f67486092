/*
 * Naming an event and a target, for counters and samplers alike.
 *
 * Every struct here that starts with `size' is zeroed by the caller, who then
 * sets size to its sizeof. A NULL options pointer means the defaults.
 */
#ifndef LIBPMC_EVENT_H
#define LIBPMC_EVENT_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Join the group of the event added before this one. */
#define PMC_EVENT_MEMBER 0x0001u
/* On a leader: take turns when counters run short. Otherwise it is pinned. */
#define PMC_EVENT_MUX 0x0002u
/* On a MUX leader: fail with ENOSPC rather than split an oversized group. */
#define PMC_EVENT_NO_SPLIT 0x0004u
/* On a leader: also measure the target's descendants, present and future. */
#define PMC_EVENT_DESCENDANTS 0x0008u
/* A refusal is no failure: the event reads as unavailable, with its reason. */
#define PMC_EVENT_OPTIONAL 0x0010u
/* The targets will be CPUs or cgroups, which uncore and energy events need. */
#define PMC_EVENT_SYSTEM 0x0020u

/* The rest are for samplers alone. */
#define PMC_EVENT_CALLCHAIN 0x0100u
/* Follow a kernel chain on into the user's frames. */
#define PMC_EVENT_USER_CALLCHAIN 0x0200u
/* Copy the user's registers and stack, for an unwinder. */
#define PMC_EVENT_STACK_COPY 0x0400u
/* Give each sample the values of its whole group. */
#define PMC_EVENT_GROUP_VALUES 0x0800u
/* Count, and take no samples. */
#define PMC_EVENT_COUNT_ONLY 0x1000u
/* Deliver a count at each process exit, or at each context switch. */
#define PMC_EVENT_EXIT_COUNTS 0x2000u
#define PMC_EVENT_SWITCH_COUNTS 0x4000u
/* The specifier names a tracer, whose AUX data is delivered. */
#define PMC_EVENT_TRACE 0x8000u
/* If it is a tracepoint, give each sample its fields, and declare the format.
 */
#define PMC_EVENT_RAW 0x10000u
/* If it is a page fault or a watchpoint, give each sample its data address. */
#define PMC_EVENT_ADDRESS 0x20000u
/* That, or else ask the hardware for the address, latency and data source. */
#define PMC_EVENT_MEMORY 0x40000u
/* Give each sample the latest taken branches, as the qualifier lbr does. */
#define PMC_EVENT_BRANCHES 0x80000u
/* On a leader: deliver no context or switches for this group's targets. */
#define PMC_EVENT_NO_CONTEXT 0x100000u

struct pmc_event_opts {
	uint32_t size;
	uint32_t flags;     /* PMC_EVENT_* */
	const char *name;   /* shown and logged in place of the event's own */
	const char *filter; /* a tracepoint expression, or address ranges */
	uint64_t period;    /* events a sample; or else */
	uint64_t frequency; /* samples a second; with neither, about 1000 */
};

/* The processor modes that a number covers. */
enum pmc_scope { PMC_SCOPE_ALL = 0, PMC_SCOPE_USER = 1, PMC_SCOPE_KERNEL = 2 };

/* What an added event turned out to be. Its owner keeps the strings. */
struct pmc_event_info {
	uint32_t size;
	uint32_t scope;     /* enum pmc_scope */
	const char *name;   /* what is really measured */
	const char *spec;   /* what was asked for */
	const char *unit;   /* "ns", "Joules"; "" for occurrences */
	const char *notice; /* how it differs from the request, or NULL */
	double scale;       /* value * scale is in `unit' */
	uint32_t pmc_class; /* enum pmc_class */
	uint32_t width;     /* bits */
	uint32_t precise;   /* 0 to 3 */
	uint32_t group;     /* counts from 0, in the order added */
};

enum pmc_target_kind {
	PMC_TARGET_PROCESS = 0, /* every thread of pid `id'; 0 is the caller */
	PMC_TARGET_THREAD = 1,  /* thread `id' alone; 0 is the caller */
	PMC_TARGET_CPU = 2,     /* whatever runs on CPU `id' */
	PMC_TARGET_CGROUP = 3   /* the cgroup at `path', on every CPU */
};

/* The target is waiting to exec; starting takes effect at that exec. */
#define PMC_TARGET_ON_EXEC 0x1u
/* For samplers alone: if the CPU is offline, start when it comes online. */
#define PMC_TARGET_MAY_BE_OFFLINE 0x2u

struct pmc_target {
	uint32_t size;
	uint32_t kind; /* enum pmc_target_kind */
	uint32_t flags;
	int32_t id;
	/* A cgroup's directory. With ON_EXEC, it may name the program. */
	const char *path;
};

#ifdef __cplusplus
}
#endif
#endif
