#include "pmc/sample/tracer_record.h"

#include <inttypes.h>
#include <stdio.h>

#if defined(__x86_64__)
#include <cpuid.h>
#define HAS_TSC true
#else
#define HAS_TSC false
#endif

#include "base/clock.h"
#include "base/record.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/sysfs.h"
#include "pmc/sample/deliver.h"

#define DEVICES "/sys/bus/event_source/devices"

struct pmu_type_search {
	uint32_t type;
	FILE *out;
};

static int
name_pmu(void *search, const char *name)
{
	const struct pmu_type_search *const wanted = search;
	long long number;

	if (pmci_sysfs_number(&number, DEVICES "/%s/type", name) < 0 ||
	    number != wanted->type)
		return 0;
	(void)fprintf(wanted->out, "pmu=%s\n", name);
	if (pmci_sysfs_number(
		&number, DEVICES "/%s/max_nonturbo_ratio", name) == 0)
		(void)fprintf(wanted->out, "nom_freq=%lld\n", number);
	return 1;
}

/* A trace is stamped by the TSC. The closest of a few pairs ties it to ours. */
static void
print_timing(FILE *out)
{
#if defined(__x86_64__)
	unsigned denominator, numerator, unused;
	uint64_t tsc = 0, ns = 0, closest = UINT64_MAX;

	if (__get_cpuid(0x15, &denominator, &numerator, &unused, &unused) != 0)
		(void)fprintf(out, "tsc_ctc_n=%u\ntsc_ctc_d=%u\n", numerator,
		    denominator);
	for (int i = 0; i < 5; i++) {
		const uint64_t before = __builtin_ia32_rdtsc();
		const uint64_t now = monotonic_ns();
		const uint64_t ticks = __builtin_ia32_rdtsc() - before;

		if (ticks < closest) {
			closest = ticks;
			tsc = before + ticks / 2;
			ns = now;
		}
	}
	(void)fprintf(out, "tsc=%" PRIu64 "\ntsc_ns=%" PRIu64 "\n", tsc, ns);
#else
	(void)out;
#endif
}

int
pmci_tracer_deliver(
    struct pmc_sampler *s, const struct pmci_sampler_event *e, uint64_t time_ns)
{
	const struct perf_event_attr *const attr = &e->event->parts[0].attr;
	struct pmc_record record = record_blank(PMC_RECORD_TRACER, time_ns);
	char *text = NULL;
	size_t size;
	FILE *const out = open_memstream(&text, &size);
	int rc;

	if (out == NULL)
		return pmci_deliver_no_memory(s);
	(void)pmci_sysfs_each(
	    name_pmu, &(struct pmu_type_search) { attr->type, out }, DEVICES);
	(void)fprintf(out,
	    "cpuid=%s\nconfig=%#llx\nconfig1=%#llx\nconfig2=%#llx\nsnapshot=%d\n",
	    pmci_cpu_id(), attr->config, attr->config1, attr->config2,
	    (s->opts.flags & PMC_SAMPLER_SNAPSHOT) != 0);
	print_timing(out);
	if (fclose(out) != 0) {
		free(text);
		return pmci_deliver_no_memory(s);
	}
	record.event = e->index;
	record.u.text.text = text;
	rc = pmci_deliver(s, &record);
	free(text);
	return rc;
}

int
pmci_tracer_deliver_time(struct pmc_sampler *s, uint64_t time_ns)
{
	/* Only the pair of clock readings ever changes. */
	for (size_t i = 0; HAS_TSC && i < s->nevents; i++)
		if ((s->events[i]->flags & PMC_EVENT_TRACE) != 0 &&
		    s->events[i]->declared)
			return pmci_tracer_deliver(s, s->events[i], time_ns);
	return 0;
}
