/* What a sampler says of processes, their stacks, counts and times. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "sink.h"

#define FAULTS "page-faults:u"
#define BIG_RING (4 << 20)

static void *
fault_100(void *unused)
{
	fault(100);
	return NULL;
}

/* 100 faults each here, in a thread, in a child and in the child's thread. */
static void
family(void)
{
	const pid_t child = fork();
	pthread_t thread;

	if (child == 0)
		prctl(PR_SET_NAME, "heir");
	pthread_create(&thread, NULL, fault_100, NULL);
	fault(100);
	pthread_join(thread, NULL);
	if (child == 0)
		_exit(0);
	waitpid(child, NULL, 0);
}

static pid_t
sample_child(struct sink *sink, void (*body)(void), uint32_t target_flags)
{
	const struct child child = child_hold(body);

	assert_pmc(pmc_sampler_attach(sink->sampler, -1,
	    TARGET(PROCESS, .id = child.pid, .flags = target_flags)));
	assert_pmc(pmc_sampler_start(sink->sampler));
	assert_int_equal(stats_of(sink->sampler).alive, 1);
	child_run(child, sink->sampler);
	assert_int_equal(stats_of(sink->sampler).alive, 0);
	assert_pmc(pmc_sampler_stop(sink->sampler));
	return child.pid;
}

static size_t
process_exits(const struct sink *sink)
{
	size_t n = 0;

	EACH (k, sink, PMC_RECORD_EXIT)
		n += k->r.u.task.flags == PMC_TASK_PROCESS;
	return n;
}

static void
threads_and_descendants(void)
{
	for (size_t all = 0; all <= 1; all++) {
		struct sink sink;
		pid_t pid;

		add(sink_open(&sink, PMC_SAMPLER_CONTEXT, 0), FAULTS,
		    all ? PMC_EVENT_DESCENDANTS : 0, 1);
		pid = sample_child(&sink, family, 0);
		assert_int_equal(touches(&sink), all ? 400 : 200);
		assert_int_equal(count_of(&sink, PMC_RECORD_FORK), all ? 3 : 1);
		assert_int_equal(count_of(&sink, PMC_RECORD_EXIT), all ? 4 : 2);
		assert_int_equal(process_exits(&sink), all ? 2 : 1);
		assert_int_equal(
		    find_text(&sink, PMC_RECORD_NAME, "heir") != NULL, all);
		assert_int_equal(sink.records[0].r.type, PMC_RECORD_START);
		assert_int_equal(sink.records[1].r.type, PMC_RECORD_EVENT);
		assert_int_equal(
		    sink.records[1].r.u.event.scope, PMC_SCOPE_USER);
		assert_int_equal(
		    find_text(&sink, PMC_RECORD_ATTACH, "test_sampler")->r.pid,
		    pid);
		sink_close(&sink);
	}
}

static void
test_threads_and_descendants(void **state)
{
	threads_and_descendants();
	test_as_user(threads_and_descendants);
}

static pthread_barrier_t barrier;

static void *
fault_on_cue(void *unused)
{
	pthread_barrier_wait(&barrier);
	return fault_100(NULL);
}

static void
test_threads_that_exist_are_sampled_once(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);
	pthread_t threads[5];

	pthread_barrier_init(&barrier, NULL, nitems(threads) + 1);
	for (size_t i = 0; i < nitems(threads); i++)
		pthread_create(&threads[i], NULL, fault_on_cue, NULL);
	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_fails(pmc_sampler_attach(s, -1, TARGET(PROCESS)), EEXIST,
	    PMC_CAUSE_USAGE);
	assert_pmc(pmc_sampler_detach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(PROCESS)));
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(s));
	fault_on_cue(NULL);
	for (size_t i = 0; i < nitems(threads); i++)
		pthread_join(threads[i], NULL);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(touches(&sink), 600);
	assert_int_equal(count_of(&sink, PMC_RECORD_NAME), 6);
	assert_int_equal(process_exits(&sink), 0);
	sink_close(&sink);
}

