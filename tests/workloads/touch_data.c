/*
 * Touches a known number of pages of each kind of memory, each from a function
 * of its own, and then writes `counter' 50 times. With the argument "wait", it
 * maps the memory and reads its standard input first; with "fork", a child
 * touches the memory.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define OWN_FRAME __attribute__((noinline))
#define PAGE ((size_t)4096)

static volatile char big_table[300 * PAGE] __attribute__((aligned(4096)));
static volatile char small_table[20 * PAGE] __attribute__((aligned(4096)));
volatile long counter;

static inline __attribute__((always_inline)) void
touch(volatile char *memory, size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		memory[i * PAGE] = 1;
}

static OWN_FRAME void
fill_tables(void)
{
	touch(big_table, 200);
	touch(small_table, 20);
}

static OWN_FRAME void
finish_table(void)
{
	touch(big_table + 200 * PAGE, 100);
}

static OWN_FRAME void
clear_buffer(char *buffer, size_t pages)
{
	memset(buffer, 1, pages * PAGE);
	touch(buffer, 1);
}

static OWN_FRAME void
grow_heap(void)
{
	for (int i = 0; i < 15; i++)
		touch(sbrk(10 * PAGE), 10);
}

static OWN_FRAME void
grow_stack(void)
{
	volatile char frame[100 * PAGE];

	for (size_t i = 100; i-- > 0;)
		touch(frame + i * PAGE, 1);
}

static OWN_FRAME void
count(void)
{
	for (int i = 0; i < 50; i++)
		counter = i;
}

int
main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	/* Its ends stay closed, so that it joins no neighbour. */
	char *buffer = mmap(
	    NULL, 502 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	if (buffer == MAP_FAILED ||
	    mprotect(buffer + PAGE, 500 * PAGE, PROT_READ | PROT_WRITE) != 0)
		return 1;
	if (strcmp(mode, "wait") == 0 &&
	    (write(1, "\n", 1) != 1 || read(0, &(char) { 0 }, 1) < 0))
		return 1;
	if (strcmp(mode, "fork") == 0) {
		if (fork() != 0)
			return wait(NULL) < 0;
		(void)prctl(PR_SET_NAME, "child", 0, 0, 0);
	}
	fill_tables();
	finish_table();
	clear_buffer(buffer + PAGE, 400 + (size_t)(argc > 9));
	grow_heap();
	grow_stack();
	count();
	return 0;
}
