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
pmci_event_fds_add(struct pmci_event_fds *fds, int fd)
{
	int *more;

	if (fds->fd < 0) {
		fds->fd = fd;
		return 0;
	}
	more = reallocarray(fds->more, fds->nmore + 1, sizeof(*more));
	if (more == NULL) {
		(void)close(fd);
		return pmci_no_memory();
	}
	more[fds->nmore++] = fd;
	fds->more = more;
	return 0;
}

void
pmci_event_fds_close(struct pmci_event_fds *fds)
{
	for (size_t i = pmci_event_fds_count(fds); i > 0; i--)
		(void)close(pmci_event_fds_at(fds, i - 1));
	free(fds->more);
	*fds = (struct pmci_event_fds) { .fd = -1, .last = fds->last };
}

int
pmci_event_fds_set_enabled(const struct pmci_event_fds *fds, bool on)
{
	int code = 0;

	for (size_t i = 0; i < pmci_event_fds_count(fds); i++)
		if (ioctl(pmci_event_fds_at(fds, i),
			on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE,
			0) < 0)
			code = errno;
	return code;
}

void
pmci_raw_count_join(
    struct pmci_raw_count *whole, const struct pmci_raw_count *copy)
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
	struct pmci_raw_count whole = { words[0], words[1], words[2] };

	pmci_raw_count_join(
	    &whole, &(struct pmci_raw_count) { copy[0], copy[1], copy[2] });
	if (count == PMCI_HEADER_WORDS)
		words[0] = whole.raw;
	words[1] = whole.enabled;
	words[2] = whole.running;
	for (size_t i = PMCI_HEADER_WORDS; i < count; i++)
		words[i] += copy[i];
}

long
pmci_event_fds_read_words(
    const struct pmci_event_fds *fds, uint64_t *words, size_t count)
{
	const long size = (long)(count * sizeof(*words));
	long got = read_copy(fds->fd, words, count);

	for (size_t i = 0; got == size && i < fds->nmore; i++) {
		uint64_t copy[PMCI_HEADER_WORDS + PMCI_GROUP_SIZE_MAX];

		got = read_copy(fds->more[i], copy, count);
		if (got == size)
			join_words(words, copy, count);
	}
	return got;
}

bool
pmci_event_fds_read(struct pmci_event_fds *fds)
{
	uint64_t words[PMCI_HEADER_WORDS];

	if (fds->fd < 0 ||
	    pmci_event_fds_read_words(fds, words, PMCI_HEADER_WORDS) !=
		sizeof(words))
		return false;
	fds->last = (struct pmci_raw_count) { words[0], words[1], words[2] };
	return true;
}
