/*
 * Takes a known number of page faults, beside the few of its own start-up.
 *
 * usage: faults [-rw] [-t THREADS] [-c CHILDREN] [-n ROUNDS] [-i IDLE]
 *               [-s SLEEPS] PAGES
 *
 * Each worker touches PAGES fresh pages and then sleeps SLEEPS times. The
 * workers are THREADS threads and CHILDREN processes, made anew in each of
 * ROUNDS rounds; with neither, the main thread is the only worker.
 *
 *   -r  read the pages rather than write them
 *   -i  also keep IDLE threads that do nothing
 *   -w  once the first round's workers exist, print "ready" and wait for a
 *       byte or the end of standard input
 */
#include <err.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static long pages, sleeps;
static bool reading;
/* Workers wait until its writing end is closed. */
static int gate[2] = { -1, -1 };

__attribute__((noinline)) static void
touch_pages(void)
{
	const size_t page = (size_t)getpagesize(), size = (size_t)pages * page;
	volatile char *memory;

	if (pages == 0)
		return;
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (memory == MAP_FAILED)
		err(1, "mmap");
	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t at = 0; at < size; at += page) {
		if (reading)
			(void)memory[at];
		else
			memory[at] = 1;
	}
	munmap((void *)memory, size);
}

static void *
work(void *unused)
{
	char byte;

	if (gate[0] >= 0 && read(gate[0], &byte, 1) < 0)
		err(1, "read");
	touch_pages();
	for (long i = 0; i < sleeps; i++)
		usleep(200);
	return NULL;
}

static void *
idle(void *unused)
{
	for (;;)
		pause();
	return NULL;
}

static pthread_t
start_thread(void *(*run)(void *))
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 256 * 1024);
	if (pthread_create(&thread, &attr, run, NULL) != 0)
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attr);
	return thread;
}

static void
start_child(void)
{
	const pid_t child = fork();

	if (child < 0)
		err(1, "fork");
	if (child == 0) {
		close(gate[1]);
		work(NULL);
		_exit(0);
	}
}

static void
open_gate(void)
{
	char byte;

	if (gate[1] < 0)
		return;
	if (write(STDOUT_FILENO, "ready\n", 6) < 0 ||
	    read(STDIN_FILENO, &byte, 1) < 0)
		err(1, "cannot wait");
	close(gate[1]);
	gate[1] = -1;
}

static void
run_round(long nthreads, long nchildren)
{
	pthread_t *threads = calloc((size_t)nthreads + 1, sizeof(*threads));

	for (long i = 0; i < nchildren; i++)
		start_child();
	for (long i = 0; i < nthreads; i++)
		threads[i] = start_thread(work);
	open_gate();
	if (nthreads + nchildren == 0)
		work(NULL);
	for (long i = 0; i < nthreads; i++)
		pthread_join(threads[i], NULL);
	for (long i = 0; i < nchildren; i++)
		wait(NULL);
	free(threads);
}

static long
number(const char *text)
{
	return strtol(text, NULL, 10);
}

int
main(int argc, char **argv)
{
	long threads = 0, children = 0, rounds = 1, idlers = 0;

	for (int option; (option = getopt(argc, argv, "c:i:n:rs:t:w")) != -1;) {
		if (option == 'c')
			children = number(optarg);
		else if (option == 'i')
			idlers = number(optarg);
		else if (option == 'n')
			rounds = number(optarg);
		else if (option == 'r')
			reading = true;
		else if (option == 's')
			sleeps = number(optarg);
		else if (option == 't')
			threads = number(optarg);
		else if (option != 'w' || pipe(gate) != 0)
			return 2;
	}
	if (optind != argc - 1)
		errx(2, "give the number of pages");
	pages = number(argv[optind]);
	for (long i = 0; i < idlers; i++)
		start_thread(idle);
	for (long i = 0; i < rounds; i++)
		run_round(threads, children);
	return 0;
}
