/*
 * A profile's tables are read at random, so with small pages much of a report's
 * time goes to page faults and TLB misses. Most systems give huge pages only to
 * memory that asks for them.
 */
#include "common/report/huge_heap.h"

#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
	/* Below this, clearing a huge page costs more than it saves. */
	LOG_BYTES_MIN = 512 << 10,
	/* Address space: only what is used takes memory. */
	HEAP_BYTES = 64 << 20,
	/* Once that is full, larger arrays are mapped, to grow with no copy. */
	MAPPED_BYTES_MIN = 1 << 20,
	USUAL_PAD = 128 << 10
};

/* malloc(3) is made to extend the heap, and then to keep it. */
static void
advise_heap(void)
{
	const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
	char *const start = sbrk(0);
	void *volatile block;

	(void)mallopt(M_MMAP_THRESHOLD, MAPPED_BYTES_MIN);
	(void)mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);
	(void)mallopt(M_TOP_PAD, HEAP_BYTES);
	block = malloc(MAPPED_BYTES_MIN / 2);
	free(block);
	(void)mallopt(M_TOP_PAD, USUAL_PAD);
	if ((char *)sbrk(0) - start >= HEAP_BYTES)
		(void)madvise(
		    start - (uintptr_t)start % page, HEAP_BYTES, MADV_HUGEPAGE);
}

void
huge_heap_for_log(int fd)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct stat status;

	if (fstat(fd, &status) == 0 && status.st_size >= LOG_BYTES_MIN)
		(void)pthread_once(&once, advise_heap);
}
