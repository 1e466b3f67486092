#include "common/record/recording_gaps.h"

#include <pmc.h>
#include <stdlib.h>
#include <string.h>

#include "base/macros.h"

void
recording_gaps_init(
    struct recording_gaps *g, const struct recording_options *options)
{
	*g = (struct recording_gaps) { .options = options,
		.clock_event = PMC_RECORD_NO_EVENT,
		.first_event = PMC_RECORD_NO_EVENT };
	for (size_t i = 0; i < options->nevents; i++) {
		const struct recording_event *const e = &options->events[i];
		const bool follows =
		    (e->opts.flags & PMC_EVENT_DESCENDANTS) != 0;

		if (!e->system) {
			g->processes = true;
			g->descendants |= follows;
			g->lacks_descendants |= !follows;
		} else if (e->all_cpus) {
			memset(&g->cpus, 0xff, sizeof(g->cpus));
		} else {
			CPU_OR(&g->cpus, &g->cpus, &e->cpus);
		}
	}
}

static void
take_event(struct recording_gaps *g, const struct pmc_record *record)
{
	const struct pmc_record_event *const e = &record->u.event;

	if (!g->declared && e->flags == 0 && e->unit != NULL &&
	    e->unit[0] == '\0') {
		g->first_event = record->event;
		g->first_period = e->period;
	}
	g->declared |= (e->flags & PMC_DECLARED_COUNTING) == 0;
	if (g->clock_event != PMC_RECORD_NO_EVENT || e->flags != 0 ||
	    e->unit == NULL || strcmp(e->unit, "ns") != 0)
		return;
	g->clock_event = record->event;
	g->clock.descendants = (e->pmc_flags & PMC_F_DESCENDANTS) != 0;
	g->clock.scope = e->scope;
	g->clock.period_ns =
	    e->frequency != 0 ? NS_PER_SECOND / e->frequency : e->period;
}

/* Reports state losses and throttling themselves. */
void
recording_gaps_add(struct recording_gaps *g, const struct pmc_record *record)
{
	if (record->type == PMC_RECORD_SAMPLE) {
		if (record->event == g->clock_event)
			g->clock.sampled_ns += record->u.sample.weight;
		if (record->event == g->first_event) {
			g->first_sampled += record->u.sample.weight;
			g->first_period =
			    max_u64(g->first_period, record->u.sample.weight);
		}
	} else if (record->type == PMC_RECORD_EVENT) {
		take_event(g, record);
	} else if (record->type == PMC_RECORD_LOST) {
		if (record->u.lost.kind == PMC_LOSS_RECORDS)
			g->lost += record->u.lost.count;
		g->throttled |= record->u.lost.kind == PMC_LOSS_THROTTLED;
	}
}

/*
 * The reading from before the totals is no more than was to be measured by
 * then, and a new one is no less than was to be sampled.
 */
void
recording_gaps_find(struct recording_gaps *g, struct pmc_record_times *times)
{
	struct accounting *const a = g->options->accounting;
	struct clock_samples clock = g->clock;

	g->cpus_ns = max_u64(g->cpus_ns,
	    g->options->cgroup != NULL ?
		find_gap_in_cgroup(&a->cgroups[0].used, times->cpu_ns) :
		find_gap_in_cpus(a, &g->cpus, times->cpu_ns));
	times->gaps[PMC_GAP_CPUS] = g->cpus_ns;
	if (!g->processes)
		return;
	g->escaped_ns = max_u64(g->escaped_ns,
	    find_gap_in_processes(&a->used, g->descendants, times->cpu_ns));
	times->gaps[PMC_GAP_ESCAPED] = g->escaped_ns;
	accounting_refresh(a);
	if (g->lacks_descendants)
		times->gaps[PMC_GAP_CHILDREN] = find_gap_in_children(&a->used);
	clock.running_ns = times->cpu_ns;
	clock.sampled_ns += g->lost * clock.period_ns;
	if (g->clock_event != PMC_RECORD_NO_EVENT && !g->throttled)
		times->gaps[PMC_GAP_UNSAMPLED] =
		    find_gap_in_samples(&a->used, &clock);
}

static uint64_t
unsampled_events(const struct recording_gaps *g, struct pmc_sampler *sampler)
{
	const size_t count = (size_t)g->first_event + 1;
	struct pmc_reading *readings;
	uint64_t gap = 0;

	if (g->first_event == PMC_RECORD_NO_EVENT || g->throttled ||
	    (readings = calloc(count, sizeof(*readings))) == NULL)
		return 0;
	if (pmc_sampler_read(sampler, readings, count, sizeof(*readings)) == 0)
		gap = find_gap_in_events(readings[g->first_event].raw,
		    g->first_sampled + g->lost * g->first_period,
		    g->first_period);
	free(readings);
	return gap;
}

void
recording_gaps_finish(const struct recording_gaps *g,
    struct pmc_sampler *sampler, struct pmc_record_times *times)
{
	if (!g->processes)
		return;
	times->gaps[PMC_GAP_OUTLIVING] = g->options->accounting->outliving;
	times->gaps[PMC_GAP_EVENTS] = unsampled_events(g, sampler);
}
