#include "pmcstat/record/recording_gaps.h"

#include <pmc.h>
#include <string.h>

#include "base/macros.h"

void
recording_gaps_init(
    struct recording_gaps *g, const struct recording_options *options)
{
	*g = (struct recording_gaps) { .options = options,
		.clock_event = PMC_RECORD_NO_EVENT };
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
	} else if (record->type == PMC_RECORD_EVENT) {
		take_event(g, record);
	} else if (record->type == PMC_RECORD_LOST) {
		if (record->u.lost.kind == PMC_LOSS_RECORDS)
			g->clock.sampled_ns +=
			    record->u.lost.count * g->clock.period_ns;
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

	g->cpus_ns = max_u64(g->cpus_ns,
	    g->options->cgroup != NULL ?
		check_cgroup(&a->cgroups[0].used, times->cpu_ns) :
		check_cpus(a, &g->cpus, times->cpu_ns));
	times->gaps[PMC_GAP_CPUS] = g->cpus_ns;
	if (!g->processes)
		return;
	g->escaped_ns = max_u64(g->escaped_ns,
	    check_processes(&a->used, g->descendants, times->cpu_ns));
	times->gaps[PMC_GAP_ESCAPED] = g->escaped_ns;
	accounting_refresh(a);
	if (g->lacks_descendants)
		times->gaps[PMC_GAP_CHILDREN] = check_children(&a->used);
	g->clock.running_ns = times->cpu_ns;
	if (g->clock_event != PMC_RECORD_NO_EVENT && !g->throttled)
		times->gaps[PMC_GAP_UNSAMPLED] =
		    check_samples(&a->used, &g->clock);
}
