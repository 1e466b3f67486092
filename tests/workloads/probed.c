/*
 * Calls counted() a known number of times.
 *
 * usage: probed [-w] [-t THREADS] [-c CHILDREN] CALLS
 *
 * Each worker makes CALLS calls. The workers are the main thread, THREADS more
 * and CHILDREN processes, each of which has that many threads too. All share a
 * CPU and yield it often, and each child leaves after a different time.
 *
 * Each call passes the USDT probe probed:call twice, probed:guarded once if it
 * is being watched, and closes the descriptor 1000 + (its number % 4).
 *
 *   -w  print "ready" and wait for the end of standard input before leaving
 */
#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#if __has_include(<sys/sdt.h>)
#define _SDT_HAS_SEMAPHORES 1
#include <sys/sdt.h>
#else
#define DTRACE_PROBE1(provider, name, value) (void)0
#endif

#define SEMAPHORE \
	__attribute__((used, section(".probes"))) volatile unsigned short
SEMAPHORE probed_call_semaphore, probed_guarded_semaphore;

long calls;

__attribute__((noinline)) void
counted(long n)
{
	DTRACE_PROBE1(probed, call, n);
	if (probed_guarded_semaphore)
		DTRACE_PROBE1(probed, guarded, n);
	close((int)(1000 + n % 4));
	DTRACE_PROBE1(probed, call, n);
}

static void *
work(void *stride)
{
	for (long n = 0; n < calls; n++) {
		counted(n);
		if (n % (long)stride == 0)
			sched_yield();
	}
	return NULL;
}

static void
work_in_threads(long threads, long stride)
{
	pthread_t ids[64];

	for (long i = 0; i < threads; i++)
		if (pthread_create(&ids[i], NULL, work, (void *)(stride + i)) !=
		    0)
			errx(1, "cannot start a thread");
	work((void *)stride);
	for (long i = 0; i < threads; i++)
		pthread_join(ids[i], NULL);
}

int
main(int argc, char **argv)
{
	long threads = 0, children = 0;
	bool waiting = false;
	cpu_set_t one = { 0 };

	for (int option; (option = getopt(argc, argv, "wt:c:")) != -1;) {
		waiting |= option == 'w';
		if (option == 't' || option == 'c')
			*(option == 't' ? &threads : &children) = atol(optarg);
	}
	if (optind + 1 != argc || threads > 64)
		errx(2, "usage: probed [-w] [-t THREADS] [-c CHILDREN] CALLS");
	calls = atol(argv[optind]);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	for (long i = 0; i < children; i++) {
		const pid_t child = fork();

		if (child < 0)
			err(1, "fork");
		if (child == 0) {
			work_in_threads(threads, 7 * (i + 1));
			return 0;
		}
	}
	work_in_threads(threads, 3);
	while (wait(NULL) > 0)
		continue;
	if (waiting) {
		puts("ready");
		fflush(stdout);
		while (getchar() != EOF)
			continue;
	}
	return 0;
}
