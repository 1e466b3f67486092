/* Stands for "./app" in the examples of pmc --help: it works, and waits. */
#include <stdint.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 3, ROUND_CLOCKS = CLOCKS_PER_SEC / 200 };

__attribute__((noinline)) void
work(void)
{
	const clock_t end = clock() + ROUND_CLOCKS;

	while (clock() < end)
		for (volatile uint32_t i = 0; i < 100000; i++)
			continue;
}

int
main(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		work();
		(void)usleep(2000);
	}
	return 0;
}
