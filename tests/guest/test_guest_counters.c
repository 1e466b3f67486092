/*
 * Counting on a PMU. The guest's has six general counters, and its counts are
 * exact. What needs those, or changes the machine, runs only there.
 */
#include "guest/guest.h"
#include "pmc/counter/counter.h"
#include "pmc/counter/sets.h"
#include "pmc/kernel/cpu.h"
#include "pmc/kernel/perf_open.h"

#define INSTRUCTIONS "instructions:u"

/* Instructions of the calls around a loop. */
enum { AROUND = 2000 };

static void
put(const char *path, const char *text)
{
	test_write_file(path, text, strlen(text));
}

/* Two instructions an iteration. */
static void
loop(uint64_t instructions)
{
	uint64_t iterations = instructions / 2;

#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b"
			 : "+r"(iterations)
			 :
			 : "cc");
#else
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#endif
}

static uint64_t
count_loop(struct pmc_counters *set, uint64_t instructions)
{
	assert_pmc(pmc_counters_reset(set));
	assert_pmc(pmc_counters_start(set));
	loop(instructions);
	assert_pmc(pmc_counters_stop(set));
	assert_int_equal(total(set, 0).status, PMC_STATUS_EXACT);
	return total(set, 0).value;
}

static void
instructions_are_exact(void **state)
{
	const bool exact = in_guest();

	need_counters();
	for (int whole = 0; whole < 2; whole++) {
		struct pmc_counters *set = set_of(INSTRUCTIONS, 0);
		uint64_t around;

		assert_pmc(pmc_counters_attach(
		    set, whole ? TARGET(PROCESS, 0) : TARGET(THREAD, 0)));
		(void)count_loop(set, 2);
		around = count_loop(set, 1000) - 1000;
		assert_in_range(around, 0, AROUND);
		assert_in_range(count_loop(set, 10000000) - 10000000,
		    exact ? around : 0, exact ? around : 10 * AROUND);
		pmc_counters_release(set);
	}
}

static void
add_group(struct pmc_counters *set, int size, uint32_t flags)
{
	for (int i = 0; i < size; i++)
		assert_pmc(add(set, INSTRUCTIONS, i > 0 ? MEMBER : flags));
}

static void
assert_estimates(struct pmc_counters *set, size_t n, uint32_t flags)
{
	const uint64_t truth = 80000000;

	assert_pmc(pmc_counters_start(set));
	loop(truth);
	assert_pmc(pmc_counters_stop(set));
	for (size_t i = 0; i < n; i++) {
		const struct pmc_reading r = total(set, i);

		assert_int_equal(r.status, PMC_STATUS_SCALED);
		assert_int_equal(r.flags, flags);
		assert_in_range(
		    r.value, truth - truth / 100, truth + truth / 100);
		if (flags & PMC_READING_BOUNDED)
			assert_in_range(truth, r.low, r.high);
	}
	pmc_counters_release(set);
}

static void
eight_events_share_six_counters(void **state)
{
	need_guest();
	for (int bounds = 0; bounds < 2; bounds++) {
		struct pmc_counters *set =
		    new_set(bounds ? PMC_COUNTERS_BOUNDS : 0, 0);

		add_group(set, 2, MUX);
		add_group(set, 3, MUX);
		add_group(set, 3, MUX);
		assert_estimates(set, 8, bounds ? PMC_READING_BOUNDED : 0);
	}
}

static void
the_kernels_turns_give_bounds_too(void **state)
{
	struct pmc_counters *set, *rival;

	need_guest();
	add_group(set = new_set(PMC_COUNTERS_BOUNDS, 0), 4, MUX);
	add_group(rival = new_set(0, 0), 4, MUX);
	assert_pmc(pmc_counters_start(rival));
	assert_estimates(set, 4, PMC_READING_BOUNDED);
	pmc_counters_release(rival);
}

static void
counts_by_thread_know_what_they_missed(void **state)
{
	struct pmc_counters *set, *rival;

	need_guest();
	add_group(set = new_set(PMC_COUNTERS_PER_THREAD, 0), 2, 0);
	assert_in_range(
	    count_loop(set, 10000000), 10000000, 10000000 + 2 * AROUND);
	pmc_counters_release(set);

	add_group(set = new_set(PMC_COUNTERS_PER_THREAD, 0), 4, MUX);
	add_group(rival = new_set(0, 0), 4, MUX);
	assert_pmc(pmc_counters_start(rival));
	assert_estimates(set, 4, 0);
	pmc_counters_release(rival);
}

