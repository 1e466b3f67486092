#include "pmc/counter/event_fds.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "pmc/kernel/group.h"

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
		if (pmci_group_set_enabled(
			pmci_event_fds_at(fds, i), on, false) < 0)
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
	long got = pmci_group_read(fds->fd, words, count);

	for (size_t i = 0; got == size && i < fds->nmore; i++) {
		uint64_t copy[PMCI_HEADER_WORDS + PMCI_GROUP_SIZE_MAX];

		got = pmci_group_read(fds->more[i], copy, count);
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
