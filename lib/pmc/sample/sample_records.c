#include "pmc/sample/sample_records.h"

#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/read.h"
#include "pmc/sample/sideband_records.h"

/* Adds up each event's parts, into s->values. Returns the group's size. */
static uint32_t
take_values(const struct pmc_sampler *s, struct pmci_ring_record *in)
{
	const struct pmci_sampler_group *const kg = in->event_fd->kernel_group;
	const struct pmci_event_group *const group =
	    &s->groups[kg->attachment->group];
	const struct perf_read *const read = &in->decoded.u.sample.read;

	/* A group that is being built or torn down has fewer members. */
	if (in->damaged || read->nr != kg->nfds)
		return 0;
	memset(s->values, 0, group->count * sizeof(*s->values));
	for (size_t i = 0; i < read->nr; i++)
		if (kg->fds[i].event->role == PMCI_ROLE_CALLER)
			s->values[kg->fds[i].event->index - group->first] +=
			    perf_read_value(read, i).value;
	return (uint32_t)group->count;
}

static void
convert_values(
    const struct pmc_sampler *s, const struct pmci_ring_record *in, size_t n)
{
	const size_t first =
	    s->groups[in->event_fd->kernel_group->attachment->group].first;

	for (size_t i = 0; i < n; i++)
		s->values[i] =
		    pmci_in_units(s->events[first + i], s->values[i]);
}

/* The registers and the stack stay where they are, aligned, in the ring. */
static void
take_stack(const struct perf_sample *decoded, struct pmc_record_sample *sample)
{
	if (decoded->regs_user.abi != PERF_SAMPLE_REGS_ABI_NONE) {
		sample->regs_mask = pmci_user_registers();
		sample->regs = (const void *)decoded->regs_user.words.bytes;
	}
	if (decoded->regs_user.abi == PERF_SAMPLE_REGS_ABI_32)
		sample->flags |= PMC_SAMPLE_ABI32;
	if (decoded->stack_user.size == 0)
		return;
	sample->stack = decoded->stack_user.data;
	sample->stack_limit = decoded->stack_user.size;
	sample->stack_size = decoded->stack_user.dyn_size;
}

int
pmci_sample_take(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	struct pmci_sampler_event *const e = in->event_fd->event;
	const struct perf_sample *const decoded = &in->decoded.u.sample;
	const unsigned mode = in->record.misc & PERF_RECORD_MISC_CPUMODE_MASK;
	const bool user = mode == PERF_RECORD_MISC_USER ||
	    mode == PERF_RECORD_MISC_GUEST_USER;
	struct pmc_record record = pmci_record_from(in, PMC_RECORD_SAMPLE);
	struct pmc_record_sample *const sample = &record.u.sample;

	if (in->time_ns < s->reset_at)
		return 0;
	e->samples++;
	if (e->role == PMCI_ROLE_SIDEBAND)
		return 0;
	if (e->role == PMCI_ROLE_SWITCH)
		return pmci_counts_take_switch(s, in, take_values(s, in));
	if (e->exits == PMCI_EXITS_SAMPLED)
		return pmci_counts_take_occurrence(s, in);
	if (user && pmci_wants_context(s) &&
	    pmci_sideband_before_sample(s, in) < 0)
		return -1;
	if (in->damaged)
		return pmci_deliver_loss(
		    s, in->ring, PMC_LOSS_RECORDS, 1, in->time_ns);
	record.event = e->index;

	sample->flags = user ? PMC_SAMPLE_USER : 0;
	sample->weight = (e->sample_type & PERF_SAMPLE_PERIOD) != 0 ?
	    decoded->period :
	    e->weight;
	e->weight_sum += sample->weight;
	e->max_weight = max_u64(e->max_weight, sample->weight);
	if ((e->sample_type & PERF_SAMPLE_READ) != 0) {
		sample->nvalues = take_values(s, in);
		sample->values = s->values;
		convert_values(s, in, sample->nvalues);
	}
	pmci_perf_callchain(&in->layout, decoded, s->max_stack,
	    (e->flags & PMC_EVENT_USER_CALLCHAIN) != 0, s->chain, sample);
	if ((e->sample_type & PERF_SAMPLE_STACK_USER) != 0)
		take_stack(decoded, sample);
	if ((e->sample_type & PERF_SAMPLE_RAW) != 0) {
		sample->raw = decoded->raw.data;
		sample->raw_size = decoded->raw.size;
	}
	if ((e->sample_type & PERF_DETAIL_FIELDS) != 0) {
		if (s->branches == NULL &&
		    (s->branches = calloc(
			 PERF_BRANCHES_MAX, sizeof(*s->branches))) == NULL)
			return pmci_deliver_no_memory(s);
		pmci_perf_details(&in->layout, decoded, s->branches, sample);
	}
	s->stats.samples++;
	return pmci_deliver(s, &record);
}
