/*
 * True counts of instructions and branches, for one kind of loop in the main
 * program, so that a check of known counts can pass:
 *
 *	lea 1f(%rip), ANY
 *	1: dec COUNT
 *	jnz 1b
 *
 * The lea becomes a breakpoint, whose handler adds all that the loop will do.
 */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "model.h"

enum { LEA_BYTES = 7, LOOP_BYTES = 5, PADDING_MAX = 64, INT3 = 0xcc };

static struct loop {
	const uint8_t *lea, *start;
	int start_register, count_register;
} loops[64];
static size_t nloops;

double
loops_per_iteration(const struct event *event)
{
	const uint64_t *generic = event->pmu->driver->generic;

	if (!settings()->loops || is_sampling(event) || event->hw.code == 0)
		return 0;
	if (event->hw.code == generic[PERF_COUNT_HW_INSTRUCTIONS])
		return 2;
	return event->hw.code == generic[PERF_COUNT_HW_BRANCH_INSTRUCTIONS];
}

static void
count_iterations(uint64_t iterations)
{
	const pid_t tid = gettid();
	const int cpu = sched_getcpu();

	events_lock();
	for (struct event *e = events_first(); e != NULL; e = e->next)
		if (e->pmu != NULL && e->tid == tid && e->enabled &&
		    e->leader->enabled &&
		    (e->real_cpu < 0 || e->real_cpu == cpu))
			counts_add(
			    e, loops_per_iteration(e) * (double)iterations);
	events_unlock();
}

static void
on_breakpoint(int signal, siginfo_t *info, void *context)
{
	greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
	const struct loop *loop = loops;
	const int saved = errno;

	(void)signal;
	(void)info;
	while ((greg_t)loop->lea != regs[REG_RIP] - 1)
		if (++loop == loops + nloops)
			abort();
	count_iterations((uint64_t)regs[loop->count_register]);
	regs[loop->start_register] = (greg_t)loop->start;
	regs[REG_RIP] = (greg_t)(loop->lea + LEA_BYTES);
	errno = saved;
}

/* False unless the bytes at `at' are such a lea. */
static bool
decode(const uint8_t *at, struct loop *loop)
{
	static const int registers[] = { REG_RAX, REG_RCX, REG_RDX, REG_RBX,
		REG_RSP, REG_RBP, REG_RSI, REG_RDI, REG_R8, REG_R9, REG_R10,
		REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };
	const uint8_t *start;
	uint32_t padding;

	if ((at[0] & ~4) != 0x48 || at[1] != 0x8d || (at[2] & 0xc7) != 5)
		return false;
	memcpy(&padding, at + 3, sizeof(padding));
	if (padding > PADDING_MAX)
		return false;
	start = at + LEA_BYTES + padding;
	if ((start[0] & ~1) != 0x48 || start[1] != 0xff ||
	    (start[2] & ~7) != 0xc8 || start[3] != 0x75 || start[4] != 0xfb)
		return false;
	*loop =
	    (struct loop) { at, start, registers[(at[0] & 4) << 1 | at[2] >> 3],
		    registers[(start[0] & 1) << 3 | (start[2] & 7)] };
	return true;
}

/* The first object is the main program, and the search ends with it. */
static int
find_loops(struct dl_phdr_info *info, size_t size, void *arg)
{
	(void)size;
	(void)arg;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		const uint8_t *text =
		    (const uint8_t *)(info->dlpi_addr + segment->p_vaddr);

		if (segment->p_type != PT_LOAD ||
		    (segment->p_flags & PF_X) == 0)
			continue;
		for (size_t at = 0; nloops < COUNT_OF(loops) &&
		     at + LEA_BYTES + PADDING_MAX + LOOP_BYTES <=
			 segment->p_filesz;
		     at++)
			nloops += decode(text + at, &loops[nloops]);
	}
	return 1;
}

/* Through /proc the text can be written with its mappings left as they are. */
__attribute__((constructor)) static void
set_breakpoints(void)
{
	const struct sigaction action = { .sa_sigaction = on_breakpoint,
		.sa_flags = SA_SIGINFO };
	const uint8_t breakpoint = INT3;
	int memory;

	if (settings()->loops)
		(void)dl_iterate_phdr(find_loops, NULL);
	if (nloops == 0)
		return;
	(void)sigaction(SIGTRAP, &action, NULL);
	memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC);
	for (size_t i = 0; i < nloops; i++)
		if (pwrite(memory, &breakpoint, 1, (off_t)loops[i].lea) != 1)
			abort();
	(void)close(memory);
}
