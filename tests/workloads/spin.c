/*
 * spin [MILLISECONDS [THREADS]]
 *
 * Each thread burns that much CPU time (default 400), three quarters of it in
 * spin_heavy() and a quarter in spin_light(). The call paths are
 * main;spin_run;spin_heavy and main;spin_run;spin_light; further threads start
 * in spin_thread() instead of main().
 */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif

enum { MAX_THREADS = 256, MIN_TURNS = 20000, MAX_TURNS = 200000 };

/* A store to the stack gives these leaves a frame under every compiler. */
#define BURN(turns)                                    \
	do {                                           \
		volatile uint64_t state = (turns);     \
		uint64_t x = state;                    \
		for (uint64_t i = (turns); i > 0; i--) \
			x = x * x + i;                 \
		state = x;                             \
	} while (0)

KEPT void
spin_heavy(uint64_t turns)
{
	BURN(3 * turns);
}

KEPT void
spin_light(uint64_t turns)
{
	BURN(turns);
}

static double
cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

KEPT void
spin_run(double milliseconds)
{
	unsigned seed = 1;

	/* Rounds vary in length, so that no sampling period keeps in step. */
	for (const double end = cpu_ms() + milliseconds; cpu_ms() < end;) {
		const uint64_t turns =
		    MIN_TURNS + rand_r(&seed) % (MAX_TURNS - MIN_TURNS);

		spin_heavy(turns);
		spin_light(turns);
	}
}

KEPT void *
spin_thread(void *milliseconds)
{
	spin_run(*(double *)milliseconds);
	return NULL;
}

int
main(int argc, char **argv)
{
	double milliseconds = argc > 1 ? atof(argv[1]) : 400;
	const int threads = argc > 2 ? atoi(argv[2]) : 1;
	pthread_t others[MAX_THREADS];

	if (threads < 1 || threads > MAX_THREADS)
		return 2;
	for (int i = 1; i < threads; i++)
		if (pthread_create(
			&others[i], NULL, spin_thread, &milliseconds) != 0)
			return 1;
	spin_run(milliseconds);
	for (int i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
	return 0;
}
