#include "pmc/sample/aux.h"

#include "pmc/sample/deliver.h"
#include "pmc/sample/kernel_groups.h"

/* Bytes that show whether a place in the buffer has been written over. */
enum { WITNESS_BYTES = 1024 };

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
pmci_aux_take(struct pmc_sampler *s, struct pmci_raw *raw)
{
	struct pmci_ring *const ring = &raw->stream->ring;
	struct pmc_record record = pmci_raw_record(raw, PMC_RECORD_AUX);
	const uint64_t offset = raw->decoded.u.aux.offset;
	const uint64_t size = raw->decoded.u.aux.size;
	const uint32_t flags = our_flags(raw->decoded.u.aux.flags);
	uint64_t gaps = (flags & (PMC_AUX_TRUNCATED | PMC_AUX_PARTIAL)) != 0;
	uint64_t head;

	if (ring->aux.size == 0 || (s->opts.flags & PMC_SAMPLER_SNAPSHOT) != 0)
		return 0;
	head = pmci_ring_refresh_aux(ring);
	if (raw->damaged || offset < ring->aux.tail || offset > head ||
	    size > min_u64(head - offset, ring->aux.size))
		return pmci_deliver_loss(
		    s, raw->stream, PMC_LOSS_TRACE, 1, raw->time_ns);
	/* A tracer may also skip space, but then no record has been lost. */
	gaps += offset > ring->aux.tail && raw->stream->lost_noted > 0;
	record.event = raw->stream->event->index;
	record.u.aux =
	    (struct pmc_record_aux) { .offset = offset, .flags = flags };
	/* A CPU's trace is of whatever ran there, not of what runs now. */
	if (raw->stream->event->system)
		record.pid = record.tid = -1;
	if (raw->time_ns >= s->reset_at && (size != 0 || flags != 0)) {
		s->stats.aux_gaps += gaps;
		(void)deliver_range(s, &ring->aux, &record, offset, size);
	}
	if (!pmci_gate_forked(&s->gate))
		pmci_ring_release_aux(ring, offset + size);
	if (pmci_halted(s))
		return -1;
	/* The kernel disables a tracer that runs out of room. */
	if ((flags & PMC_AUX_TRUNCATED) != 0 && s->running && raw->slot != NULL)
		(void)pmci_binding_enable(raw->slot->binding, true);
	return 0;
}

/* Of the bytes just before `position'. Untouched ones give 0. */
static uint64_t
witness(const struct pmci_area *area, uint64_t position)
{
	static const uint8_t untouched[WITNESS_BYTES];
	uint8_t joined[WITNESS_BYTES];
	const void *const bytes = pmci_area_join(
	    area, position - WITNESS_BYTES, WITNESS_BYTES, joined);

	return memcmp(bytes, untouched, WITNESS_BYTES) == 0 ?
	    0 :
	    hash_bytes(bytes, WITNESS_BYTES, 0) | 1;
}

/*
 * While they overwrite, some tracers give a head that wraps with the buffer.
 * So a lap shows only in that the bytes before the last head have changed.
 */
static int
snapshot_stream(struct pmc_sampler *s, struct pmci_stream *stream, uint64_t now)
{
	struct pmci_area *const area = &stream->ring.aux;
	struct pmc_record record = record_blank(PMC_RECORD_AUX, now);
	const uint64_t head = pmci_ring_refresh_aux(&stream->ring);
	uint64_t size = (head - area->tail) & (area->size - 1);

	if ((head > area->tail && head - area->tail >= area->size) ||
	    witness(area, area->tail) != stream->snapshot_hash) {
		size = area->size;
		record.u.aux.flags = PMC_AUX_SNAPSHOT;
	}
	record.cpu = stream->cpu;
	record.event = stream->event->index;
	record.u.aux.offset = stream->snapshot_offset;
	stream->snapshot_offset += size;
	stream->snapshot_hash = witness(area, head);
	area->tail = head;
	return size != 0 ? deliver_range(s, area, &record, head - size, size) :
			   0;
}

static void
enable_tracers(const struct pmc_sampler *s, bool enable)
{
	for (size_t i = 0; i < s->nslots; i++)
		if ((s->slots[i]->event->flags & PMC_EVENT_TRACE) != 0)
			(void)pmci_binding_enable(s->slots[i]->binding, enable);
}

int
pmci_aux_snapshot(struct pmc_sampler *s, uint64_t now)
{
	int rc = 0;

	enable_tracers(s, false);
	for (size_t i = 0; rc == 0 && i < s->nstreams; i++)
		if (s->streams[i]->kind == PMCI_STREAM_TRACE)
			rc = snapshot_stream(s, s->streams[i], now);
	if (rc == 0 && s->running)
		enable_tracers(s, true);
	return rc;
}
