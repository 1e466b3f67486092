#include "analysis/cfi/call_site.h"

bool
x86_follows_direct_call(
    const struct binary *b, uint64_t address, uint64_t *target)
{
	struct cursor code = binary_code(b, address - 5);

	if (cursor_u8(&code) != 0xe8)
		return false;
	*target = address + (uint64_t)(int32_t)cursor_u32(&code);
	return !code.failed && binary_is_code(b, *target);
}

/* The length of an instruction of one opcode byte and a ModRM operand. */
static size_t
modrm_length(const uint8_t *code, size_t size)
{
	const unsigned mod = code[1] >> 6, rm = code[1] & 7;
	const bool sib = mod != 3 && rm == 4;
	const unsigned base = sib && size > 2 ? code[2] & 7u : rm;

	if (mod == 2 || (mod == 0 && base == 5))
		return 6u + sib;
	return 2u + sib + (mod == 1);
}

bool
x86_follows_indirect_call(const struct binary *b, uint64_t address)
{
	for (size_t length = 2; length <= 7; length++) {
		const struct cursor code = binary_code(b, address - length);

		if (code.size >= length && code.base[0] == 0xff &&
		    (code.base[1] >> 3 & 7) == 2 &&
		    modrm_length(code.base, length) == length)
			return true;
	}
	return false;
}

/* bl, or blr with or without pointer authentication. */
static bool
arm64_follows_call(const struct binary *b, uint64_t address)
{
	struct cursor code = binary_code(b, address - 4);
	const uint32_t word = cursor_u32(&code);

	return word >> 26 == 0x25 || (word & 0xfefff000) == 0xd63f0000;
}

bool
may_follow_call(const struct binary *b, uint64_t address)
{
	uint64_t target;

	if (b->header.e_machine == EM_AARCH64)
		return arm64_follows_call(b, address);
	return x86_follows_direct_call(b, address, &target) ||
	    x86_follows_indirect_call(b, address);
}
