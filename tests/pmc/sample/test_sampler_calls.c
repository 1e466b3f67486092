/* Delivery by callback and by polling, and misuse. test-tag: tsan */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include "sink.h"

#define FAULTS "page-faults:u"

static struct pmc_sampler *
sample_own_faults(struct sink *sink, uint32_t flags, uint64_t ring_bytes)
{
	struct pmc_sampler *const s = sink_open(sink, flags, ring_bytes);

	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(s));
	return s;
}

static void
each_overflow(void)
{
	const uint64_t began = monotonic_ns();
	struct sink sink;
	struct pmc_sampler *const s = sample_own_faults(&sink, 0, 0);

	fault(500);
	assert_pmc(pmc_sampler_stop(s));
	fault(100);
	assert_int_equal(pmc_sampler_poll(s, -1), 0);
	assert_int_equal(touches(&sink), 500);
	assert_int_equal(count_of(&sink, PMC_RECORD_SAMPLE), sink.count);
	EACH (k, &sink, PMC_RECORD_SAMPLE) {
		assert_int_equal(k->r.pid, getpid());
		assert_int_equal(k->r.tid, gettid());
		assert_int_equal(k->r.event, 0);
		assert_int_equal(k->r.u.sample.weight, 1);
		assert_int_equal(k->r.u.sample.flags, PMC_SAMPLE_USER);
		assert_in_range(k->r.cpu, 0, CPU_SETSIZE);
		assert_in_range(k->r.time_ns, began, monotonic_ns());
	}
	assert_int_equal(reading_of(s, 0).status, PMC_STATUS_EXACT);
	assert_int_equal(reading_of(s, 0).value, sink.count);
	assert_int_equal(stats_of(s).samples, sink.count);
	assert_int_equal(stats_of(s).alive, 1);
	assert_pmc(pmc_sampler_start(s));
	fault(50);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(touches(&sink), 550);
	sink_close(&sink);
}

static void
test_each_overflow_is_one_sample(void **state)
{
	each_overflow();
#ifndef __SANITIZE_THREAD__
	test_as_user(each_overflow);
#endif
}

static void
test_a_period_is_the_weight(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	uint64_t weight = 0;

	add(s, FAULTS, 0, 50);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(s));
	fault(3000);
	assert_pmc(pmc_sampler_stop(s));
	EACH (k, &sink, PMC_RECORD_SAMPLE)
		weight += k->r.u.sample.weight;
	/* Each CPU keeps back less than a period. */
	assert_in_range(reading_of(s, 0).value - weight, 0,
	    49 * sysconf(_SC_NPROCESSORS_ONLN));
	assert_int_equal(weight, 50 * sink.count);
	sink_close(&sink);
}

static void
test_the_descriptor_serves_an_event_loop(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sample_own_faults(&sink, 0, 0);
	struct pollfd readable = { pmc_sampler_fd(s), POLLIN, 0 };

	fault(3);
	while (touches(&sink) < 3) {
		assert_int_equal(poll(&readable, 1, -1), 1);
		assert_pmc(pmc_sampler_poll(s, 0));
	}
	fault(1);
	assert_true(pmc_sampler_poll(s, -1) >= 1);
	assert_int_equal(touches(&sink), 4);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(pmc_sampler_poll(s, 0), 0);
	assert_int_equal(poll(&readable, 1, 0), 0);
	sink_close(&sink);
}

struct tally {
	struct pmc_sampler *sampler;
	uint64_t samples, lost;
	pid_t caller;
	sem_t called;
};

static int
count_slowly(void *arg, const struct pmc_record *record)
{
	struct tally *const t = arg;

	if (record->type == PMC_RECORD_LOST)
		t->lost += record->u.lost.count;
	if (record->type == PMC_RECORD_SAMPLE && t->samples++ % 16 == 0)
		usleep(1000);
	return 0;
}

