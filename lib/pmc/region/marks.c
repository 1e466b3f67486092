#include "pmc/region/marks.h"

#include <inttypes.h>
#include <libpmc/record.h>
#include <libpmc/region.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/macros.h"
#include "base/region_rings.h"

enum begin_outcome { BEGIN_WRITTEN, BEGIN_LOST, BEGIN_WHILE_PAUSED };

struct pmci_mark_writer {
	struct region_ring *ring; /* NULL if none could be had */
	char *bytes;
	pid_t pid;
	size_t reserved; /* for the ends of the open visits */
	uint8_t begins[PMC_REGION_DEPTH_MAX]; /* enum begin_outcome, by depth */
};

/* Set once. A child that can no longer open the path still counts its losses.
 */
static struct region_rings *header;
static char path[64];
static struct stat memfd;

/* The recorder may be gone and its pid reused, so look before opening. */
static int
open_memfd(struct stat *st)
{
	int fd;

	if (stat(path, st) != 0 || !S_ISREG(st->st_mode) || st->st_nlink != 0 ||
	    (fd = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)) < 0)
		return -1;
	if (fstat(fd, st) == 0 && st->st_size >= REGION_HEADER_BYTES &&
	    (fcntl(fd, F_GET_SEALS) & REGION_RINGS_SEALS) == REGION_RINGS_SEALS)
		return fd;
	(void)close(fd);
	return -1;
}

static void *
map_and_close(int fd, size_t size, off_t offset)
{
	void *const at =
	    mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset);

	(void)close(fd);
	return at != MAP_FAILED ? at : NULL;
}

static void
find_recorder(void)
{
	const char *text = secure_getenv(REGION_RINGS_VARIABLE);
	struct region_rings *found;
	uint64_t numbers[3];
	int fd;

	if (text == NULL)
		return;
	for (size_t i = 0; i < nitems(numbers); i++) {
		char *end;

		numbers[i] = strtoull(text, &end, 10);
		text = end + (*end == ':');
	}
	(void)snprintf(path, sizeof(path), "/proc/%" PRIu64 "/fd/%" PRIu64,
	    numbers[0], numbers[1]);
	if ((fd = open_memfd(&memfd)) < 0 ||
	    (found = map_and_close(fd, REGION_HEADER_BYTES, 0)) == NULL)
		return;
	if (found->magic == REGION_RINGS_MAGIC && found->cookie == numbers[2])
		header = found;
	else
		(void)munmap(found, REGION_HEADER_BYTES);
}

static char *
map_ring(uint32_t index)
{
	struct stat st;
	const int fd = open_memfd(&st);

	if (fd < 0)
		return NULL;
	if (st.st_dev == memfd.st_dev && st.st_ino == memfd.st_ino &&
	    st.st_size >= region_ring_offset(index + 1))
		return map_and_close(
		    fd, REGION_RING_BYTES, region_ring_offset(index));
	(void)close(fd);
	return NULL;
}

static void
claim_ring(struct pmci_mark_writer *w)
{
	const uint64_t self = (uint64_t)w->pid << 32 | (uint32_t)gettid();

	for (uint32_t i = 0; i < min_u64(header->count, REGION_RINGS_MAX);
	     i++) {
		struct region_ring *const ring = &header->rings[i];
		uint32_t used = header->used;
		uint64_t nobody = 0;

		if (!atomic_compare_exchange_strong(
			&ring->owner, &nobody, self))
			continue;
		while (used <= i &&
		    !atomic_compare_exchange_weak(&header->used, &used, i + 1))
			continue;
		if ((w->bytes = map_ring(i)) != NULL)
			w->ring = ring;
		else
			ring->closed = 1;
		return;
	}
}

struct pmci_mark_writer *
pmci_marks_open(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct pmci_mark_writer *w;
	struct stat st;

	pthread_once(&once, find_recorder);
	if (header == NULL || (w = calloc(1, sizeof(*w))) == NULL)
		return NULL;
	w->pid = getpid();
	/* In another namespace, our ids would name other threads. */
	if (stat("/proc/self/ns/pid", &st) != 0 ||
	    st.st_ino == header->pid_namespace)
		claim_ring(w);
	return w;
}

static uint64_t
copy_in(const struct pmci_mark_writer *w, uint64_t head, const void *data,
    size_t size)
{
	const size_t at = head % REGION_RING_BYTES;
	const size_t first = min_u64(size, REGION_RING_BYTES - at);

	memcpy(w->bytes + at, data, first);
	memcpy(w->bytes, (const char *)data + first, size - first);
	return head + size;
}

static void
write_mark(
    const struct pmci_mark_writer *w, struct region_mark mark, const char *name)
{
	uint64_t head =
	    atomic_load_explicit(&w->ring->head, memory_order_relaxed);

	head = copy_in(w, head, &mark, sizeof(mark));
	head = copy_in(w, head, name, mark.name_length);
	/* Release: the mark is whole before the recorder sees it. */
	atomic_store_explicit(&w->ring->head, head, memory_order_release);
}

void
pmci_marks_begin(
    struct pmci_mark_writer *w, const struct pmci_region_node *node)
{
	const struct region_mark mark = { node->entered_at, 0,
		(uint32_t)strlen(node->name) };
	const size_t size = sizeof(mark) + mark.name_length;

	if (!header->enabled) {
		w->begins[node->depth] = BEGIN_WHILE_PAUSED;
	} else if (w->ring == NULL ||
	    w->ring->head - w->ring->tail + w->reserved + 2 * size >
		REGION_RING_BYTES) {
		w->begins[node->depth] = BEGIN_LOST;
		header->lost++;
	} else {
		w->begins[node->depth] = BEGIN_WRITTEN;
		w->reserved += size;
		write_mark(w, mark, node->name);
	}
}

void
pmci_marks_end(struct pmci_mark_writer *w, const struct pmci_region_node *node,
    uint64_t time_ns)
{
	const struct region_mark mark = { time_ns, PMC_REGION_RECORD_END,
		(uint32_t)strlen(node->name) };

	if (w->begins[node->depth] == BEGIN_WRITTEN) {
		w->reserved -= sizeof(mark) + mark.name_length;
		write_mark(w, mark, node->name);
	} else if (w->begins[node->depth] == BEGIN_WHILE_PAUSED &&
	    header->enabled) {
		header->lost++;
	}
}

void
pmci_marks_close(struct pmci_mark_writer *w)
{
	if (w != NULL && w->ring != NULL) {
		(void)munmap(w->bytes, REGION_RING_BYTES);
		if (w->pid == getpid())
			w->ring->closed = 1;
	}
	free(w);
}
