#include "analysis/input/perf/samples.h"

#include "analysis/util/failure.h"
#include "analysis/util/limit.h"
#include "base/array.h"

/* Registers are of use only with a stack copy. A kernel thread has neither. */
static void
take_stack_copy(struct samples *s, const struct perf_layout *layout,
    const struct perf_sample *from, struct pmc_record_sample *sample)
{
	if ((layout->sample_type & PERF_SAMPLE_REGS_USER) == 0 ||
	    from->regs_user.abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	if (from->regs_user.abi == PERF_SAMPLE_REGS_ABI_32)
		sample->flags |= PMC_SAMPLE_ABI32;
	if ((layout->sample_type & PERF_SAMPLE_STACK_USER) == 0)
		return;
	/* They may be unaligned in the record. */
	sample->regs = memcpy(s->regs, from->regs_user.words.bytes,
	    from->regs_user.words.count * sizeof(*s->regs));
	sample->regs_mask = layout->sample_regs_user;
	sample->stack = from->stack_user.data;
	sample->stack_size = from->stack_user.dyn_size;
	sample->stack_limit = from->stack_user.size;
}

static void
drop_stack_copy(struct pmc_record_sample *sample)
{
	sample->regs = NULL;
	sample->stack = NULL;
	sample->regs_mask = sample->stack_size = sample->stack_limit = 0;
}

/* Marks what cannot be followed, and says why. */
static int
flag_unsupported(struct samples *s, struct emitter *emitter,
    const struct perf_record *raw, const struct attr *attr,
    struct pmc_record_sample *sample)
{
	if ((raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) >
	    PERF_RECORD_MISC_USER) {
		/* Its addresses would be given the host's names. */
		drop_stack_copy(sample);
		sample->address = sample->nbranches = 0;
		s->chain[0] = 0;
		sample->depth = 1;
		sample->kernel_depth = 0;
		return emitter_notice(emitter, PERF_NOTICE_GUEST);
	}
	if (sample->regs != NULL && raw->body.swap) {
		drop_stack_copy(sample);
		sample->flags |= PMC_SAMPLE_TRUNCATED;
		return emitter_notice(emitter, PERF_NOTICE_FOREIGN_STACKS);
	}
	if ((attr->layout.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 &&
	    (attr->layout.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) !=
		0) {
		sample->flags |= PMC_SAMPLE_TRUNCATED;
		return emitter_notice(emitter, PERF_NOTICE_BRANCH_STACKS);
	}
	return 0;
}

/* Finds or adds a counter. Past the limit, *last is NULL. */
static int
find_last_reading(
    struct samples *s, uint64_t id, int32_t tid, struct last_reading **last)
{
	const uint64_t key = hash_mix(id, (uint32_t)tid);
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&s->reading_index, key, &step)) != TABLE_NONE) {
		*last = &s->readings[at];
		if ((*last)->id == id && (*last)->tid == tid)
			return 0;
	}
	*last = NULL;
	if (s->nreadings == PERFDATA_IDS_MAX)
		return 0;
	if (!ARRAY_RESERVE(s->readings, s->capacity, s->nreadings + 1) ||
	    !table_add(&s->reading_index, key, (uint32_t)s->nreadings))
		return failure_no_memory();
	*last = &s->readings[s->nreadings++];
	**last = (struct last_reading) { id, 0, tid };
	return 0;
}

/*
 * A leader's sample is one of every member that has counted since the last,
 * weighted by how much. Inherited counters give each thread's own values.
 */
static int
send_for_each_counter(struct samples *s, struct emitter *emitter,
    struct pmc_record *record, const struct perf_read *read, bool by_thread)
{
	const uint32_t sampled = record->event;
	const struct pmc_record_sample whole = record->u.sample;
	struct pmc_record_sample *const sample = &record->u.sample;

	for (size_t i = 0; i < read->nr; i++) {
		const struct perf_value counter = perf_read_value(read, i);
		const uint64_t id = counter.id, value = counter.value;
		struct last_reading *last;

		record->event = table_get(&emitter->features->attrs.by_id, id);
		if (record->event == PMC_RECORD_NO_EVENT)
			continue;
		if (find_last_reading(
			s, id, by_thread ? record->tid : -1, &last) < 0)
			return -1;
		if (last == NULL) {
			s->excess++;
			continue;
		}
		*sample = whole;
		/* These describe the sampled event alone. */
		if (record->event != sampled)
			sample->address = sample->data_source =
			    sample->latency = sample->nbranches =
				sample->raw_size = 0;
		/* A value that falls is a new thread's, with an old id. */
		record->u.sample.weight =
		    value >= last->value ? value - last->value : value;
		last->value = value;
		if (record->u.sample.weight != 0 &&
		    emitter_send(emitter, record) < 0)
			return -1;
	}
	return 0;
}

int
samples_convert(struct samples *s, struct emitter *emitter,
    const struct perf_record *raw, const struct perf_decoded *decoded,
    uint32_t event)
{
	const struct attr *attr = attrs_get(&emitter->features->attrs, event);
	const struct perf_layout layout =
	    attrs_layout(&emitter->features->attrs, event);
	const struct perf_sample *from = &decoded->u.sample;
	const bool user = (raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	    PERF_RECORD_MISC_USER;
	struct pmc_record record =
	    emitter_record(emitter, PMC_RECORD_SAMPLE, &decoded->sample_id);
	struct pmc_record_sample *sample = &record.u.sample;

	record.event = event;
	sample->flags = user ? PMC_SAMPLE_USER : 0;
	sample->weight = (layout.sample_type & PERF_SAMPLE_PERIOD) != 0 ?
	    from->period :
	    attr->period;
	pmci_perf_callchain(
	    &layout, from, attr->max_stack, true, s->chain, sample);
	take_stack_copy(s, &layout, from, sample);
	if ((layout.sample_type & PERF_DETAIL_FIELDS) != 0)
		pmci_perf_details(&layout, from, s->branches, sample);
	if ((layout.sample_type & PERF_SAMPLE_RAW) != 0 &&
	    attr->type == PERF_TYPE_TRACEPOINT) {
		sample->raw = from->raw.data;
		sample->raw_size = from->raw.size;
	}
	if (flag_unsupported(s, emitter, raw, attr, sample) < 0)
		return -1;
	if ((layout.sample_type & PERF_SAMPLE_READ) != 0 && from->read.nr > 0 &&
	    from->read.id_at != 0)
		return send_for_each_counter(
		    s, emitter, &record, &from->read, attr->inherit);
	return emitter_send(emitter, &record);
}

void
samples_warn_of_limits(struct samples *s)
{
	limit_warn(&s->excess, "counter values in samples are left out",
	    PERFDATA_IDS_MAX, "counters");
}

void
samples_free(struct samples *s)
{
	free(s->readings);
	table_free(&s->reading_index);
}
