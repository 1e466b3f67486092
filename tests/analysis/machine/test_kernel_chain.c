/* Where the kernel's walk of frame pointers may be taken up, and where not. */
#include "support/check.h"

#include "analysis/machine/kernel_chain.h"

enum { BASE = 0x7000, WORDS = 256, RECORDS_MAX = WORDS / 2, CODE = 0x400000 };

struct scene {
	uint64_t words[WORDS], records[RECORDS_MAX];
	uint64_t walk[1 + RECORDS_MAX]; /* from 1; 0 is for a uprobe's entry */
	uint32_t count, first_outside;
	struct stack_copy copy;
};

/* Frames of random sizes, of which the copy holds some but never the last. */
static void
invent(struct scene *s, uint64_t *random)
{
	*s = (struct scene) { .words[0] = CODE - 1, .walk[0] = CODE - 1 };
	for (uint64_t at = 1, next; at + 1 < WORDS; at = next) {
		next = at + 2 + test_random(random) % 20;
		s->records[s->count] = BASE + 8 * at;
		s->words[at] = BASE + 8 * next;
		s->walk[++s->count] = s->words[at + 1] = CODE + at;
	}
	s->copy = (struct stack_copy) { (const uint8_t *)s->words, BASE,
		test_random(random) % (s->records[s->count - 1] - BASE) };
	while (s->records[s->first_outside] + 16 <= BASE + s->copy.size)
		s->first_outside++;
}

/* The next return address from a record, or 0 if it is refused. */
static uint64_t
seek(const struct scene *s, bool probed, uint64_t record)
{
	struct kernel_chain chain = { s->walk + !probed, s->count + probed,
		s->records[0], UINT64_MAX };

	return kernel_chain_seek(&chain, s->copy, record) ? chain.returns[0] :
							    0;
}

static void
only_the_first_record_outside_the_copy_is_taken(void **state)
{
	uint64_t random = 1;
	struct scene s;

	for (int round = 0; round < 2000; round++) {
		invent(&s, &random);
		for (uint32_t i = 0; i < s.count; i++)
			assert_int_equal(seek(&s, false, s.records[i]),
			    i == s.first_outside ? s.walk[1 + i] : 0);
	}
}

static void
a_walk_that_differs_from_the_copy_is_refused(void **state)
{
	uint64_t random = 2;
	struct scene s;

	for (int round = 0; round < 2000; round++) {
		invent(&s, &random);
		if (s.first_outside == 0)
			continue;
		s.walk[1 + test_random(&random) % s.first_outside] += WORDS;
		assert_int_equal(
		    seek(&s, false, s.records[s.first_outside]), 0);
	}
}

static void
a_uprobe_s_extra_entry_is_never_a_frame(void **state)
{
	uint64_t random = 3;
	struct scene s;

	for (int round = 0; round < 2000; round++) {
		invent(&s, &random);
		if (s.copy.size >= 8)
			assert_int_equal(
			    seek(&s, true, s.records[s.first_outside]),
			    s.first_outside > 0 ? s.walk[1 + s.first_outside] :
						  0);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(
		    only_the_first_record_outside_the_copy_is_taken),
		cmocka_unit_test(a_walk_that_differs_from_the_copy_is_refused),
		cmocka_unit_test(a_uprobe_s_extra_entry_is_never_a_frame)
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
