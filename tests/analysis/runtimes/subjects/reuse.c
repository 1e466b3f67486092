/*
 * A small JIT compiler with a jitdump in its working directory. It puts
 * "first", then "second", at one address. Each has lines, and an unwind table
 * in place of a frame pointer, and calls the function here of its own name.
 *
 * With an argument, it writes as V8 does: with its mark, and only as it ends.
 */
#include <sys/mman.h>

#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* sub $24,%rsp; call *%rdi; add $24,%rsp; ret */
static const char code[] = "\x48\x83\xec\x18\xff\xd7\x48\x83\xc4\x18\xc3";
static const char table[] =
    "\x14\0\0\0\0\0\0\0\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
    "\x14\0\0\0\x1c\0\0\0\xd0\xff\xff\xff\x0b\0\0\0\0\x44\x0e\x20\x46\x0e\x08\0"
    "\0\0\0\0";
static FILE *dump;

static uint64_t
now(clockid_t clock)
{
	struct timespec t;

	clock_gettime(clock, &t);
	return t.tv_sec * UINT64_C(1000000000) + t.tv_nsec;
}

static void
put(uint64_t value, size_t size)
{
	fwrite(&value, size, 1, dump);
}

static void
begin(uint32_t kind, size_t body)
{
	put(kind, 4);
	put(16 + body, 4);
	put(now(CLOCK_MONOTONIC), 8);
}

static void
announce(uint64_t start, const char *name, uint32_t line, int bias)
{
	begin(2, 16 + 16 + sizeof("made.up"));
	put(start, 8);
	put(1, 8);
	put(start + bias, 8);
	put(line, 8);
	fwrite("made.up", sizeof("made.up"), 1, dump);

	begin(4, 24 + sizeof(table) - 1);
	put(sizeof(table) - 1, 8);
	put(0, 8);
	put(0, 8);
	fwrite(table, sizeof(table) - 1, 1, dump);

	begin(0, 40 + strlen(name) + 1 + sizeof(code) - 1);
	put(getpid(), 4);
	put(getpid(), 4);
	put(start, 8);
	put(start, 8);
	put(sizeof(code) - 1, 8);
	put(line, 8);
	fwrite(name, strlen(name) + 1, 1, dump);
	fwrite(code, sizeof(code) - 1, 1, dump);
}

static inline __attribute__((always_inline)) void
burn(void)
{
	const uint64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 60000000;

	while (now(CLOCK_THREAD_CPUTIME_ID) < end)
		for (volatile int i = 0; i < 100000; i++)
			continue;
}

static void
from_first(void)
{
	burn();
}

static void
from_second(void)
{
	burn();
}

int
main(int argc, char **argv)
{
	void *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	void (*const generated)(void (*)(void)) = page;
	const int late = argc > 1;
	const uint32_t header[10] = { 0x4a695444, 1, 40, 62,
		late ? 0xdeadbeef : 0, getpid() };
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	if ((dump = fopen(path, "w+")) == NULL ||
	    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump),
		0) == MAP_FAILED)
		return 1;
	fwrite(header, sizeof(header), 1, dump);
	memcpy(page, code, sizeof(code));
	for (int i = 0; i < 2; i++) {
		announce(
		    (uintptr_t)page, i ? "second" : "first", 11 + i, 64 * late);
		if (!late)
			fflush(dump);
		generated(i ? from_second : from_first);
	}
	return fclose(dump) != 0;
}
