#include "pmc/sample/merge.h"

#include <limits.h>

#include "base/heap.h"
#include "pmc/sample/aux.h"
#include "pmc/sample/count_records.h"
#include "pmc/sample/deliver.h"
#include "pmc/sample/event_attrs.h"
#include "pmc/sample/resync.h"
#include "pmc/sample/ring_record.h"
#include "pmc/sample/sample_records.h"
#include "pmc/sample/sideband_records.h"

/* Space goes back to the kernel in steps of this share of a ring. */
enum { RELEASE_STEPS = 32 };
/* A PERF_RECORD_LOST, which needs room beside the next record. */
enum { LOST_BYTES = 24 + PMCI_SAMPLE_ID_BYTES };
/* The longest side-band record, a map's, with that. */
enum { SIDEBAND_BYTES = 72 + PATH_MAX + PMCI_SAMPLE_ID_BYTES + LOST_BYTES };

static const struct perf_layout common_layout = { .sample_type =
						      PMCI_COMMON_FIELDS,
	.branch_sample_type = PERF_SAMPLE_BRANCH_ANY,
	.sample_id_all = true };

/* Finds the time of a ring's next record; false if it has none. */
static bool
peek(const struct pmc_sampler *s, struct pmci_sampler_ring *ring)
{
	struct perf_event_header header;
	int rc;

	while ((rc = pmci_ring_peek(&ring->buffer, &header)) > 0) {
		const size_t time_at = pmci_perf_time_offset(
		    &common_layout, header.type, header.size);

		if (time_at == 0) {
			ring->buffer.data.tail += header.size;
			continue;
		}
		ring->next_size = header.size;
		ring->next_id_at = pmci_perf_id_offset(
		    &common_layout, header.type, header.size);
		ring->next_time = (uint64_t)s->clock_offset +
		    pmci_ring_word(&ring->buffer, time_at);
		return true;
	}
	/* How many records the damage cost is unknown: one at least. */
	ring->lost_recorded += rc < 0;
	return false;
}

static int
deliver_losses(
    struct pmc_sampler *s, struct pmci_sampler_ring *ring, uint64_t time_ns)
{
	const uint64_t known = max_u64(ring->lost_recorded, ring->lost_counted);
	const uint64_t told = ring->lost_delivered;

	if (known <= told)
		return 0;
	ring->lost_delivered = known;
	if (ring->full_at == 0 && ring->lost_recorded == 0)
		s->stats.dropped += known - told;
	return pmci_deliver_loss(
	    s, ring, PMC_LOSS_RECORDS, known - told, time_ns);
}

static int
take_other(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	switch (in->record.type) {
	case PERF_RECORD_LOST:
		in->ring->lost_recorded += in->decoded.u.lost;
		pmci_counts_overrun(s, in->ring);
		return deliver_losses(s, in->ring, in->time_ns);
	case PERF_RECORD_LOST_SAMPLES:
		return pmci_deliver_loss(s, in->ring, PMC_LOSS_RECORDS,
		    in->decoded.u.lost, in->time_ns);
	case PERF_RECORD_THROTTLE:
		return pmci_deliver_loss(
		    s, in->ring, PMC_LOSS_THROTTLED, 1, in->time_ns);
	case PERF_RECORD_AUX:
		return pmci_aux_take(s, in);
	case PERF_RECORD_READ:
		return in->event_fd != NULL && !in->damaged ?
		    pmci_counts_take_exit(s, in) :
		    0;
	default:
		return in->event_fd != NULL && !in->damaged ?
		    pmci_sideband_take(s, in) :
		    0;
	}
}

static int
dispatch(struct pmc_sampler *s, struct pmci_ring_record *in)
{
	if (s->resync.lost_until != 0 && in->event_fd != NULL &&
	    pmci_resync_before_record(s, in) < 0)
		return -1;
	if (in->record.type != PERF_RECORD_SAMPLE)
		return take_other(s, in);
	return in->event_fd != NULL ? pmci_sample_take(s, in) : 0;
}