static void
test_samples_and_losses_add_up(void **state)
{
	const struct perf_event_attr counts_losses = { .type =
							   PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.read_format = 1u << 4 };

	if (pmci_perf_try(&counts_losses, 0, -1) != 0)
		skip_because(
		    "losses just before a stop are counted from Linux 6.0");
	for (uint32_t flags = 0; flags <= PMC_SAMPLER_THREAD; flags++) {
		struct tally t = { 0 };
		struct pmc_sampler *const s =
		    make_sampler((struct pmc_sampler_opts) { .flags = flags,
			.deliver = count_slowly,
			.arg = &t,
			.ring_bytes = sysconf(_SC_PAGESIZE) });

		add(s, FAULTS, 0, 1);
		assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
		for (int run = 0; run < 2; run++) {
			assert_pmc(pmc_sampler_start(s));
			for (int i = 0; i < 3; i++) {
				fault(3000);
				if (flags == 0 && i < 2)
					assert_pmc(pmc_sampler_poll(s, 0));
			}
			assert_pmc(pmc_sampler_stop(s));
			assert_true(
			    t.samples > 0 && (t.lost > 0 || flags != 0));
			assert_int_equal(
			    t.samples + t.lost, reading_of(s, 0).value);
			assert_int_equal(stats_of(s).lost, t.lost);
		}
		pmc_sampler_release(s);
	}
}

static void
test_reset_drops_and_zeroes(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s =
	    sample_own_faults(&sink, 0, 8 * sysconf(_SC_PAGESIZE));

	fault(20000);
	assert_pmc(pmc_sampler_stop(s));
	assert_pmc(pmc_sampler_start(s));
	fault(20000);
	sink.count = 0;
	assert_pmc(pmc_sampler_reset(s));
	fault(40);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(touches(&sink), 40);
	/* Emptying the full ring may itself take a few faults. */
	assert_in_range(stats_of(s).lost, 0, 2000);
	assert_in_range(reading_of(s, 0).value, 40, 2000);
	sink_close(&sink);
}

static int
release_at_once(void *arg, const struct pmc_record *record)
{
	struct tally *const t = arg;

	t->samples++;
	t->caller = gettid();
	pmc_sampler_release(t->sampler);
	sem_post(&t->called);
	return 0;
}

