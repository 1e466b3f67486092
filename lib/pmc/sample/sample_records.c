#include "pmc/sample/sample_records.h"

#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/read.h"
#include "pmc/sample/sideband_records.h"

static const uint64_t *
take_words(struct cursor *c, uint64_t n)
{
	return (const void *)cursor_take(
	    c, min_u64(n, UINT32_MAX) * sizeof(uint64_t));
}

/* Adds up each event's parts, into s->values. Returns the group's size. */
static uint32_t
take_values(const struct pmc_sampler *s, struct pmci_raw *raw)
{
	const struct pmci_binding *const b = raw->slot->binding;
	const struct pmci_group *const group = &s->groups[b->attachment->group];
	const size_t stride = s->kernel_counts_losses ? 2 : 1;
	const uint64_t n = cursor_u64(&raw->body);
	const uint64_t *words;

	cursor_skip(&raw->body, 2 * sizeof(uint64_t));
	words = take_words(&raw->body, n * stride);
	/* A group that is being built or torn down has fewer members. */
	if (words == NULL || n != b->nslots)
		return 0;
	memset(s->values, 0, group->count * sizeof(*s->values));
	for (size_t i = 0; i < n; i++)
		if (b->slots[i].event->role == PMCI_ROLE_CALLER)
			s->values[b->slots[i].event->index - group->first] +=
			    words[i * stride];
	return (uint32_t)group->count;
}

static void
convert_values(
    const struct pmc_sampler *s, const struct pmci_raw *raw, size_t n)
{
	const size_t first =
	    s->groups[raw->slot->binding->attachment->group].first;

	for (size_t i = 0; i < n; i++)
		s->values[i] =
		    pmci_in_units(s->events[first + i], s->values[i]);
}

/*
 * The kernel's chain has a marker before each mode's frames. The first frame
 * in the sample's own mode repeats its address, though with skid.
 */
static void
take_chain(const struct pmc_sampler *s, struct pmci_raw *raw,
    struct pmc_record_sample *sample)
{
	const bool user = (sample->flags & PMC_SAMPLE_USER) != 0;
	const bool want_user =
	    user || (raw->slot->event->flags & PMC_EVENT_USER_CALLCHAIN) != 0;
	const uint64_t n = cursor_u64(&raw->body);
	const uint64_t *const words = take_words(&raw->body, n);
	uint32_t depth = 1, frames = 0;
	uint64_t mode = 0;

	for (size_t i = 0; words != NULL && i < n; i++) {
		if (words[i] >= (uint64_t)PERF_CONTEXT_MAX) {
			mode = words[i];
		} else if (mode == (uint64_t)PERF_CONTEXT_KERNEL && !user) {
			if (frames++ > 0)
				s->chain[depth++] = words[i];
			sample->kernel_depth = depth;
		} else if (mode == (uint64_t)PERF_CONTEXT_USER && want_user) {
			if (frames++ > 0 || !user)
				s->chain[depth++] = words[i];
		}
	}
	sample->depth = depth;
	if (frames >= s->max_stack)
		sample->flags |= PMC_SAMPLE_TRUNCATED;
}

/* The registers and the stack stay where they are, in the ring. */
static void
take_stack(struct cursor *c, struct pmc_record_sample *sample)
{
	const uint64_t abi = cursor_u64(c);
	uint64_t room;

	if (abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->regs_mask = pmci_user_registers();
		sample->regs = take_words(
		    c, (uint64_t)__builtin_popcountll(sample->regs_mask));
	}
	if (abi == PERF_SAMPLE_REGS_ABI_32)
		sample->flags |= PMC_SAMPLE_ABI32;
	if ((room = cursor_u64(c)) == 0)
		return;
	sample->stack = cursor_take(c, room);
	sample->stack_limit = (uint32_t)room;
	sample->stack_size = (uint32_t)min_u64(cursor_u64(c), room);
}

int
pmci_sample_take(struct pmc_sampler *s, struct pmci_raw *raw)
{
	struct pmci_sampled *const e = raw->slot->event;
	const unsigned mode = raw->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool user = mode == PERF_RECORD_MISC_USER ||
	    mode == PERF_RECORD_MISC_GUEST_USER;
	struct pmc_record record = pmci_raw_record(raw, PMC_RECORD_SAMPLE);
	struct pmc_record_sample *const sample = &record.u.sample;

	if (raw->time_ns < s->reset_at)
		return 0;
	e->samples++;
	if (e->role == PMCI_ROLE_TRACKER)
		return 0;
	if (e->role == PMCI_ROLE_SWITCHER)
		return pmci_counts_take_switch(s, raw, take_values(s, raw));
	if (e->exits == PMCI_EXITS_SAMPLED)
		return pmci_counts_take_occurrence(s, raw);
	if (user && pmci_wants_context(s) && pmci_sideband_meet(s, raw) < 0)
		return -1;
	record.event = e->index;
	s->chain[0] = raw->ip;
	sample->chain = s->chain;
	sample->depth = 1;
	sample->kernel_depth = !user;
	sample->flags = user ? PMC_SAMPLE_USER : 0;
	sample->weight = (e->sample_type & PERF_SAMPLE_PERIOD) != 0 ?
	    cursor_u64(&raw->body) :
	    e->weight;
	e->weight_sum += sample->weight;
	e->max_weight = max_u64(e->max_weight, sample->weight);
	if ((e->sample_type & PERF_SAMPLE_READ) != 0) {
		sample->nvalues = take_values(s, raw);
		sample->values = s->values;
		convert_values(s, raw, sample->nvalues);
	}
	if ((e->sample_type & PERF_SAMPLE_CALLCHAIN) != 0)
		take_chain(s, raw, sample);
	if ((e->sample_type & PERF_SAMPLE_STACK_USER) != 0)
		take_stack(&raw->body, sample);
	if (raw->body.failed)
		return pmci_deliver_loss(
		    s, raw->stream, PMC_LOSS_RECORDS, 1, raw->time_ns);
	s->stats.samples++;
	return pmci_deliver(s, &record);
}
