#include "pmc/sample/aux.h"

#include "pmc/sample/deliver.h"
#include "pmc/sample/kernel_groups.h"

/* Bytes that show whether a place in the buffer has been written over. */
enum { HASHED_BYTES = 1024 };

/*
 * One record for each side of the wrap. SNAPSHOT speaks of what came before
 * the range, and TRUNCATED of what follows it.
 */
static int
deliver_range(struct pmc_sampler *s, const struct pmci_area *area,
    struct pmc_record *record, uint64_t position, uint64_t size)
{
	const struct pmci_pieces pieces =
	    pmci_area_pieces(area, position, size);
	struct pmc_record_aux *const aux = &record->u.aux;
	const uint32_t flags = aux->flags;

	s->stats.aux_bytes += size;
	aux->data = pieces.data[0];
	aux->size = pieces.size[0];
	if (pieces.size[1] != 0) {
		aux->flags = flags & ~PMC_AUX_TRUNCATED;
		if (pmci_deliver(s, record) < 0)
			return -1;
		aux->offset += aux->size;
		aux->data = pieces.data[1];
		aux->size = pieces.size[1];
		aux->flags = flags & ~PMC_AUX_SNAPSHOT;
	}
	return pmci_deliver(s, record);
}

static uint32_t
our_flags(uint64_t flags)
{
	return ((flags & PERF_AUX_FLAG_TRUNCATED) != 0 ? PMC_AUX_TRUNCATED :
							 0) |
	    ((flags & PERF_AUX_FLAG_PARTIAL) != 0 ? PMC_AUX_PARTIAL : 0) |
	    ((flags & PERF_AUX_FLAG_COLLISION) != 0 ? PMC_AUX_COLLISION : 0);
}

int
pmci_aux_take(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	struct pmci_ring *const buffer = &in->ring->buffer;
	struct pmc_record record = pmci_record_from(in, PMC_RECORD_AUX);
	const uint64_t offset = in->decoded.u.aux.offset;
	const uint64_t size = in->decoded.u.aux.size;
	const uint32_t flags = our_flags(in->decoded.u.aux.flags);
	uint64_t gaps = (flags & (PMC_AUX_TRUNCATED | PMC_AUX_PARTIAL)) != 0;
	uint64_t head;

	if (buffer->aux.size == 0 ||
	    (s->opts.flags & PMC_SAMPLER_SNAPSHOT) != 0)
		return 0;
	head = pmci_ring_refresh_aux(buffer);
	if (in->damaged || offset < buffer->aux.tail || offset > head ||
	    size > min_u64(head - offset, buffer->aux.size))
		return pmci_deliver_loss(
		    s, in->ring, PMC_LOSS_TRACE, 1, in->time_ns);
	/* A tracer may also skip space, but then no record has been lost. */
	gaps += offset > buffer->aux.tail && in->ring->lost_recorded > 0;
	record.event = in->ring->event->index;
	record.u.aux =
	    (struct pmc_record_aux) { .offset = offset, .flags = flags };
	/* A CPU's trace is of whatever ran there, not of what runs now. */
	if (in->ring->event->system)
		record.pid = record.tid = -1;
	if (in->time_ns >= s->reset_at && (size != 0 || flags != 0)) {
		s->stats.aux_gaps += gaps;
		(void)deliver_range(s, &buffer->aux, &record, offset, size);
	}
	if (!pmci_fair_lock_forked(&s->lock))
		pmci_ring_release_aux(buffer, offset + size);
	if (pmci_halted(s))
		return -1;
	/* The kernel disables a tracer that runs out of room. */
	if ((flags & PMC_AUX_TRUNCATED) != 0 && s->running &&
	    in->event_fd != NULL)
		(void)pmci_sampler_group_enable(
		    in->event_fd->kernel_group, true);
	return 0;
}

/* Hashes the bytes just before `position'. Untouched ones give 0. */
static uint64_t
hash_before(const struct pmci_area *area, uint64_t position)
{
	static const uint8_t untouched[HASHED_BYTES];
	uint8_t joined[HASHED_BYTES];
	const void *const bytes =
	    pmci_area_join(area, position - HASHED_BYTES, HASHED_BYTES, joined);

	return memcmp(bytes, untouched, HASHED_BYTES) == 0 ?
	    0 :
	    hash_bytes(bytes, HASHED_BYTES, 0) | 1;
}

/*
 * While they overwrite, some tracers give a head that wraps with the buffer.
 * So a full wrap shows only in that the bytes before the last head have
 * changed.
 */
static int
snapshot_ring(
    struct pmc_sampler *s, struct pmci_sampler_ring *ring, uint64_t now)
{
	struct pmci_area *const area = &ring->buffer.aux;
	struct pmc_record record = record_blank(PMC_RECORD_AUX, now);
	const uint64_t head = pmci_ring_refresh_aux(&ring->buffer);
	uint64_t size = (head - area->tail) & (area->size - 1);

	if ((head > area->tail && head - area->tail >= area->size) ||
	    hash_before(area, area->tail) != ring->snapshot_hash) {
		size = area->size;
		record.u.aux.flags = PMC_AUX_SNAPSHOT;
	}
	record.cpu = ring->cpu;
	record.event = ring->event->index;
	record.u.aux.offset = ring->snapshot_offset;
	ring->snapshot_offset += size;
	ring->snapshot_hash = hash_before(area, head);
	area->tail = head;
	return size != 0 ? deliver_range(s, area, &record, head - size, size) :
			   0;
}

static void
enable_tracers(const struct pmc_sampler *s, bool enable)
{
	for (size_t i = 0; i < s->nfds; i++)
		if ((s->fds[i]->event->flags & PMC_EVENT_TRACE) != 0)
			(void)pmci_sampler_group_enable(
			    s->fds[i]->kernel_group, enable);
}

int
pmci_aux_snapshot(struct pmc_sampler *s, uint64_t now)
{
	int rc = 0;

	enable_tracers(s, false);
	for (size_t i = 0; rc == 0 && i < s->nrings; i++)
		if (s->rings[i]->kind == PMCI_RING_TRACE)
			rc = snapshot_ring(s, s->rings[i], now);
	if (rc == 0 && s->running)
		enable_tracers(s, true);
	return rc;
}