static void
start_tally(struct tally *t, uint32_t flags, pmc_record_fn *deliver)
{
	*t = (struct tally) { 0 };
	sem_init(&t->called, 0, 0);
	t->sampler = make_sampler((struct pmc_sampler_opts) {
	    .flags = flags, .deliver = deliver, .arg = t });
	add(t->sampler, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(t->sampler, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(t->sampler));
	fault(100);
}

static void
test_release_from_the_callback(void **state)
{
	const size_t descriptors = open_descriptors();
	struct tally t;

	start_tally(&t, 0, release_at_once);
	assert_int_equal(pmc_sampler_poll(t.sampler, -1), 1);
	assert_int_equal(t.samples, 1);
	start_tally(&t, 0, release_at_once);
	assert_pmc(pmc_sampler_stop(t.sampler));
	assert_int_equal(t.samples, 1);
	start_tally(&t, PMC_SAMPLER_CONTEXT, release_at_once);
	assert_int_equal(t.samples, 1);
	assert_int_equal(open_descriptors(), descriptors);

	start_tally(&t, PMC_SAMPLER_THREAD, release_at_once);
	sem_wait(&t.called);
	assert_int_not_equal(t.caller, gettid());
	while (open_descriptors() != descriptors)
		usleep(1000);
	assert_int_equal(t.samples, 1);
}

static int
call_back_in(void *arg, const struct pmc_record *record)
{
	struct tally *const t = arg;

	if (t->samples++ > 0)
		return 0;
	assert_fails(pmc_sampler_poll(t->sampler, 0), EDEADLK, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_start(t->sampler), EDEADLK, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_detach(t->sampler, -1, TARGET(THREAD)),
	    EDEADLK, PMC_CAUSE_USAGE);
	assert_true(reading_of(t->sampler, 0).value >= 100);
	assert_int_equal(stats_of(t->sampler).samples, 1);
	assert_pmc(pmc_sampler_stop(t->sampler));
	return 0;
}

static void
test_calls_from_the_callback(void **state)
{
	struct tally t;

	start_tally(&t, 0, call_back_in);
	assert_pmc(pmc_sampler_poll(t.sampler, -1));
	fault(100);
	assert_int_equal(pmc_sampler_poll(t.sampler, -1), 0);
	assert_int_equal(t.samples, reading_of(t.sampler, 0).value);
	pmc_sampler_release(t.sampler);
}

static int
refuse(void *arg, const struct pmc_record *record)
{
	((struct tally *)arg)->samples++;
	errno = ENOSPC;
	return -1;
}

static void
test_a_failing_callback_stops_the_sampler(void **state)
{
	struct tally t;
	uint64_t counted;

	start_tally(&t, 0, refuse);
	assert_fails(pmc_sampler_poll(t.sampler, -1), ENOSPC, PMC_CAUSE_IO);
	counted = reading_of(t.sampler, 0).value;
	fault(10);
	assert_fails(pmc_sampler_stop(t.sampler), ENOSPC, PMC_CAUSE_IO);
	assert_int_equal(reading_of(t.sampler, 0).value, counted);
	assert_int_equal(t.samples, 1);
	pmc_sampler_release(t.sampler);
}

static void
test_a_child_leaves_the_parent_alone(void **state)
{
	for (uint32_t flags = 0; flags <= PMC_SAMPLER_THREAD; flags++) {
		struct sink sink;
		struct pmc_sampler *const s =
		    sample_own_faults(&sink, flags, 0);
		const pid_t child = fork();
		int status;

		if (child == 0) {
			const bool refused = pmc_sampler_stop(s) < 0 &&
			    errno == EINVAL && pmc_sampler_poll(s, 0) < 0;

			fault(70);
			pmc_sampler_release(s);
			_exit(!refused);
		}
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, 0);
		fault(30);
		assert_pmc(pmc_sampler_stop(s));
		assert_int_equal(touches(&sink), 30);
		sink_close(&sink);
	}
}

static int
fork_once(void *arg, const struct pmc_record *record)
{
	struct tally *const t = arg;

	if (t->samples++ == 0)
		t->caller = fork();
	return 0;
}

static void
test_fork_from_the_callback(void **state)
{
	struct tally t;
	int status;

	start_tally(&t, 0, fork_once);
	assert_pmc(pmc_sampler_poll(t.sampler, -1));
	if (t.caller == 0)
		_exit(t.samples != 1);
	assert_int_equal(waitpid(t.caller, &status, 0), t.caller);
	assert_int_equal(status, 0);
	assert_true(t.samples >= 100);
	pmc_sampler_release(t.sampler);
}

static atomic_bool torn_down;

/* Stands for a destructor of what the callback uses. */
static void
tear_down(void)
{
	torn_down = true;
	fault(2000);
	usleep(60000);
}

static int
use_state(void *arg, const struct pmc_record *record)
{
	if (torn_down)
		_exit(3);
	sem_post(&((struct tally *)arg)->called);
	return 0;
}

static int
exit_at_once(void *arg, const struct pmc_record *record)
{
	exit(0);
}

/* In a process of its own, where no sampler has been made yet. */
static int
exit_while_sampling(const char *how)
{
	static struct tally t;

	atexit(tear_down);
	start_tally(&t, PMC_SAMPLER_THREAD,
	    strcmp(how, "main") == 0 ? use_state : exit_at_once);
	sem_wait(&t.called);
	return 0;
}

static void
test_exit_while_sampling(void **state)
{
	static const char *const ways[] = { "main", "callback" };

	for (size_t i = 0; i < nitems(ways); i++) {
		const pid_t child = fork();
		int status;

		if (child == 0) {
			execl(
			    "/proc/self/exe", "test", "--exit", ways[i], NULL);
			_exit(127);
		}
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, 0);
	}
}

