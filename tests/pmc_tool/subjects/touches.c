/*
 * Takes known numbers of page faults at three lines of touch_pages(), which is
 * in a library with -DLIBRARY and is left out with -DCALLER.
 */
#include <stddef.h>
#include <sys/mman.h>
#include <unistd.h>

#include "touch.h"

void touch_pages(volatile char *at, size_t page);

#ifndef CALLER
__attribute__((noinline)) void
touch_pages(volatile char *at, size_t page)
{
	for (int i = 0; i < 600; i++, at += page)
		*at = 1; /* first */
	for (int i = 0; i < 300; i++, at += page)
		*at = 2; /* second */
	for (int i = 0; i < 100; i++, at += page)
		touch_inlined(at);                  /* call */
	for (volatile int i = 0; i < 30000000; i++) /* spin */
		continue;
}
#endif

#ifndef LIBRARY
int
main(void)
{
	const size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, 1000 * page, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return 1;
	(void)madvise(memory, 1000 * page, MADV_NOHUGEPAGE);
	/* Its code is faulted in here, so that no fault of its own is for that.
	 */
	(void)*(volatile const char *)(size_t)touch_pages;
	touch_pages(memory, page);
	return 0;
}
#endif