static void
an_oversized_group_is_split_or_refused(void **state)
{
	struct pmc_counters *set;

	need_guest();
	for (int mux = 0; mux < 2; mux++) {
		add_group(
		    set = new_set(0, 0), 6, mux ? MUX | PMC_EVENT_NO_SPLIT : 0);
		assert_fails(add(set, INSTRUCTIONS, MEMBER), ENOSPC);
		/* Cycles have a counter of their own. */
		assert_pmc(add(set, "cycles:u", MEMBER));
		assert_in_range(
		    count_loop(set, 100000), 100000, 100000 + 2 * AROUND);
		pmc_counters_release(set);
	}
	add_group(set = new_set(0, 0), 9, MUX);
	assert_estimates(set, 9, PMC_READING_SPLIT);
}

static void
pinned_counters_starve_the_rest(void **state)
{
	struct pmc_counters *pinned, *more, *starved;

	need_guest();
	add_group(pinned = new_set(0, 0), 4, 0);
	add_group(more = new_set(0, 0), 3, 0);
	add_group(starved = new_set(0, 0), 3, MUX);
	assert_pmc(pmc_counters_start(pinned));
	assert_fails(pmc_counters_start(more), ENOSPC);
	assert_pmc(pmc_counters_start(starved));
	loop(20000000);
	assert_exact(total(pinned, 3), 20000000, 20200000);
	assert_int_equal(total(starved, 0).status, PMC_STATUS_NOT_COUNTED);
	pmc_counters_release(pinned);
	assert_in_range(count_loop(more, 100000), 100000, 100000 + AROUND);
	pmc_counters_release(more);
	pmc_counters_release(starved);
}

/* As another user of the PMU would, behind the ledger's back. */
static void
take_every_counter(int fds[6])
{
	struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS,
		.pinned = 1 };

	for (int i = 0; i < 6; i++)
		assert_true((fds[i] = pmci_perf_open_quietly(
				 &attr, -1, 0, -1, 0)) >= 0);
}

static void
a_lost_counter_is_never_exact(void **state)
{
	struct pmc_counters *early, *late, *inheriting;
	struct child child;
	int fds[6];

	need_guest();

	start_on(
	    inheriting = set_of(INSTRUCTIONS, DESCENDANTS), TARGET(PROCESS, 0));
	start_on(early = set_of(INSTRUCTIONS, 0), TARGET(THREAD, 0));
	loop(2000000);
	assert_exact(total(early, 0), 2000000, 2200000);
	/* Only the child runs while the counters are gone. */
	if ((child = fork_child()).pid == 0) {
		usleep(10000);
		take_every_counter(fds);
		loop(20000000);
		for (int i = 0; i < 6; i++)
			close(fds[i]);
		_exit(0);
	}
	assert_int_equal(reap(child), 0);
	assert_int_equal(total(inheriting, 0).status, PMC_STATUS_SCALED);
	assert_true(total(inheriting, 0).share < 0.5);
	assert_int_equal(total(early, 0).status, PMC_STATUS_EXACT);

	take_every_counter(fds);
	start_on(late = set_of(INSTRUCTIONS, 0), TARGET(THREAD, 0));
	loop(2000000);
	assert_int_equal(total(early, 0).status, PMC_STATUS_SCALED);
	assert_int_equal(total(late, 0).status, PMC_STATUS_NOT_COUNTED);
	assert_non_null(strstr(total(late, 0).reason, "another user"));
	for (int i = 0; i < 6; i++)
		close(fds[i]);
	(void)total(late, 0);
	loop(2000000);
	assert_int_equal(total(late, 0).status, PMC_STATUS_SCALED);
	assert_in_range(total(late, 0).raw, 2000000, 2000000 + 2 * AROUND);
	pmc_counters_release(early);
	pmc_counters_release(late);
	pmc_counters_release(inheriting);
}

/* From one read to the next, with the kernel's instructions if there are any.
 */
static uint64_t
cost_of_read(struct pmc_counters *set)
{
	struct pmc_reading a, b;
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 5; i++) {
		pmc_counters_read(set, &a, 1, sizeof(a));
		pmc_counters_read(set, &b, 1, sizeof(b));
		least = min_u64(least, b.value - a.value);
	}
	return least;
}

static void *
read_elsewhere(void *set)
{
	return (void *)(uintptr_t)total(set, 0).value;
}

