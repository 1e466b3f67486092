/* Frames of known layout for both architectures, sound and damaged. */
#include "support/check.h"

#include <dwarf.h>

#include "analysis/cfi/expression.h"
#include "analysis/cfi/specimen.h"
#include "analysis/util/failure.h"

static const struct seed {
	const char *file, *names;
	uint32_t flags;
	int warnings;
} seeds[] = {
	{ "x86-plt", "outside@plt saver entry ", PMC_SAMPLE_WHOLE, 0 },
	{ "x86-plt-debug-frame", "outside@plt saver entry ", PMC_SAMPLE_WHOLE,
	    0 },
	{ "x86-greedy-debug-frame", "greedy ", PMC_SAMPLE_TRUNCATED, 1 },
	{ "x86-frame-pointer", "bare entry ", PMC_SAMPLE_WHOLE, 0 },
	{ "x86-signal", "restorer saver entry ", PMC_SAMPLE_WHOLE, 0 },
	{ "x86-greedy", "greedy ", PMC_SAMPLE_TRUNCATED, 1 },
	{ "arm64-plt", "outside@plt saver entry ", PMC_SAMPLE_WHOLE, 0 },
	{ "arm64-frame-pointer", "bare saver entry ", PMC_SAMPLE_WHOLE, 0 },
};

static int warnings;

static void
count_warning(const char *text)
{
	/* Lines are asked for, and the specimens have none. */
	warnings += strstr(text, "may lack source lines") == NULL;
}

static uint8_t *
read_seed(const struct seed *seed, size_t *size)
{
	char path[4096];

	snprintf(path, sizeof(path), "%s/%s", UNWIND_CORPUS, seed->file);
	return test_read_file(path, size);
}

static void
known_frames(void **state)
{
	for (const struct seed *s = seeds; s < seeds + nitems(seeds); s++) {
		size_t size;
		uint8_t *data = read_seed(s, &size);
		struct specimen_result result;

		warnings = 0;
		result = specimen_run(data, size);
		if (strcmp(result.names, s->names) != 0 ||
		    result.flags != (PMC_SAMPLE_USER | s->flags) ||
		    warnings != s->warnings)
			fail_msg("%s: \"%s\", flags %#x, %d warnings", s->file,
			    result.names, result.flags, warnings);
		free(data);
	}
}

/* specimen_run() checks the chain; here, that little is said. */
static void
damage_costs_one_warning_at_most(void **state)
{
	uint64_t random = 1;
	int spoilt = 0;

	for (int round = 0; round < 3000; round++) {
		const struct seed *seed = &seeds[round % nitems(seeds)];
		size_t size;
		uint8_t *data = read_seed(seed, &size);

		for (uint64_t n = 1 + test_random(&random) % 24; n > 0; n--)
			data[test_random(&random) % size] =
			    (uint8_t)test_random(&random);
		if (round % 16 == 0)
			size = test_random(&random) % size;
		warnings = 0;
		spoilt +=
		    strcmp(specimen_run(data, size).names, seed->names) != 0;
		assert_in_range(warnings, 0, 1);
		free(data);
	}
	assert_in_range(spoilt, 100, 2900);
}

static void
expressions(void **state)
{
	static const struct {
		size_t count;
		struct operation ops[6];
		bool valid;
		uint64_t value;
	} cases[] = {
		{ 2, { { DW_OP_breg7, 8 }, { DW_OP_deref } }, true, 22 },
		{ 2, { { DW_OP_breg7, 9 }, { DW_OP_deref } }, false },
		{ 1, { { DW_OP_breg3 } }, false },
		{ 3, { { DW_OP_lit5 }, { DW_OP_lit7 }, { DW_OP_minus } }, true,
		    -2 },
		{ 3, { { DW_OP_consts, -1 }, { DW_OP_lit0 }, { DW_OP_ge } },
		    true, 0 },
		{ 3, { { DW_OP_lit1 }, { DW_OP_const1u, 200 }, { DW_OP_shl } },
		    true, 0 },
		{ 3, { { DW_OP_lit3 }, { DW_OP_lit4 }, { DW_OP_over } }, true,
		    3 },
		{ 2, { { DW_OP_call_frame_cfa }, { DW_OP_plus_uconst, 2 } },
		    true, 52 },
		{ 2, { { DW_OP_lit1 }, { DW_OP_plus } }, false },
		{ 2, { { DW_OP_lit1 }, { DW_OP_drop } }, false },
		{ 3, { { DW_OP_lit1 }, { DW_OP_lit1 }, { DW_OP_skip, -3 } },
		    false },
	};
	const uint64_t words[] = { 11, 22 };
	const struct registers registers = { .values[7] = 1000,
		.known = 1 << 7 };
	struct stack_copy stack = { (const uint8_t *)words, 1000,
		sizeof(words) };

	for (size_t i = 0; i < nitems(cases); i++) {
		uint64_t value = 0;

		if (expression_evaluate(cases[i].ops, cases[i].count,
			&(struct evaluation) { &registers, &stack, 50 },
			&value) != cases[i].valid ||
		    value != cases[i].value)
			fail_msg("case %zu gave %ju", i, (uintmax_t)value);
	}
}

static void
a_32_bit_arm_task_keeps_the_kernel_s_chain(void **state)
{
	static uint64_t chain[UNWIND_DEPTH_MAX];
	const uint64_t given[] = { 0x1000, 0x2000 }, regs[9] = { 0 };
	struct machine *machine =
	    machine_create(&(struct machine_options) { 0 });
	struct pmc_record r = record_blank(PMC_RECORD_START, 0);

	r.u.start.machine = EM_AARCH64;
	assert_int_equal(machine_apply(machine, &r), 0);
	r = record_blank(PMC_RECORD_SAMPLE, 0);
	r.u.sample = (struct pmc_record_sample) { .flags = PMC_SAMPLE_ABI32,
		.depth = 2,
		.chain = given,
		.regs_mask = 0x1ff,
		.regs = regs };
	unwind_sample(machine, &r, chain);
	assert_int_equal(r.u.sample.depth, 2);
	assert_memory_equal(r.u.sample.chain, given, sizeof(given));
	assert_true(r.u.sample.flags & PMC_SAMPLE_TRUNCATED);
	assert_null(r.u.sample.regs);
	machine_free(machine);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(known_frames),
		cmocka_unit_test(damage_costs_one_warning_at_most),
		cmocka_unit_test(expressions),
		cmocka_unit_test(a_32_bit_arm_task_keeps_the_kernel_s_chain) };

	unsetenv("DEBUGINFOD_URLS");
	warning_set_handler(count_warning);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
