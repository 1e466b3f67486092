/* What a sampler could miss or misname, and what it says when it has. */
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "pmc/kernel/cpu_watch.h"
#include "sink.h"

#define FAULTS "page-faults:u"

/* Threads each of which starts the next, so that one is always in clone(2). */
static struct {
	atomic_int generation, faults_wanted;
	atomic_bool ending, ended;
} relay;

static void *
run_relay(void *unused)
{
	pthread_t next;

	pthread_detach(pthread_self());
	if (relay.faults_wanted > 0) {
		fault(1);
		relay.faults_wanted--;
	}
	relay.generation++;
	if (relay.ending)
		relay.ended = true;
	else
		while (pthread_create(&next, NULL, run_relay, NULL) != 0)
			usleep(100);
	return NULL;
}

/* How many of two faults in later threads of the relay were sampled. */
static size_t
sampled_in_relay(struct sink *sink)
{
	const int generation = relay.generation;

	while (relay.generation < generation + 2)
		usleep(20);
	assert_pmc(pmc_sampler_poll(sink->sampler, 0));
	sink->count = 0;
	relay.faults_wanted = 2;
	while (relay.faults_wanted > 0)
		usleep(20);
	assert_pmc(pmc_sampler_poll(sink->sampler, 0));
	return touches(sink);
}

static void
threads_born_at_a_start_or_stop_follow_it(void **state)
{
	const uint64_t end = monotonic_ns() +
	    (getenv("PMC_STRESS") != NULL ? 20 : 2) * NS_PER_SECOND;
	size_t missed = 0, extra = 0, rounds = 0;
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	pthread_t first;

	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(PROCESS)));
	assert_int_equal(pthread_create(&first, NULL, run_relay, NULL), 0);
	for (; monotonic_ns() < end; rounds++) {
		assert_pmc(pmc_sampler_start(s));
		missed += 2 - sampled_in_relay(&sink);
		assert_pmc(pmc_sampler_stop(s));
		extra += sampled_in_relay(&sink);
	}
	relay.ending = true;
	while (!relay.ended)
		usleep(100);
	sink_close(&sink);
	if (missed + extra > 0)
		fail_msg("in %zu rounds, %zu were missed and %zu taken stopped",
		    rounds, missed, extra);
}

static void
do_nothing(void)
{
}

/* An ordinary user may not look into such a child. */
static struct child
forbidden_child(void)
{
	struct child child;

	assert_int_equal(prctl(PR_SET_DUMPABLE, 0), 0);
	child = child_hold(do_nothing);
	assert_int_equal(prctl(PR_SET_DUMPABLE, 1), 0);
	return child;
}

static void
refuse_a_target(uint32_t flags, bool refusal_first)
{
	const struct child child = forbidden_child();
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, flags, 0);

	add(s, FAULTS, PMC_EVENT_OPTIONAL, 1);
	if (!refusal_first)
		assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_int_equal(
	    pmc_sampler_attach(s, -1, TARGET(PROCESS, .id = child.pid)), -1);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_PRIVILEGE);
	if (refusal_first)
		assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(s));
	fault(10);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(touches(&sink), 10);
	assert_int_equal(reading_of(s, 0).status, PMC_STATUS_EXACT);
	sink_close(&sink);
	close(child.go);
	waitpid(child.pid, NULL, 0);
}

static void
refuse_targets(void)
{
	refuse_a_target(0, false);
	refuse_a_target(PMC_SAMPLER_CONTEXT, true);
}

static void
a_refused_target_costs_no_optional_event(void **state)
{
	test_as_user(refuse_targets);
}

static void
a_target_lives_though_procfs_cannot_be_read(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	struct rlimit saved;
	uint32_t alive;

	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(PROCESS)));
	getrlimit(RLIMIT_NOFILE, &saved);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit) { 0, saved.rlim_max });
	alive = stats_of(s).alive;
	setrlimit(RLIMIT_NOFILE, &saved);
	assert_int_equal(alive, 1);
	sink_close(&sink);
}

