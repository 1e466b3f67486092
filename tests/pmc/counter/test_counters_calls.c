/* Each call on the calling thread, and its errors. */
#include <sys/resource.h>
#include <sys/stat.h>

#include "pmc/counter/sets.h"

/* Faults of the test's own code, and of a sanitizer's. */
enum { SLACK = 60 };

static void
counts_only_while_started(void **state)
{
	struct pmc_counters *set = set_of("page-faults", 0);

	assert_int_equal(total(set, 0).status, PMC_STATUS_NOT_COUNTED);
	assert_pmc(pmc_counters_attach(set, TARGET(THREAD, 0)));
	fault(500);
	assert_string_equal(total(set, 0).reason, "it was never started");
	for (uint64_t round = 1; round <= 3; round++) {
		assert_pmc(pmc_counters_start(set));
		assert_pmc(pmc_counters_start(set));
		fault(1000);
		assert_exact(total(set, 0), round * 1000, round * 1000 + SLACK);
		assert_pmc(pmc_counters_stop(set));
		assert_pmc(pmc_counters_stop(set));
		fault(500);
		assert_exact(total(set, 0), round * 1000, round * 1000 + SLACK);
	}
	assert_pmc(pmc_counters_reset(set));
	assert_exact(total(set, 0), 0, 0);
	assert_pmc(pmc_counters_start(set));
	fault(300);
	assert_pmc(pmc_counters_reset(set));
	fault(700);
	assert_exact(total(set, 0), 700, 700 + SLACK);
	pmc_counters_release(set);
}

static void
a_group_is_one_snapshot(void **state)
{
	struct pmc_counters *set = set_of("page-faults", 0);
	struct pmc_event_info info = { .size = sizeof(info) };
	struct pmc_reading r[4];

	assert_int_equal(add(set, "task-clock", MEMBER), 1);
	assert_int_equal(add(set, "PAGE_FAULT.ALL", MEMBER), 2);
	assert_int_equal(add(set, "major-faults", 0), 3);
	assert_pmc(pmc_counters_start(set));
	fault(1000);
	assert_pmc(pmc_counters_read(set, r, 4, sizeof(*r)));
	assert_exact(r[0], 1000, 1000 + SLACK);
	assert_exact(r[2], r[0].value, r[0].value);
	assert_exact(r[1], r[1].enabled_ns / 2, r[1].enabled_ns * 2);
	assert_int_equal(r[0].enabled_ns, r[2].running_ns);
	assert_int_equal(r[0].flags, 0);
	assert_null(r[0].reason);
	assert_pmc(pmc_counters_info(set, 2, &info));
	assert_int_equal(info.group, 0);
	assert_pmc(pmc_counters_info(set, 3, &info));
	assert_int_equal(info.group, 1);
	pmc_counters_release(set);
}

static void
intervals_add_up_to_the_total(void **state)
{
	struct pmc_counters *set = set_of("page-faults", 0);
	struct pmc_reading r[3];
	uint64_t sums[3] = { 0 };

	assert_pmc(add(set, "SOFT-CLOCK.PROF", MEMBER));
	assert_pmc(add(set, "task-clock", MEMBER));
	start_on(set, TARGET(THREAD, 0));
	for (int i = 1; i <= 30; i++) {
		fault(i * 10);
		(void)total(set, 2);
		if (i == 30)
			assert_pmc(pmc_counters_stop(set));
		assert_pmc(pmc_counters_read_interval(set, r, 3, sizeof(*r)));
		assert_exact(r[0], i * 10, i * 10 + SLACK);
		for (int e = 0; e < 3; e++)
			sums[e] += r[e].value;
	}
	for (size_t e = 0; e < 3; e++)
		assert_int_equal(sums[e], total(set, e).value);
	assert_in_range(sums[1], sums[2] * 7000 / NS_PER_SECOND,
	    sums[2] * 9000 / NS_PER_SECOND + 1);
	pmc_counters_release(set);
}

static uint64_t
reads_so_far(void)
{
	char text[256] = "";
	const int fd = open("/proc/thread-self/io", O_RDONLY);

	if (fd < 0)
		skip_because("this kernel does not count read calls");
	assert_true(read(fd, text, sizeof(text) - 1) > 0);
	close(fd);
	return strtoull(strstr(text, "syscr:") + 6, NULL, 10);
}

static void
a_group_read_is_one_system_call(void **state)
{
	struct pmc_counters *set = set_of("page-faults", 0);
	uint64_t before;

	assert_pmc(add(set, "task-clock", MEMBER));
	assert_pmc(add(set, "context-switches", MEMBER));
	assert_pmc(pmc_counters_start(set));
	before = reads_so_far();
	for (int i = 0; i < 100; i++)
		(void)total(set, 2);
	assert_int_equal(reads_so_far() - before, 100 + 1);
	pmc_counters_release(set);
}

