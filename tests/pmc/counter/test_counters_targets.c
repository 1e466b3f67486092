/* Other processes, whose true counts are known. test-tag: stress */
#include <linux/sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "pmc/counter/sets.h"
#include "pmc/kernel/features.h"

/* Faults beside the asked ones: of a program's start and a process's. */
enum { START = 300, FORK = 60 };

static struct pmc_counters *
fault_group(uint32_t flags)
{
	struct pmc_counters *set = set_of("page-faults", flags);

	assert_pmc(add(set, "task-clock", MEMBER));
	assert_pmc(add(set, "page-faults", MEMBER));
	return set;
}

static void
counting_starts_at_exec(void **state)
{
	const struct child child = spawn("faults", "-t 3 -c 2 2000");
	struct pmc_counters *set = set_of("page-faults", 0);

	assert_pmc(add(set, "page-faults", DESCENDANTS));
	start_on(set, TARGET(PROCESS, child.pid, .flags = PMC_TARGET_ON_EXEC));
	assert_string_equal(
	    total(set, 0).reason, "the target has not called exec");
	assert_int_equal(pmc_counters_alive(set), 1);
	run(child);
	assert_int_equal(pmc_counters_alive(set), 0);
	assert_exact(total(set, 0), 6000, 6000 + START);
	assert_exact(total(set, 1), 10000, 10000 + START + 2 * FORK);
	pmc_counters_release(set);
}

static void
an_exec_does_not_start_a_stopped_set(void **state)
{
	const struct child child = spawn("faults", "2000");
	struct pmc_counters *set = set_of("page-faults", 0);

	start_on(set, TARGET(PROCESS, child.pid, .flags = PMC_TARGET_ON_EXEC));
	assert_pmc(pmc_counters_stop(set));
	run(child);
	assert_pmc(pmc_counters_start(set));
	assert_exact(total(set, 0), 0, 0);
	pmc_counters_release(set);
}

static void
a_target_is_followed_through_exec(void **state)
{
	const struct child child = spawn("faults", "-t 2 5000");
	struct pmc_counters *set = fault_group(0);

	start_on(set, TARGET(PROCESS, child.pid));
	run(child);
	assert_exact(total(set, 2), 11000, 11000 + 2 * START);
	pmc_counters_release(set);
}

static void
existing_threads_and_children_are_counted(void **state)
{
	const struct child child = spawn("faults", "-w -t 3 -c 2 -n 2 2000");
	struct pmc_counters *alone = fault_group(0),
			    *all = fault_group(DESCENDANTS);
	struct pmc_counters *one = fault_group(0);

	start_on(alone, TARGET(PROCESS, child.pid));
	start_on(all, TARGET(PROCESS, child.pid));
	start_on(one, TARGET(THREAD, child.pid));
	run(child);
	assert_exact(total(alone, 2), 12000, 12000 + START);
	assert_exact(total(all, 2), 20000, 20000 + START + 4 * FORK);
	assert_exact(total(one, 2), 0, START);
	pmc_counters_release(alone);
	pmc_counters_release(all);
	pmc_counters_release(one);
}

static void
nested_targets_count_once(void **state)
{
	for (int order = 0; order < 2; order++) {
		const struct child outer = fork_child();
		struct pmc_counters *set;
		pid_t pids[2];

		if (outer.pid == 0) {
			const pid_t inner = fork();

			if (inner == 0) {
				await_byte(STDIN_FILENO);
				fault(5000);
			} else if (write(STDOUT_FILENO, &inner, sizeof(inner)) >
			    0) {
				wait(NULL);
			}
			_exit(0);
		}
		set = set_of("page-faults", DESCENDANTS);
		pids[order] = outer.pid;
		assert_true(read(outer.out, &pids[!order], sizeof(pid_t)) > 0);
		assert_pmc(pmc_counters_attach(set, TARGET(PROCESS, pids[0])));
		start_on(set, TARGET(PROCESS, pids[1]));
		assert_int_equal(pmc_counters_alive(set), 2);
		run(outer);
		assert_exact(total(set, 0), 5000, 5000 + START);
		pmc_counters_release(set);
	}
}

