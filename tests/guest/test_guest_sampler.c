/* Sampling on a PMU, and what may be changed only in a guest. test-tag: smp */
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "pmc/kernel/cpu.h"
#include "pmc/sample/sink.h"

enum { PERIOD = 100000 };

static void
set(const char *path, const char *text)
{
	const int fd = open(path, O_WRONLY);

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	close(fd);
}

static KEPT __attribute__((aligned(128))) void *
loop(void *iterations)
{
	for (uintptr_t i = (uintptr_t)iterations; i > 0; i--)
		__asm__ volatile("");
	return NULL;
}

static void
test_group_values_at_each_overflow(void **state)
{
	const bool exact = in_guest();
	uint64_t last[CPU_SETSIZE][2] = { { 0 } };
	struct pmc_sampler *s;
	struct sink sink;
	size_t in_loop = 0;

	need_counters();
	s = sink_open(&sink, 0, 0);
	add(s, "unhalted-cycles:u",
	    PMC_EVENT_GROUP_VALUES | PMC_EVENT_CALLCHAIN, PERIOD);
	add(s, "instructions:u", PMC_EVENT_MEMBER, 0);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(s));
	loop((void *)(50 * PERIOD));
	assert_pmc(pmc_sampler_stop(s));
	EACH (k, &sink, PMC_RECORD_SAMPLE) {
		uint64_t *const before = last[k->r.cpu];

		assert_int_equal(k->r.u.sample.nvalues, 2);
		assert_int_equal(k->r.u.sample.weight, PERIOD);
		assert_true(
		    k->values[0] > before[0] && k->values[1] > before[1]);
		/* In the guest, one instruction takes one cycle. */
		for (int i = 0; exact && i < 2; i++)
			assert_in_range(k->values[i] - before[i], PERIOD - 200,
			    PERIOD + 200);
		memcpy(before, k->values, sizeof(last[0]));
		in_loop += k->chain[0] - (uintptr_t)loop < FUNCTION_BYTES;
	}
	assert_true(in_loop >= (exact ? 98 : 5));
	assert_int_equal(reading_of(s, 1).status, PMC_STATUS_EXACT);
	if (exact)
		assert_in_range(
		    reading_of(s, 0).value / PERIOD - stats_of(s).samples, 0,
		    1);
	sink_close(&sink);
}

static void
test_new_threads_have_values_or_a_notice(void **state)
{
	struct pmc_event_info info = { .size = sizeof(info) };
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	pthread_t thread;
	size_t others = 0;
	bool told;

	add(s, "cpu-clock:u", PMC_EVENT_GROUP_VALUES, PERIOD);
	add(s, "page-faults:u", PMC_EVENT_MEMBER, 0);
	assert_pmc(pmc_sampler_start(s));
	pthread_create(&thread, NULL, loop, (void *)(200 * PERIOD));
	pthread_join(thread, NULL);
	assert_pmc(pmc_sampler_stop(s));
	assert_pmc(pmc_sampler_info(s, 0, &info));
	EACH (k, &sink, PMC_RECORD_SAMPLE)
		others += k->r.tid != gettid() && k->r.u.sample.nvalues == 2;
	told = find_text(&sink, PMC_RECORD_NOTICE, "Linux 6.12") != NULL;
	assert_int_equal(told, info.notice != NULL);
	assert_int_equal(told, others == 0);
	sink_close(&sink);
}

static void
test_groups_that_take_turns_say_so(void **state)
{
	struct pmc_sampler *s;
	struct sink sink;

	need_guest();
	s = sink_open(&sink, 0, 0);
	for (int i = 0; i < 12; i++)
		add(s, "instructions:u",
		    PMC_EVENT_COUNT_ONLY |
			(i % 4 == 0 ? PMC_EVENT_MUX : PMC_EVENT_MEMBER),
		    0);
	assert_pmc(pmc_sampler_start(s));
	loop((void *)(500 * PERIOD));
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(reading_of(s, 5).status, PMC_STATUS_SCALED);
	assert_in_range(reading_of(s, 5).value, 970 * PERIOD, 1030 * PERIOD);
	assert_non_null(find_text(&sink, PMC_RECORD_NOTICE, "% of the time"));
	sink_close(&sink);
}

