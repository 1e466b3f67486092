#include "analysis/input/perf/auxtrace.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/macros.h"

enum tracer_kind {
	TRACER_INTEL_PT = 1,
	TRACER_INTEL_BTS = 2,
	TRACER_CS_ETM = 3,
	TRACER_ARM_SPE = 4
};

/* Intel PT's words of AUXTRACE_INFO. BTS shares the first five. */
enum {
	INFO_PMU_TYPE = 0,
	INFO_TIME_SHIFT = 1,
	INFO_TIME_MULT = 2,
	INFO_TIME_ZERO = 3,
	INFO_HAS_TIME = 4,
	INFO_BTS_SNAPSHOT = 5,
	INFO_SNAPSHOT = 8,
	INFO_MTC_FREQ_BITS = 11,
	INFO_TSC_CTC_N = 12,
	INFO_TSC_CTC_D = 13,
	INFO_NOM_FREQ = 15,
	INFO_WORDS
};

static void
add_key(struct auxtrace *t, const char *key, uint64_t value)
{
	const size_t used = strlen(t->text);

	(void)snprintf(t->text + used, sizeof(t->text) - used,
	    "%s=%" PRIu64 "\n", key, value);
}

static void
describe_intel_pt(struct auxtrace *t, const uint64_t *info, uint64_t config)
{
	const uint64_t mtc_bits = info[INFO_MTC_FREQ_BITS];

	if (mtc_bits != 0)
		add_key(t, "mtc_freq",
		    (config & mtc_bits) >> __builtin_ctzll(mtc_bits));
	if (info[INFO_TSC_CTC_D] != 0) {
		add_key(t, "tsc_ctc_n", info[INFO_TSC_CTC_N]);
		add_key(t, "tsc_ctc_d", info[INFO_TSC_CTC_D]);
	}
	if (info[INFO_NOM_FREQ] != 0)
		add_key(t, "nom_freq", info[INFO_NOM_FREQ]);
}

static uint64_t
pmu_type_of(uint32_t kind, const uint64_t *info)
{
	if (kind == TRACER_CS_ETM)
		return info[1] >> 32;
	/* Since Linux 6.13 SPE's words start with a version and their count. */
	if (kind == TRACER_ARM_SPE && info[1] > 1)
		return info[2];
	return info[INFO_PMU_TYPE];
}

void
auxtrace_describe(
    struct auxtrace *t, const struct features *features, struct cursor *c)
{
	static const char *const names[] = { "unknown", "intel_pt", "intel_bts",
		"cs_etm", "arm_spe", "cpum_sf", "hisi_ptt" };
	const struct attrs *attrs = &features->attrs;
	const uint32_t kind = cursor_u32(c);
	uint64_t info[INFO_WORDS] = { 0 };

	cursor_skip(c, sizeof(uint32_t));
	for (size_t i = 0; i < INFO_WORDS && cursor_left(c) > 0; i++)
		info[i] = cursor_u64(c);
	*t = (struct auxtrace) { .described = attrs->count > 0 };
	if (!t->described)
		return;
	for (size_t i = attrs->count; i-- > 0;)
		if (attrs->items[i].type == pmu_type_of(kind, info))
			t->event = (uint32_t)i;
	(void)snprintf(t->text, sizeof(t->text), "pmu=%s\n",
	    names[kind < nitems(names) ? kind : 0]);
	add_key(t, "config", attrs->items[t->event].config);
	if (kind != TRACER_INTEL_PT && kind != TRACER_INTEL_BTS)
		return;
	t->snapshot =
	    info[kind == TRACER_INTEL_PT ? INFO_SNAPSHOT : INFO_BTS_SNAPSHOT] !=
	    0;
	add_key(t, "snapshot", t->snapshot);
	if (info[INFO_HAS_TIME] != 0) {
		add_key(t, "time_shift", info[INFO_TIME_SHIFT]);
		add_key(t, "time_mult", info[INFO_TIME_MULT]);
		add_key(t, "time_zero", info[INFO_TIME_ZERO]);
	}
	if (kind == TRACER_INTEL_PT)
		describe_intel_pt(t, info, attrs->items[t->event].config);
}

struct pmc_record
auxtrace_begin(
    const struct auxtrace *t, struct emitter *emitter, struct cursor *c)
{
	struct pmc_record record =
	    emitter_record(emitter, PMC_RECORD_AUX, NULL);
	int32_t tid;

	record.event = t->event;
	record.u.aux.flags = t->snapshot ? PMC_AUX_SNAPSHOT : 0;
	record.u.aux.size = cursor_u64(c);
	record.u.aux.offset = cursor_u64(c);
	cursor_skip(c, sizeof(uint64_t) + sizeof(uint32_t)); /* clock, ring */
	tid = (int32_t)cursor_u32(c);
	record.cpu = (int32_t)cursor_u32(c);
	/* A CPU's trace is of whichever threads ran there. */
	if (record.cpu == -1)
		record.tid = tid;
	return record;
}

static int
send_tracer(const struct auxtrace *t, struct emitter *emitter, uint32_t event)
{
	struct pmc_record tracer =
	    emitter_record(emitter, PMC_RECORD_TRACER, NULL);

	tracer.event = event;
	tracer.u.text.text = t->text;
	return emitter_send(emitter, &tracer);
}

int
auxtrace_send_early_tracer(const struct auxtrace *t, struct emitter *emitter)
{
	return t->described ? send_tracer(t, emitter, PMC_RECORD_NO_EVENT) : 0;
}

int
auxtrace_send(struct auxtrace *t, struct emitter *emitter,
    const struct pmc_record *record)
{
	if (!t->described)
		return 0;
	if (!t->announced && send_tracer(t, emitter, t->event) < 0)
		return -1;
	t->announced = true;
	return emitter_send(emitter, record);
}

int
auxtrace_convert_gap(
    struct auxtrace *t, struct emitter *emitter, const struct perf_decoded *aux)
{
	struct pmc_record record =
	    emitter_record(emitter, PMC_RECORD_AUX, &aux->sample_id);

	if ((aux->u.aux.flags & PERF_AUX_FLAG_TRUNCATED) == 0)
		return 0;
	if (record.cpu != -1)
		record.pid = record.tid = -1;
	record.event = t->event;
	record.u.aux.offset = aux->u.aux.offset + aux->u.aux.size;
	record.u.aux.flags = PMC_AUX_TRUNCATED;
	return auxtrace_send(t, emitter, &record);
}