static void
a_detached_target_keeps_its_count(void **state)
{
	const struct child first = spawn("faults", "-w 3000");
	const struct child second = spawn("faults", "-w 5000");
	const struct child third = spawn("faults", "-w 7000");
	struct pmc_counters *set = fault_group(0);

	start_on(set, TARGET(PROCESS, first.pid));
	assert_pmc(pmc_counters_attach(set, TARGET(PROCESS, second.pid)));
	run(first);
	assert_pmc(pmc_counters_detach(set, TARGET(PROCESS, first.pid)));
	assert_pmc(pmc_counters_detach(set, TARGET(PROCESS, second.pid)));
	run(second);
	assert_exact(total(set, 0), 3000, 3000 + START);
	assert_pmc(pmc_counters_attach(set, TARGET(PROCESS, third.pid)));
	run(third);
	assert_exact(total(set, 0), 10000, 10000 + START);
	pmc_counters_release(set);
}

static void
a_stopped_target_counts_a_true_zero(void **state)
{
	const struct child child = spawn("faults", "-w -t 2 1000");
	struct pmc_counters *set = fault_group(0);

	kill(child.pid, SIGSTOP);
	assert_int_equal(waitpid(child.pid, NULL, WUNTRACED), child.pid);
	start_on(set, TARGET(PROCESS, child.pid));
	assert_exact(total(set, 0), 0, 0);
	assert_int_equal(pmc_counters_alive(set), 1);
	kill(child.pid, SIGCONT);
	run(child);
	assert_exact(total(set, 0), 2000, 2000 + START);
	pmc_counters_release(set);
}

static void
a_target_may_die_at_any_step(void **state)
{
	const int before = descriptors();
	uint64_t seed = 1;

	for (int i = 0; i < (stressing() ? 2000 : 40); i++) {
		const struct child child = spawn("faults", "-w -i 20 0");
		struct pmc_counters *set = fault_group(i % 2 ? DESCENDANTS : 0);
		const struct child killer = fork_child();
		const uint64_t delay = test_random(&seed) % 1500;

		if (killer.pid == 0) {
			usleep((useconds_t)delay);
			_exit(kill(child.pid, SIGKILL));
		}
		if (pmc_counters_attach(set, TARGET(PROCESS, child.pid)) < 0) {
			assert_int_equal(errno, ESRCH);
			assert_int_equal(
			    pmc_last_error()->cause, PMC_CAUSE_TARGET);
		} else {
			assert_pmc(pmc_counters_start(set));
			assert_exact(total(set, 0), 0, START);
			assert_pmc(pmc_counters_stop(set));
		}
		reap(killer);
		reap(child);
		assert_int_equal(pmc_counters_alive(set), 0);
		pmc_counters_release(set);
	}
	assert_int_equal(descriptors(), before);
}

static void
a_reused_pid_is_another_process(void **state)
{
	const struct child child = spawn("faults", "-w 1000");
	struct pmc_counters *set = set_of("page-faults", 0);
	struct clone_args same = { .exit_signal = SIGCHLD,
		.set_tid = (uintptr_t)&child.pid,
		.set_tid_size = 1 };
	long again;

	start_on(set, TARGET(PROCESS, child.pid));
	run(child);
	if ((again = syscall(SYS_clone3, &same, sizeof(same))) == 0) {
		fault(4000);
		kill(child.pid, SIGSTOP);
		fault(2000);
		syscall(SYS_exit, 0);
	}
	if (again < 0) {
		pmc_counters_release(set);
		skip_because("choosing a pid needs root");
	}
	assert_int_equal(waitpid(child.pid, NULL, WUNTRACED), child.pid);
	assert_int_equal(pmc_counters_alive(set), 0);
	assert_exact(total(set, 0), 1000, 1000 + START);
	assert_pmc(pmc_counters_attach(set, TARGET(PROCESS, child.pid)));
	assert_int_equal(pmc_counters_alive(set), 1);
	kill(child.pid, SIGCONT);
	assert_int_equal(waitpid(child.pid, NULL, 0), child.pid);
	assert_exact(total(set, 0), 3000, 3000 + START);
	pmc_counters_release(set);
}

/* A watchpoint gives the count with no slack at all. */
static struct pmc_counters *
watch_breeder(struct child child, uint32_t flags)
{
	char spec[64] = "";
	struct pmc_counters *set = fault_group(flags);

	assert_true(read(child.out, spec, sizeof(spec) - 1) > 0);
	assert_pmc(add(set, spec, MEMBER));
	return set;
}

static uint64_t
breeder_writes(struct child child)
{
	char text[32] = "";

	assert_true(read(child.out, text, sizeof(text) - 1) > 0);
	assert_int_equal(reap(child), 0);
	return strtoull(text, NULL, 10);
}

