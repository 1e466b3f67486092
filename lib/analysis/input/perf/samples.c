#include "analysis/input/perf/samples.h"

#include "analysis/util/failure.h"
#include "base/array.h"

enum { BRANCH_SIZE = 24 };

/* PERF_SAMPLE_READ: each counter's value, id, and then `extra' bytes. */
struct readings {
	struct cursor values;
	size_t before_id, extra;
};

static size_t
word_if(uint64_t bits, uint64_t bit)
{
	return (bits & bit) != 0 ? sizeof(uint64_t) : 0;
}

static struct readings
take_readings(struct cursor *c, uint64_t format)
{
	const size_t times = word_if(format, PERF_FORMAT_TOTAL_TIME_ENABLED) +
	    word_if(format, PERF_FORMAT_TOTAL_TIME_RUNNING);
	struct readings readings = { .extra = word_if(format, FORMAT_LOST) };
	uint64_t count = 1;

	if ((format & PERF_FORMAT_GROUP) != 0) {
		count = min_u64(cursor_u64(c), PERFDATA_RECORD_MAX);
		cursor_skip(c, times);
	} else {
		readings.before_id = times;
	}
	readings.values = cursor_part(c,
	    count *
		(sizeof(uint64_t) + readings.before_id +
		    word_if(format, PERF_FORMAT_ID) + readings.extra));
	return readings;
}

/* Markers between the addresses say whose they are; the kernel's come first. */
static void
take_chain(struct cursor *c, const struct attr *attr, uint64_t *chain,
    struct pmc_record_sample *sample)
{
	struct cursor words = cursor_part(
	    c, min_u64(cursor_u64(c), PERFDATA_RECORD_MAX) * sizeof(uint64_t));
	uint64_t context = (sample->flags & PMC_SAMPLE_USER) != 0 ?
	    PERF_CONTEXT_USER :
	    PERF_CONTEXT_KERNEL;
	uint32_t depth = 0, kernel = 0;

	while (cursor_left(&words) > 0) {
		const uint64_t word = cursor_u64(&words);

		if (word >= PERF_CONTEXT_MAX) {
			context = word;
		} else if (context == PERF_CONTEXT_USER) {
			chain[depth++] = word;
		} else if (context == PERF_CONTEXT_KERNEL && kernel == depth) {
			chain[depth++] = word;
			kernel++;
		}
	}
	sample->depth = depth;
	sample->kernel_depth = kernel;
	/* The kernel stops at its limit without a sign. */
	if (depth == attr->max_stack || context == CONTEXT_USER_DEFERRED)
		sample->flags |= PMC_SAMPLE_TRUNCATED;
}

static void
skip_branches(struct cursor *c, uint64_t branch_type)
{
	const uint64_t count = min_u64(cursor_u64(c), PERFDATA_RECORD_MAX);

	cursor_skip(c,
	    word_if(branch_type, BRANCH_HW_INDEX) +
		count * (BRANCH_SIZE + word_if(branch_type, BRANCH_COUNTERS)));
}

/* A kernel thread has no user registers. */
static void
take_registers(struct cursor *c, const struct attr *attr, uint64_t *regs,
    struct pmc_record_sample *sample)
{
	const uint64_t abi = cursor_u64(c);
	const int count = __builtin_popcountll(attr->regs_mask);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	for (int i = 0; i < count; i++)
		regs[i] = cursor_u64(c);
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		sample->flags |= PMC_SAMPLE_ABI32;
	if ((attr->sample_type & PERF_SAMPLE_STACK_USER) != 0) {
		sample->regs = regs;
		sample->regs_mask = attr->regs_mask;
	}
}

static void
take_stack(struct cursor *c, struct pmc_record_sample *sample)
{
	const uint64_t room = cursor_u64(c);
	const uint8_t *stack = cursor_take(c, room);
	const uint64_t used = room != 0 ? cursor_u64(c) : 0;

	c->failed |= used > room;
	if (sample->regs != NULL && !c->failed) {
		sample->stack = stack;
		sample->stack_size = (uint32_t)used;
		sample->stack_limit = (uint32_t)room;
	}
}

