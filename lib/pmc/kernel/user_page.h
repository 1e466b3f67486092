/*
 * Reading a hardware counter of the calling thread from its register, with the
 * page on which the kernel describes the event.
 */
#ifndef PMCI_KERNEL_USER_PAGE_H
#define PMCI_KERNEL_USER_PAGE_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdint.h>

#define PMCI_INLINE static inline __attribute__((always_inline))

#if defined(__x86_64__)

PMCI_INLINE void
pmci_userpage_request(struct perf_event_attr *attr)
{
	(void)attr;
}

PMCI_INLINE uint64_t
pmci_read_register(uint32_t number)
{
	uint32_t low, high;

	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(number));
	return (uint64_t)high << 32 | low;
}

PMCI_INLINE uint64_t
pmci_read_cycles(const struct perf_event_mmap_page *page)
{
	(void)page;
	return __builtin_ia32_rdtsc();
}

#elif defined(__aarch64__)

/* The PMU's `rdpmc' format bit. */
PMCI_INLINE void
pmci_userpage_request(struct perf_event_attr *attr)
{
	attr->config1 |= 2;
}

/*
 * Each register has an instruction of its own, so this branches into a table.
 * Its entries are of 16 bytes, and start with `bti j'.
 */
PMCI_INLINE uint64_t
pmci_read_register(uint32_t number)
{
	uint64_t value;

	__asm__ volatile("adr %0, 1f\n"
			 "add %0, %0, %w1, uxtw #4\n"
			 "br %0\n"
			 "1:\n"
			 ".irp n,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,"
			 "18,19,20,21,22,23,24,25,26,27,28,29,30\n"
			 "hint #36; mrs %0, pmevcntr\\n\\()_el0; b 2f; nop\n"
			 ".endr\n"
			 "hint #36; mrs %0, pmccntr_el0; b 2f; nop\n"
			 "hint #36; mrs %0, s3_3_c9_c4_0\n" /* pmicntr_el0 */
			 "2:"
			 : "=&r"(value)
			 : "r"(number));
	return value;
}

/* The timer may be narrower than 64 bits. */
PMCI_INLINE uint64_t
pmci_read_cycles(const struct perf_event_mmap_page *page)
{
	uint64_t cycles;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(cycles));
	return page->time_cycles +
	    ((cycles - page->time_cycles) & page->time_mask);
}

#else
#define PMCI_NO_USER_READ 1

PMCI_INLINE void
pmci_userpage_request(struct perf_event_attr *attr)
{
	(void)attr;
}
#endif

struct pmci_userpage_values {
	uint64_t count, enabled, running;
};

/* The shift is between 1 and 32. */
PMCI_INLINE uint64_t
pmci_cycles_to_ns(const struct perf_event_mmap_page *page, uint64_t cycles)
{
	__extension__ const unsigned __int128 product =
	    (unsigned __int128)cycles * page->time_mult;
	const unsigned shift = page->time_shift;

	return (uint64_t)product >> (shift & 63) |
	    (uint64_t)(product >> 64) << (-shift & 63);
}

/* False if the event is not on a counter that may be read just now. */
PMCI_INLINE bool
pmci_userpage_read(
    const struct perf_event_mmap_page *page, struct pmci_userpage_values *out)
{
#ifdef PMCI_NO_USER_READ
	(void)page;
	(void)out;
	return false;
#else
	const struct perf_event_mmap_page needed = { .cap_user_rdpmc = 1,
		.cap_user_time = 1 };
	uint32_t sequence;

	/* The kernel writes the page only on this CPU, between our steps. */
	do {

		uint64_t count, since;
		uint32_t index;
		unsigned spare;

		sequence = page->lock;
		__asm__ volatile("" ::: "memory");
		index = page->index;
		if (index == 0 || (needed.capabilities & ~page->capabilities))
			return false;
		spare = -(unsigned)page->pmc_width & 63;
		count = pmci_read_register(index - 1) << spare;
		out->count = (uint64_t)page->offset +
		    (uint64_t)((int64_t)count >> spare);
		since = page->time_offset +
		    pmci_cycles_to_ns(page, pmci_read_cycles(page));
		out->enabled = page->time_enabled + since;
		out->running = page->time_running + since;
		__asm__ volatile("" ::: "memory");
	} while (page->lock != sequence);
	return true;
#endif
}

#endif