static void
attach_to_breeder(const char *arguments, uint32_t flags)
{
	const struct child child = spawn("breed", arguments);
	struct pmc_counters *set;
	uint64_t writes;

	send_byte(child.in);
	set = watch_breeder(child, flags);
	start_on(set, TARGET(PROCESS, child.pid));
	send_byte(child.in);
	writes = breeder_writes(child);
	assert_true(writes > 0);
	assert_exact(total(set, 3), writes, writes);
	pmc_counters_release(set);
}

static void
attach_to_breeders(void)
{
	for (int i = 0; i < (stressing() ? 50 : 1); i++) {
		attach_to_breeder("threads 2 0", 0);
		attach_to_breeder("threads 2 40", 0);
		attach_to_breeder("relay 3 0", 0);
		attach_to_breeder("processes 2 0", DESCENDANTS);
	}
}

static void
threads_born_during_attach_count_once(void **state)
{
	attach_to_breeders();
}

static void
short_lives_are_all_counted(void **state)
{
	const uint64_t rounds = stressing() ? 1000 : 50;
	struct pmc_counters *set = fault_group(DESCENDANTS);
	struct pmc_reading r[3] = { 0 };
	struct rusage usage;
	char arguments[64];
	struct child child;
	uint64_t last = 0, truth;

	snprintf(arguments, sizeof(arguments), "-t 10 -c 10 -n %" PRIu64 " 20",
	    rounds);
	child = spawn("faults", arguments);
	start_on(set, TARGET(PROCESS, child.pid, .flags = PMC_TARGET_ON_EXEC));
	send_byte(child.in);
	while (pmc_counters_alive(set) > 0) {
		assert_pmc(pmc_counters_read(set, r, 3, sizeof(*r)));
		assert_true(r[0].value >= last);
		last = r[0].value;
		usleep(100);
	}
	assert_int_equal(wait4(child.pid, NULL, 0, &usage), child.pid);
	close(child.in);
	close(child.out);
	/* The kernel's own account also has the faults before the exec. */
	truth = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
	assert_true(truth > rounds * 20 * 20);
	assert_exact(
	    total(set, 0), truth - 1000 - START - rounds * 20, truth - 1000);
	assert_int_equal(total(set, 0).value, total(set, 2).value);
	pmc_counters_release(set);
}

static void
count_switches_of_a_family(void)
{
	const struct child child = spawn("faults", "-t 2 -c 2 -n 5 -s 40 0");
	struct pmc_counters *set = set_of("context-switches", DESCENDANTS);
	struct rusage usage;

	start_on(set, TARGET(PROCESS, child.pid, .flags = PMC_TARGET_ON_EXEC));
	send_byte(child.in);
	assert_int_equal(wait4(child.pid, NULL, 0, &usage), child.pid);
	close(child.in);
	close(child.out);
	assert_exact(
	    total(set, 0), 700, (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw));
	pmc_counters_release(set);
}

static void
an_ordinary_user_gets_the_same(void **state)
{
	test_as_user(count_switches_of_a_family);
	test_as_user(attach_to_breeders);
}

static void
too_few_descriptors_are_explained(void **state)
{
	const struct child child = spawn("faults", "-w -i 49 1000");
	struct pmc_counters *set = fault_group(0);
	const int before = descriptors();
	struct rlimit saved, limit;
	unsigned needed = 0;

	getrlimit(RLIMIT_NOFILE, &saved);
	limit = (struct rlimit) { 64, saved.rlim_max };
	setrlimit(RLIMIT_NOFILE, &limit);
	assert_fails(
	    pmc_counters_attach(set, TARGET(PROCESS, child.pid)), EMFILE);
	assert_int_equal(pmc_last_error()->cause, PMC_CAUSE_DESCRIPTORS);
	sscanf(pmc_last_error()->message, "counting this target needs %u",
	    &needed);
	assert_in_range(needed, 150, 160);
	assert_int_equal(descriptors(), before);
	limit.rlim_cur = (rlim_t)before + needed;
	setrlimit(RLIMIT_NOFILE, &limit);
	start_on(set, TARGET(PROCESS, child.pid));
	setrlimit(RLIMIT_NOFILE, &saved);
	run(child);
	assert_exact(total(set, 0), 1000, 1000 + START);
	pmc_counters_release(set);
}

struct thread_summary {
	uint64_t sums[2];
	int workers, uncounted, shared, threads;
	uint64_t pages;
};

