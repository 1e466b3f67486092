/*
 * Prints how many samples a sampler delivers in a second of CPU time. The
 * kernel fills the rings with real samples and their callchains, one for each
 * page fault; only the polls that empty them are timed.
 */
#include <libpmc/sampler.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

enum { PAGES = 1000, ROUNDS = 200 };

static int
count(void *samples, const struct pmc_record *record)
{
	*(uint64_t *)samples += record->type == PMC_RECORD_SAMPLE;
	return 0;
}

int
main(void)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	uint64_t samples = 0, spent_ns = 0;
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.flags = PMC_SAMPLER_CONTEXT,
		.deliver = count,
		.arg = &samples };
	const struct pmc_event_opts each = {
		.size = sizeof(each), .flags = PMC_EVENT_CALLCHAIN, .period = 1
	};
	struct pmc_sampler *const sampler = pmc_sampler_create(&opts);
	char *const memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || sampler == NULL ||
	    pmc_sampler_add(sampler, "page-faults:u", &each) < 0 ||
	    pmc_sampler_start(sampler) < 0) {
		(void)fprintf(stderr, "%s\n", pmc_last_error()->message);
		return 1;
	}
	(void)madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	for (int round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; i < PAGES; i++)
			memory[i * page] = 1;
		(void)madvise(memory, PAGES * page, MADV_DONTNEED);
		spent_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (pmc_sampler_poll(sampler, 0) < 0)
			return 1;
		spent_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	}
	pmc_sampler_release(sampler);
	printf("%.0f\n", (double)samples * 1e9 / (double)spent_ns);
	return 0;
}
