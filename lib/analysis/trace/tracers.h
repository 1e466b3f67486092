/* What TRACER records say: which events hold Intel PT, and how to time it. */
#ifndef ANALYSIS_TRACE_TRACERS_H
#define ANALYSIS_TRACE_TRACERS_H

#include <libpmc/record.h>
#include <stdbool.h>

struct tracer {
	uint32_t event;
	char pmu[32];
	bool intel_pt;
	uint16_t family; /* 0 if the CPU is unknown */
	uint8_t model, stepping;
	uint8_t mtc_freq, nom_freq;
	uint32_t tsc_ctc_n, tsc_ctc_d;
};

/* The time-stamp counter and the records' clock, read at one moment. */
struct anchor {
	uint64_t tsc, ns;
};

/* Zeroed, it is empty. */
struct tracers {
	struct tracer *items;
	size_t count, capacity;
	char cpuid[64]; /* from START, for tracers that name none */
	/* Our logs have anchors, and perf's files a formula. */
	struct anchor *anchors;
	size_t nanchors, anchors_capacity;
	uint64_t time_shift, time_mult, time_zero;
};

/* Forgets the last recording's. */
void tracers_start(struct tracers *all, const struct pmc_record_start *start);
/* Takes a TRACER record. A result lasts until the next addition. */
const struct tracer *tracers_add(
    struct tracers *all, const struct pmc_record *record);
/* NULL unless the event's data is Intel PT. */
const struct tracer *tracers_find_pt(const struct tracers *all, uint32_t event);
/* False if the records give no way to convert. */
bool tracers_time(const struct tracers *all, uint64_t tsc, uint64_t *ns);
void tracers_free(struct tracers *all);

#endif
