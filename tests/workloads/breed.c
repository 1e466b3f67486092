/*
 * Never stops making threads or processes, until a byte comes on standard
 * input. From then on each worker writes to one variable, once.
 *
 * usage: breed threads|processes|relay BREEDERS IDLE
 *
 * In a relay, each thread makes the next and ends. The program prints the
 * variable as a watchpoint once it is under way, and at the end how many
 * writes there were.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIVE_MAX = 60, WRITES = 100 };

static struct shared {
	atomic_int counting, writes, alive, born;
} * shared;
static volatile long watched;
static char mode;

static void
start(void *(*run)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 * 1024);
	pthread_attr_setdetachstate(&attr, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attr, run, NULL) != 0)
		abort();
	pthread_attr_destroy(&attr);
}

static void
write_once(void)
{
	if (shared->counting) {
		watched = 1;
		shared->writes++;
	}
	shared->born++;
}

/* One in eight stays until the byte comes, as long as there is room. */
static void *
work(void *unused)
{
	const int stays =
	    shared->born % 8 == 0 && shared->alive < ALIVE_MAX - 10;

	while (stays && !shared->counting)
		usleep(2000);
	write_once();
	shared->alive--;
	return NULL;
}

static void *
relay(void *unused)
{
	usleep(300);
	write_once();
	if (shared->writes < WRITES)
		start(relay);
	else
		shared->alive--;
	return NULL;
}

static void *
breed(void *unused)
{
	while (shared->writes < WRITES) {
		if (shared->alive >= ALIVE_MAX) {
			usleep(100);
			continue;
		}
		shared->alive++;
		if (mode == 't') {
			start(work);
		} else if (fork() == 0) {
			work(NULL);
			_exit(0);
		}
	}
	shared->alive--;
	return NULL;
}

static void *
idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

int
main(int argc, char **argv)
{
	char byte;

	if (argc != 4)
		return 2;
	mode = argv[1][0];
	signal(SIGCHLD, SIG_IGN);
	shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE,
	    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	for (long i = strtol(argv[3], NULL, 10); i > 0; i--)
		start(idle);
	for (long i = strtol(argv[2], NULL, 10); i > 0; i--) {
		shared->alive++;
		start(mode == 'r' ? relay : breed);
	}
	while (shared->born == 0)
		usleep(100);
	dprintf(STDOUT_FILENO, "mem:%p/8:w:u", (void *)&watched);
	if (read(STDIN_FILENO, &byte, 1) != 1)
		return 1;
	shared->counting = 1;
	while (shared->alive > 0)
		usleep(1000);
	dprintf(STDOUT_FILENO, "%d\n", shared->writes);
	return 0;
}
