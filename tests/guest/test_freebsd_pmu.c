/* FreeBSD's calls, and regions, on a real PMU driver. */
#include <fcntl.h>
#include <libpmc/region.h>
#include <pmclog.h>
#include <pthread.h>

#include "guest/guest.h"
#include "pmc/compat/freebsd.h"

#define INSTRUCTIONS "instructions,usr"
#define ITERATIONS UINT64_C(50000000)

static const struct pmc_classinfo *core;

/* Two instructions an iteration. */
__attribute__((noinline)) static void
loop(uint64_t iterations)
{
#if defined(__aarch64__)
	__asm__ volatile("1: subs %0, %0, #1; b.ne 1b"
			 : "+r"(iterations)
			 :
			 : "cc");
#elif defined(__x86_64__)
	__asm__ volatile("1: dec %0; jnz 1b" : "+r"(iterations) : : "cc");
#endif
}

static void
need_pmu(void)
{
	const struct pmc_cpuinfo *cpu;

	assert_pmc(pmc_cpuinfo(&cpu));
	if (cpu->pm_cputype == PMC_CPU_GENERIC)
		skip_because("this machine has no PMU");
	core = &cpu->pm_classes[cpu->pm_nclass - 1];
}

/* Other machines have other users of their counters, and noisy counts. */
static void
need_emulated_pmu(void)
{
	need_pmu();
	need_guest();
}

static void
assert_near(uint64_t value, uint64_t truth)
{
	assert_in_range(value, truth - truth / 100, truth + truth / 100);
}

static uint64_t
count_loop(pmc_id_t id, uint64_t iterations)
{
	assert_pmc(pmc_write(id, 0));
	assert_pmc(pmc_start(id));
	loop(iterations);
	assert_pmc(pmc_stop(id));
	return value_of(id);
}

static void
instructions_are_exact(void **state)
{
	pmc_id_t id;
	uint64_t overhead;

	need_pmu();
	id = allocated(INSTRUCTIONS, PMC_MODE_TC, 0, 0);
	(void)count_loop(id, 1);
	overhead = count_loop(id, 1000) - 2000;
	assert_in_range(overhead, 0, SANITIZED ? 50000 : 3000);
	if (in_guest())
		assert_int_equal(
		    count_loop(id, ITERATIONS), 2 * ITERATIONS + overhead);
	else
		assert_near(count_loop(id, ITERATIONS), 2 * ITERATIONS);
	assert_pmc(pmc_release(id));
}

static void
make_group(pmc_id_t *ids, size_t n, uint32_t flags, int refusal)
{
	for (size_t i = 0; i < n; i++)
		ids[i] =
		    member(INSTRUCTIONS, PMC_MODE_TC, i == 0 ? flags : 0, 0);
	if (refusal == 0) {
		assert_pmc(pmc_group_commit(group_of(ids, n)));
	} else {
		assert_refused(pmc_group_commit(group_of(ids, n)), refusal);
		release_each(ids, n);
	}
}

/* Scales as a FreeBSD program would. Returns pgt_flags. */
static uint32_t
check_estimates(const pmc_id_t *ids, uint32_t n, uint64_t truth)
{
	struct pmc_group_member members[PMC_GROUP_MAX_MEMBERS];
	struct pmc_group_times times;
	struct pmc_reading reading;

	assert_pmc(pmc_group_read(ids[0], &n, members, &times));
	assert_in_range(times.pgt_running, 1, times.pgt_enabled - 1);
	for (uint32_t i = 0; i < n; i++) {
		assert_near(mul_div_u64(members[i].pm_value, times.pgt_enabled,
				times.pgt_running),
		    truth);
		assert_pmc(
		    pmc_read_estimate(ids[i], &reading, sizeof(reading)));
		assert_int_equal(reading.status, PMC_STATUS_SCALED);
		assert_near(reading.value, truth);
	}
	return times.pgt_flags;
}