static void
test_throttling_is_counted(void **state)
{
	static const char limit[] =
	    "/proc/sys/kernel/perf_event_max_sample_rate";
	struct pmc_sampler *s;
	struct sink sink;
	uint64_t throttled = 0;

	need_guest();
	set(limit, "1000");
	s = sink_open(&sink, 0, 0);
	add(s, "unhalted-cycles:u", 0, PERIOD);
	assert_pmc(pmc_sampler_start(s));
	loop((void *)(100 * PERIOD));
	assert_pmc(pmc_sampler_stop(s));
	set(limit, "100000");
	EACH (k, &sink, PMC_RECORD_LOST)
		throttled += k->r.u.lost.kind == PMC_LOSS_THROTTLED;
	assert_true(throttled > 0);
	assert_int_equal(stats_of(s).throttled, throttled);
	sink_close(&sink);
}

static void
fault_200(void)
{
	fault(200);
}

static void
beget(void)
{
	if (fork() == 0) {
		fault(300);
		_exit(0);
	}
	fault(100);
	wait(NULL);
}

/* The guest's kernel is one of those that keep a child's count to themselves.
 */
static void
test_totals_at_exit_are_right_or_absent(void **state)
{
	const uint32_t flags = PMC_EVENT_COUNT_ONLY | PMC_EVENT_EXIT_COUNTS;
	const struct child child = child_hold(beget);
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	uint64_t sums[3] = { 0, 0, 0 }, totals[3] = { 0, 0, 0 };

	add(s, "page-faults:u", flags | PMC_EVENT_DESCENDANTS, 0);
	add(s, "task-clock", flags | PMC_EVENT_DESCENDANTS, 0);
	add(s, "task-clock", flags, 0);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(PROCESS, .id = child.pid)));
	assert_pmc(pmc_sampler_start(s));
	child_run(child, s);
	assert_pmc(pmc_sampler_stop(s));
	EACH (k, &sink, PMC_RECORD_COUNT) {
		sums[k->r.event] += k->r.u.count.value;
		totals[k->r.event]++;
		if (k->r.event == 0)
			assert_int_equal(
			    k->r.u.count.value >= 300, k->r.pid != child.pid);
	}
	assert_int_equal(count_of(&sink, PMC_RECORD_SAMPLE), 0);
	assert_int_equal(totals[0], 2);
	assert_int_equal(totals[1],
	    find_text(&sink, PMC_RECORD_NOTICE, "no totals") != NULL ? 0 : 2);
	assert_int_equal(totals[2], 1);
	for (size_t i = 0; i < nitems(sums); i++)
		assert_int_equal(
		    sums[i], totals[i] > 0 ? reading_of(s, i).value : 0);
	sink_close(&sink);
}

static void
join_cgroup(pid_t pid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", pid);
	set("/sys/fs/cgroup/sampled/inner/cgroup.procs", text);
}

static void
test_a_cgroup_and_whoever_joins_it(void **state)
{
	struct child early, outside;
	struct pmc_sampler *s;
	struct sink sink;
	size_t mapped[2] = { 0, 0 };

	need_guest();
	early = child_hold(fault_200);
	outside = child_hold(fault_200);
	/* A new hierarchy gets its perf_event controller with any other. */
	set("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
	assert_int_equal(mkdir("/sys/fs/cgroup/sampled", 0755), 0);
	assert_int_equal(mkdir("/sys/fs/cgroup/sampled/inner", 0755), 0);
	join_cgroup(early.pid);
	s = sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);
	add(s, "page-faults:u", 0, 1);
	assert_pmc(pmc_sampler_attach(
	    s, -1, TARGET(CGROUP, .path = "/sys/fs/cgroup/sampled")));
	assert_pmc(pmc_sampler_start(s));
	child_run(early, NULL);
	child_run(outside, NULL);
	join_cgroup(getpid());
	usleep(1000);
	fault(200);
	assert_pmc(pmc_sampler_stop(s));
	set("/sys/fs/cgroup/cgroup.procs", "0");
	assert_int_equal(touches(&sink), 400);
	EACH (k, &sink, PMC_RECORD_MAP) {
		assert_int_not_equal(k->r.pid, outside.pid);
		mapped[0] += k->r.pid == early.pid;
		mapped[1] += k->r.pid == getpid();
	}
	assert_true(mapped[0] > 0 && mapped[1] > 0);
	sink_close(&sink);
}

static void
wait_and_poll(struct pmc_sampler *s, uint64_t ms)
{
	for (const uint64_t end = monotonic_ns() + ms * NS_PER_MS;
	     monotonic_ns() < end;)
		assert_pmc(pmc_sampler_poll(s, 50));
}

