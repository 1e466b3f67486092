/*
 * The buffers that the kernel fills for an event: records in the data area,
 * and raw trace in the AUX area. Nothing else touches their heads and tails.
 * One consumer at a time.
 */
#ifndef PMCI_KERNEL_RING_H
#define PMCI_KERNEL_RING_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

/* No record is longer. */
#define PMCI_RECORD_MAX 65536u

/* Positions count bytes since the start, and never wrap. */
struct pmci_area {
	const uint8_t *base;
	uint64_t size; /* a power of two; 0 if not mapped */
	uint64_t head; /* written up to here, at the last refresh */
	uint64_t tail; /* consumed up to here */
};

/* A zeroed ring is unmapped. */
struct pmci_ring {
	struct perf_event_mmap_page *page;
	struct pmci_area data, aux;
	pid_t owner; /* fork() does not pass the mappings on */
};

/* A range of an area; the second piece is empty unless the range wraps. */
struct pmci_pieces {
	const uint8_t *data[2];
	uint64_t size[2];
};

/*
 * `bytes' is a power of two, and at least a page. Past the locked-memory limit
 * these fail with EPERM and PMC_CAUSE_LOCKED_MEMORY.
 */
int pmci_ring_map(struct pmci_ring *ring, int fd, uint64_t bytes);
/* With `overwrite', the tracer never waits for the consumer. */
int pmci_ring_map_aux(
    struct pmci_ring *ring, int fd, uint64_t bytes, bool overwrite);
void pmci_ring_unmap(struct pmci_ring *ring);

/* Looks for new records. Returns how many bytes are unconsumed. */
uint64_t pmci_ring_refresh(struct pmci_ring *ring);
/*
 * The next record's header: 1, or 0 if there is none. A damaged header gives
 * -1 with EBADMSG, and everything up to the head is then dropped.
 */
int pmci_ring_peek(struct pmci_ring *ring, struct perf_event_header *header);
/* Eight bytes of the next record; `offset' is a multiple of 8 within it. */
uint64_t pmci_ring_word(const struct pmci_ring *ring, size_t offset);
/* Gives consumed records' space back to the kernel. */
void pmci_ring_release(struct pmci_ring *ring);

struct pmci_pieces pmci_area_pieces(
    const struct pmci_area *area, uint64_t position, uint64_t size);
/* The range in one piece: in place, or in `joined' if it wraps. */
const void *pmci_area_join(const struct pmci_area *area, uint64_t position,
    uint64_t size, void *joined);

/* Consumes the record that was peeked at. It lasts until the release. */
static inline const void *
pmci_ring_take(struct pmci_ring *ring, size_t size, void *joined)
{
	ring->data.tail += size;
	return pmci_area_join(
	    &ring->data, ring->data.tail - size, size, joined);
}

typedef int pmci_ring_fn(void *arg, const struct perf_event_header *record);

/*
 * Refreshes, calls back for each record until a call returns -1, and releases.
 * A record longer than `joined_size' is damage.
 */
int pmci_ring_drain(struct pmci_ring *ring, void *joined, size_t joined_size,
    pmci_ring_fn *each, void *arg);

/* Looks for new trace. Returns the head. */
uint64_t pmci_ring_refresh_aux(struct pmci_ring *ring);
/* Gives the trace before `position' back to the tracer. */
void pmci_ring_release_aux(struct pmci_ring *ring, uint64_t position);

#endif
