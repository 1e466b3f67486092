/* One event's reading in one place: what every counting output is made of. */
#ifndef PMCSTAT_COUNT_H
#define PMCSTAT_COUNT_H

#include <libpmc/counters.h>

#include "pmcstat/options/options.h"

struct count {
	const struct event_request *request;
	struct pmc_event_info info;
	int cpu;            /* or -1 */
	const char *cgroup; /* as typed, or NULL */
	int32_t pid, tid;   /* 0 but in a thread's count */
	char thread[32];
	size_t life; /* tells apart the threads that have had one id */
	struct pmc_reading reading;
};

/* The members of a group in one place are neighbours, the leader first. */
struct count_list {
	struct count *items;
	size_t count, capacity;
};

static inline bool
count_has_value(const struct count *count)
{
	return count->reading.status == PMC_STATUS_EXACT ||
	    count->reading.status == PMC_STATUS_SCALED;
}

static inline bool
count_has_bounds(const struct count *count)
{
	return count->reading.status == PMC_STATUS_SCALED &&
	    (count->reading.flags & PMC_READING_BOUNDED);
}

/* A value of the count's, in info.unit. */
static inline double
count_in_unit(const struct count *count, uint64_t value)
{
	return (double)value * (count->info.scale > 0 ? count->info.scale : 1);
}

const char *status_name(uint32_t status);
/* The same, for people. */
const char *status_words(uint32_t status);
const char *scope_name(uint32_t scope);
/* Why it has no value; NULL if it has one. */
const char *count_reason(const struct count *count);
/* Why it has no value, or what is wrong with the one that it has; or NULL. */
const char *count_caveat(const struct count *count);
/* How much of a reason people are shown: no remedy for what they did not ask
 * for. */
int reason_length(const char *reason, bool optional);
/* As typed, unless another event is being counted in its place. */
const char *count_name(const struct count *count);

int count_list_add(struct count_list *list, const struct count *count);
/* Refills `sums' with the counts, each event's CPUs added up. */
int count_list_sum(const struct count_list *list, struct count_list *sums);
/* By process, thread and event. Takes the threads in order of birth. */
void count_list_sort_threads(struct count_list *list);
void count_list_free(struct count_list *list);

#endif
