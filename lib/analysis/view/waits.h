/* A timeline's blocked and runnable intervals: ranked, or summed by a key. */
#ifndef ANALYSIS_VIEW_WAITS_H
#define ANALYSIS_VIEW_WAITS_H

#include "analysis/profile/timeline.h"
#include "base/table.h"

struct wait_filter {
	unsigned states; /* a bit for each enum task_state; 0 for both */
	uint64_t min_ns;
	bool ranks_idle; /* no thread counts as idle */
};

struct wait {
	const struct timeline_interval *interval;
	uint64_t duration_ns;
	/* Its thread idled in it throughout, and some other thread did not. */
	bool idle;
};

/* The longest first, but those of idle threads last. */
struct wait_list {
	const struct profile *profile;
	struct wait *waits;
	size_t count;
	bool sets_idle_apart;
	uint64_t *name_hashes; /* of each node's stack */
};

/* Each of these must be freed even after a failure, and may be while zeroed. */
int wait_list_make(struct wait_list *list, const struct profile *profile,
    const struct wait_filter *filter);
void wait_list_free(struct wait_list *list);

/*
 * Equal for waits that are alike: in one state, and under the same functions
 * or, with no stack, in threads whose names differ only by a number.
 */
uint64_t wait_likeness(const struct wait_list *list, const struct wait *wait);

enum wait_key {
	WAITS_BY_LIKENESS,
	WAITS_BY_STACK,
	WAITS_BY_WAKER, /* its thread and stack */
	WAITS_BY_LOCK,
	WAITS_BY_LOCK_AND_WAKER
};

struct wait_sum {
	const struct wait *longest;
	uint64_t total_ns, count;
	const struct wait_sum *next_of_lock; /* by lock and waker; or NULL */
};

/* In the order of a wait_list, by their totals. They point into that list. */
struct wait_sums {
	struct wait_sum *sums;
	size_t count, capacity;
	const struct timeline *line;
	struct table first_of_lock; /* by lock and waker */
	struct wait_sum keyless; /* the waits that the key does not apply to */
};

int wait_sums_make(
    struct wait_sums *sums, const struct wait_list *list, enum wait_key key);
void wait_sums_free(struct wait_sums *sums);

/* Among sums by lock and waker, the greatest for a sum by lock; or NULL. */
const struct wait_sum *wait_sums_first_waker(
    const struct wait_sums *wakers, const struct wait_sum *lock);

struct thread_waits {
	const struct timeline_task *task;
	struct wait_sum waits;
	bool idle;
};

/* The threads that have states: the longest in waiting first, the idle last. */
struct thread_list {
	struct thread_waits *threads;
	size_t count;
};

int thread_list_make(struct thread_list *threads, const struct wait_list *list);
void thread_list_free(struct thread_list *threads);

#endif
