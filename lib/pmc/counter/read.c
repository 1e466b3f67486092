#include "pmc/counter/read.h"

#include <errno.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/bias.h"
#include "pmc/counter/collect.h"
#include "pmc/counter/correlation.h"
#include "pmc/counter/lock.h"
#include "pmc/kernel/group.h"

static bool
awaits_exec(const struct pmc_counters *set)
{
	PMCI_EACH_INSTANCE (instance, set)
		if (instance->awaits_exec)
			return true;
	return false;
}

/* Takes the value out of a reading that can have none. */
static void
explain_no_value(const struct pmc_counters *set,
    const struct pmci_counter *counter, struct pmc_reading *reading)
{
	enum pmc_status status = PMC_STATUS_UNAVAILABLE;
	const char *reason = NULL;

	if (counter->refusal != NULL) {
		reason = counter->refusal;
	} else if (set->attached && !counter->opened) {
		reason = "its PMU does not count through this CPU";
	} else if (set->forked &&
	    (counter->uses_slot || pmci_counter_counts_records(counter))) {
		reason = "only the process that attached the set can read it";
	} else {
		status = PMC_STATUS_NOT_COUNTED;
		if (!set->started)
			reason = "it was never started";
		else if (counter->total.enabled == 0 && awaits_exec(set))
			reason = "the target has not called exec";
		else if (reading->status == status && counter->evicted)
			reason = "its counter was taken by another user or by "
				 "the NMI watchdog";
	}
	if (reason != NULL)
		*reading = (struct pmc_reading) { .status = status,
			.enabled_ns = reading->enabled_ns,
			.reason = reason };
}

/* What came before is carried over, so that intervals add up to the total. */
static void
convert(const struct pmci_counter *counter, uint64_t before,
    struct pmc_reading *reading)
{
	const uint64_t raw =
	    pmci_event_convert(counter->event, before + reading->raw) -
	    pmci_event_convert(counter->event, before);

	reading->raw = raw;
	if (reading->status == PMC_STATUS_EXACT)
		reading->value = raw;
	if (reading->status != PMC_STATUS_SCALED ||
	    (reading->flags & PMC_READING_OVERFLOW) != 0)
		return;
	reading->value =
	    max_u64(raw, pmci_event_convert(counter->event, reading->value));
	if ((reading->flags & PMC_READING_BOUNDED) != 0) {
		reading->low = pmci_event_convert(counter->event, reading->low);
		reading->high =
		    pmci_event_convert(counter->event, reading->high) + 1;
	}
}

/* Switch records were lost, and the count has a guess in their place. */
static void
exclude_guess(uint64_t guessed, struct pmc_reading *reading)
{
	guessed = min_u64(guessed, reading->raw);
	if (reading->status != PMC_STATUS_EXACT || guessed == 0)
		return;
	reading->status = PMC_STATUS_SCALED;
	reading->raw -= guessed;
	reading->share = (double)reading->raw / (double)reading->value;
	reading->running_ns =
	    mul_div_u64(reading->enabled_ns, reading->raw, reading->value);
}

static void
finish(const struct pmc_counters *set, const struct pmci_counter *counter,
    uint64_t before, struct pmc_reading *reading)
{
	if (counter->event != NULL && pmci_event_is_converted(counter->event))
		convert(counter, before, reading);
	if (reading->enabled_ns == 0 || reading->status != PMC_STATUS_EXACT ||
	    set->forked)
		explain_no_value(set, counter, reading);
	if (counter->split)
		reading->flags |= PMC_READING_SPLIT;
}

/* The value stays, as the best there is, but no interval allows for the bias.
 */
static void
mark_if_biased(const struct pmc_counters *set, struct pmc_reading *reading)
{
	if (reading->status != PMC_STATUS_SCALED ||
	    !pmci_multiplex_is_biased(&set->plan))
		return;
	reading->flags |= PMC_READING_BIASED;
	reading->flags &= ~PMC_READING_BOUNDED;
	reading->low = reading->high = 0;
}

void
pmci_read_part(const struct pmc_counters *set,
    const struct pmci_counter *counter, const struct pmci_raw_count *part,
    struct pmc_reading *reading)
{
	pmci_estimate(part, reading);
	mark_if_biased(set, reading);
	finish(set, counter, 0, reading);
}

