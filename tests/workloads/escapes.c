/*
 * escapes ROUTE MILLISECONDS
 *
 * Burns that much CPU time by a route that a measurement might not follow.
 *
 *   threads   in threads of 0.5 ms each
 *   prctl     after PR_TASK_PERF_EVENTS_DISABLE
 *   undumped  after PR_SET_DUMPABLE has made the process private
 *   io_uring  in the kernel's I/O workers; exits with 77 if there are none
 *   orphan    in a grandchild that is orphaned, and ends before this process
 *   daemon    in a child, once this process has ended
 */
#include <err.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double
used_ms(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void
burn(double milliseconds)
{
	const double end = used_ms(CLOCK_THREAD_CPUTIME_ID) + milliseconds;

	while (used_ms(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

static void *
short_thread(void *unused)
{
	burn(0.5);
	return unused;
}

static void
in_threads(double milliseconds)
{
	pthread_t thread;

	while (used_ms(CLOCK_PROCESS_CPUTIME_ID) < milliseconds)
		if (pthread_create(&thread, NULL, short_thread, NULL) != 0 ||
		    pthread_join(thread, NULL) != 0)
			errx(1, "cannot run a thread");
}

/* A ring of one entry, whose index array is 0 from the start. */
static void
in_io_workers(double milliseconds)
{
	static char buffer[1 << 20];
	struct io_uring_params p = { 0 };
	const int ring = (int)syscall(SYS_io_uring_setup, 1, &p);
	const int source = open("/dev/urandom", O_RDONLY);
	char *queues = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED,
	    ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *entry = mmap(NULL, sizeof(*entry),
	    PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);

	if (queues == MAP_FAILED || entry == MAP_FAILED)
		exit(77);
	while (used_ms(CLOCK_PROCESS_CPUTIME_ID) < milliseconds) {
		*entry = (struct io_uring_sqe) { .opcode = IORING_OP_READ,
			.flags = IOSQE_ASYNC,
			.fd = source,
			.addr = (unsigned long)buffer,
			.len = sizeof(buffer) };
		++*(_Atomic unsigned *)(queues + p.sq_off.tail);
		if (syscall(SYS_io_uring_enter, ring, 1, 1,
			IORING_ENTER_GETEVENTS, NULL, 0) < 0)
			err(1, "io_uring_enter");
		++*(_Atomic unsigned *)(queues + p.cq_off.head);
	}
}

static void
wait_for_writers(const int ends[2])
{
	char byte;

	close(ends[1]);
	if (read(ends[0], &byte, 1) != 0)
		err(1, "read");
}

int
main(int argc, char **argv)
{
	const char *route = argc == 3 ? argv[1] : "";
	const double milliseconds = argc == 3 ? atof(argv[2]) : 0;
	int ends[2];

	if (pipe(ends) != 0)
		err(1, "pipe");
	if (strcmp(route, "threads") == 0) {
		in_threads(milliseconds);
	} else if (strcmp(route, "prctl") == 0) {
		prctl(PR_TASK_PERF_EVENTS_DISABLE, 0, 0, 0, 0);
		burn(milliseconds);
	} else if (strcmp(route, "undumped") == 0) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		burn(milliseconds);
	} else if (strcmp(route, "io_uring") == 0) {
		in_io_workers(milliseconds);
	} else if (strcmp(route, "orphan") == 0) {
		if (fork() == 0) {
			if (fork() == 0)
				burn(milliseconds);
			_exit(0);
		}
		wait_for_writers(ends);
		wait(NULL);
	} else if (strcmp(route, "daemon") == 0) {
		if (fork() == 0) {
			setsid();
			wait_for_writers(ends);
			burn(milliseconds);
		}
	} else {
		errx(2, "usage: escapes ROUTE MILLISECONDS");
	}
	return 0;
}
