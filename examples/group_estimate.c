/*
 * Two groups take turns on two counters, and each count comes with its bounds.
 * With hardware events, leave the limit out: the PMU sets its own.
 */
#include <err.h>
#include <inttypes.h>
#include <libpmc/counters.h>
#include <stdio.h>
#include <sys/mman.h>

enum { EVENTS = 4, FAULTS = 50000 };

static const struct {
	const char *name;
	uint32_t flags;
} events[EVENTS] = {
	{ "page-faults", PMC_EVENT_MUX },
	{ "task-clock", PMC_EVENT_MEMBER },
	{ "minor-faults", PMC_EVENT_MUX },
	{ "major-faults", PMC_EVENT_MEMBER },
};

static void
check(int result)
{
	if (result < 0)
		errx(1, "%s; %s", pmc_last_error()->message,
		    pmc_last_error()->remedy);
}

static void
work(void)
{
	char *page = mmap(NULL, 1, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		err(1, "mmap");
	for (int i = 0; i < FAULTS; i++) {
		*page = 1;
		madvise(page, 1, MADV_DONTNEED);
	}
}

static void
show(const char *name, const struct pmc_reading *r)
{
	if (r->reason != NULL)
		printf("%s: %s\n", name, r->reason);
	else if (r->flags & PMC_READING_BOUNDED)
		printf("%s: about %" PRIu64 " (%" PRIu64 " to %" PRIu64
		       "), measured %.0f%%\n",
		    name, r->value, r->low, r->high, 100 * r->share);
	else
		printf("%s: %s%" PRIu64 "\n", name,
		    r->status == PMC_STATUS_SCALED ? "about " : "", r->value);
}

int
main(void)
{
	const struct pmc_counters_opts opts = {
		.size = sizeof(opts), .flags = PMC_COUNTERS_BOUNDS, .limit = 2
	};
	struct pmc_counters *set = pmc_counters_create(&opts);
	struct pmc_reading readings[EVENTS];

	check(set == NULL ? -1 : 0);
	for (int i = 0; i < EVENTS; i++) {
		const struct pmc_event_opts event = { .size = sizeof(event),
			.flags = events[i].flags };

		check(pmc_counters_add(set, events[i].name, &event));
	}
	check(pmc_counters_start(set));
	work();
	check(pmc_counters_stop(set));
	check(pmc_counters_read(set, readings, EVENTS, sizeof(*readings)));
	printf("the work took %d page faults\n", FAULTS);
	for (int i = 0; i < EVENTS; i++)
		show(events[i].name, &readings[i]);
	pmc_counters_release(set);
	return 0;
}
