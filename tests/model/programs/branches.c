/*
 * Spins with two branch records in the registers that the model reports as its
 * branch stack: branch_source+1 to branch_target, mispredicted, in 7 cycles;
 * and before it branch_target+2 to branch_source, predicted, in 3.
 */
#include <stdint.h>

__asm__(".text\n"
	".type branch_source, @function\n"
	"branch_source: nop; nop; nop; ret\n"
	".size branch_source, 4\n"
	".type branch_target, @function\n"
	"branch_target: nop; nop; nop; ret\n"
	".size branch_target, 4\n");

extern const char branch_source[], branch_target[];

int
main(void)
{
	uint64_t rounds = 200000000;

	__asm__ volatile("1: dec %0; jnz 1b"
			 : "+r"(rounds)
			 : "a"(branch_source + 1), "b"(branch_target),
			 "c"(UINT64_C(7) << 4 | 1), "d"(branch_target + 2),
			 "S"(branch_source), "D"(UINT64_C(3) << 4 | 2));
	return 0;
}
