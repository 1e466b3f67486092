#include "common/count/count.h"

#include <pmc.h>

#include "analysis/util/failure.h"
#include "base/array.h"

const char *
status_name(enum count_status status)
{
	static const char *const names[] = { [COUNT_EXACT] = "exact",
		[COUNT_SCALED] = "scaled",
		[COUNT_INCOMPLETE] = "incomplete",
		[COUNT_OVERFLOW] = "overflow",
		[COUNT_NOT_COUNTED] = "not-counted",
		[COUNT_UNAVAILABLE] = "unavailable" };

	return names[status];
}

const char *
status_words(enum count_status status)
{
	return status == COUNT_NOT_COUNTED ? "not counted" :
					     status_name(status);
}

const char *
status_mark(enum count_status status)
{
	if (status == COUNT_INCOMPLETE)
		return ">";
	return status == COUNT_SCALED ? "~" : "";
}

const char *
scope_name(uint32_t scope)
{
	if (scope == PMC_SCOPE_ALL)
		return "all";
	return scope == PMC_SCOPE_USER ? "user" : "kernel";
}

const char *
count_reason(const struct count *count)
{
	if (count_has_value(count))
		return NULL;
	if (count_status(count) == COUNT_OVERFLOW)
		return "it does not fit in 64 bits";
	return count->reading.reason != NULL ? count->reading.reason :
					       "it never had a counter";
}

const char *
count_caveat(const struct count *count)
{
	if (!count_has_value(count))
		return count_reason(count);
	if (count->reading.flags & PMC_READING_INCLUDES_CHILDREN)
		return "it includes threads whose own counts are not known";
	if (count_status(count) == COUNT_INCOMPLETE)
		return count->reading.reason != NULL ?
		    count->reading.reason :
		    "part of its target was missed";
	if (count->reading.flags & PMC_READING_BIASED)
		return "it may be far off: counting slowed the target more in some turns than in others";
	return count->reading.reason;
}

int
reason_length(enum count_status status, const char *reason, bool optional)
{
	if (status == COUNT_INCOMPLETE)
		return (int)strcspn(reason, ":;");
	return (int)strcspn(reason, optional ? ";" : "");
}

const char *
count_name(const struct count *count)
{
	const char *typed = count->request->typed;
	const bool stands_in = count->info.pmc_class == PMC_CLASS_SOFT &&
	    strcasestr(count->info.name, "CLOCK.") != NULL &&
	    strcasestr(typed, "CLOCK.") == NULL;

	return stands_in ? count->info.name : typed;
}

int
count_list_add(struct count_list *list, const struct count *count)
{
	if (!ARRAY_RESERVE(list->items, list->capacity, list->count + 1))
		return failure_no_memory();
	list->items[list->count++] = *count;
	return 0;
}

static uint64_t
bound(const struct pmc_reading *reading, uint64_t value)
{
	return reading->status == PMC_STATUS_EXACT ? reading->value : value;
}

static bool
is_bounded(const struct pmc_reading *reading)
{
	return reading->status == PMC_STATUS_EXACT ||
	    (reading->flags & PMC_READING_BOUNDED);
}

static uint64_t
saturating_add(uint64_t a, uint64_t b)
{
	return a + min_u64(b, UINT64_MAX - a);
}

/* Bounds add up in full, as the CPUs' errors may well be related. */
static void
add_reading(struct pmc_reading *sum, const struct pmc_reading *more)
{
	const bool partly_counted =
	    min_u64(sum->status, more->status) <= PMC_STATUS_SCALED &&
	    max_u64(sum->status, more->status) == PMC_STATUS_NOT_COUNTED;
	const bool overflows = more->value > UINT64_MAX - sum->value;
	const bool bounded = is_bounded(sum) && is_bounded(more) && !overflows;

	sum->low = saturating_add(bound(sum, sum->low), bound(more, more->low));
	sum->high =
	    saturating_add(bound(sum, sum->high), bound(more, more->high));
	sum->flags = ((sum->flags | more->flags) & ~PMC_READING_BOUNDED) |
	    (bounded ? PMC_READING_BOUNDED : 0);
	sum->raw = saturating_add(sum->raw, more->raw);
	sum->value = saturating_add(sum->value, more->value);
	sum->enabled_ns += more->enabled_ns;
	sum->running_ns += more->running_ns;
	if (sum->enabled_ns > 0)
		sum->share = (double)sum->running_ns / (double)sum->enabled_ns;
	if (sum->reason == NULL)
		sum->reason = more->reason;
	if (more->status > sum->status) {
		sum->status = more->status;
		sum->reason = more->reason;
	}
	if (partly_counted) {
		sum->status = PMC_STATUS_SCALED;
		sum->flags |= PMC_READING_INCOMPLETE;
	}
	if (overflows && sum->status <= PMC_STATUS_SCALED) {
		sum->status = PMC_STATUS_SCALED;
		sum->flags |= PMC_READING_OVERFLOW;
	}
}

int
count_list_sum(const struct count_list *list, struct count_list *sums)
{
	sums->count = 0;
	for (const struct count *c = list->items; c < list->items + list->count;
	     c++) {
		size_t at = c->cpu >= 0 ? sums->count : 0;

		while (at > 0 && sums->items[at - 1].request != c->request)
			at--;
		if (at > 0) {
			add_reading(&sums->items[at - 1].reading, &c->reading);
			continue;
		}
		if (count_list_add(sums, c) < 0)
			return -1;
		sums->items[sums->count - 1].cpu = -1;
	}
	return 0;
}

static int
compare_ids(const struct count *a, const struct count *b)
{
	return a->pid != b->pid ?
	    compare_u64((uint64_t)a->pid, (uint64_t)b->pid) :
	    compare_u64((uint64_t)a->tid, (uint64_t)b->tid);
}

static int
by_event_then_life(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	if (compare_ids(a, b) != 0)
		return compare_ids(a, b);
	if (a->request != b->request)
		return a->request < b->request ? -1 : 1;
	return compare_u64(a->life, b->life);
}

static int
by_life_then_event(const void *left, const void *right)
{
	const struct count *a = left, *b = right;

	if (compare_ids(a, b) == 0 && a->life != b->life)
		return compare_u64(a->life, b->life);
	return by_event_then_life(left, right);
}

void
count_list_sort_threads(struct count_list *list)
{
	struct count *c = list->items;

	if (list->count == 0)
		return;
	for (size_t i = 0; i < list->count; i++)
		c[i].life = i;
	qsort(c, list->count, sizeof(*c), by_event_then_life);
	for (size_t i = 0; i < list->count; i++) {
		const bool reused = i > 0 &&
		    compare_ids(&c[i], &c[i - 1]) == 0 &&
		    c[i].request == c[i - 1].request;

		c[i].life = reused ? c[i - 1].life + 1 : 0;
	}
	qsort(c, list->count, sizeof(*c), by_life_then_event);
}

void
count_list_free(struct count_list *list)
{
	free(list->items);
	*list = (struct count_list) { 0 };
}