static int
take_thread(void *arg, int32_t pid, int32_t tid, const char *name, int index,
    const struct pmc_reading *reading)
{
	struct thread_summary *summary = arg;

	assert_memory_equal(name, "faults", 6);
	summary->sums[index] += reading->value;
	if (index > 0)
		return 0;
	summary->threads++;
	summary->shared += strcmp(name, "faults+2") == 0;
	summary->uncounted += reading->status == PMC_STATUS_NOT_COUNTED;
	summary->workers += reading->value >= summary->pages &&
	    reading->value < summary->pages + FORK;
	return 0;
}

static struct thread_summary
summarize_threads(const char *arguments, uint64_t pages)
{
	const struct child child = spawn("faults", arguments);
	struct pmc_counters *set = new_set(PMC_COUNTERS_PER_THREAD, 0);
	struct thread_summary summary = { .pages = pages };

	assert_pmc(add(set, "page-faults", DESCENDANTS));
	assert_pmc(add(set, "context-switches", MEMBER));
	start_on(set,
	    TARGET(PROCESS, child.pid,
		.flags = arguments[1] == 'w' ? 0 : PMC_TARGET_ON_EXEC));
	assert_fails(pmc_counters_reset(set), EOPNOTSUPP);
	run(child);
	assert_pmc(pmc_counters_threads(set, take_thread, &summary));
	assert_int_equal(summary.sums[0], total(set, 0).value);
	assert_int_equal(summary.sums[1], total(set, 1).value);
	pmc_counters_release(set);
	return summary;
}

static void
count_by_thread(void)
{
	struct thread_summary summary =
	    summarize_threads("-t 3 -c 2 -n 4 -s 3 700", 700);

	assert_int_equal(summary.threads, 21);
	assert_int_equal(summary.workers, 20);
	assert_int_equal(summary.uncounted, 0);
	summary = summarize_threads("-w -t 3 -c 2 -n 2 700", 700);
	assert_int_equal(summary.threads, 11);
	assert_int_equal(summary.workers, 10);
}

static void
each_thread_has_its_own_count(void **state)
{
	if (!pmci_kernel_reports_exits())
		skip_because(
		    "this kernel does not report the counts of threads that end");
	count_by_thread();
	test_as_user(count_by_thread);
}

static void
a_running_thread_is_counted_with_its_ancestor(void **state)
{
	const struct child child = spawn("faults", "-t 2 -w 700");
	struct pmc_counters *set = new_set(PMC_COUNTERS_PER_THREAD, 0);
	struct thread_summary summary = { .pages = 700 };

	assert_pmc(add(set, "page-faults", 0));
	start_on(set, TARGET(PROCESS, child.pid, .flags = PMC_TARGET_ON_EXEC));
	send_byte(child.in);
	await_byte(child.out);
	assert_pmc(pmc_counters_threads(set, take_thread, &summary));
	assert_int_equal(summary.uncounted, 2);
	assert_int_equal(summary.shared, 1);
	run(child);
	assert_pmc(pmc_counters_detach(set, TARGET(PROCESS, child.pid)));
	summary = (struct thread_summary) { .pages = 700 };
	assert_pmc(pmc_counters_threads(set, take_thread, &summary));
	assert_int_equal(summary.workers, pmci_kernel_reports_exits() ? 2 : 0);
	assert_int_equal(summary.shared, !pmci_kernel_reports_exits());
	pmc_counters_release(set);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(counting_starts_at_exec),
		cmocka_unit_test(an_exec_does_not_start_a_stopped_set),
		cmocka_unit_test(a_target_is_followed_through_exec),
		cmocka_unit_test(existing_threads_and_children_are_counted),
		cmocka_unit_test(nested_targets_count_once),
		cmocka_unit_test(a_detached_target_keeps_its_count),
		cmocka_unit_test(a_stopped_target_counts_a_true_zero),
		cmocka_unit_test(a_target_may_die_at_any_step),
		cmocka_unit_test(a_reused_pid_is_another_process),
		cmocka_unit_test(threads_born_during_attach_count_once),
		cmocka_unit_test(short_lives_are_all_counted),
		cmocka_unit_test(an_ordinary_user_gets_the_same),
		cmocka_unit_test(too_few_descriptors_are_explained),
		cmocka_unit_test(each_thread_has_its_own_count),
		cmocka_unit_test(a_running_thread_is_counted_with_its_ancestor),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
