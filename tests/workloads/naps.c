/*
 * naps
 *
 * Sleeps ten times for 30 ms in nap_long() and for 10 ms in nap_short(), then
 * prints the nanoseconds that each really took.
 */
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static int64_t
now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_MONOTONIC, &t);
	return t.tv_sec * INT64_C(1000000000) + t.tv_nsec;
}

__attribute__((noinline)) static int64_t
nap_long(void)
{
	const int64_t begun = now();

	usleep(30000);
	return now() - begun;
}

__attribute__((noinline)) static int64_t
nap_short(void)
{
	const int64_t begun = now();

	usleep(10000);
	return now() - begun;
}

int
main(void)
{
	int64_t longer = 0, shorter = 0;

	for (int i = 0; i < 10; i++) {
		longer += nap_long();
		shorter += nap_short();
	}
	printf("%" PRId64 " %" PRId64 "\n", longer, shorter);
	return 0;
}
