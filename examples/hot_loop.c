/*
 * A program that finds its own hot loop, as a JIT would: a library thread
 * delivers samples, and the callback counts them by function.
 *
 *	cc -O2 hot_loop.c $(pkg-config --cflags --libs libpmc)
 */
#include <libpmc/sampler.h>
#include <stdatomic.h>
#include <stdio.h>

enum { WANTED_SAMPLES = 300, CODE_BYTES = 256 };

/* A JIT knows where its code is. Here alignment stands in for that. */
#define LOOP __attribute__((noinline, aligned(CODE_BYTES)))

static volatile uint64_t result;

static LOOP void
sum_squares(void)
{
	for (uint64_t i = 0; i < 10000; i++)
		result += i * i;
}

static LOOP void
walk_collatz(void)
{
	for (uint64_t start = 1; start < 3000; start++)
		for (uint64_t n = start; n != 1; result++)
			n = n % 2 == 0 ? n / 2 : 3 * n + 1;
}

static struct loop {
	const char *name;
	void (*run)(void);
	unsigned samples;
} loops[] = { { "sum_squares", sum_squares, 0 },
	{ "walk_collatz", walk_collatz, 0 } };

enum { LOOPS = sizeof(loops) / sizeof(loops[0]) };

static atomic_uint samples;

static int
count(void *unused, const struct pmc_record *record)
{
	(void)unused;
	if (record->type != PMC_RECORD_SAMPLE)
		return 0;
	for (struct loop *loop = loops; loop < loops + LOOPS; loop++)
		if (record->u.sample.chain[0] - (uintptr_t)loop->run <
		    CODE_BYTES)
			loop->samples++;
	samples++;
	return 0;
}

int
main(void)
{
	const struct pmc_sampler_opts opts = { .size = sizeof(opts),
		.flags = PMC_SAMPLER_THREAD,
		.deliver = count };
	struct pmc_sampler *const sampler = pmc_sampler_create(&opts);

	if (sampler == NULL ||
	    pmc_sampler_add(sampler, "cpu-clock:u", NULL) < 0 ||
	    pmc_sampler_start(sampler) < 0) {
		(void)fprintf(stderr, "hot_loop: %s\n%s\n",
		    pmc_last_error()->message, pmc_last_error()->remedy);
		pmc_sampler_release(sampler);
		return 1;
	}
	for (size_t i = 0; samples < WANTED_SAMPLES; i++)
		loops[i % LOOPS].run();
	/* After this the callback is not running, so its counts can be read. */
	pmc_sampler_release(sampler);

	for (const struct loop *loop = loops; loop < loops + LOOPS; loop++)
		printf("%5.1f%% %s\n", 100.0 * loop->samples / samples,
		    loop->name);
	return 0;
}