static void
fault_200(void)
{
	fault(200);
}

static void
test_targets_come_and_go_while_running(void **state)
{
	const struct child joins = child_hold(fault_200),
			   leaves = child_hold(fault_200);
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);

	add(s, FAULTS, 0, 1);
	assert_pmc(
	    pmc_sampler_attach(s, -1, TARGET(PROCESS, .id = leaves.pid)));
	assert_pmc(pmc_sampler_start(s));
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(PROCESS, .id = joins.pid)));
	assert_int_equal(stats_of(s).alive, 2);
	assert_pmc(
	    pmc_sampler_detach(s, -1, TARGET(PROCESS, .id = leaves.pid)));
	child_run(leaves, NULL);
	child_run(joins, NULL);
	assert_pmc(pmc_sampler_detach(s, -1, TARGET(PROCESS, .id = joins.pid)));
	assert_int_equal(touches(&sink), 200);
	assert_int_equal(count_of(&sink, PMC_RECORD_DETACH), 2);
	assert_int_equal(count_of(&sink, PMC_RECORD_EXIT), 1);
	assert_int_equal(
	    reading_of(s, 0).value, count_of(&sink, PMC_RECORD_SAMPLE));
	sink_close(&sink);
}

static void
test_a_child_that_is_also_a_target_is_sampled_once(void **state)
{
	for (int parent_first = 0; parent_first <= 1; parent_first++) {
		const struct child child = child_hold(fault_200);
		struct sink sink;
		struct pmc_sampler *const s =
		    sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);

		add(s, FAULTS, PMC_EVENT_DESCENDANTS, 1);
		for (int i = 0; i <= 1; i++)
			assert_pmc(pmc_sampler_attach(s, -1,
			    TARGET(PROCESS,
				.id = i == parent_first ? child.pid : 0)));
		assert_pmc(pmc_sampler_start(s));
		child_run(child, NULL);
		assert_pmc(pmc_sampler_stop(s));
		assert_int_equal(touches(&sink), 200);
		assert_int_equal(process_exits(&sink), 1);
		sink_close(&sink);
	}
}

static const struct kept *
map_at(const struct sink *sink, const struct kept *sample)
{
	EACH (k, sink, PMC_RECORD_MAP)
		if (k < sample && k->r.pid == sample->r.pid &&
		    sample->chain[0] - k->r.u.map.start < k->r.u.map.length)
			return k;
	return NULL;
}

static void
fault_then_exec(void)
{
	fault(100);
	execl(test_workload("faults"), "faults", "300", NULL);
	_exit(127);
}

static void
test_sampling_starts_at_exec(void **state)
{
	const struct kept *exec;
	struct sink sink;
	size_t own = 0;

	add(sink_open(&sink, PMC_SAMPLER_CONTEXT, 0), FAULTS, 0, 1);
	sample_child(&sink, fault_then_exec, PMC_TARGET_ON_EXEC);
	exec = find_text(&sink, PMC_RECORD_EXEC, "workloads/faults");
	assert_non_null(exec);
	assert_null(find_text(&sink, PMC_RECORD_MAP, "test_sampler"));
	assert_true(exec < find_text(&sink, PMC_RECORD_MAP, ""));
	EACH (k, &sink, PMC_RECORD_SAMPLE) {
		const struct kept *const map = map_at(&sink, k);

		if (map == NULL || exec == NULL || k < exec)
			fail_msg("a sample came before its map");
		own += strcmp(map->text, exec->text) == 0;
	}
	assert_true(own >= 300);
	sink_close(&sink);
}

