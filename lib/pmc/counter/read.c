#include "pmc/counter/read.h"

#include <errno.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/bias.h"
#include "pmc/counter/collect.h"

static bool
awaits_exec(const struct pmc_counters *set)
{
	PMCI_EACH_SITE (site, set)
		if (site->waiting)
			return true;
	return false;
}

/* Takes the value out of a reading that can have none. */
static void
withhold(const struct pmc_counters *set, const struct pmci_entry *entry,
    struct pmc_reading *reading)
{
	enum pmc_status status = PMC_STATUS_UNAVAILABLE;
	const char *reason = NULL;

	if (entry->refusal != NULL) {
		reason = entry->refusal;
	} else if (set->attached && !entry->opened) {
		reason = "its PMU does not count through this CPU";
	} else if (set->forked &&
	    (entry->slotted || pmci_entry_counts_records(entry))) {
		reason = "only the process that attached the set can read it";
	} else {
		status = PMC_STATUS_NOT_COUNTED;
		if (!set->started)
			reason = "it was never started";
		else if (entry->total.enabled == 0 && awaits_exec(set))
			reason = "the target has not called exec";
		else if (reading->status == status && entry->evicted)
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
convert(const struct pmci_entry *entry, uint64_t before,
    struct pmc_reading *reading)
{
	const uint64_t raw =
	    pmci_event_convert(entry->event, before + reading->raw) -
	    pmci_event_convert(entry->event, before);

	reading->raw = raw;
	if (reading->status == PMC_STATUS_EXACT)
		reading->value = raw;
	if (reading->status != PMC_STATUS_SCALED ||
	    (reading->flags & PMC_READING_OVERFLOW) != 0)
		return;
	reading->value =
	    max_u64(raw, pmci_event_convert(entry->event, reading->value));
	if ((reading->flags & PMC_READING_BOUNDED) != 0) {
		reading->low = pmci_event_convert(entry->event, reading->low);
		reading->high =
		    pmci_event_convert(entry->event, reading->high) + 1;
	}
}

/* Switch records were lost, and the count has a guess in their place. */
static void
discount(uint64_t guessed, struct pmc_reading *reading)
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
finish(const struct pmc_counters *set, const struct pmci_entry *entry,
    uint64_t before, struct pmc_reading *reading)
{
	if (entry->event != NULL && pmci_event_is_converted(entry->event))
		convert(entry, before, reading);
	if (reading->enabled_ns == 0 || reading->status != PMC_STATUS_EXACT ||
	    set->forked)
		withhold(set, entry, reading);
	if (entry->split)
		reading->flags |= PMC_READING_SPLIT;
}

void
pmci_read_part(const struct pmc_counters *set, const struct pmci_entry *entry,
    const struct pmci_tally *part, struct pmc_reading *reading)
{
	pmci_estimate(part, reading);
	if (reading->status == PMC_STATUS_SCALED && pmci_turns_drag(&set->plan))
		reading->flags |= PMC_READING_BIASED;
	finish(set, entry, 0, reading);
}

static void
read_entry(const struct pmc_counters *set, struct pmci_entry *entry,
    bool interval, struct pmc_reading *reading)
{
	struct pmci_tally tally = entry->total;
	uint64_t guessed = entry->guessed, before = 0;

	if (interval) {
		before = entry->mark.raw;
		tally.raw -= before;
		tally.enabled -= entry->mark.enabled;
		tally.running -= entry->mark.running;
		guessed -= entry->guessed_mark;
	}
	pmci_estimate(&tally, reading);
	if (guessed > 0 && pmci_entry_counts_records(entry))
		discount(guessed, reading);
	if (reading->status == PMC_STATUS_SCALED && pmci_turns_drag(&set->plan))
		reading->flags |= PMC_READING_BIASED;
	/* What was missed by accident is no random sample. */
	else if (reading->status == PMC_STATUS_SCALED && guessed == 0 &&
	    !entry->evicted && (set->opts.flags & PMC_COUNTERS_BOUNDS) != 0)
		pmci_estimate_bounds(
		    interval ? &entry->slices.interval : &entry->slices.whole,
		    reading);
	if (guessed > 0 && set->gaps != NULL &&
	    reading->status != PMC_STATUS_EXACT)
		reading->reason = set->gaps->reason;
	finish(set, entry, before, reading);
	if (set->incomplete != NULL)
		pmci_reading_incomplete(reading, set->incomplete);
	if (interval) {
		entry->mark = entry->total;
		entry->guessed_mark = entry->guessed;
		entry->slices.interval = (struct pmci_spread) { 0 };
	}
}

static int
read_set(struct pmc_counters *set, struct pmc_reading *readings, size_t n,
    size_t reading_size, bool interval)
{
	if (n > set->nentries)
		return pmci_fail(EINVAL, PMC_CAUSE_USAGE,
		    "cannot read %zu events of a set of %zu", n, set->nentries);
	if ((n > 0 && pmci_reading_check(readings, reading_size) < 0) ||
	    (set->running && pmci_collect(set) < 0))
		return -1;
	for (size_t i = 0; i < n; i++) {
		struct pmc_reading reading;

		if (reading_size == sizeof(reading)) {
			read_entry(
			    set, &set->entries[i], interval, &readings[i]);
			continue;
		}
		read_entry(set, &set->entries[i], interval, &reading);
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
	bool lone = attachment != NULL && attachment->next == NULL &&
	    set->incomplete == NULL && attachment->target.pid != 0 &&
	    !attachment->target.on_exec && attachment->nsites == 1 &&
	    plan->nteams == 1 && plan->nbundles == 1 &&
	    plan->nlanes == set->nentries && !plan->rotates &&
	    !plan->switches[plan->teams->descendants] &&
	    !(plan->pins && attachment->sites->inherits) &&
	    attachment->sites->family == NULL;

	for (size_t i = 0; lone && i < set->nentries; i++)
		lone = plan->lanes[i].entry == &set->entries[i];
	set->lone = lone ? attachment->sites : NULL;
}

/*
 * One group on one thread, as pmci_collect() and read_entry() would read it.
 * Each return that follows a system call is mispredicted, so calls cost dearly
 * here. False if the long way is needed.
 */
static inline bool
read_lone(struct pmc_counters *set, struct pmc_reading *readings, size_t n)
{
	struct pmci_site *site = set->lone;
	const size_t all = set->nentries;
	const size_t count = PMCI_HEADER_WORDS + (all > 1 ? all : 0);
	uint64_t words[PMCI_HEADER_WORDS + PMCI_LANES_MAX], enabled, running;
	const uint64_t *values = all > 1 ? words + PMCI_HEADER_WORDS : words;

	if (pmci_read_words(site->cells->fd, words, count) !=
	    (long)(count * sizeof(*words)))
		return false;
	site->cells->last.enabled = words[1];
	site->cells->last.running = words[2];
	enabled = pmci_advance(&site->times->enabled, words[1]);
	running = pmci_advance(&site->times->running, words[2]);
	for (size_t i = 0; i < all; i++) {
		struct pmci_entry *entry = &set->entries[i];
		struct pmci_tally *total = &entry->total;

		total->raw += pmci_advance(&site->cells[i].last.raw, values[i]);
		total->enabled += enabled;
		total->running += running;
		if (i >= n)
			continue;
		if (total->running == total->enabled &&
		    !pmci_event_is_converted(entry->event))
			pmci_exact(total, &readings[i]);
		else
			read_entry(set, entry, false, &readings[i]);
	}
	return true;
}

int
pmci_read_totals(struct pmc_counters *set, struct pmc_reading *readings,
    size_t n, size_t reading_size)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	if (set->lone != NULL && set->running && !set->lone->evicted &&
	    n <= set->nentries && readings != NULL &&
	    reading_size == sizeof(*readings) && read_lone(set, readings, n))
		return pthread_mutex_unlock(&set->lock);
	return pmci_set_leave(
	    set, read_set(set, readings, n, reading_size, false));
}

int
pmc_counters_read_interval(struct pmc_counters *set,
    struct pmc_reading *readings, size_t n, size_t reading_size)
{
	if (pmci_set_enter(set) < 0)
		return -1;
	return pmci_set_leave(
	    set, read_set(set, readings, n, reading_size, true));
}