static void *
meddle(void *sampler)
{
	struct pmc_sampler_stats stats = { .size = sizeof(stats) };
	struct pmc_reading reading;
	intptr_t failed = 0;

	for (int i = 0; i < 25; i++) {
		failed |= pmc_sampler_start(sampler);
		fault(20);
		failed |=
		    pmc_sampler_read(sampler, &reading, 1, sizeof(reading));
		failed |= pmc_sampler_get_stats(sampler, &stats);
		failed |= i % 5 == 0 ? pmc_sampler_reset(sampler) :
				       pmc_sampler_stop(sampler);
	}
	return (void *)failed;
}

static void
test_many_threads_share_a_sampler(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, PMC_SAMPLER_THREAD, 0);
	pthread_t threads[6];
	void *failed;

	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_start(s));
	for (size_t i = 0; i < nitems(threads); i++)
		assert_int_equal(
		    pthread_create(&threads[i], NULL, meddle, s), 0);
	for (size_t i = 0; i < nitems(threads); i++) {
		pthread_join(threads[i], &failed);
		assert_null(failed);
	}
	assert_pmc(pmc_sampler_stop(s));
	assert_true(touches(&sink) > 0);
	sink_close(&sink);
}

static void
test_bad_sizes_are_named(void **state)
{
	static const struct {
		struct pmc_sampler_opts opts;
		const char *message;
	} cases[] = {
		{ { .deliver = keep, .ring_bytes = 100000 }, "ring: 100000" },
		{ { .deliver = keep, .ring_bytes = 512 }, "ring: 512" },
		{ { .deliver = keep, .aux_bytes = 3 << 20 },
		    "trace buffer: 3145728" },
		{ { .deliver = keep, .stack_bytes = 65536 },
		    "stack copy: 65536" },
		{ { .deliver = keep, .stack_bytes = 1001 },
		    "stack copy: 1001" },
		{ { .deliver = keep, .flags = 0x100 }, "flags 0x100" },
		{ { 0 }, "callback" },
	};
	struct sink sink;

	for (size_t i = 0; i < nitems(cases); i++) {
		struct pmc_sampler_opts opts = cases[i].opts;

		opts.size = sizeof(opts);
		assert_null(pmc_sampler_create(&opts));
		assert_int_equal(errno, EINVAL);
		assert_non_null(
		    strstr(pmc_last_error()->message, cases[i].message));
	}
	add(sink_open(&sink, 0, 65536), "cpu-clock", PMC_EVENT_STACK_COPY, 0);
	assert_fails(pmc_sampler_start(sink.sampler), EINVAL, PMC_CAUSE_USAGE);
	assert_non_null(strstr(pmc_last_error()->message, "too small"));
	sink_close(&sink);
}