static void
the_pool_is_the_pmu(void **state)
{
	pmc_id_t ids[7], pair[2];
	uint32_t width;

	need_emulated_pmu();
	assert_int_equal(core->pm_class, PMC_CLASS_ARMV8);
	assert_int_equal(core->pm_num, 6);
	for (size_t i = 0; i < 6; i++)
		assert_pmc(pmc_attach(
		    ids[i] = allocated(INSTRUCTIONS, PMC_MODE_TC, 0, 0), 0));
	assert_refused(
	    pmc_allocate(INSTRUCTIONS, PMC_MODE_TC, 0, PMC_CPU_ANY, &ids[6]),
	    EINVAL);
	assert_int_equal(PMC_ID_TO_CLASS(ids[0]), PMC_CLASS_ARMV8);
	assert_pmc(pmc_width(ids[0], &width));
	assert_int_equal(width, 32);
	for (size_t i = 0; i < 6; i++)
		assert_pmc(pmc_start(ids[i]));
	loop(ITERATIONS / 2);
	for (size_t i = 0; i < 6; i++)
		assert_near(value_of(ids[i]), ITERATIONS);
	assert_pmc(pmc_release(ids[5]));
	make_group(pair, 2, 0, ENOSPC);
	release_each(ids, 5);
}

static void
groups_take_turns(void **state)
{
	static const uint32_t sizes[] = { 2, 3, 3 };
	pmc_id_t ids[3][3];

	need_emulated_pmu();
	for (size_t i = 0; i < 3; i++) {
		make_group(ids[i], sizes[i], PMC_F_GROUP_MUX, 0);
		assert_pmc(pmc_attach(ids[i][0], 0));
	}
	for (size_t i = 0; i < 3; i++)
		assert_pmc(pmc_start(ids[i][0]));
	loop(ITERATIONS);
	for (size_t i = 0; i < 3; i++)
		assert_pmc(pmc_stop(ids[i][0]));
	for (size_t i = 0; i < 3; i++) {
		assert_int_equal(
		    check_estimates(ids[i], sizes[i], 2 * ITERATIONS),
		    PMC_GROUP_F_TIME_THREAD_NS);
		assert_pmc(pmc_release(ids[i][0]));
	}
}

static void
an_oversized_group_is_split_or_refused(void **state)
{
	struct pmc_reading reading;
	pmc_id_t ids[8];

	need_emulated_pmu();
	make_group(ids, 8, 0, ENOSPC);
	make_group(ids, 8, PMC_F_GROUP_MUX | PMC_F_GROUP_NO_SPLIT, ENOSPC);
	make_group(ids, 8, PMC_F_GROUP_MUX | PMC_F_GROUP_BOUNDS, 0);
	assert_pmc(pmc_start(ids[0]));
	loop(3 * ITERATIONS);
	assert_pmc(pmc_stop(ids[0]));
	assert_true(
	    check_estimates(ids, 8, 6 * ITERATIONS) & PMC_GROUP_F_SPLIT);
	assert_pmc(pmc_read_estimate(ids[7], &reading, sizeof(reading)));
	assert_true(reading.flags & PMC_READING_BOUNDED);
	assert_in_range(reading.value, reading.low, reading.high);
	assert_pmc(pmc_release(ids[0]));
}

static void
a_starved_group_is_not_counted(void **state)
{
	pmc_id_t pinned[5], starved[2];
	uint64_t value, enabled, running;
	struct pmc_reading reading;

	need_emulated_pmu();
	make_group(pinned, 5, 0, 0);
	make_group(starved, 2, PMC_F_GROUP_MUX, 0);
	assert_pmc(pmc_start(pinned[0]));
	assert_pmc(pmc_start(starved[0]));
	loop(ITERATIONS / 2);
	assert_pmc(pmc_read_pair(starved[0], &value, &enabled, &running));
	assert_true(enabled > 0 && running == 0);
	assert_pmc(pmc_read_estimate(starved[1], &reading, sizeof(reading)));
	assert_int_equal(reading.status, PMC_STATUS_NOT_COUNTED);
	assert_non_null(reading.reason);
	assert_pmc(pmc_read_pair(pinned[0], &value, &enabled, &running));
	assert_int_equal(enabled, running);
	release_each((pmc_id_t[]) { pinned[0], starved[0] }, 2);
}

static int ready[2];