static int
newest_event_descriptor(void)
{
	for (int fd = 255; fd >= 0; fd--) {
		char path[32], target[32] = "";

		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		if (readlink(path, target, sizeof(target) - 1) > 0 &&
		    strstr(target, "perf_event") != NULL)
			return fd;
	}
	fail_msg("no event is open");
}

static void
a_failed_read_is_no_eviction(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	const int unreadable = open("/dev/null", O_WRONLY);
	struct pmc_reading reading;

	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_true(dup2(unreadable, newest_event_descriptor()) >= 0);
	close(unreadable);
	reading = reading_of(s, 0);
	assert_int_equal(reading.status, PMC_STATUS_SCALED);
	assert_int_equal(reading.flags, PMC_READING_INCOMPLETE);
	assert_non_null(strstr(reading.reason, "read"));
	sink_close(&sink);
}

static void
readings_may_be_longer_but_no_shorter(void **state)
{
	struct {
		struct pmc_reading reading;
		uint64_t later;
	} longer[2] = { { .later = 1 }, { .later = 1 } };
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);

	add(s, FAULTS, 0, 1);
	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_start(s));
	fault(10);
	assert_pmc(pmc_sampler_stop(s));
	assert_pmc(
	    pmc_sampler_read(s, &longer[0].reading, 2, sizeof(longer[0])));
	assert_true(longer[1].reading.value >= 10);
	assert_int_equal(longer[0].later | longer[1].later, 0);
	assert_fails(pmc_sampler_read(s, &longer[0].reading, 1, 64), EINVAL,
	    PMC_CAUSE_USAGE);
	sink_close(&sink);
}

/* Maps a new file of that name as code, at `at' unless that is NULL. */
static void *
map_code(void *at, const char *name)
{
	const char *const path = test_scratch(name);
	int fd;

	test_write_file(path, "", 1);
	fd = open(path, O_RDONLY);
	at = mmap(at, 1, PROT_READ | PROT_EXEC,
	    MAP_PRIVATE | (at != NULL ? MAP_FIXED : 0), fd, 0);
	close(fd);
	assert_true(at != MAP_FAILED);
	return at;
}

/* What a reader of the records took to be at an address, at each touch. */
struct beliefs {
	size_t old, new, none;
};

static struct beliefs
beliefs_about(const struct sink *sink, const void *address, uint64_t since)
{
	struct beliefs beliefs = { 0 };
	size_t *now = &beliefs.none;

	for (const struct kept *k = sink->records;
	     k < sink->records + sink->count; k++) {
		const bool there =
		    (uintptr_t)address - k->r.u.map.start < k->r.u.map.length;

		if (k->r.type == PMC_RECORD_UNMAP && there)
			now = &beliefs.none;
		else if (k->r.type == PMC_RECORD_MAP && there)
			now = strstr(k->text, "/new.so") != NULL ?
			    &beliefs.new :
			    &beliefs.old;
		else if (k->r.type == PMC_RECORD_SAMPLE)
			*now += k->r.time_ns >= since && is_touch(k->chain[0]);
	}
	return beliefs;
}

static struct pmc_sampler *
start_with_small_rings(struct sink *sink, uint32_t flags)
{
	struct pmc_sampler *const s =
	    sink_open(sink, PMC_SAMPLER_CONTEXT | flags, 64 * 1024);

	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_start(s));
	return s;
}

static void *
wait_for_byte(void *fd)
{
	char byte;

	return read(*(int *)fd, &byte, 1) == 1 ? NULL : fd;
}

