#include "pmc/counter/event_fds.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/error.h"

#define PATIENCE_NS (10 * NS_PER_SECOND)

enum { QUICK_TRIES = 16 };

int
pmci_cell_add(struct pmci_cell *cell, int fd)
{
	int *more;

	if (cell->fd < 0) {
		cell->fd = fd;
		return 0;
	}
	more = reallocarray(cell->more, cell->nmore + 1, sizeof(*more));
	if (more == NULL) {
		(void)close(fd);
		return pmci_no_memory();
	}
	more[cell->nmore++] = fd;
	cell->more = more;
	return 0;
}

void
pmci_cell_close(struct pmci_cell *cell)
{
	for (size_t i = pmci_cell_copies(cell); i > 0; i--)
		(void)close(pmci_cell_fd(cell, i - 1));
	free(cell->more);
	*cell = (struct pmci_cell) { .fd = -1, .last = cell->last };
}

int
pmci_cell_switch(const struct pmci_cell *cell, bool on)
{
	int code = 0;

	for (size_t i = 0; i < pmci_cell_copies(cell); i++)
		if (ioctl(pmci_cell_fd(cell, i),
			on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			0) < 0)
			code = errno;
	return code;
}

void
pmci_tally_join(struct pmci_tally *whole, const struct pmci_tally *copy)
{
	whole->raw += copy->raw;
	whole->running += copy->running;
	whole->enabled = whole->running;
}

/* A group cannot be read while a thread that inherited it is half gone. */
static long
read_again(int fd, uint64_t *words, size_t count)
{
	const uint64_t began = monotonic_ns();
	long got = -1;

	for (int tries = 0; got < 0 && (errno == ECHILD || errno == EINTR) &&
	     monotonic_ns() - began < PATIENCE_NS;
	     tries++) {
		if (tries >= QUICK_TRIES)
			(void)syscall(SYS_nanosleep,
			    &(struct timespec) { .tv_nsec = 20000 }, NULL);
		got = pmci_read_words(fd, words, count);
	}
	return got;
}

static long
read_copy(int fd, uint64_t *words, size_t count)
{
	const long got = pmci_read_words(fd, words, count);

	return got < 0 ? read_again(fd, words, count) : got;
}

static void
join_words(uint64_t *words, const uint64_t *copy, size_t count)
{
	struct pmci_tally whole = { words[0], words[1], words[2] };

	pmci_tally_join(
	    &whole, &(struct pmci_tally) { copy[0], copy[1], copy[2] });
	if (count == PMCI_HEADER_WORDS)
		words[0] = whole.raw;
	words[1] = whole.enabled;
	words[2] = whole.running;
	for (size_t i = PMCI_HEADER_WORDS; i < count; i++)
		words[i] += copy[i];
}

long
pmci_cell_words(const struct pmci_cell *cell, uint64_t *words, size_t count)
{
	const long size = (long)(count * sizeof(*words));
	long got = read_copy(cell->fd, words, count);

	for (size_t i = 0; got == size && i < cell->nmore; i++) {
		uint64_t copy[PMCI_HEADER_WORDS + PMCI_LANES_MAX];

		got = read_copy(cell->more[i], copy, count);
		if (got == size)
			join_words(words, copy, count);
	}
	return got;
}

bool
pmci_cell_read(struct pmci_cell *cell)
{
	uint64_t words[PMCI_HEADER_WORDS];

	if (cell->fd < 0 ||
	    pmci_cell_words(cell, words, PMCI_HEADER_WORDS) != sizeof(words))
		return false;
	cell->last = (struct pmci_tally) { words[0], words[1], words[2] };
	return true;
}