static void
a_user_read_takes_80_instructions(void **state)
{
	struct pmc_counters *set;
	struct pmc_reading before, after;
	struct child child;
	pthread_t thread;
	uint32_t number;
	void *seen;

	need_guest();
	put("/proc/sys/kernel/perf_user_access", "1");
	set = new_set(PMC_COUNTERS_USER_READ, 0);
	assert_pmc(add(set, "instructions", 0));
	assert_pmc(add(set, "cycles", MEMBER));
	start_on(set, TARGET(THREAD, 0));
	print_message(
	    "a read takes %" PRIu64 " instructions\n", cost_of_read(set));
	assert_in_range(cost_of_read(set), 1, 80);
	assert_pmc(pmci_counters_register(set, 1, &number));
	assert_int_equal(number, 31);

	assert_pmc(pmc_counters_reset(set));
	before = total(set, 0);
	loop(10000000);
	after = total(set, 0);
	assert_exact(before, 0, 20000);
	assert_exact(after, 10000000, 10200000);
	assert_in_range(
	    after.enabled_ns - before.enabled_ns, 10000000, 10200000);
	assert_exact(total(set, 1), 10000000, 10200000);

	assert_int_equal(pthread_create(&thread, NULL, read_elsewhere, set), 0);
	pthread_join(thread, &seen);
	assert_in_range((uintptr_t)seen, after.value, total(set, 0).value);
	if ((child = fork_child()).pid == 0)
		_exit(total(set, 0).value < after.value);
	assert_int_equal(reap(child), 0);

	put("/proc/sys/kernel/perf_user_access", "0");
	usleep(1000);
	assert_true(cost_of_read(set) > 200);
	assert_fails(pmci_counters_register(set, 0, &number), ENOSYS);
	assert_exact(total(set, 0), after.value, 20000000);
	pmc_counters_release(set);
}

static void
a_user_read_agrees_with_the_kernel(void **state)
{
	struct pmc_counters *set;
	uint64_t direct;

	need_counters();
	assert_pmc(
	    add(set = new_set(PMC_COUNTERS_USER_READ, 0), INSTRUCTIONS, 0));
	start_on(set, TARGET(THREAD, 0));
	loop(1000000);
	direct = total(set, 0).value;
	assert_pmc(pmc_counters_stop(set));
	assert_exact(total(set, 0), direct, direct + AROUND);
	assert_true(direct >= 1000000);
	pmc_counters_release(set);
}

static void
count_as_allowed(void)
{
	const int level = pmci_perf_paranoid();
	struct pmc_counters *set = new_set(0, 0);
	struct pmc_event_info info = { .size = sizeof(info) };

	if (level == 3) {
		assert_true(add(set, "instructions", 0) < 0 ||
		    pmc_counters_start(set) < 0);
		assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_PRIVILEGE);
		assert_non_null(strstr(pmc_last_error()->remedy, "paranoid"));
		return;
	}
	assert_pmc(add(set, "instructions", 0));
	assert_pmc(pmc_counters_info(set, 0, &info));
	assert_int_equal(
	    info.scope, level == 2 ? PMC_SCOPE_USER : PMC_SCOPE_ALL);
	assert_in_range(count_loop(set, 1000000), 1000000, 1100000);
	assert_int_equal(
	    pmc_counters_attach(set, TARGET(CPU, 0)), level == 2 ? -1 : 0);
}

static void
each_paranoid_level_gives_its_due(void **state)
{
	static const char *const levels[] = { "-1", "2", "3" };

	need_guest();
	for (size_t i = 0; i < nitems(levels); i++) {
		put("/proc/sys/kernel/perf_event_paranoid", levels[i]);
		test_as_user(count_as_allowed);
	}
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_are_exact),
		cmocka_unit_test(eight_events_share_six_counters),
		cmocka_unit_test(the_kernels_turns_give_bounds_too),
		cmocka_unit_test(counts_by_thread_know_what_they_missed),
		cmocka_unit_test(an_oversized_group_is_split_or_refused),
		cmocka_unit_test(pinned_counters_starve_the_rest),
		cmocka_unit_test(a_lost_counter_is_never_exact),
		cmocka_unit_test(a_user_read_takes_80_instructions),
		cmocka_unit_test(a_user_read_agrees_with_the_kernel),
		cmocka_unit_test(each_paranoid_level_gives_its_due),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
