#include "pmc/sample/merge.h"

#include <limits.h>

#include "pmc/sample/aux.h"
#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/raw.h"
#include "pmc/sample/resync.h"
#include "pmc/sample/sample_records.h"
#include "pmc/sample/sideband_records.h"

/* Space goes back to the kernel in steps of this share of a ring. */
enum { RELEASE_STEPS = 32 };
/* A PERF_RECORD_LOST, which needs room beside the next record. */
enum { LOST_BYTES = 24 + PMCI_SAMPLE_ID_BYTES };
/* The longest side-band record, a map's, with that. */
enum { SIDEBAND_BYTES = 72 + PATH_MAX + PMCI_SAMPLE_ID_BYTES + LOST_BYTES };

static const struct perf_layout common_layout = {
	.sample_type = PMCI_COMMON_FIELDS, .sample_id_all = true
};

/* Finds the time of a stream's next record; false if it has none. */
static bool
peek(const struct pmc_sampler *s, struct pmci_stream *stream)
{
	struct perf_event_header header;
	int rc;

	while ((rc = pmci_ring_peek(&stream->ring, &header)) > 0) {
		const size_t time_at = pmci_perf_time_offset(
		    &common_layout, header.type, header.size);

		if (time_at == 0) {
			stream->ring.data.tail += header.size;
			continue;
		}
		stream->next_size = header.size;
		stream->next_time = (uint64_t)s->clock_offset +
		    pmci_ring_word(&stream->ring, time_at);
		return true;
	}
	/* How many records the damage cost is unknown: one at least. */
	stream->lost_noted += rc < 0;
	return false;
}

static int
tell_losses(struct pmc_sampler *s, struct pmci_stream *stream, uint64_t time_ns)
{
	const uint64_t known =
	    max_u64(stream->lost_noted, stream->lost_counted);
	const uint64_t told = stream->lost_told;

	if (known <= told)
		return 0;
	stream->lost_told = known;
	if (stream->full_at == 0 && stream->lost_noted == 0)
		s->stats.dropped += known - told;
	return pmci_deliver_loss(
	    s, stream, PMC_LOSS_RECORDS, known - told, time_ns);
}

static int
take_other(struct pmc_sampler *s, struct pmci_raw *raw)
{
	switch (raw->record.type) {
	case PERF_RECORD_LOST:
		raw->stream->lost_noted += raw->decoded.u.lost;
		pmci_counts_overrun(s, raw->stream);
		return tell_losses(s, raw->stream, raw->time_ns);
	case PERF_RECORD_LOST_SAMPLES:
		return pmci_deliver_loss(s, raw->stream, PMC_LOSS_RECORDS,
		    raw->decoded.u.lost, raw->time_ns);
	case PERF_RECORD_THROTTLE:
		return pmci_deliver_loss(
		    s, raw->stream, PMC_LOSS_THROTTLED, 1, raw->time_ns);
	case PERF_RECORD_AUX:
		return pmci_aux_take(s, raw);
	case PERF_RECORD_READ:
		return raw->slot != NULL && !raw->damaged ?
		    pmci_counts_take_exit(s, raw) :
		    0;
	default:
		return raw->slot != NULL && !raw->damaged ?
		    pmci_sideband_take(s, raw) :
		    0;
	}
}

static int
take_raw(struct pmc_sampler *s, struct pmci_raw *raw)
{
	if (s->resync.lost_until != 0 && raw->slot != NULL &&
	    pmci_resync_meet(s, raw) < 0)
		return -1;
	if (raw->record.type != PERF_RECORD_SAMPLE)
		return take_other(s, raw);
	return raw->slot != NULL ? pmci_sample_take(s, raw) : 0;
}