static void
test_maps_before_and_after_agree(void **state)
{
	const struct kept *before, *after;
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);
	char path[4096];
	void *first, *second;
	size_t size;
	void *const program = test_read_file(test_workload("faults"), &size);
	int fd;

	snprintf(path, sizeof(path), "%s", test_scratch("odd name\nhere"));
	test_write_file(path, program, size);
	free(program);
	fd = open(path, O_RDONLY);
	first = mmap(NULL, 100, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (first == MAP_FAILED)
		skip_because("temporary files cannot be executed");
	add(s, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_start(s));
	before = find_text(&sink, PMC_RECORD_MAP, path);
	assert_non_null(before);
	before = memcpy(malloc(sizeof(*before)), before, sizeof(*before));
	sink.count = 0;
	second = mmap(NULL, 100, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	assert_pmc(pmc_sampler_stop(s));
	after = find_text(&sink, PMC_RECORD_MAP, path);
	assert_non_null(after);
	assert_int_equal(before->r.u.map.start, (uintptr_t)first);
	assert_int_equal(after->r.u.map.start, (uintptr_t)second);
	assert_int_equal(before->r.u.map.length, after->r.u.map.length);
	assert_int_equal(before->r.u.map.build_id_size, 20);
	assert_int_equal(after->r.u.map.build_id_size, 20);
	assert_memory_equal(
	    before->r.u.map.build_id, after->r.u.map.build_id, 20);
	free((void *)before);
	close(fd);
	sink_close(&sink);
}

static void
read_zeros(uint64_t ms)
{
	static char buffer[1 << 20];
	const uint64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ms * NS_PER_MS;
	const int fd = open("/dev/zero", O_RDONLY);

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		assert_true(read(fd, buffer, sizeof(buffer)) > 0);
	close(fd);
}

static void
test_kernel_frames_lead_to_the_users(void **state)
{
	need_kernel_access();
	for (int on = 0; on <= 1; on++) {
		struct sink sink;
		struct pmc_sampler *const s =
		    sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);
		const struct kept *kernel;
		size_t inside = 0, continued = 0;

		add(s, "cpu-clock",
		    PMC_EVENT_CALLCHAIN | (on ? PMC_EVENT_USER_CALLCHAIN : 0),
		    0);
		assert_pmc(pmc_sampler_start(s));
		read_zeros(60);
		assert_pmc(pmc_sampler_stop(s));
		kernel = find_text(&sink, PMC_RECORD_MAP, "[kernel.kallsyms]");
		assert_non_null(kernel);
		assert_int_equal(kernel->r.pid, -1);
		EACH (k, &sink, PMC_RECORD_SAMPLE) {
			const struct pmc_record_sample *const sample =
			    &k->r.u.sample;

			assert_int_equal(sample->kernel_depth == 0,
			    (sample->flags & PMC_SAMPLE_USER) != 0);
			for (size_t i = 0; i < sample->depth &&
			     i < nitems(k->chain) && i <= sample->kernel_depth;
			     i++)
				assert_int_equal(k->chain[i] >> 63,
				    i < sample->kernel_depth);
			inside += k->chain[0] - kernel->r.u.map.start <
			    kernel->r.u.map.length;
			continued += sample->kernel_depth > 0 &&
			    sample->depth > sample->kernel_depth;
		}
		assert_true(inside >= 10);
		assert_true(on ? continued >= inside : continued == 0);
		assert_int_equal(last_times(&sink).unsampled_ns, 0);
		sink_close(&sink);
	}
}

struct copies {
	const volatile uint64_t *mark;
	size_t samples, marked;
};

static int
check_copy(void *arg, const struct pmc_record *record)
{
#ifdef __x86_64__
	enum { SP = 7, IP = 8 };
#else
	enum { SP = 31, IP = 32 };
#endif
	const struct pmc_record_sample *const sample = &record->u.sample;
	struct copies *const copies = arg;
	uint64_t word, at;

	if (record->type != PMC_RECORD_SAMPLE || !is_touch(sample->chain[0]))
		return 0;
	copies->samples++;
	assert_int_equal(sample->regs[IP], sample->chain[0]);
	assert_in_range(sample->stack_limit, 64000, 65528);
	at = (uintptr_t)copies->mark - sample->regs[SP];
	assert_true(at + sizeof(word) <= sample->stack_size);
	memcpy(&word, sample->stack + at, sizeof(word));
	copies->marked += word == *copies->mark;
	return 0;
}