static void
read_counter(const struct pmc_counters *set, struct pmci_counter *counter,
    bool interval, struct pmc_reading *reading)
{
	const enum pmci_extent extent =
	    interval ? PMCI_EXTENT_INTERVAL : PMCI_EXTENT_TOTAL;
	struct pmci_raw_count counts = counter->total;
	struct pmci_standard_error error = { 0 };
	uint64_t guessed = counter->guessed, before = 0;

	if (interval) {
		before = counter->interval_start.raw;
		counts.raw -= before;
		counts.enabled -= counter->interval_start.enabled;
		counts.running -= counter->interval_start.running;
		guessed -= counter->guessed_at_interval_start;
	}
	pmci_estimate(&counts, reading);
	if (guessed > 0 && pmci_counter_counts_records(counter))
		exclude_guess(guessed, reading);
	/* What was missed by accident is no random sample. */
	if (reading->status == PMC_STATUS_SCALED && guessed == 0 &&
	    !counter->evicted && (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0)
		error = pmci_strata_estimate(
		    &counter->strata[extent], &counter->total, reading);
	mark_if_biased(set, reading);
	if (guessed > 0 && set->gaps != NULL &&
	    reading->status != PMC_STATUS_EXACT)
		reading->reason = set->gaps->reason;
	finish(set, counter, before, reading);
	if (set->incomplete != NULL)
		pmci_reading_incomplete(reading, set->incomplete);
	pmci_correlation_note_read(counter, extent,
	    (reading->flags & PMC_READING_BOUNDED) != 0 ? &error : NULL);
	if (interval) {
		counter->interval_start = counter->total;
		counter->guessed_at_interval_start = counter->guessed;
		pmci_strata_restart(&counter->strata[extent], &counter->total);
		pmci_correlation_restart(counter, extent);
	}
}

int
pmci_read_set(struct pmc_counters *set, struct pmc_reading *readings, size_t n,
    size_t reading_size, bool interval)
{
	if (n > set->ncounters)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "cannot read %zu events of a set of %zu", n,
		    set->ncounters);
	if ((n > 0 && pmci_reading_check(readings, reading_size) < 0) ||
	    (set->running && pmci_collect(set) < 0))
		return -1;
	for (size_t i = 0; i < n; i++) {
		struct pmc_reading reading;

		if (reading_size == sizeof(reading)) {
			read_counter(
			    set, &set->counters[i], interval, &readings[i]);
			continue;
		}
		read_counter(set, &set->counters[i], interval, &reading);
		pmci_reading_out((char *)readings + i * reading_size,
		    reading_size, &reading);
	}
	return 0;
}

void
pmci_read_prepare(struct pmc_counters *set)
{
	const struct pmci_set_attachment *attachment = set->attachments;
	const struct pmci_plan *plan = &set->plan;
	bool single_group = attachment != NULL && attachment->next == NULL &&
	    set->incomplete == NULL && attachment->target.pid != 0 &&
	    !attachment->target.on_exec && attachment->ninstances == 1 &&
	    plan->nsched_groups == 1 && plan->nkernel_groups == 1 &&
	    plan->nkernel_events == set->ncounters && !plan->rotates &&
	    !plan->switches[plan->sched_groups->descendants] &&
	    !(plan->pins && attachment->instances->inherits) &&
	    attachment->instances->tree == NULL;

	for (size_t i = 0; single_group && i < set->ncounters; i++)
		single_group =
		    plan->kernel_events[i].counter == &set->counters[i];
	set->single_group = single_group ? attachment->instances : NULL;
}

/*
 * One group on one thread, as pmci_collect() and read_counter() would read it.
 * Each return that follows a system call is mispredicted, so this is inline.
 * False if the general path is needed.
 */
static inline bool
read_single_group(
    struct pmc_counters *set, struct pmc_reading *readings, size_t n)
{
	struct pmci_instance *instance = set->single_group;
	const size_t all = set->ncounters;
	const size_t count = PMCI_HEADER_WORDS + (all > 1 ? all : 0);
	uint64_t words[PMCI_HEADER_WORDS + PMCI_GROUP_SIZE_MAX], enabled,
	    running;
	const uint64_t *values = all > 1 ? words + PMCI_HEADER_WORDS : words;

	if (pmci_group_read(instance->events->fd, words, count) !=
	    (long)(count * sizeof(*words)))
		return false;
	instance->events->last.enabled = words[1];
	instance->events->last.running = words[2];
	enabled = pmci_advance(&instance->times->enabled, words[1]);
	running = pmci_advance(&instance->times->running, words[2]);
	for (size_t i = 0; i < all; i++) {
		struct pmci_counter *counter = &set->counters[i];
		struct pmci_raw_count *total = &counter->total;

		total->raw +=
		    pmci_advance(&instance->events[i].last.raw, values[i]);
		total->enabled += enabled;
		total->running += running;
		if (i >= n)
			continue;
		if (total->running == total->enabled &&
		    !pmci_event_is_converted(counter->event))
			pmci_exact(total, &readings[i]);
		else
			read_counter(set, counter, false, &readings[i]);
	}
	return true;
}

int
pmci_read_totals(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	if (set->single_group != NULL && set->running &&
	    !set->single_group->evicted && n <= set->ncounters &&
	    readings != NULL && reading_size == sizeof(*readings) &&
	    read_single_group(set, readings, n))
		return pthread_mutex_unlock(&set->lock);
	return pmci_set_leave(
	    set, pmci_read_set(set, readings, n, reading_size, false));
}
