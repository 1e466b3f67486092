#include "analysis/record/switch_overlap.h"

#include <string.h>

#include "base/macros.h"

/* More than this is not the cost of a switch. */
#define OVERLAP_MAX_NS (100 * NS_PER_US)

enum { SWITCHES_MIN = 100 };

/* Counts the time up to `time_ns' of a CPU that runs one of the threads. */
static void
advance(struct switch_overlap *o, uint64_t *since, uint64_t time_ns)
{
	if (*since == 0 || *since > time_ns)
		return;
	o->on_cpu_ns += time_ns - *since;
	*since = time_ns;
}

static void
take_reading(struct switch_overlap *o)
{
	for (size_t cpu = 0; cpu < nitems(o->running_since); cpu++)
		advance(o, &o->running_since[cpu], o->next_at);
	if (o->whole) {
		o->sum_ns += (int64_t)(o->next_clock_ns - o->last_clock_ns -
		    o->on_cpu_ns);
		o->sum_switches += o->switches;
	}
	if (o->sum_switches >= SWITCHES_MIN) {
		o->ns =
		    o->sum_ns > 0 ? (uint64_t)o->sum_ns / o->sum_switches : 0;
		o->ns = o->ns <= OVERLAP_MAX_NS ? o->ns : 0;
	}
	o->last_clock_ns = o->next_clock_ns;
	o->next_at = o->on_cpu_ns = o->switches = 0;
	o->whole = true;
}

void
switch_overlap_add(struct switch_overlap *o, const struct pmc_record *record)
{
	const bool is_switch = record->type == PMC_RECORD_SWITCH;
	uint64_t *since;

	if (o->next_at != 0 && record->time_ns >= o->next_at)
		take_reading(o);
	if (record->type == PMC_RECORD_LOST)
		switch_overlap_pause(o);
	if (record->cpu < 0 || record->cpu >= CPU_SETSIZE)
		return;
	since = &o->running_since[record->cpu];
	if (is_switch && (record->u.switched.flags & PMC_SWITCH_OUT) == 0) {
		o->whole &= *since == 0;
		*since = record->time_ns;
		o->switches++;
	} else if (is_switch || record->type == PMC_RECORD_EXIT) {
		o->whole &= *since != 0;
		advance(o, since, record->time_ns);
		*since = 0;
	} else if (record->type == PMC_RECORD_SAMPLE && *since == 0) {
		/* It has run since before its switches were reported. */
		o->whole = false;
		*since = record->time_ns;
	}
}

void
switch_overlap_set_clock(
    struct switch_overlap *o, uint64_t time_ns, uint64_t clock_ns)
{
	if (o->next_at != 0)
		return;
	o->next_at = time_ns;
	o->next_clock_ns = clock_ns;
}

void
switch_overlap_pause(struct switch_overlap *o)
{
	memset(o->running_since, 0, sizeof(o->running_since));
	o->whole = false;
}