static KEPT void
fault_below_a_mark(struct copies *copies, struct pmc_sampler *s)
{
	volatile uint64_t deep[5000];

	for (size_t i = 0; i < nitems(deep); i++)
		deep[i] = i * 0x9e3779b97f4a7c15;
	copies->mark = &deep[nitems(deep) - 1];
	/* Many laps of the ring, so that copies wrap at many places. */
	for (int i = 0; i < 100; i++) {
		fault(2);
		assert_pmc(pmc_sampler_poll(s, 0));
	}
	copies->mark = NULL;
}

static void
test_stack_copies_are_whole_and_allocate_nothing(void **state)
{
	struct copies copies = { 0 };
	struct pmc_sampler *const s = make_sampler((struct pmc_sampler_opts) {
	    .deliver = check_copy, .arg = &copies, .ring_bytes = BIG_RING });
	size_t allocated;

	add(s, FAULTS, PMC_EVENT_CALLCHAIN | PMC_EVENT_STACK_COPY, 1);
	assert_pmc(pmc_sampler_start(s));
	allocated = mallinfo2().uordblks;
	fault_below_a_mark(&copies, s);
	assert_int_equal(mallinfo2().uordblks, allocated);
	assert_in_range(
	    copies.samples, 200 - min_u64(stats_of(s).lost, 100), 200);
	assert_int_equal(copies.marked, copies.samples);
	pmc_sampler_release(s);
}

static void
test_group_values_step_by_the_period(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);
	uint64_t last[CPU_SETSIZE] = { 0 };

	add(s, FAULTS, PMC_EVENT_GROUP_VALUES, 10);
	add(s, "task-clock", PMC_EVENT_MEMBER, 0);
	add(s, FAULTS, PMC_EVENT_MEMBER, 0);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(THREAD)));
	assert_pmc(pmc_sampler_start(s));
	fault(1000);
	assert_pmc(pmc_sampler_stop(s));
	assert_true(count_of(&sink, PMC_RECORD_SAMPLE) >= 90);
	EACH (k, &sink, PMC_RECORD_SAMPLE) {
		assert_int_equal(k->r.event, 0);
		assert_int_equal(k->r.u.sample.nvalues, 3);
		assert_int_equal(k->values[0], last[k->r.cpu] += 10);
		assert_true(k->values[1] > 0);
		assert_in_range(k->values[2], k->values[0] - 1, k->values[0]);
	}
	assert_int_equal(reading_of(s, 0).value, reading_of(s, 2).value);
	sink_close(&sink);
}

static void
exit_counts(void)
{
	struct sink sink;
	uint64_t sum = 0;
	pid_t pid;

	add(sink_open(&sink, 0, 0), FAULTS,
	    PMC_EVENT_COUNT_ONLY | PMC_EVENT_EXIT_COUNTS |
		PMC_EVENT_DESCENDANTS,
	    0);
	add(sink.sampler, FAULTS, PMC_EVENT_DESCENDANTS, 1);
	pid = sample_child(&sink, family, 0);
	assert_int_equal(count_of(&sink, PMC_RECORD_COUNT), 2);
	EACH (k, &sink, PMC_RECORD_COUNT) {
		size_t samples = 0;

		EACH (sample, &sink, PMC_RECORD_SAMPLE)
			samples += sample->r.pid == k->r.pid;
		assert_true(k->r.u.count.at_exit);
		assert_int_equal(k->r.u.count.value, samples);
		sum += k->r.u.count.value;
		pid = k->r.pid == pid ? 0 : pid;
	}
	assert_int_equal(pid, 0);
	assert_int_equal(sum, reading_of(sink.sampler, 0).value);
	sink_close(&sink);
}