static int
take(struct pmc_sampler *s, struct pmci_stream *stream)
{
	/* Not zeroed: it is large, and this runs for every sample. */
	struct pmci_raw raw;

	raw.stream = stream;
	raw.time_ns = stream->next_time;
	raw.record = perf_record_at(
	    pmci_ring_take(&stream->ring, stream->next_size, s->joined), false);
	raw.layout = common_layout;
	raw.slot = pmci_slot_find(s,
	    perf_record_word(&raw.record,
		pmci_perf_id_offset(
		    &common_layout, raw.record.type, raw.record.size)));
	if (raw.slot != NULL) {
		raw.layout.sample_type = raw.slot->event->sample_type;
		raw.layout.read_format = raw.slot->event->read_format;
		raw.layout.sample_regs_user = pmci_user_registers();
	}
	raw.damaged = !pmci_perf_decode(&raw.layout, &raw.record, &raw.decoded);
	raw.pid = raw.decoded.sample_id.pid;
	raw.tid = raw.decoded.sample_id.tid;
	return take_raw(s, &raw);
}

static void
sift_down(struct pmci_stream **heap, size_t n, size_t at)
{
	struct pmci_stream *const moved = heap[at];

	for (size_t child; (child = 2 * at + 1) < n; at = child) {
		child += child + 1 < n &&
		    heap[child + 1]->next_time < heap[child]->next_time;
		if (moved->next_time <= heap[child]->next_time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moved;
}

/* A ring with no room for a few more such records may have lost some. */
static void
release(struct pmc_sampler *s, struct pmci_stream *stream, uint64_t at_least)
{
	const struct pmci_area *const data = &stream->ring.data;
	const uint64_t tight = stream->released + data->size -
	    min_u64(SIDEBAND_BYTES, data->size / 2);

	if (data->tail - stream->released < at_least)
		return;
	/* It could have filled up at any time until the space was released. */
	pmci_ring_release(&stream->ring);
	(void)pmci_ring_refresh(&stream->ring);
	if (data->head >= tight && stream->tight_at == 0 &&
	    stream->kind == PMCI_STREAM_CPU && pmci_wants_context(s))
		stream->tight_at = tight;
	if (data->head - stream->released + 2u * stream->next_size +
		LOST_BYTES >=
	    data->size) {
		stream->full_at = data->head;
		pmci_counts_overrun(s, stream);
	}
	stream->released = data->tail;
}

/*
 * The kernel's LOST record comes only when there is room again, by which time
 * other rings have delivered samples that the lost records bear on. So this
 * looks as soon as the merge reaches the point where room ran short.
 */
static int
check_sideband(struct pmc_sampler *s, struct pmci_stream *stream)
{
	if (stream->tight_at == 0 || stream->ring.data.tail < stream->tight_at)
		return 0;
	stream->tight_at = 0;
	return pmci_resync_check(s, stream, stream->next_time);
}

int
pmci_merge(struct pmc_sampler *s, uint64_t horizon)
{
	size_t n = 0;
	int rc = 0;

	for (size_t i = 0; i < s->nstreams; i++) {
		struct pmci_stream *const stream = s->streams[i];

		if (pmci_ring_refresh(&stream->ring) != 0 && peek(s, stream))
			s->heap[n++] = stream;
	}
	for (size_t i = n / 2; i-- > 0;)
		sift_down(s->heap, n, i);
	while (n > 0 && s->heap[0]->next_time <= horizon) {
		struct pmci_stream *const stream = s->heap[0];

		if ((rc = take(s, stream)) < 0)
			break;
		release(s, stream, stream->ring.data.size / RELEASE_STEPS);
		if ((rc = check_sideband(s, stream)) < 0)
			break;
		if (!peek(s, stream))
			s->heap[0] = s->heap[--n];
		sift_down(s->heap, n, 0);
	}
	/* A child of fork() does not have the rings. */
	for (size_t i = 0; i < s->nstreams && !pmci_gate_forked(&s->gate); i++)
		release(s, s->streams[i], 1);
	return rc;
}

/* The kernel tells of a loss only when it has something else to write. */
int
pmci_merge_losses(struct pmc_sampler *s, uint64_t now)
{
	for (size_t i = 0; i < s->nstreams; i++) {
		struct pmci_stream *const stream = s->streams[i];

		if (stream->full_at != 0 &&
		    stream->full_at == stream->ring.data.head &&
		    !s->kernel_counts_losses && !s->running)
			pmci_notice(s,
			    "a ring was full at the stop, and what it lost then is not counted: that needs Linux 6.0");
		if (tell_losses(s, stream, now) < 0)
			return -1;
	}
	return 0;
}
