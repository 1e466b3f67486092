/*
 * contend HOLD_MS ROUNDS IDLERS: in each round, thread "holder" sleeps for
 * HOLD_MS with a mutex that thread "waiter" wants. The idlers wait throughout.
 * Prints the mutex's address and the two threads' ids; and for each wait, the
 * nanoseconds from asking for the mutex to having it.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int held[2], taken[2];
static long hold_ms, rounds;

static long long
now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void
pass(const int *to)
{
	if (write(to[1], "", 1) != 1)
		exit(1);
}

static void
await(const int *from)
{
	char byte;

	if (read(from[0], &byte, 1) != 1)
		exit(1);
}

static NOINLINE void
hold_the_mutex(void)
{
	pthread_mutex_lock(&mutex);
	pass(held);
	usleep((useconds_t)hold_ms * 1000);
	pthread_mutex_unlock(&mutex);
	await(taken);
}

static NOINLINE void
want_the_mutex(void)
{
	long long before;

	await(held);
	before = now_ns();
	pthread_mutex_lock(&mutex);
	printf("wait %lld\n", now_ns() - before);
	pthread_mutex_unlock(&mutex);
	pass(taken);
}

static void *
take_turns(void *name)
{
	const int holds = *(const char *)name == 'h';

	prctl(PR_SET_NAME, name);
	printf("%s %ld\n", (const char *)name, syscall(SYS_gettid));
	for (long i = 0; i < rounds; i++)
		if (holds)
			hold_the_mutex();
		else
			want_the_mutex();
	return NULL;
}

static void *
idle(void *unused)
{
	prctl(PR_SET_NAME, "idler");
	for (;;)
		pause();
	return unused;
}

int
main(int argc, char **argv)
{
	pthread_t holder, waiter, idler;

	if (argc != 4 || pipe(held) != 0 || pipe(taken) != 0)
		return 2;
	hold_ms = atol(argv[1]);
	rounds = atol(argv[2]);
	printf("mutex %p\n", (void *)&mutex);
	for (long i = atol(argv[3]); i > 0; i--)
		pthread_create(&idler, NULL, idle, NULL);
	pthread_create(&holder, NULL, take_turns, "holder");
	pthread_create(&waiter, NULL, take_turns, "waiter");
	pthread_join(holder, NULL);
	pthread_join(waiter, NULL);
	return 0;
}