static void
test_each_process_has_its_total_at_exit(void **state)
{
	exit_counts();
	test_as_user(exit_counts);
}

enum { BROOD = 300 };

static void
brood(void)
{
	for (int i = 0; i < BROOD; i++) {
		if (fork() == 0) {
			fault(1 + i % 7);
			_exit(0);
		}
		if (i % 4 == 3)
			while (wait(NULL) > 0)
				continue;
	}
}

static void
test_many_short_processes_add_up(void **state)
{
	struct sink sink;
	uint64_t sum = 0;

	add(sink_open(&sink, PMC_SAMPLER_CONTEXT, 0), FAULTS,
	    PMC_EVENT_COUNT_ONLY | PMC_EVENT_EXIT_COUNTS |
		PMC_EVENT_DESCENDANTS,
	    0);
	sample_child(&sink, brood, 0);
	assert_int_equal(process_exits(&sink), BROOD + 1);
	assert_int_equal(count_of(&sink, PMC_RECORD_COUNT), BROOD + 1);
	EACH (k, &sink, PMC_RECORD_COUNT)
		sum += k->r.u.count.value;
	assert_int_equal(sum, reading_of(sink.sampler, 0).value);
	sink_close(&sink);
}

static void *
fault_10(void *unused)
{
	fault(10);
	return NULL;
}

/* More exits, and more faults, than their rings hold. */
static void
great_brood(void)
{
	pthread_t thread;

	pin(sched_getcpu());
	for (int i = 0; i < 1200; i++) {
		pthread_create(&thread, NULL, fault_10, NULL);
		pthread_join(thread, NULL);
	}
}

static void
test_counts_that_overrun_give_no_low_totals(void **state)
{
	const struct child child = child_hold(great_brood);
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 1 << 18);

	add(s, FAULTS,
	    PMC_EVENT_COUNT_ONLY | PMC_EVENT_EXIT_COUNTS |
		PMC_EVENT_DESCENDANTS,
	    0);
	assert_pmc(pmc_sampler_attach(s, -1, TARGET(PROCESS, .id = child.pid)));
	assert_pmc(pmc_sampler_start(s));
	child_run(child, NULL);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(count_of(&sink, PMC_RECORD_COUNT), 0);
	assert_non_null(find_text(&sink, PMC_RECORD_NOTICE, "no more totals"));
	sink_close(&sink);
}

static void
fault_between_naps(void)
{
	for (int i = 0; i < 20; i++) {
		fault(25);
		usleep(2000);
	}
}

static void
switches(void)
{
	struct sink sink;
	size_t naps = 0;
	bool out = false, known = false;

	add(sink_open(&sink, PMC_SAMPLER_SWITCHES, 0), FAULTS,
	    PMC_EVENT_COUNT_ONLY, 0);
	sample_child(&sink, fault_between_naps, 0);
	EACH (k, &sink, PMC_RECORD_SWITCH) {
		const bool now = (k->r.u.switched.flags & PMC_SWITCH_OUT) != 0;

		assert_true(!known || now != out);
		known = true;
		out = now;
		naps += now;
	}
	assert_true(naps >= 15);
	assert_int_equal(count_of(&sink, PMC_RECORD_SWITCH), sink.count);
	sink_close(&sink);
}

static void
test_switches_alternate(void **state)
{
	test_as_user(switches);
}

static void
test_slices_add_up_to_the_count(void **state)
{
	struct sink sink;
	uint64_t sum = 0;

	need_kernel_access();
	add(sink_open(&sink, 0, 0), FAULTS,
	    PMC_EVENT_COUNT_ONLY | PMC_EVENT_SWITCH_COUNTS, 0);
	sample_child(&sink, fault_between_naps, 0);
	assert_true(count_of(&sink, PMC_RECORD_COUNT) >= 15);
	EACH (k, &sink, PMC_RECORD_COUNT) {
		assert_false(k->r.u.count.at_exit);
		sum += k->r.u.count.value;
	}
	/* The slice that ends with the exit has no switch. */
	assert_in_range(sum, 400, reading_of(sink.sampler, 0).value);
	sink_close(&sink);
}