static void
test_misuse_is_an_error(void **state)
{
	const struct pmc_event_opts both = { sizeof(both), .period = 1,
		.frequency = 1 };
	struct pmc_event_info info = { .size = sizeof(info) };
	struct pmc_reading readings[2];
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, PMC_SAMPLER_THREAD, 0);

	pmc_sampler_release(NULL);
	assert_fails(pmc_sampler_start(NULL), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_start(s), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_add(s, NULL, NULL), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(
	    pmc_sampler_add(s, FAULTS, &both), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(
	    try_add(s, "no-such", 0, 0), EINVAL, PMC_CAUSE_UNKNOWN_EVENT);
	assert_fails(
	    try_add(s, FAULTS, PMC_EVENT_MEMBER, 0), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(try_add(s, FAULTS, PMC_EVENT_EXIT_COUNTS, 0), EINVAL,
	    PMC_CAUSE_USAGE);
	assert_fails(
	    try_add(s, FAULTS, 0, UINT64_MAX), EINVAL, PMC_CAUSE_USAGE);
	add(s, FAULTS, 0, 0);
	assert_fails(pmc_sampler_info(s, 1, &info), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_read(s, readings, 2, sizeof(readings[0])),
	    EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_attach(s, 1, NULL), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_attach(s, 0, TARGET(PROCESS, .id = INT32_MAX)),
	    ESRCH, PMC_CAUSE_TARGET);
	assert_fails(pmc_sampler_attach(s, 0, TARGET(CPU, .id = 99999)), EINVAL,
	    PMC_CAUSE_TARGET);
	assert_fails(pmc_sampler_attach(
			 s, 0, TARGET(CGROUP, .path = test_scratch("absent"))),
	    ENOENT, PMC_CAUSE_TARGET);
	assert_fails(pmc_sampler_detach(s, 0, NULL), ESRCH, PMC_CAUSE_USAGE);
	assert_pmc(pmc_sampler_attach(s, 0, NULL));
	assert_fails(pmc_sampler_attach(s, 0, NULL), EEXIST, PMC_CAUSE_USAGE);
	assert_fails(
	    try_add(s, FAULTS, PMC_EVENT_MEMBER, 0), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_poll(s, 0), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_fd(s), EINVAL, PMC_CAUSE_USAGE);
	assert_fails(pmc_sampler_snapshot(s), EINVAL, PMC_CAUSE_USAGE);
	sink_close(&sink);
}

static void
test_an_optional_event_says_why_it_is_missing(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);

	add(s, "no-such", PMC_EVENT_OPTIONAL, 0);
	add(s, FAULTS, PMC_EVENT_MEMBER, 1);
	assert_pmc(pmc_sampler_start(s));
	fault(10);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(touches(&sink), 10);
	assert_int_equal(reading_of(s, 0).status, PMC_STATUS_UNAVAILABLE);
	assert_non_null(strstr(reading_of(s, 0).reason, "no-such"));
	sink_close(&sink);
}

/* Each descriptor that set-up needs is refused in turn. */
static void
test_running_out_of_descriptors_leaks_none(void **state)
{
	const size_t descriptors = open_descriptors();
	struct sink sink = { 0 };
	const struct pmc_sampler_opts opts = { sizeof(opts),
		PMC_SAMPLER_CONTEXT, keep, &sink };
	struct rlimit saved, low;
	bool done = false;

	getrlimit(RLIMIT_NOFILE, &saved);
	low = saved;
	for (low.rlim_cur = descriptors - 3; !done; low.rlim_cur++) {
		struct pmc_sampler *s;
		struct pmc_error error;

		assert_int_equal(setrlimit(RLIMIT_NOFILE, &low), 0);
		done = (s = pmc_sampler_create(&opts)) != NULL &&
		    try_add(s, FAULTS, 0, 1) == 0 &&
		    pmc_sampler_attach(s, -1, TARGET(THREAD)) == 0 &&
		    pmc_sampler_start(s) == 0;
		error = *pmc_last_error();
		pmc_sampler_release(s);
		setrlimit(RLIMIT_NOFILE, &saved);
		if (!done && error.cause != PMC_CAUSE_DESCRIPTORS)
			fail_msg("cause %d: %s", error.cause, error.message);
		assert_int_equal(open_descriptors(), descriptors);
	}
	free(sink.records);
}

int
main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_each_overflow_is_one_sample),
		cmocka_unit_test(test_a_period_is_the_weight),
		cmocka_unit_test(test_the_descriptor_serves_an_event_loop),
		cmocka_unit_test(test_samples_and_losses_add_up),
		cmocka_unit_test(test_reset_drops_and_zeroes),
		cmocka_unit_test(test_release_from_the_callback),
		cmocka_unit_test(test_calls_from_the_callback),
		cmocka_unit_test(test_a_failing_callback_stops_the_sampler),
		cmocka_unit_test(test_a_child_leaves_the_parent_alone),
		cmocka_unit_test(test_fork_from_the_callback),
		cmocka_unit_test(test_exit_while_sampling),
		cmocka_unit_test(test_many_threads_share_a_sampler),
		cmocka_unit_test(test_bad_sizes_are_named),
		cmocka_unit_test(test_misuse_is_an_error),
		cmocka_unit_test(test_an_optional_event_says_why_it_is_missing),
		cmocka_unit_test(test_running_out_of_descriptors_leaks_none),
	};

	if (argc == 3 && strcmp(argv[1], "--exit") == 0)
		return exit_while_sampling(argv[2]);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
