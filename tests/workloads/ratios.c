/*
 * Functions whose counts are known. It prints the CPU time of each, in ns.
 *
 * usage: ratios ROUNDS TURNS
 *
 * In each round, each function takes 100 page faults, but rare() takes 1, and
 * only in the first. For each fault it runs a loop of two instructions, and
 * writes the word at 0x10000000:
 *
 *   dense()   TURNS turns, 1 write
 *   sparse()  4 * TURNS turns, 3 writes
 *   rare()    TURNS turns, 1 write
 */
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define WATCHED ((volatile uint64_t *)0x10000000)

enum { PAGES = 100 };

static size_t page;

static inline __attribute__((always_inline)) void
work(volatile char *memory, size_t pages, size_t turns, unsigned writes)
{
	for (size_t i = 0; i < pages; i++) {
		size_t left = turns;

#if defined(__aarch64__)
		__asm__ volatile("1: subs %0, %0, #1; b.ne 1b"
				 : "+r"(left)
				 :
				 : "cc");
#elif defined(__x86_64__)
		__asm__ volatile("1: dec %0; jnz 1b" : "+r"(left) : : "cc");
#else
		errx(1, "there is no loop for this processor");
#endif
		for (unsigned j = 0; j < writes; j++)
			*WATCHED = j;
		memory[i * page] = 1;
	}
}

__attribute__((noinline)) static void
dense(char *memory, size_t turns)
{
	work(memory, PAGES, turns, 1);
}

__attribute__((noinline)) static void
sparse(char *memory, size_t turns)
{
	work(memory, PAGES, 4 * turns, 3);
}

__attribute__((noinline)) static void
rare(char *memory, size_t turns)
{
	work(memory, 1, turns, 1);
}

static void *
map(void *at, size_t size, int flags)
{
	void *memory = mmap(at, size, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static long long
cpu_time(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static long long
timed(void (*function)(char *, size_t), size_t turns)
{
	char *memory = map(NULL, PAGES * page, 0);
	long long time;

	madvise(memory, PAGES * page, MADV_NOHUGEPAGE);
	time = -cpu_time();
	function(memory, turns);
	time += cpu_time();
	munmap(memory, PAGES * page);
	return time;
}

int
main(int argc, char **argv)
{
	long long in_dense = 0, in_sparse = 0;
	size_t turns;

	if (argc != 3 || (turns = strtoul(argv[2], NULL, 10)) == 0)
		errx(2, "give the numbers of rounds and of turns");
	page = (size_t)getpagesize();
	map((void *)WATCHED, page, MAP_FIXED | MAP_POPULATE);
	printf("rare %lld\n", timed(rare, turns));
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
		in_dense += timed(dense, turns);
		in_sparse += timed(sparse, turns);
	}
	printf("dense %lld\nsparse %lld\n", in_dense, in_sparse);
	return 0;
}
