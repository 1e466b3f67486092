/*
 * Does known work, a step for each argument; with none, a step for each line of
 * standard input, answered by "ok". It first says "ok" when it is ready.
 *
 *   touch=N    take N page faults
 *   loop=N     run a loop of two instructions N times
 *   store=N    write N times to each of the 8 words from 0x10000000 on
 *   thread=N   take N page faults in a new thread named "worker"
 *   name=TEXT  take this name
 *   exec       become a new copy of the program, which reads standard input
 *   usurp=N    in a new thread, become a copy that takes N page faults
 *   exit=N     exit with status N
 */
#include <err.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#define WATCHED ((volatile uint64_t *)0x10000000)

static void *
map(void *at, size_t size, int flags)
{
	void *memory = mmap(at, size, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	return memory;
}

static void
touch(size_t pages)
{
	const size_t page = (size_t)getpagesize(), size = (pages + 1) * page;
	volatile char *memory = map(NULL, size, 0);

	madvise((void *)memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		memory[i * page] = 1;
	munmap((void *)memory, size);
}

static void
loop(size_t turns)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(turns) : : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
#else
	errx(1, "there is no loop for this processor");
#endif
}

static void
store(size_t times)
{
	map((void *)WATCHED, 4096, MAP_FIXED);
	for (size_t i = 0; i < times * 8; i++)
		WATCHED[i % 8] = i;
}

static void *
worker(void *pages)
{
	prctl(PR_SET_NAME, "worker");
	touch(*(size_t *)pages);
	return NULL;
}

static void *
usurper(void *pages)
{
	char step[32];

	snprintf(step, sizeof(step), "touch=%zu", *(size_t *)pages);
	execl("/proc/self/exe", "steps", step, NULL);
	err(2, "exec");
}

static void
take_step(char *text)
{
	const char *verb = strsep(&text, "=");
	size_t n = text != NULL ? strtoul(text, NULL, 10) : 0;
	pthread_t thread;

	if (strcmp(verb, "touch") == 0)
		touch(n);
	else if (strcmp(verb, "loop") == 0)
		loop(n);
	else if (strcmp(verb, "store") == 0)
		store(n);
	else if (strcmp(verb, "name") == 0)
		prctl(PR_SET_NAME, text);
	else if (strcmp(verb, "exit") == 0)
		exit((int)n);
	else if (strcmp(verb, "exec") == 0)
		execl("/proc/self/exe", "steps", NULL);
	else if ((strcmp(verb, "thread") != 0 && strcmp(verb, "usurp") != 0) ||
	    pthread_create(
		&thread, NULL, verb[0] == 'u' ? usurper : worker, &n) != 0 ||
	    pthread_join(thread, NULL) != 0)
		errx(2, "cannot %s", verb);
}

int
main(int argc, char **argv)
{
	char line[256];

	for (int i = 1; i < argc; i++)
		take_step(argv[i]);
	while (argc == 1 && write(STDOUT_FILENO, "ok\n", 3) == 3 &&
	    fgets(line, sizeof(line), stdin) != NULL) {
		line[strcspn(line, "\n")] = '\0';
		take_step(line);
	}
	return 0;
}