static void
hog_the_cpu(void)
{
	for (int i = 0; i < 6; i++)
		assert_pmc(
		    pmc_start(allocated(INSTRUCTIONS, PMC_MODE_SC, 0, 0)));
	assert_int_equal(write(ready[1], "", 1), 1);
	pause();
}

static void
a_lost_counter_is_an_error(void **state)
{
	struct pmc_reading reading;
	pmc_value_t value;
	pmc_id_t id;
	pid_t hog;

	need_emulated_pmu();
	id = allocated(INSTRUCTIONS, PMC_MODE_TC, 0, 0);
	assert_pmc(pmc_start(id));
	assert_int_equal(pipe(ready), 0);
	if ((hog = fork()) == 0)
		hog_the_cpu();
	assert_int_equal(read(ready[0], &value, 1), 1);
	loop(ITERATIONS / 10);
	kill(hog, SIGKILL);
	waitpid(hog, NULL, 0);
	assert_refused(pmc_read(id, &value), EBUSY);
	assert_pmc(pmc_read_estimate(id, &reading, sizeof(reading)));
	assert_int_not_equal(reading.status, PMC_STATUS_EXACT);
	assert_pmc(pmc_release(id));
}

static void *
read_elsewhere(void *id)
{
	return (void *)(uintptr_t)value_of(*(pmc_id_t *)id);
}

static pmc_id_t parents;

static void
read_in_child(void)
{
	pmc_value_t value;

	assert_refused(pmc_read(parents, &value), ESRCH);
}

static void
a_thread_reads_with_no_system_call(void **state)
{
	pmc_value_t first, second;
	pmc_id_t id, with_kernel;
	pthread_t other;
	uint32_t msr;
	void *seen;

	need_emulated_pmu();
	set_sysctl("perf_user_access", "1");
	parents = id = allocated(INSTRUCTIONS, PMC_MODE_TC, PMC_F_THREAD, 0);
	with_kernel = allocated("instructions", PMC_MODE_TC, PMC_F_THREAD, 0);
	assert_pmc(pmc_start(id));
	assert_pmc(pmc_start(with_kernel));
	assert_pmc(pmc_get_msr(id, &msr));
	assert_in_range(msr, 0, 5);
	/* Counted with the kernel's, a system call would show as a thousand. */
	for (uint64_t least = UINT64_MAX, i = 0; i < 10; i++) {
		pmc_read(with_kernel, &first);
		pmc_read(with_kernel, &second);
		least = min_u64(least, second - first);
		if (i == 9) {
			print_message("pmc_read: %llu instructions\n",
			    (unsigned long long)least);
			assert_in_range(least, 1, 80);
		}
	}
	first = value_of(id);
	loop(ITERATIONS / 10);
	assert_near(value_of(id) - first, ITERATIONS / 5);
	assert_int_equal(pthread_create(&other, NULL, read_elsewhere, &id), 0);
	pthread_join(other, &seen);
	assert_near((uintptr_t)seen - first, ITERATIONS / 5);
	/* Stops, writes and the kernel's change of mind all carry over. */
	assert_pmc(pmc_stop(id));
	first = value_of(id);
	loop(ITERATIONS / 10);
	assert_int_equal(value_of(id), first);
	assert_pmc(pmc_write(id, ITERATIONS));
	assert_pmc(pmc_start(id));
	assert_in_range(value_of(id), ITERATIONS, ITERATIONS + 2000);
	in_child(read_in_child);
	set_sysctl("perf_user_access", "0");
	loop(ITERATIONS / 2);
	assert_near(value_of(id), 2 * ITERATIONS);
	release_each((pmc_id_t[]) { id, with_kernel }, 2);
	assert_refused(pmc_read(id, &first), ESRCH);
}

static void
samples_cycles(void **state)
{
	const int fd = memfd_create("log", 0);
	size_t in_loop = 0;
	struct pmclog_ev ev;
	void *parser;
	pmc_id_t id;

	need_emulated_pmu();
	assert_pmc(pmc_configure_logfile(fd));
	id = allocated("unhalted-cycles,usr", PMC_MODE_TS, 0, 100000);
	assert_pmc(pmc_start(id));
	loop(ITERATIONS / 5);
	assert_pmc(pmc_release(id));
	assert_pmc(pmc_configure_logfile(-1));
	lseek(fd, 0, SEEK_SET);
	parser = pmclog_open(fd);
	while (pmclog_read(parser, &ev) == 0)
		in_loop += ev.pl_type == PMCLOG_TYPE_CALLCHAIN &&
		    ev.pl_u.pl_cc.pl_pc[0] - (uintptr_t)loop < 32;
	pmclog_close(parser);
	close(fd);
	assert_near(in_loop, 200);
}