/* Reads on from the counters' values. What follows the stack is of no use. */
static void
take_context(struct samples *s, struct cursor *c, const struct attr *attr,
    struct pmc_record_sample *sample)
{
	if ((attr->sample_type & PERF_SAMPLE_CALLCHAIN) != 0)
		take_chain(c, attr, s->chain, sample);
	if ((attr->sample_type & PERF_SAMPLE_RAW) != 0)
		cursor_skip(c, cursor_u32(c));
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0)
		skip_branches(c, attr->branch_type);
	if ((attr->sample_type & PERF_SAMPLE_REGS_USER) != 0)
		take_registers(c, attr, s->regs, sample);
	if ((attr->sample_type & PERF_SAMPLE_STACK_USER) != 0)
		take_stack(c, sample);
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
own_up(struct samples *s, struct outlet *outlet, const struct raw_record *raw,
    const struct attr *attr, struct pmc_record_sample *sample)
{
	if ((raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) >
	    PERF_RECORD_MISC_USER) {
		/* Its addresses would be given the host's names. */
		drop_stack_copy(sample);
		s->chain[0] = 0;
		sample->depth = 1;
		sample->kernel_depth = 0;
		return outlet_remark(outlet, REMARK_GUEST);
	}
	if (sample->regs != NULL && raw->body.swap) {
		drop_stack_copy(sample);
		sample->flags |= PMC_SAMPLE_TRUNCATED;
		return outlet_remark(outlet, REMARK_FOREIGN_STACKS);
	}
	if ((attr->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0 &&
	    (attr->branch_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0) {
		sample->flags |= PMC_SAMPLE_TRUNCATED;
		return outlet_remark(outlet, REMARK_BRANCH_STACKS);
	}
	return 0;
}

static struct last_reading *
last_reading(struct samples *s, const char *name, uint64_t id, int32_t tid)
{
	const uint64_t key = hash_mix(id, (uint32_t)tid);
	size_t step = 0;
	uint32_t at;

	while ((at = table_next(&s->reading_index, key, &step)) != TABLE_NONE)
		if (s->readings[at].id == id && s->readings[at].tid == tid)
			return &s->readings[at];
	if (s->nreadings == PERFDATA_IDS_MAX) {
		(void)failure_set(FAILURE_BAD_INPUT,
		    "%s reads more than %d counters in its samples, the limit",
		    name, PERFDATA_IDS_MAX);
		return NULL;
	}
	if (!ARRAY_RESERVE(s->readings, s->capacity, s->nreadings + 1) ||
	    !table_add(&s->reading_index, key, (uint32_t)s->nreadings)) {
		(void)failure_no_memory();
		return NULL;
	}
	s->readings[s->nreadings] = (struct last_reading) { id, 0, tid };
	return &s->readings[s->nreadings++];
}

/*
 * A leader's sample is one of every member that has counted since the last,
 * weighted by how much. Inherited counters give each thread's own values.
 */
static int
send_for_each_counter(struct samples *s, struct outlet *outlet,
    struct pmc_record *record, struct readings readings, bool by_thread)
{
	struct cursor *c = &readings.values;

	while (cursor_left(c) > 0) {
		const uint64_t value = cursor_u64(c);
		struct last_reading *last;
		uint64_t id;

		cursor_skip(c, readings.before_id);
		id = cursor_u64(c);
		cursor_skip(c, readings.extra);
		record->event = table_get(&outlet->about->attrs.by_id, id);
		if (record->event == PMC_RECORD_NO_EVENT)
			continue;
		last = last_reading(
		    s, outlet->about->name, id, by_thread ? record->tid : -1);
		if (last == NULL)
			return -1;
		/* A value that falls is a new thread's, with an old id. */
		record->u.sample.weight =
		    value >= last->value ? value - last->value : value;
		last->value = value;
		if (record->u.sample.weight != 0 &&
		    outlet_send(outlet, record) < 0)
			return -1;
	}
	return 0;
}

/*
 * The chain's first word in the sample's own mode is where the interrupt came,
 * which is past the address of a precise sample. That may even be in the other
 * mode: kernel frames above a sample in user mode are the skid's alone.
 */
static void
place_leaf(uint64_t *chain, struct pmc_record_sample *sample, uint64_t ip)
{
	const bool user = (sample->flags & PMC_SAMPLE_USER) != 0;

	if (ip == 0 && sample->depth != 0)
		return;
	if (user && sample->kernel_depth != 0) {
		sample->depth -= sample->kernel_depth;
		memmove(chain, chain + sample->kernel_depth,
		    sample->depth * sizeof(*chain));
		sample->kernel_depth = 0;
	} else if (!user && sample->kernel_depth == 0) {
		memmove(chain + 1, chain, sample->depth * sizeof(*chain));
		sample->depth++;
		sample->kernel_depth = 1;
	}
	if (sample->depth == 0)
		sample->depth = 1;
	chain[0] = ip;
}

int
samples_convert(struct samples *s, struct outlet *outlet,
    struct raw_record *raw, const struct stamp *stamp)
{
	const struct attrs *attrs = &outlet->about->attrs;
	const struct attr *attr =
	    &attrs->items[stamp->event < attrs->count ? stamp->event : 0];
	const bool user = (raw->misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
	    PERF_RECORD_MISC_USER;
	struct pmc_record record =
	    outlet_record(outlet, PMC_RECORD_SAMPLE, stamp);
	struct pmc_record_sample *sample = &record.u.sample;
	struct readings readings = { .before_id = 0 };
	struct cursor *c = &raw->body;

	record.event = stamp->event;
	sample->flags = user ? PMC_SAMPLE_USER : 0;
	sample->chain = s->chain;
	sample->weight = (attr->sample_type & PERF_SAMPLE_PERIOD) != 0 ?
	    cursor_u64(c) :
	    attr->period;
	/* Without its event, the rest of a sample has no known layout. */
	if (stamp->event != PMC_RECORD_NO_EVENT) {
		if ((attr->sample_type & PERF_SAMPLE_READ) != 0)
			readings = take_readings(c, attr->read_format);
		take_context(s, c, attr, sample);
	}
	if (c->failed)
		return 0;
	place_leaf(s->chain, sample, stamp->ip);
	if (own_up(s, outlet, raw, attr, sample) < 0)
		return -1;
	if (readings.values.size > 0 &&
	    (attr->read_format & PERF_FORMAT_ID) != 0)
		return send_for_each_counter(
		    s, outlet, &record, readings, attr->inherit);
	return outlet_send(outlet, &record);
}

void
samples_free(struct samples *s)
{
	free(s->readings);
	table_free(&s->reading_index);
}
