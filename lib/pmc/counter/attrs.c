#include "pmc/counter/attrs.h"

#include <time.h>

#include "pmc/kernel/perf_syscall.h"
#include "pmc/kernel/user_page.h"

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* A quarter of the smallest ring. */
enum { EXITS_WAKEUP_BYTES = 1024 };

struct perf_event_attr
pmci_timer_attr(void)
{
	struct perf_event_attr attr = pmci_dummy_attr();

	attr.read_format = TIMES;
	return attr;
}

void
pmci_instance_attr(
    const struct pmci_instance *instance, struct perf_event_attr *attr)
{
	attr->size = sizeof(*attr);
	attr->disabled = 1;
	attr->enable_on_exec = instance->awaits_exec;
	attr->inherit = instance->inherits;
	attr->inherit_thread = instance->inherits && !instance->descendants;
}

void
pmci_attr_report_exits(const struct pmc_counters *set,
    const struct pmci_instance *instance, struct perf_event_attr *attr)
{
	if (!pmci_instance_has_copies(set, instance))
		return;
	attr->inherit_stat = attr->sample_id_all = attr->use_clockid = 1;
	attr->sample_type = PERF_SAMPLE_TIME;
	attr->clockid = CLOCK_MONOTONIC;
	attr->watermark = 1;
	attr->wakeup_watermark = EXITS_WAKEUP_BYTES;
}

struct perf_event_attr
pmci_counter_attr(const struct pmc_counters *set,
    const struct pmci_instance *instance, const struct pmci_counter *counter,
    const struct pmci_event_part *part)
{
	struct perf_event_attr attr = part->attr;

	pmci_instance_attr(instance, &attr);
	attr.read_format = TIMES;
	pmci_attr_report_exits(set, instance, &attr);
	if (instance->cpu >= 0 && counter->event->tick_hz != 0)
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	if ((set->opts.flags & PMC_COUNTERS_USER_READ) != 0 &&
	    instance->cpu < 0 && !instance->inherits &&
	    counter->event->pool == PMCI_POOL_CORE)
		pmci_userpage_request(&attr);
	return attr;
}

struct perf_event_attr
pmci_slot_attr(const struct pmc_counters *set,
    const struct pmci_instance *instance, size_t index)
{
	const struct pmci_counter *counter =
	    set->plan.kernel_events[index].counter;

	if (counter == NULL)
		counter = set->plan.slot_model;
	return pmci_counter_attr(
	    set, instance, counter, &counter->event->parts[0]);
}
