/*
 * burst PAGES
 *
 * Takes three quarters of PAGES page faults as fast as it can, in
 * fault_burst(), and the rest with 20 microseconds between them, in
 * fault_slowly().
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { PAUSE_NS = 20000, WINDOW_PAGES = 1024 };

static volatile char *window;
static size_t page_size;

static long long
now_ns(void)
{
	struct timespec now;

	(void)clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* An address whose next use is a fault. */
static volatile char *
fresh_page(size_t index)
{
	if (index % WINDOW_PAGES == 0 &&
	    madvise((void *)window, WINDOW_PAGES * page_size, MADV_DONTNEED) <
		0)
		abort();
	return window + index % WINDOW_PAGES * page_size;
}

__attribute__((noinline)) static void
fault_burst(size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		*fresh_page(i) = 1;
}

__attribute__((noinline)) static void
fault_slowly(size_t pages)
{
	for (size_t i = 0; i < pages; i++) {
		const long long until = now_ns() + PAUSE_NS;

		*fresh_page(i) = 1;
		while (now_ns() < until)
			continue;
	}
}

int
main(int argc, char **argv)
{
	size_t pages;
	void *memory;

	if (argc != 2) {
		(void)fputs("usage: burst PAGES\n", stderr);
		return 2;
	}
	pages = strtoul(argv[1], NULL, 10);
	page_size = (size_t)sysconf(_SC_PAGESIZE);
	memory = mmap(NULL, WINDOW_PAGES * page_size, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return 1;
	(void)madvise(memory, WINDOW_PAGES * page_size, MADV_NOHUGEPAGE);
	window = memory;
	fault_burst(pages - pages / 4);
	fault_slowly(pages / 4);
	return 0;
}
