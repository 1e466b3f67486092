#include "pmc/counter/switch_count.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/macros.h"
#include "pmc/counter/attrs.h"
#include "pmc/counter/per_thread.h"
#include "pmc/counter/wakeup.h"
#include "pmc/kernel/cpu_rings.h"

enum { RING_BYTES = 128 * 1024 };

struct pmci_switch_count {
	struct pmci_cpu_rings rings;
	uint64_t switches, guessed; /* since the last drain */
};

struct switch_drain {
	struct pmc_counters *set;
	bool descendants;
};

static bool
is_needed(const struct pmc_counters *set, const struct pmci_instance *instance)
{
	return instance->cpu < 0 && set->plan.switches[instance->descendants];
}

size_t
pmci_switch_count_descriptors(
    const struct pmc_counters *set, const struct pmci_instance *instance)
{
	return is_needed(set, instance) ? pmci_cpu_rings_count() : 0;
}

static void
free_switch_count(struct pmci_switch_count *switch_count)
{
	if (switch_count != NULL)
		pmci_cpu_rings_close(&switch_count->rings);
	free(switch_count);
}

static struct pmci_switch_count *
open_switch_count(struct pmc_counters *set)
{
	struct pmci_switch_count *switch_count =
	    calloc(1, sizeof(*switch_count));

	if (switch_count == NULL) {
		(void)pmci_no_memory();
		return NULL;
	}
	if (pmci_wakeup_open_rings(set, &switch_count->rings, RING_BYTES) == 0)
		return switch_count;
	free_switch_count(switch_count);
	return NULL;
}

int
pmci_switch_count_open(struct pmc_counters *set, struct pmci_instance *instance)
{
	struct pmci_switch_count **switch_count =
	    &set->switch_counts[instance->descendants];
	struct perf_event_attr attr = pmci_timer_attr();

	if (!is_needed(set, instance))
		return 0;
	if (*switch_count == NULL &&
	    (*switch_count = open_switch_count(set)) == NULL)
		return -1;
	instance->switch_fds =
	    calloc((*switch_count)->rings.count, sizeof(*instance->switch_fds));
	if (instance->switch_fds == NULL)
		return pmci_no_memory();
	pmci_instance_attr(instance, &attr);
	attr.context_switch = 1;
	attr.sample_id_all = pmci_is_per_thread(set);
	attr.sample_type = PERF_SAMPLE_TID;
	if (pmci_cpu_rings_attach(&(*switch_count)->rings, &attr, instance->tid,
		instance->switch_fds) < 0)
		return -1;
	instance->nswitch_fds = (*switch_count)->rings.count;
	return 0;
}

static int
count_record(void *arg, const struct perf_event_header *record)
{
	const struct switch_drain *drain = arg;
	struct pmci_switch_count *switch_count =
	    drain->set->switch_counts[drain->descendants];
	const bool out = record->type == PERF_RECORD_SWITCH &&
	    (record->misc & PERF_RECORD_MISC_SWITCH_OUT) != 0;
	uint64_t lost;

	switch_count->switches += out;
	if (record->type == PERF_RECORD_LOST) {
		/* After the event's id. Half of them were switches in. */
		memcpy(&lost, (const char *)(record + 1) + sizeof(lost),
		    sizeof(lost));
		switch_count->guessed += lost / 2;
	} else if (out && drain->set->running &&
	    pmci_is_per_thread(drain->set)) {
		pmci_thread_table_add_switch(
		    drain->set->thread_tables[drain->descendants], record);
	}
	return 0;
}

static void
drain_switch_count(struct pmc_counters *set, bool descendants)
{
	struct pmci_switch_count *switch_count =
	    set->switch_counts[descendants];
	struct switch_drain drain = { set, descendants };

	/* A loss is told only when there is room again, which may be never. */
	if (!pmci_cpu_rings_drain(&switch_count->rings, count_record, &drain))
		switch_count->guessed++;
	for (size_t i = 0; set->running && i < set->plan.nmembers; i++) {
		struct pmci_counter *counter = set->plan.members[i];

		if (pmci_counter_counts_records(counter) &&
		    ((counter->flags & PMC_EVENT_DESCENDANTS) != 0) ==
			descendants) {
			counter->total.raw +=
			    switch_count->switches + switch_count->guessed;
			counter->guessed += switch_count->guessed;
		}
	}
	switch_count->switches = switch_count->guessed = 0;
}

void
pmci_switch_counts_drain(struct pmc_counters *set)
{
	if (set->forked)
		return;
	pmci_thread_tables_drain(set);
	for (size_t i = 0; i < nitems(set->switch_counts); i++)
		if (set->switch_counts[i] != NULL)
			drain_switch_count(set, i > 0);
}

void
pmci_switch_counts_free(struct pmc_counters *set)
{
	for (size_t i = 0; i < nitems(set->switch_counts); i++) {
		free_switch_count(set->switch_counts[i]);
		set->switch_counts[i] = NULL;
	}
}