static void
test_a_cpu_goes_offline_and_comes_back(void **state)
{
	static const char online[] = "/sys/devices/system/cpu/cpu1/online";
	size_t by_event[3] = { 0, 0, 0 };
	struct pmc_sampler *s;
	struct sink sink;

	need_guest();
	s = sink_open(&sink, 0, 0);
	for (int i = 0; i < 3; i++)
		add(s, "page-faults:u", 0, 1);
	assert_pmc(pmc_sampler_attach(s, 0, TARGET(CPU, .id = 1)));
	assert_pmc(pmc_sampler_attach(s, 1, TARGET(PROCESS)));
	assert_pmc(pmc_sampler_start(s));
	pin(1);
	fault(100);
	/* Once for a while, and once between two looks. */
	for (int quickly = 0; quickly <= 1; quickly++) {
		pin(0);
		set(online, "0");
		if (!quickly) {
			wait_and_poll(s, 500);
			assert_pmc(pmc_sampler_attach(s, 2, TARGET(PROCESS)));
		}
		set(online, "1");
		wait_and_poll(s, 500);
		pin(1);
		fault(100);
	}
	assert_pmc(pmc_sampler_stop(s));
	EACH (k, &sink, PMC_RECORD_SAMPLE)
		by_event[k->r.event] += is_touch(k->chain[0]) && k->r.cpu == 1;
	assert_int_equal(by_event[0], 300);
	assert_int_equal(by_event[1], 300);
	assert_int_equal(by_event[2], 200);
	assert_true(reading_of(s, 0).value >= 300);
	assert_int_equal(reading_of(s, 0).status, PMC_STATUS_SCALED);
	assert_int_equal(reading_of(s, 1).status, PMC_STATUS_EXACT);
	assert_non_null(
	    find_text(&sink, PMC_RECORD_NOTICE, "CPU 1 went offline"));
	sink_close(&sink);
}

/* It comes online before the start, or during the run. */
static void
sample_a_late_cpu(bool before_start)
{
	static const char online[] = "/sys/devices/system/cpu/cpu1/online";
	size_t by_event[3] = { 0, 0, 0 };
	struct pmc_sampler *s;
	struct sink sink;

	pin(0);
	set(online, "0");
	s = sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);
	for (int i = 0; i < 3; i++)
		add(s, "page-faults:u", 0, 1);
	assert_fails(pmc_sampler_attach(s, 0, TARGET(CPU, .id = 1)), ENODEV,
	    PMC_CAUSE_TARGET);
	assert_pmc(pmc_sampler_attach(
	    s, 0, TARGET(CPU, .id = 1, .flags = PMC_TARGET_MAY_BE_OFFLINE)));
	assert_pmc(
	    pmc_sampler_attach(s, 1, TARGET(CGROUP, .path = "/sys/fs/cgroup")));
	assert_pmc(pmc_sampler_attach(s, 2, TARGET(PROCESS)));
	if (before_start)
		set(online, "1");
	assert_pmc(pmc_sampler_start(s));
	if (!before_start) {
		set(online, "1");
		wait_and_poll(s, 500);
	}
	pin(1);
	fault(100);
	assert_pmc(pmc_sampler_stop(s));
	EACH (k, &sink, PMC_RECORD_SAMPLE)
		by_event[k->r.event] += is_touch(k->chain[0]) && k->r.cpu == 1;
	for (size_t i = 0; i < 3; i++) {
		assert_int_equal(by_event[i], 100);
		assert_int_equal(reading_of(s, i).status,
		    before_start || i == 2 ? PMC_STATUS_EXACT :
					     PMC_STATUS_SCALED);
	}
	assert_int_equal(
	    reading_of(s, 1).flags, before_start ? 0 : PMC_READING_INCOMPLETE);
	assert_int_equal(before_start,
	    find_text(&sink, PMC_RECORD_NOTICE, "CPU 1 came online") == NULL);
	sink_close(&sink);
}

static void
test_a_cpu_that_was_offline_at_the_attach(void **state)
{
	need_guest();
	sample_a_late_cpu(false);
	sample_a_late_cpu(true);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_group_values_at_each_overflow),
		cmocka_unit_test(test_new_threads_have_values_or_a_notice),
		cmocka_unit_test(test_groups_that_take_turns_say_so),
		cmocka_unit_test(test_throttling_is_counted),
		cmocka_unit_test(test_totals_at_exit_are_right_or_absent),
		cmocka_unit_test(test_a_cgroup_and_whoever_joins_it),
		cmocka_unit_test(test_a_cpu_goes_offline_and_comes_back),
		cmocka_unit_test(test_a_cpu_that_was_offline_at_the_attach),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
