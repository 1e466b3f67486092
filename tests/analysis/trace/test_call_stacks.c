/* Stacks that are rebuilt from calls and returns, where those do not pair. */
#include <stdlib.h>
#include <string.h>

#include <inttypes.h>
#include <stdio.h>

#include "analysis/trace/call_stacks.h"
#include "support/check.h"

enum { PROBE = 0x999, SIZE = 4 };

/*
 * A script is steps, each a letter and an address in hex: a Call, Return,
 * System call or Plain instruction; an Interrupt; Leave; Enter; a Gap.
 * The stack is that of the instruction at PROBE, which is run last.
 */
static const struct {
	const char *name, *script, *stack;
} cases[] = {
	{ "nested calls", "C10 C20", "24 14" },
	{ "a return", "C10 C20 R30 P24", "14" },
	{ "longjmp, then a return", "C10 C20 C30 P40 R50 P14", "" },
	{ "a retpoline", "C10 C20 R30 P70", "14" },
	{ "a call for its own address", "C10 C20 P24", "14" },
	{ "a system call", "C10 S20 L0 E24", "14" },
	{ "a restarted system call", "C10 S20 L0 E22", "14" },
	{ "an interrupt after a call", "C10 I20 E20 P20", "14" },
	{ "in a signal handler", "C10 P20 I24 E80 P80", "24 14" },
	{ "after a signal handler", "C10 P20 I24 E80 R80 S90 L0 E24 P24",
	    "14" },
	{ "a call out of the filter's range", "C10 C20 L0 E24", "14" },
	{ "a return past the start", "R10 P20", "truncated" },
	{ "a gap", "C10 P20 G0 C30", "truncated 34" },
};

static int
describe(void *text, const struct pmc_record *record)
{
	const struct pmc_record_sample *const sample = &record->u.sample;
	char *at = text;

	if (record->type != PMC_RECORD_SAMPLE || sample->chain[0] != PROBE)
		return 0;
	at += sprintf(at, "%s",
	    (sample->flags & PMC_SAMPLE_TRUNCATED) != 0 ? " truncated" : "");
	for (uint32_t i = 1; i < sample->depth && i < 8; i++)
		at += sprintf(at, " %" PRIx64, sample->chain[i]);
	return 0;
}

static struct traced_thread *
exec(struct call_stacks *flow)
{
	const struct pmc_record record = {
		.type = PMC_RECORD_EXEC, .pid = 1, .tid = 1
	};

	assert_int_equal(call_stacks_apply(flow, &record), 0);
	return call_stacks_thread(flow, 1, 1);
}

static int
take_step(struct call_stacks *flow, struct traced_thread *t, char step,
    uint64_t address)
{
	static const char kinds[] = { [INSN_PLAIN] = 'P',
		[INSN_CALL] = 'C',
		[INSN_SYSTEM_CALL] = 'S',
		[INSN_RETURN] = 'R',
		'\0' };

	if (step == 'I')
		return call_stacks_interrupt(flow, t, address, false);
	if (step == 'E')
		return call_stacks_enter(flow, t, address);
	if (step == 'L')
		call_stacks_leave(t);
	else if (step == 'G')
		call_stacks_forget(flow);
	else
		return call_stacks_run(
		    flow, t, address, SIZE, strchr(kinds, step) - kinds);
	return 0;
}

static void
test_stacks(void **state)
{
	for (size_t i = 0; i < nitems(cases); i++) {
		char stack[256] = "";
		struct call_stacks *const flow =
		    call_stacks_create(describe, stack);
		struct traced_thread *const t = exec(flow);

		for (char *at = (char *)cases[i].script; *at != '\0';
		     at += *at == ' ') {
			const char step = *at;

			assert_int_equal(
			    take_step(flow, t, step, strtoull(at + 1, &at, 16)),
			    0);
		}
		assert_int_equal(take_step(flow, t, 'P', PROBE), 0);
		assert_int_equal(call_stacks_flush(flow, 0), 0);
		if (strcmp(stack + (stack[0] == ' '), cases[i].stack) != 0)
			fail_msg("%s: `%s'", cases[i].name, stack);
		call_stacks_free(flow);
	}
}

static void
test_deep_recursion_keeps_the_inner_frames(void **state)
{
	char stack[256] = "";
	struct call_stacks *const flow = call_stacks_create(describe, stack);
	struct traced_thread *const t = exec(flow);

	for (int i = 0; i < 10000; i++) {
		assert_int_equal(take_step(flow, t, 'C', 0x10), 0);
		if (call_stacks_is_full(flow))
			assert_int_equal(call_stacks_flush(flow, 0), 0);
	}
	assert_int_equal(take_step(flow, t, 'P', PROBE), 0);
	assert_int_equal(call_stacks_flush(flow, 0), 0);
	assert_string_equal(stack, " truncated 14 14 14 14 14 14 14");
	call_stacks_free(flow);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_stacks),
		cmocka_unit_test(test_deep_recursion_keeps_the_inner_frames),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