static int
check_region(void *status, const struct pmc_region_row *row)
{
	for (uint32_t i = 0; i < row->nevents; i++) {
		assert_int_equal(row->readings[i]->status, *(uint32_t *)status);
		assert_near(row->readings[i]->value, 2 * ITERATIONS);
	}
	return 1;
}

static void
regions_count_instructions(void **state)
{
	static const char *const lists[] = {
		INSTRUCTIONS,
		"instructions,instructions,instructions,instructions,instructions,instructions,instructions"
	};

	need_emulated_pmu();
	for (uint32_t status = PMC_STATUS_EXACT; status <= PMC_STATUS_SCALED;
	     status++) {
		struct pmc_regions *regions = pmc_regions_create(lists[status]);

		loop(ITERATIONS / 10);
		assert_pmc(pmc_region_begin(regions, "loop"));
		loop(ITERATIONS);
		assert_pmc(pmc_region_end(regions, "loop"));
		assert_int_equal(
		    pmc_regions_read(regions, check_region, &status), 1);
		pmc_regions_release(regions);
	}
}

static void
nothing_is_allowed(void)
{
	pmc_id_t id;

	assert_refused(
	    pmc_allocate(INSTRUCTIONS, PMC_MODE_TC, 0, PMC_CPU_ANY, &id),
	    EPERM);
	assert_non_null(strstr(pmc_last_error()->remedy, "paranoid"));
	assert_refused(
	    pmc_allocate(FAULTS, PMC_MODE_TC, 0, PMC_CPU_ANY, &id), EPERM);
}

static void
user_mode_is_allowed(void)
{
	pmc_id_t id;

	assert_refused(
	    pmc_allocate("instructions,os", PMC_MODE_TC, 0, PMC_CPU_ANY, &id),
	    EPERM);
	assert_refused(
	    pmc_allocate(INSTRUCTIONS, PMC_MODE_SC, 0, 0, &id), EPERM);
	assert_non_null(strstr(pmc_last_error()->remedy, "paranoid"));
	assert_near(count_loop(allocated("instructions", PMC_MODE_TC, 0, 0),
			ITERATIONS / 10),
	    ITERATIONS / 5);
}

static void
all_but_others_is_allowed(void)
{
	assert_true(
	    count_loop(allocated("instructions,os", PMC_MODE_TC, 0, 0), 1) > 0);
	assert_true(count_loop(allocated(INSTRUCTIONS, PMC_MODE_SC, 0, 0),
			ITERATIONS / 10) >= ITERATIONS / 5);
	assert_refused(
	    pmc_attach(allocated(INSTRUCTIONS, PMC_MODE_TC, 0, 0), getppid()),
	    EPERM);
}

static void
each_paranoid_level(void **state)
{
	need_emulated_pmu();
	set_sysctl("perf_event_paranoid", "-1");
	test_as_user(all_but_others_is_allowed);
	set_sysctl("perf_event_paranoid", "2");
	test_as_user(user_mode_is_allowed);
	set_sysctl("perf_event_paranoid", "3");
	test_as_user(nothing_is_allowed);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(instructions_are_exact),
		cmocka_unit_test(the_pool_is_the_pmu),
		cmocka_unit_test(groups_take_turns),
		cmocka_unit_test(an_oversized_group_is_split_or_refused),
		cmocka_unit_test(a_starved_group_is_not_counted),
		cmocka_unit_test(a_lost_counter_is_an_error),
		cmocka_unit_test(a_thread_reads_with_no_system_call),
		cmocka_unit_test(samples_cycles),
		cmocka_unit_test(regions_count_instructions),
		cmocka_unit_test(each_paranoid_level),
	};

	return cmocka_run_group_tests(tests, initialize, NULL);
}
