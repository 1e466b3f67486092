#include "common/verify/workloads.h"

#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"

enum { STEP_ITERATIONS = 500000, STEP_PAGES = 128 };

/*
 * Each iteration is two instructions, of which one is a branch. Returns the
 * loop's address, or 0 on an architecture for which there is none.
 */
static inline __attribute__((always_inline)) uint64_t
loop(uint64_t iterations)
{
	uint64_t start = 0;

#if defined(__x86_64__)
	__asm__ volatile("lea 1f(%%rip), %1\n.p2align 4\n1: dec %0\njnz 1b"
			 : "+r"(iterations), "=&r"(start)
			 :
			 : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("adr %1, 1f\n1: subs %0, %0, #1\nb.ne 1b"
			 : "+r"(iterations), "=&r"(start)
			 :
			 : "cc");
#else
	(void)iterations;
#endif
	return start;
}

/* The most that the instructions of loop() take. */
enum { LOOP_BYTES = 8 };

/* A sanitizer's shadow memory would take faults of its own. */
__attribute__((no_sanitize("address", "thread"))) static uint64_t
touch_pages(unsigned steps)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	const size_t size = STEP_PAGES * page;
	char *const memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
	    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	unsigned done = 0;

	if (memory == MAP_FAILED)
		return 0;
	/* A huge page would serve many touches with one fault. */
	(void)madvise(memory, size, MADV_NOHUGEPAGE);
	for (; done < steps && madvise(memory, size, MADV_DONTNEED) == 0;
	     done++)
		for (size_t at = 0; at < size; at += page)
			*(volatile char *)(memory + at) = 1;
	(void)munmap(memory, size);
	return (uint64_t)done * STEP_PAGES;
}

uint64_t
workload_run(enum workload workload, unsigned steps)
{
	const uint64_t iterations = (uint64_t)steps * STEP_ITERATIONS;

	if (workload == WORKLOAD_FAULTS)
		return touch_pages(steps);
	if (steps == 0 || loop(iterations) == 0)
		return 0;
	return workload == WORKLOAD_BRANCHES ? iterations : 2 * iterations;
}

static uint64_t
thread_ns(void)
{
	return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

uint64_t
workload_run_for(enum workload workload, uint64_t cpu_ns)
{
	const uint64_t end = thread_ns() + cpu_ns;
	uint64_t count = 0, step;

	do
		count += step = workload_run(workload, 1);
	while (step != 0 && thread_ns() < end);
	return count;
}

/*
 * Asking for the frame's address makes the compiler keep a frame pointer. It is
 * used after the function's last call, which is therefore no tail call.
 */
#define NOTE_CALLER(place)                                         \
	do {                                                       \
		(place) = (uintptr_t)__builtin_return_address(0);  \
		__asm__ volatile(""                                \
				 :                                 \
				 : "r"(__builtin_frame_address(0)) \
				 : "memory");                      \
	} while (0)

__attribute__((noinline)) static void
inner(struct known_stack *stack)
{
	stack->loop_start = loop(4 * (uint64_t)STEP_ITERATIONS);
	stack->loop_end = stack->loop_start + LOOP_BYTES;
	NOTE_CALLER(stack->callers[0]);
}

__attribute__((noinline)) static void
middle(struct known_stack *stack)
{
	inner(stack);
	NOTE_CALLER(stack->callers[1]);
}

__attribute__((noinline)) static void
outer(struct known_stack *stack)
{
	middle(stack);
	NOTE_CALLER(stack->callers[2]);
}

void
workload_nested(struct known_stack *stack, uint64_t cpu_ns)
{
	const uint64_t end = thread_ns() + cpu_ns;

	/* A loop that the compiler rotated would call from two places. */
	for (volatile bool more = true; more;
	     more = stack->loop_start != 0 && thread_ns() < end)
		outer(stack);
}

bool
workload_pin(size_t cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return sched_setaffinity(0, sizeof(one), &one) == 0;
}