static void
half_in_the_kernel(void)
{
	burn(150);
	read_zeros(150);
}

static void
user_only_times(void)
{
	static const char *const specs[] = { "cpu-clock:u", FAULTS };

	for (size_t i = 0; i < nitems(specs); i++) {
		struct pmc_record_times times;
		struct sink sink;

		add(sink_open(&sink, PMC_SAMPLER_CONTEXT, 0), specs[i], 0, 0);
		sample_child(&sink, half_in_the_kernel, 0);
		times = last_times(&sink);
		assert_in_range(times.cpu_ns, 280 * NS_PER_MS, times.wall_ns);
		assert_in_range(times.unsampled_ns, times.cpu_ns / 5,
		    times.cpu_ns / 10 * 9);
		sink_close(&sink);
	}
}

static void
test_a_user_only_profile_states_the_rest(void **state)
{
	test_as_user(user_only_times);
}

static void
test_clock_ticks_weigh_what_they_say(void **state)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, PMC_SAMPLER_CONTEXT, 0);
	const struct pmc_event_opts fast = { sizeof(fast), .frequency = 4000 };
	const struct pmc_event_opts absurd = { sizeof(absurd),
		.frequency = 1000000000 };
	struct pmc_event_info info = { .size = sizeof(info) };

	add(s, "SOFT-CLOCK.HARD", 0, 2);
	assert_pmc(pmc_sampler_add(s, "SOFT-CLOCK.HARD", &fast));
	assert_pmc(pmc_sampler_start(s));
	burn(50);
	assert_pmc(pmc_sampler_stop(s));
	assert_int_equal(sink.records[1].r.u.event.period, 2);
	assert_string_equal(sink.records[2].r.u.event.unit, "ns");
	assert_true(count_of(&sink, PMC_RECORD_SAMPLE) > 20);
	EACH (k, &sink, PMC_RECORD_SAMPLE)
		assert_int_equal(
		    k->r.u.sample.weight, k->r.event == 0 ? 2 : 250000);
	assert_in_range(reading_of(s, 0).value, 45,
	    last_times(&sink).wall_ns / NS_PER_MS + 1);
	assert_pmc(pmc_sampler_info(
	    s, pmc_sampler_add(s, "cpu-clock", &absurd), &info));
	assert_non_null(strstr(info.notice, "perf_event_max_sample_rate"));
	sink_close(&sink);
}

static void
shrink(void)
{
	const struct rlimit none = { 0, 0 };
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 1 << 30);

	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &none), 0);
	add(s, FAULTS, 0, 1);
	/* Other programs of this user's may hold the whole allowance. */
	if (pmc_sampler_start(s) < 0) {
		assert_int_equal(
		    pmc_last_error()->cause, PMC_CAUSE_LOCKED_MEMORY);
		assert_non_null(strstr(pmc_last_error()->remedy, "ulimit -l"));
		return;
	}
	fault(20);
	assert_pmc(pmc_sampler_stop(s));
	assert_non_null(find_text(&sink, PMC_RECORD_NOTICE, "locked-memory"));
	assert_true(stats_of(s).ring_bytes < 1 << 30);
	assert_int_equal(touches(&sink), 20);
	sink_close(&sink);
}

static void
test_rings_shrink_and_say_so(void **state)
{
	if (pmci_perf_paranoid() < 0)
		skip_because("at this paranoid level, rings have no limit");
	test_as_user(shrink);
}

static void
refusals(void)
{
	struct sink sink;
	struct pmc_sampler *const s = sink_open(&sink, 0, 0);

	assert_fails(try_add(s, FAULTS,
			 PMC_EVENT_COUNT_ONLY | PMC_EVENT_SWITCH_COUNTS, 0),
	    EPERM, PMC_CAUSE_PRIVILEGE);
	assert_fails(try_add(s, "context-switches", PMC_EVENT_COUNT_ONLY, 0),
	    EPERM, PMC_CAUSE_PRIVILEGE);
	add(s, FAULTS, 0, 1);
	assert_int_equal(pmc_sampler_attach(s, -1, TARGET(CPU)), -1);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_PRIVILEGE);
	sink_close(&sink);
}