static int
take(struct pmc_sampler *s, struct pmci_sampler_ring *ring)
{
	/* Not zeroed: it is large, and this runs for every sample. */
	struct pmci_ring_record in;
	uint64_t id;

	id = pmci_ring_word(&ring->buffer, ring->next_id_at);
	in.ring = ring;
	in.time_ns = ring->next_time;
	in.record = perf_record_at(
	    pmci_ring_take(&ring->buffer, ring->next_size, s->joined), false);
	in.layout = common_layout;
	in.event_fd = pmci_event_fd_find(s, id);
	if (in.event_fd != NULL) {
		in.layout.sample_type = in.event_fd->event->sample_type;
		in.layout.read_format = in.event_fd->event->read_format;
		in.layout.sample_regs_user = pmci_user_registers();
	}
	in.damaged = !pmci_perf_decode(&in.layout, &in.record, &in.decoded);
	in.pid = in.decoded.sample_id.pid;
	in.tid = in.decoded.sample_id.tid;
	return dispatch(s, &in);
}

static bool
is_earlier(
    struct pmci_sampler_ring *const *a, struct pmci_sampler_ring *const *b)
{
	return (*a)->next_time < (*b)->next_time;
}

HEAP_DEFINE(ring_heap, struct pmci_sampler_ring *, is_earlier)

/* A ring with no room for a few more such records may have lost some. */
static void
release(
    struct pmc_sampler *s, struct pmci_sampler_ring *ring, uint64_t at_least)
{
	const struct pmci_area *const data = &ring->buffer.data;
	const uint64_t nearly_full = ring->released + data->size -
	    min_u64(SIDEBAND_BYTES, data->size / 2);

	if (data->tail - ring->released < at_least)
		return;
	/* It could have filled up at any time until the space was released. */
	pmci_ring_release(&ring->buffer);
	(void)pmci_ring_refresh(&ring->buffer);
	if (data->head >= nearly_full && ring->nearly_full_at == 0 &&
	    ring->kind == PMCI_RING_CPU && pmci_wants_context(s))
		ring->nearly_full_at = nearly_full;
	if (data->head - ring->released + 2u * ring->next_size + LOST_BYTES >=
	    data->size) {
		ring->full_at = data->head;
		pmci_counts_overrun(s, ring);
	}
	ring->released = data->tail;
}

/*
 * The kernel's LOST record comes only when there is room again, by which time
 * other rings have delivered samples that the lost records bear on. So this
 * looks as soon as the merge reaches the point where room ran short.
 */
static int
check_sideband(struct pmc_sampler *s, struct pmci_sampler_ring *ring)
{
	if (ring->nearly_full_at == 0 ||
	    ring->buffer.data.tail < ring->nearly_full_at)
		return 0;
	ring->nearly_full_at = 0;
	return pmci_resync_check(s, ring, ring->next_time);
}

int
pmci_merge(struct pmc_sampler *s, uint64_t horizon)
{
	size_t n = 0;
	int rc = 0;

	for (size_t i = 0; i < s->nrings; i++) {
		struct pmci_sampler_ring *const ring = s->rings[i];

		if (pmci_ring_refresh(&ring->buffer) != 0 && peek(s, ring))
			ring_heap_push(s->heap, n++, ring);
	}
	while (n > 0 && s->heap[0]->next_time <= horizon) {
		struct pmci_sampler_ring *const ring = s->heap[0];

		if ((rc = take(s, ring)) < 0)
			break;
		release(s, ring, ring->buffer.data.size / RELEASE_STEPS);
		if ((rc = check_sideband(s, ring)) < 0)
			break;
		if (!peek(s, ring))
			s->heap[0] = s->heap[--n];
		ring_heap_replace_first(s->heap, n, s->heap[0]);
	}
	/* A child of fork() does not have the rings. */
	for (size_t i = 0; i < s->nrings && !pmci_fair_lock_forked(&s->lock);
	     i++)
		release(s, s->rings[i], 1);
	return rc;
}

/* The kernel tells of a loss only when it has something else to write. */
int
pmci_merge_losses(struct pmc_sampler *s, uint64_t now)
{
	for (size_t i = 0; i < s->nrings; i++) {
		struct pmci_sampler_ring *const ring = s->rings[i];

		if (ring->full_at != 0 &&
		    ring->full_at == ring->buffer.data.head &&
		    !s->kernel_counts_losses && !s->running)
			pmci_notice(s,
			    "a ring was full at the stop, and what it lost then is not counted: that needs Linux 6.0");
		if (deliver_losses(s, ring, now) < 0)
			return -1;
	}
	return 0;
}
