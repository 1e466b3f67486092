#include "pmc/sample/hotplug.h"

#include <errno.h>
#include <unistd.h>

#include "pmc/kernel/perf.h"
#include "pmc/sample/bindings.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/events.h"
#include "pmc/sample/streams.h"
#include "pmc/sample/totals.h"

static bool
is_on_cpu(const struct pmci_attachment *a, int cpu)
{
	return a->kind == PMC_TARGET_CGROUP ||
	    (a->kind == PMC_TARGET_CPU && a->id == cpu);
}

static int
open_sentinel(int cpu)
{
	struct perf_event_attr attr = pmci_dummy_attr();

	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED;
	return pmci_perf_open_quietly(&attr, -1, cpu, -1, 0);
}

/* The time of an event that the kernel has ended stands still. */
static bool
has_stopped(int sentinel)
{
	uint64_t first[2], second[2];

	return read(sentinel, first, sizeof(first)) == sizeof(first) &&
	    read(sentinel, second, sizeof(second)) == sizeof(second) &&
	    first[1] == second[1];
}

void
pmci_hotplug_watch(struct pmc_sampler *s)
{
	for (const struct pmci_attachment *a = s->attachments; a != NULL;
	     a = a->next) {
		for (int i = 0; pmci_is_system(a) && i < s->ncpus; i++) {
			struct pmci_cpu *const cpu = &s->cpus[i];

			if (cpu->sentinel >= 0 || cpu->offline ||
			    !is_on_cpu(a, i))
				continue;
			cpu->sentinel = open_sentinel(i);
			cpu->offline = cpu->sentinel < 0 && errno == ENODEV;
		}
	}
}

void
pmci_hotplug_look(struct pmc_sampler *s)
{
	for (int i = 0; i < s->ncpus; i++) {
		struct pmci_cpu *const cpu = &s->cpus[i];

		if (cpu->sentinel < 0 || !has_stopped(cpu->sentinel))
			continue;
		(void)close(cpu->sentinel);
		cpu->sentinel = -1;
		cpu->offline = true;
		pmci_notice(s,
		    "CPU %d went offline; it is not measured until shortly after it is back",
		    i);
	}
}

static int
reopen(struct pmc_sampler *s, struct pmci_attachment *a, int cpu)
{
	pmci_totals_retire(s, a, cpu);
	for (struct pmci_binding **link = &a->bindings; *link != NULL;)
		if ((*link)->cpu == cpu)
			pmci_binding_close(s, link);
		else
			link = &(*link)->next;
	if (pmci_binding_open(s, a, -1, -1, cpu) < 0 ||
	    pmci_streams_route(s) < 0)
		return -1;
	if (a->bindings != NULL && a->bindings->cpu == cpu)
		return pmci_binding_enable(a->bindings, true);
	return 0;
}

void
pmci_hotplug_recover(struct pmc_sampler *s)
{
	for (int i = 0; i < s->ncpus; i++) {
		struct pmci_cpu *const cpu = &s->cpus[i];

		if (!cpu->offline || (cpu->sentinel = open_sentinel(i)) < 0)
			continue;
		cpu->offline = false;
		for (struct pmci_attachment *a = s->attachments; a != NULL;
		     a = a->next)
			if (is_on_cpu(a, i) && reopen(s, a, i) < 0)
				pmci_notice(s,
				    "CPU %d is back, but is not measured: %s",
				    i, pmc_last_error()->message);
	}
}
