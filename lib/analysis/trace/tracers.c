#include "analysis/trace/tracers.h"

#include <stdio.h>

#include "analysis/util/failure.h"
#include "base/array.h"

/* A recording has one for each CPU at most. */
enum { TRACERS_MAX = 4096 };
/* Where intel_pt's config has the MTC period. */
enum { CONFIG_MTC_SHIFT = 14, CONFIG_MTC_MASK = 15 };
/* A TSC packet has this many of the counter's bits. */
#define TSC_MASK ((UINT64_C(1) << 56) - 1)

/* What follows "KEY=" on its line, or "". */
static const char *
value_of(const char *text, const char *key)
{
	const size_t length = strlen(key);

	while (*text != '\0') {
		if (strncmp(text, key, length) == 0 && text[length] == '=')
			return text + length + 1;
		text += strcspn(text, "\n");
		text += *text != '\0';
	}
	return "";
}

static uint64_t
number_of(const char *text, const char *key, uint64_t otherwise)
{
	const char *const value = value_of(text, key);

	return *value >= '0' && *value <= '9' ? strtoull(value, NULL, 0) :
						otherwise;
}

/* We write "GenuineIntel-6-8E-A", and perf "GenuineIntel,6,142,10". */
static void
take_cpu(struct tracer *tracer, const char *id)
{
	static const char intel[] = "GenuineIntel";
	char *at;
	int base;

	if (strncmp(id, intel, strlen(intel)) != 0 || id[strlen(intel)] == '\0')
		return;
	id += strlen(intel);
	base = *id == '-' ? 16 : 10;
	tracer->family = (uint16_t)strtoul(id + 1, &at, 10);
	if (*at == *id)
		tracer->model = (uint8_t)strtoul(at + 1, &at, base);
	if (*at == *id)
		tracer->stepping = (uint8_t)strtoul(at + 1, &at, base);
}

static bool
take_clock(struct tracers *all, const char *text)
{
	const struct anchor anchor = { number_of(text, "tsc", 0) & TSC_MASK,
		number_of(text, "tsc_ns", 0) };
	const struct anchor last = all->nanchors > 0 ?
	    all->anchors[all->nanchors - 1] :
	    (struct anchor) { 0, 0 };

	all->time_shift = number_of(text, "time_shift", all->time_shift) % 64;
	all->time_mult = number_of(text, "time_mult", all->time_mult);
	all->time_zero = number_of(text, "time_zero", all->time_zero);
	if (anchor.tsc <= last.tsc || anchor.ns <= last.ns)
		return true;
	if (!ARRAY_RESERVE(
		all->anchors, all->anchors_capacity, all->nanchors + 1))
		return false;
	all->anchors[all->nanchors++] = anchor;
	return true;
}

static struct tracer *
find(const struct tracers *all, uint32_t event)
{
	for (size_t i = 0; i < all->count; i++)
		if (all->items[i].event == event)
			return &all->items[i];
	return NULL;
}

const struct tracer *
tracers_add(struct tracers *all, const struct pmc_record *record)
{
	const char *const text =
	    record->u.text.text != NULL ? record->u.text.text : "";
	const char *const pmu = value_of(text, "pmu");
	const char *const cpuid = value_of(text, "cpuid");
	struct tracer *tracer = find(all, record->event);

	if (tracer == NULL && all->count == TRACERS_MAX) {
		(void)failure_set(FAILURE_BAD_INPUT,
		    "the recording has more than %d tracers", TRACERS_MAX);
		return NULL;
	}
	if (!take_clock(all, text) ||
	    (tracer == NULL &&
		!ARRAY_RESERVE(all->items, all->capacity, all->count + 1))) {
		(void)failure_no_memory();
		return NULL;
	}
	if (tracer == NULL)
		tracer = &all->items[all->count++];
	*tracer = (struct tracer) { .event = record->event,
		.mtc_freq =
		    (uint8_t)number_of(text, "mtc_freq",
			number_of(text, "config", 0) >> CONFIG_MTC_SHIFT) &
		    CONFIG_MTC_MASK,
		.nom_freq = (uint8_t)number_of(text, "nom_freq", 0),
		.tsc_ctc_n = (uint32_t)number_of(text, "tsc_ctc_n", 0),
		.tsc_ctc_d = (uint32_t)number_of(text, "tsc_ctc_d", 0) };
	(void)snprintf(tracer->pmu, sizeof(tracer->pmu), "%.*s",
	    (int)min_u64(strcspn(pmu, "\n"), sizeof(tracer->pmu) - 1), pmu);
	tracer->intel_pt = strcmp(tracer->pmu, "intel_pt") == 0;
	take_cpu(tracer, *cpuid != '\0' ? cpuid : all->cpuid);
	return tracer;
}

const struct tracer *
tracers_find_pt(const struct tracers *all, uint32_t event)
{
	const struct tracer *const tracer = find(all, event);

	return tracer != NULL && tracer->intel_pt ? tracer : NULL;
}

/* On the line through the two anchors around it, or the two nearest. */
static uint64_t
interpolate(const struct tracers *all, uint64_t tsc)
{
	size_t low = 0, high = all->nanchors - 1;
	const struct anchor *a;
	uint64_t ns, ticks;

	while (high - low > 1) {
		const size_t middle = low + (high - low) / 2;

		*(all->anchors[middle].tsc <= tsc ? &low : &high) = middle;
	}
	a = &all->anchors[low];
	ns = a[1].ns - a->ns;
	ticks = a[1].tsc - a->tsc;
	if (tsc >= a->tsc)
		return a->ns + mul_div_u64(tsc - a->tsc, ns, ticks);
	return a->ns - min_u64(a->ns, mul_div_u64(a->tsc - tsc, ns, ticks));
}

bool
tracers_time(const struct tracers *all, uint64_t tsc, uint64_t *ns)
{
	if (all->nanchors >= 2)
		*ns = interpolate(all, tsc);
	else if (all->time_mult != 0)
		*ns = all->time_zero +
		    mul_div_u64(
			tsc, all->time_mult, UINT64_C(1) << all->time_shift);
	else
		return false;
	return true;
}

void
tracers_free(struct tracers *all)
{
	free(all->items);
	free(all->anchors);
	*all = (struct tracers) { 0 };
}

void
tracers_start(struct tracers *all, const struct pmc_record_start *start)
{
	tracers_free(all);
	if (start->cpuid != NULL)
		(void)snprintf(
		    all->cpuid, sizeof(all->cpuid), "%s", start->cpuid);
}
