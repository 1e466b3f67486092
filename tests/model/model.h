/*
 * A model of Linux 6.12's PMU drivers, preloaded under a program that calls
 * perf_event_open(2). README says what it covers. A comment that names a file
 * and a function gives the place of a rule in the kernel's source.
 */
#ifndef MODEL_H
#define MODEL_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A counter mask has the general counters from bit 0, as the kernel's has. */
enum { FIRST_FIXED = 32, FIRST_METRIC = 48 };
#define FIXED(n) (UINT64_C(1) << (FIRST_FIXED + (n)))

enum { PMUS_MAX = 16, GROUP_MAX = 128 };

struct event;

/* A code, and how often it occurs for each unit of the stand-in. */
struct rate {
	uint64_t code;
	double rate;
};

/* What is particular to one kind of PMU. */
struct driver {
	const char *name;
	/* Fills in event->hw. Returns 0, or an errno through refuse(). */
	int (*init)(struct event *event);
	/* 0 if any number of events count at once. */
	unsigned general;
	/* The x86 core PMU, or Arm's; else neither. */
	bool x86, arm;
	/* PERF_PMU_CAP_NO_EXCLUDE */
	bool no_exclude;
	/* Codes by enum perf_hw_id; 0 where there is none. */
	uint64_t generic[PERF_COUNT_HW_MAX];
	/* Events that are not generic. Ends with a code of 0. */
	const struct rate *rates;
	const void *details;
};

struct pmu {
	const struct driver *driver;
	uint32_t type;
	/* Its CPUs, which are none if last < first. */
	int first, last;
	/* The one of them that a task may use, or -1 if all cores are alike. */
	int home;
};

/* Registers that the events on one core share. */
enum extra { EXTRA_NONE, EXTRA_OFFCORE, EXTRA_LATENCY, EXTRA_FRONTEND, EXTRAS };

/* What the driver made of the attributes. */
struct hw {
	uint64_t code;
	/* The counters that it may use. */
	uint64_t counters;
	/* It takes the next counter too. */
	bool pair;
	bool slots, metric;
	/* The core does not implement the code, so that it counts nothing. */
	bool unimplemented;
	enum extra extra;
	uint64_t extra_value;
};

struct tally {
	uint64_t value, enabled, running;
};

/* Software events are kept too, as they can be in a group with the others. */
struct event {
	struct event *next; /* in the order of opening */
	struct event *leader;
	int fd;
	uint64_t id;
	struct perf_event_attr attr;
	pid_t tid; /* -1 for a CPU or a cgroup */
	int cpu;

	/* NULL for an event of the real kernel. */
	const struct pmu *pmu;
	struct hw hw;
	const char *refusal;

	/* How the real kernel's event was opened. */
	struct perf_event_attr real_attr;
	int real_pid, real_cpu;
	unsigned long flags;

	bool enabled;
	/* PERF_EVENT_STATE_ERROR; kept by the leader, as is the share. */
	bool evicted;
	/* The part of its time for which the group has counters. */
	double share;
	/* The counter that it is on, or -1. */
	int counter;
	/* The real and the modelled tally when the share last changed. */
	struct tally real_mark, mark;

	struct perf_event_mmap_page *page;
	unsigned register_reads;
};

/* settings.c */
enum wrong {
	WRONG_NONE,
	WRONG_ALL,
	WRONG_GROUP,
	WRONG_MULTIPLEXED,
	WRONG_USER_READ,
	WRONG_SAMPLING
};

struct settings {
	const char *root, *log;
	struct pmu pmus[PMUS_MAX];
	size_t npmus;
	bool hybrid, watchdog, rdpmc, faults, flat, loops;
	unsigned taken;
	enum wrong wrong;
	double factor;
	uint64_t wrong_code;
	struct rate rates[32];
};

const struct settings *settings(void);

/* intel.c, amd.c, arm.c and uncore.c: each list ends with a NULL name. */
extern const struct driver intel_drivers[], amd_drivers[], arm_drivers[],
    uncore_drivers[];

/* x86.c */
/* Codes of generic cache events, by cache, then operation, then result. */
typedef int32_t cache_codes[PERF_COUNT_HW_CACHE_MAX][6];
int x86_code(struct event *event, const cache_codes caches);

static inline int
refuse(struct event *event, int code, const char *rule)
{
	event->refusal = rule;
	return code;
}

static inline bool
is_sampling(const struct event *event)
{
	return event->attr.sample_period != 0;
}

static inline uint64_t
general_counters(const struct event *event)
{
	return (UINT64_C(1) << event->pmu->driver->general) - 1;
}

/* events.c: all but events_may_hold() need the lock. */
void events_lock(void);
void events_unlock(void);
bool events_may_hold(long fd);
struct event *events_first(void);
struct event *events_find(int fd);
void events_add(struct event *event);
void events_remove(struct event *event);
/* The leader and then its members. Returns how many. */
size_t group_list(struct event *leader, struct event *list[GROUP_MAX]);
/* The modelled PMU that a group needs, or NULL. */
const struct pmu *group_pmu(struct event *leader);

/* open.c: returns a descriptor, or a negated errno. */
int model_open(const struct perf_event_attr *attr, int pid, int cpu,
    int group_fd, unsigned long flags);
/* Applies the rules of the PMU that the attributes name. */
int model_init_event(struct event *event);

/* assign.c: false if the events do not fit together. */
bool assign_counters(struct event *const *list, size_t count, int *counters);

/* schedule.c: to be called after any change to an event of that PMU. */
void schedule(const struct pmu *pmu, pid_t tid);
void schedule_switch(struct event *event, bool on, bool whole_group);

/* counts.c */
double rate_of(const struct event *event);
/* The knob's factor if it makes this kind of result wrong, else 1. */
double wrong_factor(const struct event *event, enum wrong kind);
struct tally counts_now(struct event *event);
uint64_t counts_value(struct event *event);
/* To be called before the group's share or state changes. */
void counts_mark(struct event *leader);
/* Counts occurrences that the stand-in does not see. */
void counts_add(struct event *event, double occurrences);
void counts_reset(struct event *event, bool whole_group);
/* As read(2), but with a negated errno. */
long counts_read(struct event *event, void *buffer, size_t size);

/* loops.c: 0 for an event that the stand-in counts. */
double loops_per_iteration(const struct event *event);

/* userpage.c */
void *userpage_map(struct event *event);
void userpage_update(struct event *event);

/* log.c */
void log_open(const struct perf_event_attr *attr, const struct event *event,
    int group_fd, int result);
void log_action(const char *action, const struct event *event);

/* calls.c: a system call that the model does not see. Negates errno. */
long real_call(long number, long a, long b, long c, long d, long e, long f);

#endif