static void
maps_and_tasks_are_read_afresh_after_a_loss(void **state)
{
	const int cpu = sched_getcpu();
	struct pmc_sampler *s;
	struct beliefs beliefs;
	struct sink sink;
	cpu_set_t allowed;
	pthread_t thread;
	uint64_t since;
	int ends[2];
	void *code;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	pin(cpu);
	assert_int_equal(pipe(ends), 0);
	pthread_create(&thread, NULL, wait_for_byte, &ends[0]);
	s = start_with_small_rings(&sink, 0);
	code = map_code(NULL, "old.so");
	fault(3000);
	map_code(code, "new.so");
	prctl(PR_SET_NAME, "renamed");
	close(ends[1]);
	pthread_join(thread, NULL);
	since = monotonic_ns();
	/* Another CPU's ring has room, and knows nothing of the loss. */
	for (int other = 0; other < CPU_SETSIZE; other++)
		if (other != cpu && CPU_ISSET(other, &allowed))
			pin(other);
	fault(50);
	sched_setaffinity(0, sizeof(allowed), &allowed);
	usleep(20000);
	assert_pmc(pmc_sampler_poll(s, 0));
	fault(70);
	assert_pmc(pmc_sampler_stop(s));
	beliefs = beliefs_about(&sink, code, since);
	assert_int_equal(beliefs.old, 0);
	assert_int_equal(beliefs.new, 70);
	assert_int_equal(beliefs.none, CPU_COUNT(&allowed) > 1 ? 50 : 0);
	assert_non_null(find_text(&sink, PMC_RECORD_NAME, "renamed"));
	assert_int_equal(count_of(&sink, PMC_RECORD_EXIT), 1);
	assert_non_null(find_text(&sink, PMC_RECORD_NOTICE, "read afresh"));
	sink_close(&sink);
	close(ends[0]);
}

static void
lost_samples_and_switches_cost_no_names(void **state)
{
	struct perf_event_attr lost = { .type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
		.read_format = 1u << 4 };
	struct pmc_sampler *s;
	struct sink sink;

	if (pmci_perf_try(&lost, 0, -1) != 0)
		skip_because("the kernel does not count each event's losses");
	s = start_with_small_rings(&sink, PMC_SAMPLER_SWITCHES);
	fault(6000);
	burn(20);
	for (int i = 0; i < 20; i++)
		usleep(100);
	assert_pmc(pmc_sampler_stop(s));
	assert_true(stats_of(s).lost > 0);
	assert_int_equal(count_of(&sink, PMC_RECORD_UNMAP), 0);
	assert_null(find_text(&sink, PMC_RECORD_NOTICE, "read afresh"));
	sink_close(&sink);
}

/* The kernel takes events for a CPU that is starting, and never runs them. */
static void
a_cpu_is_not_watched_until_it_is_listed_online(void **state)
{
	static const char *const folders[] = { "sys", "sys/devices",
		"sys/devices/system", "sys/devices/system/cpu" };
	const char *const list = "sys/devices/system/cpu/online";
	struct pmci_cpu_watch watch;
	int starting, started;

	if (pmci_cpu_watch_open(&watch, 0) < 0)
		skip_because("whole CPUs may not be measured");
	pmci_cpu_watch_close(&watch);
	for (size_t i = 0; i < nitems(folders); i++)
		assert_int_equal(mkdir(test_scratch(folders[i]), 0700), 0);
	setenv("LIBPMC_SYSROOT", test_scratch(""), 1);
	test_write_file(test_scratch(list), "1\n", 2);
	starting = pmci_cpu_watch_open(&watch, 0) < 0 ? errno : 0;
	test_write_file(test_scratch(list), "0-1\n", 4);
	started = pmci_cpu_watch_open(&watch, 0) < 0 ? errno : 0;
	unsetenv("LIBPMC_SYSROOT");
	assert_int_equal(starting, ENODEV);
	assert_int_equal(started, 0);
	usleep(2000);
	assert_false(pmci_cpu_watch_went_offline(&watch));
	pmci_cpu_watch_close(&watch);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(threads_born_at_a_start_or_stop_follow_it),
		cmocka_unit_test(a_refused_target_costs_no_optional_event),
		cmocka_unit_test(a_target_lives_though_procfs_cannot_be_read),
		cmocka_unit_test(a_failed_read_is_no_eviction),
		cmocka_unit_test(readings_may_be_longer_but_no_shorter),
		cmocka_unit_test(maps_and_tasks_are_read_afresh_after_a_loss),
		cmocka_unit_test(lost_samples_and_switches_cost_no_names),
		cmocka_unit_test(
		    a_cpu_is_not_watched_until_it_is_listed_online),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
