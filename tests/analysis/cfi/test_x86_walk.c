/* Rows from instructions, in the shapes of code that the JIT compilers make. */
#include "support/check.h"

#include <stdio.h>

#include "analysis/cfi/x86_decode.h"
#include "analysis/cfi/x86_walk.h"

struct bytes {
	uint8_t at[64];
	size_t size;
};

static struct bytes
from_hex(const char *hex)
{
	struct bytes b = { 0 };
	int length;

	while (sscanf(hex, " %2hhx%n", &b.at[b.size], &length) == 1) {
		hex += length;
		b.size++;
	}
	return b;
}

static size_t
read_bytes(void *arg, uint64_t address, uint8_t *to, size_t size)
{
	const struct bytes *b = arg;

	size = min_u64(size, excess(b->size, address));
	if (size > 0)
		memcpy(to, b->at + address, size);
	return size;
}

static void
instructions_have_their_lengths(void **state)
{
	static const char *const whole[] = { "90", "4855",
		"48b8 0102030405060708", "66b8 0102", "f6433501", "f6d0",
		"48f7c0 01000000", "8b05 00000000", "8b0425 00000000",
		"41ff24da", "c20800", "662e0f1f8400 00000000", "0f84 00000000",
		"660f3a0fc1 08", "660f3800c1", "c5f877", "c4e37d39c1 01",
		"62f17c4810442401", "f00fb10a", "f30f1efa",
		"a1 0102030405060708", "6641817a0b f500" };
	struct x86_instruction i;

	for (size_t n = 0; n < nitems(whole); n++) {
		const struct bytes b = from_hex(whole[n]);

		if (!x86_decode(cursor_over(b.at, sizeof(b.at)), &i) ||
		    i.length != b.size ||
		    x86_decode(cursor_over(b.at, b.size - 1), &i))
			fail_msg("%s", whole[n]);
	}
}

/* `row' gives the CFA, and where rbp is saved; "rbp" is the frame pointer. */
static const struct shape {
	const char *name, *code, *row;
	uint32_t frame_size;
	bool through_calls;
} shapes[] = {
	{ "before a prologue", "488b59f8 0f85 00100000 55 4889e5 e8 00000000",
	    "rsp+8" },
	{ "within it", "4889e5 56 e8 00000000", "rsp+16 -16" },
	{ "after it", "56 57 4883ec18 e8 00000000", "rbp" },
	{ "an epilogue", "488be5 5d c21000", "rbp" },
	{ "within it", "5d c3", "rsp+16 -16" },
	{ "after it", "4883f902 7f03 c21000 415a", "rsp+8" },
	{ "a leaf's loop", "ffc8 75fc c3", "rsp+8" },
	{ "past a trap", "7401 cc c3", "rsp+8" },
	{ "a tail call", "498b0cdf ffe1", "rsp+8" },
	{ "a jump table", "41ff24c2", "rbp" },
	{ "a relative jump table", "4803c1 ffe0", "rbp" },
	{ "a return beats a tail call", "7402 ffe1 c9 c3", "rbp" },
	{ "a frame pointer set late", "53 4883ec10 488d6c2420 e8 00000000",
	    "rsp+24 -16" },
	{ "calls without a record", "e8 00000000 4883c408 c3", "rsp+16",
	    .through_calls = true },
	{ "a replaced frame", "488d6c2420 e8 00000000 4883c458 5b 5d c3",
	    "rsp+112 -16", .through_calls = true },
	{ "before a fixed frame", "89842400c0feff 55 4883ec20 e8 00000000",
	    "rsp+8", 48 },
	{ "rbp yet to be stored", "4883ec28 48896c2420 e8 00000000", "rsp+8",
	    48 },
	{ "in a fixed frame", "488bec e8 00000000", "rsp+48 -16", 48 },
	{ "a pushed return address", "4152 c3", NULL },
	{ "a realigned stack", "4883e4f0 c3", NULL },
	{ "a computed stack", "488d24cc c3", NULL },
	{ "an endless loop", "ebfe", NULL },
	{ "no code", "", NULL },
};

static void
shapes_give_their_rows(void **state)
{
	for (const struct shape *s = shapes; s < shapes + nitems(shapes); s++) {
		struct bytes code = from_hex(s->code);
		struct cfi_row row;
		const bool found =
		    x86_walk(&(struct x86_code) { .read = read_bytes,
				 .arg = &code,
				 .frame_size = s->frame_size,
				 .through_calls = s->through_calls },
			0, &row);
		char text[64] = "rbp";

		if (row.kind != ROW_NONE)
			snprintf(text, sizeof(text),
			    row.count ? "%s+%d %d" : "%s+%d",
			    row.cfa.source == X86_SP ? "rsp" : "rbp",
			    row.cfa.offset, row.saved[0].offset);
		if (found != (s->row != NULL) ||
		    (found && strcmp(text, s->row) != 0))
			fail_msg("%s: %s", s->name, found ? text : "no row");
	}
}

static void
any_bytes_give_a_caller_further_up_or_none(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 20000; round++) {
		struct bytes code = { .size = sizeof(code.at) };
		struct cfi_row row;

		for (size_t i = 0; i < code.size; i++)
			code.at[i] = (uint8_t)test_random(&seed);
		if (x86_walk(
			&(struct x86_code) { .read = read_bytes, .arg = &code },
			0, &row) &&
		    row.kind != ROW_NONE)
			assert_true(row.cfa.offset >= 8);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_have_their_lengths),
		cmocka_unit_test(shapes_give_their_rows),
		cmocka_unit_test(any_bytes_give_a_caller_further_up_or_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
