/*
 * usage: time_taken FILE MILLISECONDS
 * Reads the clock in a loop until the loop itself has run for that long. Any
 * pause between two readings is time that was taken from it. Writes the sum of
 * all pauses, then of the brief ones, as shares of the loop's own time.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"

/* An interrupt is brief; another task's time slice is not. */
enum { PAUSE_NS = 500, BRIEF_NS = 200000 };
/* So that perf, at its default, has a whole copy to make too. */
enum { STACK_BYTES = 8192 };

int
main(int argc, char **argv)
{
	volatile char stack[STACK_BYTES];
	uint64_t own = 0, taken = 0, brief = 0, wanted;
	FILE *out;

	if (argc != 3)
		errx(64, "usage: time_taken FILE MILLISECONDS");
	wanted = strtoull(argv[2], NULL, 10) * NS_PER_MS;
	for (size_t i = 0; i < sizeof(stack); i++)
		stack[i] = 0;
	for (uint64_t last = monotonic_ns(); own <= wanted;) {
		const uint64_t step = monotonic_ns() - last;

		last += step;
		if (step < PAUSE_NS) {
			own += step;
			continue;
		}
		taken += step;
		brief += step < BRIEF_NS ? step : 0;
		if (own == 0 && taken > NS_PER_SECOND)
			errx(1, "the clock is too slow to read");
	}
	out = fopen(argv[1], "w");
	if (out == NULL)
		err(1, "%s", argv[1]);
	(void)fprintf(out, "%f %f\n", (double)taken / (double)own,
	    (double)brief / (double)own);
	return fclose(out) == 0 ? 0 : 1;
}
