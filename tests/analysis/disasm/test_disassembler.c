/* Instructions of each set whose meaning is known, and seeded random bytes. */
#include <elf.h>
#include <string.h>

#include "analysis/disasm/disassembler.h"
#include "base/macros.h"
#include "support/check.h"

enum { ADDRESS = 0x401234 };

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

/* The encodings are GNU as's. */
static const struct decode_case {
	uint32_t machine;
	const uint8_t *code;
	size_t size;
	const char *text;
	enum instruction_kind kind;
	uint64_t target;
} cases[] = {
	{ EM_X86_64, BYTES("\x62\x62\x75\xd3\xb8\x70\x10"),
	    "vfmadd231ps 0x40(%rax){1to16}, %zmm17, %zmm30 {%k3} {z}",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\x62\xf1\xed\x78\x58\xd9"),
	    "vaddpd {rz-sae}, %zmm1, %zmm2, %zmm3", INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\x62\xf3\x75\x48\x25\x47\x02\x96"),
	    "vpternlogd $0x96, 0x80(%rdi), %zmm1, %zmm0", INSTRUCTION_PLAIN,
	    0 },
	{ EM_X86_64, BYTES("\x62\xf2\x7d\x41\x90\x0c\xa6"),
	    "vpgatherdd (%rsi,%zmm20,4), %zmm1 {%k1}", INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\x62\xf2\x7d\x4a\x63\x0f"),
	    "vpcompressb %zmm1, (%rdi) {%k2}", INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\x62\xf2\x6d\x48\x50\xd9"),
	    "vpdpbusd %zmm1, %zmm2, %zmm3", INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\x62\xf5\x6c\x48\x58\xd9"),
	    "vaddph %zmm1, %zmm2, %zmm3", INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\xc4\xe1\xfb\x93\xc1"), "kmovq %k1, %rax",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\xf3\x0f\x1e\xfa"), "endbr64", INSTRUCTION_PLAIN,
	    0 },
	{ EM_X86_64, BYTES("\xf0\x48\x0f\xb1\x0a"),
	    "lock cmpxchgq %rcx, (%rdx)", INSTRUCTION_PLAIN, 0 },
	{ EM_X86_64, BYTES("\x75\xee"), "jne 0x401224",
	    INSTRUCTION_CONDITIONAL_JUMP, 0x401224 },
	{ EM_X86_64, BYTES("\xe8\xfb\x0f\x00\x00"), "callq 0x402234",
	    INSTRUCTION_CALL, 0x402234 },
	{ EM_X86_64, BYTES("\x3e\xff\xe0"), "notrack jmpq *%rax",
	    INSTRUCTION_JUMP, 0 },
	{ EM_X86_64, BYTES("\xff\x24\x25\x00\x10\x00\x00"), "jmpq *0x1000",
	    INSTRUCTION_JUMP, 0 },
	{ EM_X86_64, BYTES("\xc2\x08\x00"), "retq $0x8", INSTRUCTION_RETURN,
	    0 },
	{ EM_X86_64, BYTES("\x06"), ".byte 0x06", INSTRUCTION_INVALID, 0 },
	{ EM_X86_64, BYTES("\xff\x15\xf0\xff\xff\xff"),
	    "callq *-0x10(%rip)  # 0x40122a", INSTRUCTION_CALL, 0 },
	{ EM_AARCH64, BYTES("\x41\x00\xe0\xf8"), "ldaddal x0, x1, [x2]",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_AARCH64, BYTES("\x40\x04\xa3\x65"), "fmla z0.s, p1/m, z2.s, z3.s",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_AARCH64, BYTES("\x20\x08\x40\xf9"), "ldr x0, [x1, #0x10]",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_AARCH64, BYTES("\x3f\x23\x03\xd5"), "paciasp", INSTRUCTION_PLAIN,
	    0 },
	{ EM_AARCH64, BYTES("\x00\x00\x00\x90"), "adrp x0, 0x401000",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_AARCH64, BYTES("\x40\x00\x00\x58"), "ldr x0, 0x40123c",
	    INSTRUCTION_PLAIN, 0 },
	{ EM_AARCH64, BYTES("\x81\xff\xff\x54"), "b.ne 0x401224",
	    INSTRUCTION_CONDITIONAL_JUMP, 0x401224 },
	{ EM_AARCH64, BYTES("\x40\x00\x18\x36"), "tbz w0, #0x3, 0x40123c",
	    INSTRUCTION_CONDITIONAL_JUMP, 0x40123c },
	{ EM_AARCH64, BYTES("\x00\xfc\xff\x97"), "bl 0x400234",
	    INSTRUCTION_CALL, 0x400234 },
	{ EM_AARCH64, BYTES("\x00\x02\x1f\xd6"), "br x16", INSTRUCTION_JUMP,
	    0 },
	{ EM_AARCH64, BYTES("\xff\x0b\x5f\xd6"), "retaa", INSTRUCTION_RETURN,
	    0 },
	{ EM_AARCH64, BYTES("\xff\xff\xff\xff"), ".byte 0xff, 0xff, 0xff, 0xff",
	    INSTRUCTION_INVALID, 0 },
};

static struct disassembler
open_or_skip(uint32_t machine)
{
	struct disassembler d;
	const char *problem = disassembler_open(&d, machine);

	if (problem != NULL)
		skip_because(problem);
	return d;
}

static void
known_instructions(void **state)
{
	(void)state;
	for (const struct decode_case *c = cases; c < cases + nitems(cases);
	     c++) {
		const struct disassembler d = open_or_skip(c->machine);
		uint8_t code[INSTRUCTION_BYTES_MAX] = { 0 };
		struct instruction insn;

		memcpy(code, c->code, c->size);
		disassemble(&d, code, sizeof(code), ADDRESS, &insn);
		assert_string_equal(insn.text, c->text);
		assert_int_equal(insn.size, c->size);
		assert_int_equal(insn.kind, c->kind);
		assert_int_equal(insn.has_target ? insn.target : 0, c->target);
	}
}

static void
any_bytes_give_an_instruction_within_them(void **state)
{
	static const uint32_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };
	uint64_t seed = 1;

	(void)state;
	for (size_t round = 0; round < 30000; round++) {
		const struct disassembler d =
		    open_or_skip(machines[round % nitems(machines)]);
		const uint64_t code[] = { test_random(&seed),
			test_random(&seed) };
		const size_t size = 1 + test_random(&seed) % sizeof(code);
		struct instruction insn;

		disassemble(&d, (const uint8_t *)code, size, ADDRESS, &insn);
		assert_in_range(insn.size, 1, size);
		assert_true(insn.text[0] != '\0');
		assert_null(strpbrk(insn.text, "\t\n"));
	}
}

static void
other_instruction_sets_are_refused(void **state)
{
	struct disassembler d;

	(void)state;
	assert_non_null(
	    strstr(disassembler_open(&d, EM_RISCV), "only x86 and arm64"));
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_instructions),
		cmocka_unit_test(any_bytes_give_an_instruction_within_them),
		cmocka_unit_test(other_instruction_sets_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