static void
test_missing_privilege_is_named(void **state)
{
	if (pmci_perf_paranoid() != 2)
		skip_because("perf_event_paranoid is not 2");
	test_as_user(refusals);
}

static int
keep_own(void *sink, const struct pmc_record *record)
{
	return record->pid == getpid() || record->pid == -1 ?
	    keep(sink, record) :
	    0;
}

static void
test_a_cpu_and_a_process_report_each_change_once(void **state)
{
	struct sink sink = { 0 };
	cpu_set_t saved;
	const int cpu = sched_getcpu();
	size_t named = 0, by_event[2] = { 0, 0 };

	need_system_access();
	sched_getaffinity(0, sizeof(saved), &saved);
	pin(cpu);
	sink.sampler = make_sampler(
	    (struct pmc_sampler_opts) { .flags = PMC_SAMPLER_CONTEXT,
		.deliver = keep_own,
		.arg = &sink,
		.ring_bytes = 4 * BIG_RING });
	add(sink.sampler, FAULTS, 0, 1);
	add(sink.sampler, FAULTS, 0, 1);
	assert_pmc(pmc_sampler_attach(sink.sampler, 0, TARGET(CPU, .id = cpu)));
	assert_pmc(pmc_sampler_attach(sink.sampler, 1, TARGET(PROCESS)));
	assert_pmc(pmc_sampler_start(sink.sampler));
	prctl(PR_SET_NAME, "renamed");
	prctl(PR_SET_NAME, "renamed");
	fault(100);
	assert_pmc(pmc_sampler_stop(sink.sampler));
	sched_setaffinity(0, sizeof(saved), &saved);
	EACH (k, &sink, PMC_RECORD_NAME)
		named += strcmp(k->text, "renamed") == 0;
	EACH (k, &sink, PMC_RECORD_SAMPLE)
		by_event[k->r.event] += is_touch(k->chain[0]);
	assert_int_equal(named, 2);
	assert_int_equal(by_event[0], 100);
	assert_int_equal(by_event[1], 100);
	assert_int_equal(sink.records[1].r.u.event.flags, PMC_DECLARED_SYSTEM);
	assert_int_equal(sink.records[2].r.u.event.flags, 0);
	sink_close(&sink);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_threads_and_descendants),
		cmocka_unit_test(test_threads_that_exist_are_sampled_once),
		cmocka_unit_test(test_targets_come_and_go_while_running),
		cmocka_unit_test(
		    test_a_child_that_is_also_a_target_is_sampled_once),
		cmocka_unit_test(test_sampling_starts_at_exec),
		cmocka_unit_test(test_maps_before_and_after_agree),
		cmocka_unit_test(test_kernel_frames_lead_to_the_users),
		cmocka_unit_test(
		    test_stack_copies_are_whole_and_allocate_nothing),
		cmocka_unit_test(test_group_values_step_by_the_period),
		cmocka_unit_test(test_each_process_has_its_total_at_exit),
		cmocka_unit_test(test_many_short_processes_add_up),
		cmocka_unit_test(test_counts_that_overrun_give_no_low_totals),
		cmocka_unit_test(test_switches_alternate),
		cmocka_unit_test(test_slices_add_up_to_the_count),
		cmocka_unit_test(test_a_user_only_profile_states_the_rest),
		cmocka_unit_test(test_clock_ticks_weigh_what_they_say),
		cmocka_unit_test(test_rings_shrink_and_say_so),
		cmocka_unit_test(test_missing_privilege_is_named),
		cmocka_unit_test(
		    test_a_cpu_and_a_process_report_each_change_once),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
