/*
 * Sets of counters behind an opaque handle, and readings that say how far they
 * can be trusted. Calls return 0 (or an index), or -1 with errno and
 * pmc_last_error() set.
 */
#ifndef LIBPMC_COUNTERS_H
#define LIBPMC_COUNTERS_H

#include <stddef.h>
#include <stdint.h>

#include <libpmc/error.h>
#include <libpmc/event.h>

#ifdef __cplusplus
extern "C" {
#endif

enum pmc_status {
	PMC_STATUS_EXACT = 0,
	PMC_STATUS_SCALED = 1,      /* an estimate */
	PMC_STATUS_NOT_COUNTED = 2, /* it never had a counter */
	PMC_STATUS_UNAVAILABLE = 3  /* it cannot be counted here */
};

#define PMC_READING_BOUNDED 0x1u /* low and high are a 95% interval */
#define PMC_READING_SPLIT 0x2u   /* its group was split, so is not atomic */
#define PMC_READING_BIASED 0x4u  /* turns changed the target's speed */
/* A thread's count includes threads that it started. */
#define PMC_READING_INCLUDES_CHILDREN 0x8u
#define PMC_READING_HEIRS PMC_READING_INCLUDES_CHILDREN /* its name in 1.0 */
/* Part of the target was missed, so the value is a lower bound. */
#define PMC_READING_INCOMPLETE 0x10u
/* The estimate does not fit in 64 bits, and the value is UINT64_MAX. */
#define PMC_READING_OVERFLOW 0x20u

struct pmc_reading {
	uint32_t status; /* enum pmc_status */
	uint32_t flags;
	uint64_t raw;   /* counted while running */
	uint64_t value; /* means nothing unless EXACT or SCALED */
	uint64_t low, high;
	uint64_t enabled_ns, running_ns;
	double share;       /* of the time that was measured, 0 to 1 */
	const char *reason; /* why it is missing or incomplete, or NULL */
};

/* Turns a raw count and its two times into value, status and share. */
int pmc_estimate(uint64_t raw, uint64_t enabled, uint64_t running,
    struct pmc_reading *reading, size_t reading_size);

/* Keep counts by slice, so that estimates get bounds. May start a thread. */
#define PMC_COUNTERS_BOUNDS 0x1u
/* For the calling thread alone: read with no system call where possible. */
#define PMC_COUNTERS_USER_READ 0x2u
/* Also keep each thread's counts, for pmc_counters_threads(). */
#define PMC_COUNTERS_PER_THREAD 0x4u

struct pmc_counters_opts {
	uint32_t size;
	uint32_t flags;
	uint32_t limit;    /* count at most this many events at a time */
	uint32_t slice_us; /* fixed turns of this length, not the default */
};

struct pmc_counters;

/* Create, add events, attach targets, start. Targets are summed. */
struct pmc_counters *pmc_counters_create(const struct pmc_counters_opts *opts);
int pmc_counters_add(struct pmc_counters *set, const char *spec,
    const struct pmc_event_opts *opts);
int pmc_counters_info(
    const struct pmc_counters *set, int index, struct pmc_event_info *info);
int pmc_counters_attach(
    struct pmc_counters *set, const struct pmc_target *target);
/* What the target has counted so far stays in the totals. */
int pmc_counters_detach(
    struct pmc_counters *set, const struct pmc_target *target);
/* A set that was never attached counts the calling process. */
int pmc_counters_start(struct pmc_counters *set);
int pmc_counters_stop(struct pmc_counters *set);
int pmc_counters_reset(struct pmc_counters *set);

/*
 * Totals of the first n events. Each group is one snapshot. reading_size is
 * sizeof(struct pmc_reading).
 */
int pmc_counters_read(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size);
/* Likewise, but for the time since the last such call. */
int pmc_counters_read_interval(struct pmc_counters *set,
    struct pmc_reading *readings, size_t n, size_t reading_size);

#define PMC_CORRELATION_INTERVAL 0x1u /* of the last interval, not totals */

/*
 * How the errors of the last readings of events a and b go together, from -1 to
 * 1. NaN unless both have bounds and they are in one group that is not split.
 */
int pmc_counters_correlation(
    struct pmc_counters *set, int a, int b, uint32_t flags, double *r);

/* Calls back once for each thread and event, until a call returns nonzero. */
typedef int pmc_thread_fn(void *arg, int32_t pid, int32_t tid, const char *name,
    int index, const struct pmc_reading *reading);
int pmc_counters_threads(
    struct pmc_counters *set, pmc_thread_fn *each, void *arg);

/* How many of the attached processes and threads are still alive. */
int pmc_counters_alive(struct pmc_counters *set);
void pmc_counters_release(struct pmc_counters *set);

#ifdef __cplusplus
}
#endif
#endif
