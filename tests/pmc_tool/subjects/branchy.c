/*
 * A program for compilers to optimise by its profile. Compile it twice, once
 * with -DOTHER, for two local functions of one name.
 *
 * usage: branchy ROUNDS [steps]
 *
 * With "steps", on x86-64, it prints the address of each instruction that run()
 * executes. Tests find lines by the words in their comments.
 */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

extern volatile unsigned sink;
extern unsigned (*volatile indirect)(unsigned);

static NOINLINE unsigned
local(unsigned x)
{
#ifdef OTHER
	sink = x / (x % 7 + 1);
#endif
	return sink + x * x;
}

#ifdef OTHER
volatile unsigned sink;
unsigned (*volatile indirect)(unsigned) = local;
#else
static inline __attribute__((always_inline)) unsigned
mix(unsigned x)
{
	sink = x / (x % 5 + 1); /* inlined */
	return x + 1;
}

NOINLINE unsigned
run(unsigned rounds)
{
	unsigned sum = 0;

#pragma clang loop unroll(disable)
	for (unsigned i = 0; i < rounds; i++) {
		if (i % 16 == 0)
			sum += indirect(i); /* seldom */
		else
			sum += local(mix(i)); /* often */
		if (i == 4000000000u)
			puts("never"); /* never */
	}
	return sum;
}

static unsigned long steps[1 << 16], nsteps;

static void
step(int number, siginfo_t *info, void *context)
{
#ifdef __x86_64__
	if (nsteps < sizeof(steps) / sizeof(*steps))
		steps[nsteps++] =
		    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
#endif
}

static void
flip_trap_flag(void)
{
#ifdef __x86_64__
	__builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() ^ 0x100);
#endif
}

int
main(int argc, char **argv)
{
	const struct sigaction action = { .sa_sigaction = step,
		.sa_flags = SA_SIGINFO };
	const unsigned rounds = (unsigned)atoi(argv[1]);

	if (argc == 2)
		return printf("%u\n", run(rounds)) < 0;
	sigaction(SIGTRAP, &action, NULL);
	flip_trap_flag();
	sink = run(rounds);
	flip_trap_flag();
	for (unsigned long i = 0; i < nsteps; i++)
		printf("%lx\n", steps[i]);
	return 0;
}
#endif