static void
a_longer_reading_is_padded(void **state)
{
	struct pmc_counters *set = set_of("page-faults", 0);
	struct {
		struct pmc_reading reading;
		uint64_t later;
	} r[2] = { { .later = 1 }, { .later = 1 } };

	assert_pmc(add(set, "minor-faults", 0));
	assert_pmc(pmc_counters_start(set));
	fault(200);
	assert_pmc(pmc_counters_read(set, &r->reading, 2, sizeof(*r)));
	assert_exact(r[1].reading, 200, 200 + SLACK);
	assert_int_equal(r[0].later | r[1].later, 0);
	pmc_counters_release(set);
}

static void
an_optional_event_may_be_missing(void **state)
{
	struct pmc_counters *set = new_set(0, 0);
	struct pmc_event_info info = { .size = sizeof(info) };

	assert_fails(add(set, "no-such-event", 0), EINVAL);
	assert_int_equal(add(set, "no-such-event", PMC_EVENT_OPTIONAL), 0);
	/* The kernel refuses this one, whose address is the kernel's. */
	assert_int_equal(add(set, "mem:0xffffffffffff0000/8:w:u",
			     MEMBER | PMC_EVENT_OPTIONAL),
	    1);
	assert_int_equal(add(set, "page-faults", MEMBER), 2);
	assert_pmc(pmc_counters_start(set));
	fault(200);
	assert_int_equal(total(set, 0).status, PMC_STATUS_UNAVAILABLE);
	assert_non_null(strstr(total(set, 0).reason, "no-such-event"));
	assert_int_equal(total(set, 1).status, PMC_STATUS_UNAVAILABLE);
	assert_exact(total(set, 2), 200, 200 + SLACK);
	assert_pmc(pmc_counters_info(set, 0, &info));
	assert_string_equal(info.spec, "no-such-event");
	pmc_counters_release(set);
}

static int
never_called(void *arg, int32_t pid, int32_t tid, const char *name, int index,
    const struct pmc_reading *reading)
{
	fail_msg("called for thread %d", tid);
}

static void
misuse_is_an_error(void **state)
{
	struct pmc_counters *set = new_set(0, 0);
	struct pmc_event_info info = { .size = sizeof(info) };
	struct pmc_reading r;

	assert_null(pmc_counters_create(&(struct pmc_counters_opts) { 0 }));
	assert_null(pmc_counters_create(
	    &(struct pmc_counters_opts) { .size = 16, .flags = 0x80 }));
	assert_null(pmc_counters_create(
	    &(struct pmc_counters_opts) { .size = 16, .slice_us = 1 }));
	assert_fails(add(NULL, "page-faults", 0), EINVAL);
	assert_fails(pmc_counters_start(NULL), EINVAL);
	assert_fails(pmc_counters_stop(NULL), EINVAL);
	assert_fails(pmc_counters_reset(NULL), EINVAL);
	assert_fails(pmc_counters_alive(NULL), EINVAL);
	assert_fails(pmc_counters_read(NULL, &r, 1, sizeof(r)), EINVAL);
	pmc_counters_release(NULL);

	assert_fails(pmc_counters_start(set), EINVAL);
	assert_fails(add(set, NULL, 0), EINVAL);
	assert_fails(add(set, "page-faults", MEMBER), EINVAL);
	assert_fails(add(set, "page-faults", PMC_EVENT_CALLCHAIN), EINVAL);
	assert_int_equal(add(set, "page-faults", 0), 0);
	assert_fails(pmc_counters_info(set, 1, &info), EINVAL);
	assert_fails(pmc_counters_info(set, -1, &info), EINVAL);
	assert_fails(pmc_counters_info(set, 0, NULL), EINVAL);
	assert_fails(pmc_counters_threads(set, never_called, NULL), EINVAL);

	assert_fails(pmc_counters_attach(set, TARGET(PROCESS, -1)), EINVAL);
	assert_fails(
	    pmc_counters_attach(set, TARGET(PROCESS, INT32_MAX)), ESRCH);
	assert_fails(
	    pmc_counters_attach(set, TARGET(THREAD, INT32_MAX)), ESRCH);
	assert_fails(pmc_counters_attach(set, TARGET(CPU, 1 << 20)), EINVAL);
	assert_fails(pmc_counters_attach(
			 set, TARGET(CPU, 0, .flags = PMC_TARGET_ON_EXEC)),
	    EINVAL);
	assert_fails(pmc_counters_attach(set, TARGET(CGROUP, 0)), EINVAL);
	assert_fails(
	    pmc_counters_attach(set, TARGET(CGROUP, 0, .path = "/proc")),
	    EINVAL);
	assert_fails(
	    pmc_counters_attach(set, TARGET(CGROUP, 0, .path = "/no/such")),
	    ENOENT);
	assert_fails(pmc_counters_detach(set, TARGET(THREAD, 0)), ESRCH);

	start_on(set, TARGET(THREAD, 0));
	assert_fails(
	    pmc_counters_attach(set, TARGET(THREAD, gettid())), EEXIST);
	assert_fails(pmc_counters_attach(set, TARGET(PROCESS, 0)), EBUSY);
	assert_fails(add(set, "page-faults", 0), EBUSY);
	assert_fails(pmc_counters_read(set, &r, 2, sizeof(r)), EINVAL);
	assert_fails(pmc_counters_read(set, NULL, 1, sizeof(r)), EINVAL);
	assert_fails(pmc_counters_read(set, &r, 1, 8), EINVAL);
	pmc_counters_release(set);
}

