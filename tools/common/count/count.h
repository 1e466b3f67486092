/* One event's reading in one place: what every counting output is made of. */
#ifndef TOOLS_COUNT_COUNT_H
#define TOOLS_COUNT_COUNT_H

#include <libpmc/counters.h>

#include "common/request/requests.h"

struct count {
	const struct event_request *request;
	struct pmc_event_info info;
	int cpu;            /* or -1 */
	const char *cgroup; /* as typed, or NULL */
	int32_t pid, tid;   /* 0 but in a thread's count */
	char thread[32];
	size_t life; /* tells apart the threads that have had one id */
	struct pmc_reading reading;
	const char *left_out; /* what its target's children used, or NULL */
};

/* The members of a group in one place are neighbours, the leader first. */
struct count_list {
	struct count *items;
	size_t count, capacity;
};

/* A reading's status, with its flags taken in. Each is worse than the last. */
enum count_status {
	COUNT_EXACT,
	COUNT_SCALED,
	COUNT_INCOMPLETE,
	COUNT_OVERFLOW,
	COUNT_NOT_COUNTED,
	COUNT_UNAVAILABLE
};

static inline enum count_status
count_status(const struct count *count)
{
	const struct pmc_reading *const r = &count->reading;

	if (r->status >= PMC_STATUS_NOT_COUNTED)
		return r->status == PMC_STATUS_NOT_COUNTED ? COUNT_NOT_COUNTED :
							     COUNT_UNAVAILABLE;
	if (r->flags & PMC_READING_OVERFLOW)
		return COUNT_OVERFLOW;
	if (r->flags & PMC_READING_INCOMPLETE)
		return COUNT_INCOMPLETE;
	return r->status == PMC_STATUS_EXACT ? COUNT_EXACT : COUNT_SCALED;
}

/* Whether its value was scaled up from part of the time. */
static inline bool
count_is_estimate(const struct count *count)
{
	return count_status(count) == COUNT_SCALED ||
	    (count_status(count) == COUNT_INCOMPLETE &&
		count->reading.running_ns < count->reading.enabled_ns);
}

static inline bool
count_has_value(const struct count *count)
{
	return count_status(count) <= COUNT_INCOMPLETE;
}

static inline bool
count_has_bounds(const struct count *count)
{
	return count_status(count) == COUNT_SCALED &&
	    (count->reading.flags & PMC_READING_BOUNDED);
}

/* A value of the count's, in info.unit. */
static inline double
count_in_unit(const struct count *count, uint64_t value)
{
	return (double)value * (count->info.scale > 0 ? count->info.scale : 1);
}

const char *status_name(enum count_status status);
/* The same, for people. */
const char *status_words(enum count_status status);
/* What goes before a value: "~" for an estimate, ">" for a lower bound. */
const char *status_mark(enum count_status status);
const char *scope_name(uint32_t scope);
/* Why it has no value; NULL if it has one. */
const char *count_reason(const struct count *count);
/* Why it has no value, or what is wrong with the one that it has; or NULL. */
const char *count_caveat(const struct count *count);
/* How much of a reason people are shown: no remedy for what they did not ask
 * for, and no cause for a gap, which is stated on its own. */
int reason_length(enum count_status status, const char *reason, bool optional);
/* As typed, unless another event is being counted in its place. */
const char *count_name(const struct count *count);

int count_list_add(struct count_list *list, const struct count *count);
/* Refills `sums' with the counts, each event's CPUs added up. */
int count_list_sum(const struct count_list *list, struct count_list *sums);
/* By process, thread and event. Takes the threads in order of birth. */
void count_list_sort_threads(struct count_list *list);
void count_list_free(struct count_list *list);

#endif
