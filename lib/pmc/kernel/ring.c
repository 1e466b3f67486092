#include "pmc/kernel/ring.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/macros.h"

static size_t
page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static int
explain_refusal(const char *what, uint64_t bytes)
{
	const int code = errno;

	if (code == EPERM) {
		pmci_fail(code, PMC_CAUSE_LOCKED_MEMORY,
		    "%s of %" PRIu64 " KiB exceeds the locked-memory limit",
		    what, bytes / 1024);
		return pmci_remedy("raise it with `ulimit -l', or raise "
				   "kernel.perf_event_mlock_kb");
	}
	if (code == ENOMEM) {
		pmci_fail(code, PMC_CAUSE_MEMORY,
		    "no memory for %s of %" PRIu64 " KiB", what, bytes / 1024);
		return pmci_remedy("ask for a smaller one");
	}
	return pmci_fail(code, PMC_CAUSE_UNSUPPORTED,
	    "cannot map %s of %" PRIu64 " KiB: %s", what, bytes / 1024,
	    strerror(code));
}

int
pmci_ring_map(struct pmci_ring *ring, int fd, uint64_t bytes)
{
	uint8_t *memory = mmap(NULL, page_size() + bytes,
	    PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return explain_refusal("a ring", bytes);
	*ring = (struct pmci_ring) { .page = (void *)memory,
		.data = { .base = memory + page_size(), .size = bytes },
		.owner = getpid() };
	return 0;
}

int
pmci_ring_map_aux(
    struct pmci_ring *ring, int fd, uint64_t bytes, bool overwrite)
{
	const uint64_t offset = page_size() + ring->data.size;
	void *memory;

	ring->page->aux_offset = offset;
	ring->page->aux_size = bytes;
	/* A read-only mapping is how the kernel is told to overwrite. */
	memory = mmap(NULL, bytes, PROT_READ | (overwrite ? 0 : PROT_WRITE),
	    MAP_SHARED, fd, (off_t)offset);
	if (memory == MAP_FAILED)
		return explain_refusal("a trace buffer", bytes);
	ring->aux = (struct pmci_area) { .base = memory, .size = bytes };
	return 0;
}

void
pmci_ring_unmap(struct pmci_ring *ring)
{
	if (ring->page != NULL && ring->owner == getpid()) {
		if (ring->aux.size != 0)
			(void)munmap((void *)ring->aux.base, ring->aux.size);
		(void)munmap(ring->page, page_size() + ring->data.size);
	}
	*ring = (struct pmci_ring) { 0 };
}

uint64_t
pmci_ring_refresh(struct pmci_ring *ring)
{
	/* Acquire: every record before the head is fully written. */
	ring->data.head =
	    __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	return ring->data.head - ring->data.tail;
}

/* Records are aligned to eight bytes, so a word never wraps. */
uint64_t
pmci_ring_word(const struct pmci_ring *ring, size_t offset)
{
	const struct pmci_area *area = &ring->data;
	uint64_t word;

	memcpy(&word, area->base + ((area->tail + offset) & (area->size - 1)),
	    sizeof(word));
	return word;
}

static int
drop_damaged(struct pmci_ring *ring, unsigned size)
{
	ring->data.tail = ring->data.head;
	return pmci_fail(EBADMSG, PMC_CAUSE_FORMAT,
	    "the kernel's ring holds a record of impossible size %u", size);
}

int
pmci_ring_peek(struct pmci_ring *ring, struct perf_event_header *header)
{
	const uint64_t unread = ring->data.head - ring->data.tail;
	uint64_t word;

	if (unread == 0)
		return 0;
	word = pmci_ring_word(ring, 0);
	memcpy(header, &word, sizeof(*header));
	if (header->size < sizeof(*header) || header->size % 8 != 0 ||
	    header->size > unread || unread > ring->data.size)
		return drop_damaged(ring, header->size);
	return 1;
}

void
pmci_ring_release(struct pmci_ring *ring)
{
	/* Release: our reads finish before the kernel reuses the space. */
	__atomic_store_n(
	    &ring->page->data_tail, ring->data.tail, __ATOMIC_RELEASE);
}

struct pmci_pieces
pmci_area_pieces(const struct pmci_area *area, uint64_t position, uint64_t size)
{
	const uint64_t at = position & (area->size - 1);
	const uint64_t first = min_u64(size, area->size - at);

	return (struct pmci_pieces) { { area->base + at, area->base },
		{ first, size - first } };
}

const void *
pmci_area_join(const struct pmci_area *area, uint64_t position, uint64_t size,
    void *joined)
{
	const struct pmci_pieces pieces =
	    pmci_area_pieces(area, position, size);

	if (pieces.size[1] == 0)
		return pieces.data[0];
	memcpy(joined, pieces.data[0], pieces.size[0]);
	memcpy(
	    (uint8_t *)joined + pieces.size[0], pieces.data[1], pieces.size[1]);
	return joined;
}

int
pmci_ring_drain(struct pmci_ring *ring, void *joined, size_t joined_size,
    pmci_ring_fn *each, void *arg)
{
	struct perf_event_header header;
	int rc;

	(void)pmci_ring_refresh(ring);
	while ((rc = pmci_ring_peek(ring, &header)) > 0) {
		rc = header.size > joined_size ?
		    drop_damaged(ring, header.size) :
		    each(arg, pmci_ring_take(ring, header.size, joined));
		if (rc < 0)
			break;
	}
	pmci_ring_release(ring);
	return rc;
}

uint64_t
pmci_ring_refresh_aux(struct pmci_ring *ring)
{
	/* Acquire: the trace before the head has reached memory. */
	ring->aux.head =
	    __atomic_load_n(&ring->page->aux_head, __ATOMIC_ACQUIRE);
	return ring->aux.head;
}

void
pmci_ring_release_aux(struct pmci_ring *ring, uint64_t position)
{
	ring->aux.tail = position;
	/* Release: our reads finish before the tracer reuses the space. */
	__atomic_store_n(&ring->page->aux_tail, position, __ATOMIC_RELEASE);
}