static void
refused_as_user(void)
{
	struct pmc_counters *set = set_of("page-faults", PMC_EVENT_OPTIONAL);
	struct stat init;

	if (stat("/proc/1", &init) == 0 && init.st_uid != geteuid()) {
		assert_fails(
		    pmc_counters_attach(set, TARGET(PROCESS, 1)), EACCES);
		assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_PRIVILEGE);
	}
	assert_pmc(pmc_counters_start(set));
	fault(100);
	assert_exact(total(set, 0), 100, 100 + 4 * SLACK);
	pmc_counters_release(set);
}

static void
a_refused_target_leaves_the_set_usable(void **state)
{
	test_as_user(refused_as_user);
}

static uint64_t
switches_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

static void
count_own_switches(void)
{
	for (int whole = 0; whole < 2; whole++) {
		struct pmc_counters *set = set_of("context-switches", 0);
		uint64_t outer, inner, least = 0, most = 0;

		assert_pmc(pmc_counters_attach(
		    set, whole ? TARGET(PROCESS, 0) : TARGET(THREAD, 0)));
		for (int round = 0; round < 3; round++) {
			outer = switches_so_far();
			assert_pmc(pmc_counters_start(set));
			inner = switches_so_far();
			for (int i = 0; i < 700; i++)
				usleep(1);
			least += switches_so_far() - inner;
			assert_pmc(pmc_counters_stop(set));
			most += switches_so_far() - outer;
			usleep(100);
		}
		assert_true(least > 100);
		assert_exact(total(set, 0), least, most);
		pmc_counters_release(set);
	}
}

static void
context_switches_need_no_privilege(void **state)
{
	count_own_switches();
	test_as_user(count_own_switches);
}

static void
a_child_leaves_its_parent_counting(void **state)
{
	struct pmc_counters *set = new_set(PMC_COUNTERS_BOUNDS, 1);
	struct pmc_counters *twin = set_of("page-faults", 0);
	struct child child;

	assert_pmc(add(set, "task-clock", MUX));
	assert_pmc(add(set, "task-clock", MUX));
	assert_pmc(pmc_counters_start(set));
	assert_pmc(pmc_counters_start(twin));
	fault(1000);
	if ((child = fork_child()).pid == 0) {
		const bool good = total(twin, 0).value >= 1000 &&
		    pmc_counters_attach(twin, NULL) < 0 && errno == EPERM;

		pmc_counters_release(set);
		pmc_counters_release(twin);
		_exit(!good);
	}
	assert_int_equal(reap(child), 0);
	assert_pmc(pmc_counters_reset(set));
	assert_pmc(pmc_counters_reset(twin));
	fault(1000);
	assert_exact(total(twin, 0), 1000, 1000 + 2 * SLACK);
	while (total(set, 0).running_ns == 0 || total(set, 1).running_ns == 0)
		fault(100);
	pmc_counters_release(set);
	pmc_counters_release(twin);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counts_only_while_started),
		cmocka_unit_test(a_group_is_one_snapshot),
		cmocka_unit_test(intervals_add_up_to_the_total),
		cmocka_unit_test(a_group_read_is_one_system_call),
		cmocka_unit_test(a_longer_reading_is_padded),
		cmocka_unit_test(an_optional_event_may_be_missing),
		cmocka_unit_test(misuse_is_an_error),
		cmocka_unit_test(a_refused_target_leaves_the_set_usable),
		cmocka_unit_test(context_switches_need_no_privilege),
		cmocka_unit_test(a_child_leaves_its_parent_counting),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
