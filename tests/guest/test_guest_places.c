/* Counting on CPUs and in cgroups, which only a guest may change. test-tag: smp
 */
#include <sched.h>
#include <sys/stat.h>

#include "guest/guest.h"
#include "pmc/counter/counter.h"
#include "pmc/counter/sets.h"

#define ONLINE "/sys/devices/system/cpu/cpu1/online"
#define CGROUP_PATH "/sys/fs/cgroup/counted"

enum { SLACK = 200 };

static void
put(const char *path, const char *text)
{
	test_write_file(path, text, strlen(text));
}

static void
move_to(size_t cpu)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(cpu, &cpus);
	assert_int_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
}

static void
fault_on(size_t cpu, long times)
{
	move_to(cpu);
	fault(times);
	move_to(0);
}

static void
a_cpu_goes_offline_and_comes_back(void **state)
{
	struct pmc_counters *set, *own;
	struct pmc_reading r[2];

	need_guest();
	move_to(0);
	set = set_of("page-faults", 0);
	assert_pmc(add(set, "minor-faults", MEMBER));
	start_on(set, TARGET(CPU, 1));
	assert_pmc(pmc_counters_start(own = set_of("page-faults", 0)));
	fault_on(0, 700);
	fault_on(1, 1000);
	put(ONLINE, "0");
	usleep(10000);
	assert_pmc(pmc_counters_read_interval(set, r, 2, sizeof(*r)));
	assert_exact(r[0], 1000, 1000 + SLACK);
	assert_exact(r[1], 1000, 1000 + SLACK);
	put(ONLINE, "1");
	/* Nobody knows when it came back. */
	assert_pmc(pmc_counters_read_interval(set, r, 2, sizeof(*r)));
	assert_int_not_equal(r[0].status, PMC_STATUS_EXACT);
	assert_non_null(strstr(r[0].reason, "CPU 1 came online, and up to "));
	fault_on(1, 2000);
	assert_pmc(pmc_counters_read_interval(set, r, 2, sizeof(*r)));
	assert_exact(r[1], 2000, 2000 + SLACK);
	assert_null(r[1].reason);
	assert_int_equal(total(set, 1).status, PMC_STATUS_SCALED);
	assert_exact(total(own, 0), 3700, 3700 + SLACK);
	pmc_counters_release(set);
	pmc_counters_release(own);
}

static void
a_cgroup_is_counted_on_every_cpu(void **state)
{
	struct pmc_counters *set;
	struct child child;

	need_guest();
	/* Linux 6.1 gives a cgroup its perf_event state only with some other.
	 */
	put("/sys/fs/cgroup/cgroup.subtree_control", "+pids");
	assert_int_equal(mkdir(CGROUP_PATH, 0755), 0);
	put(ONLINE, "0");
	set = set_of("page-faults", 0);
	assert_fails(pmc_counters_attach(set, TARGET(CPU, 1)), ENODEV);
	start_on(set, TARGET(CGROUP, 0, .path = CGROUP_PATH));
	assert_pmc(pmc_counters_stop(set));
	put(ONLINE, "1");
	assert_pmc(pmc_counters_start(set));
	if ((child = fork_child()).pid == 0) {
		put(CGROUP_PATH "/cgroup.procs", "0");
		fault_on(0, 1000);
		fault_on(1, 2000);
		_exit(0);
	}
	fault(900);
	assert_int_equal(reap(child), 0);
	assert_pmc(
	    pmc_counters_detach(set, TARGET(CGROUP, 0, .path = CGROUP_PATH)));
	assert_exact(total(set, 0), 3000, 3000 + SLACK);
	pmc_counters_release(set);
}

/* Page faults, posing as a package's event that counts through CPU 0. */
static void
a_shared_pmu_counts_through_its_own_cpu(void **state)
{
	struct pmc_counters *sets[2];

	need_guest();
	for (int cpu = 0; cpu < 2; cpu++) {
		struct pmci_event *event =
		    pmci_event_resolve("page-faults", NULL);

		event->pool = PMCI_POOL_UNCORE;
		event->parts->some_cpus = true;
		CPU_ZERO(&event->parts->cpus);
		CPU_SET(0, &event->parts->cpus);
		assert_pmc(
		    pmci_counters_adopt(sets[cpu] = new_set(0, 0), event, MUX));
		assert_pmc(add(sets[cpu], "minor-faults", MEMBER));
		start_on(sets[cpu], TARGET(CPU, cpu));
	}
	fault_on(0, 1000);
	fault_on(1, 500);
	assert_exact(total(sets[0], 0), 1000, 1000 + SLACK);
	assert_int_equal(total(sets[0], 0).flags, PMC_READING_SPLIT);
	assert_int_equal(total(sets[1], 0).status, PMC_STATUS_UNAVAILABLE);
	assert_exact(total(sets[1], 1), 500, 500 + SLACK);
	pmc_counters_release(sets[0]);
	pmc_counters_release(sets[1]);
}

/*
 * No machine here is hybrid. The kernel times an event that is bound to one CPU
 * as it does one of a core type, so page faults on CPU N pose as type N's.
 */
enum { POSING = 1000 };

int __real_pmci_event_open(const struct pmci_event *event,
    struct perf_event_attr *attr, int pid, int cpu, int group_fd,
    unsigned long flags);

int
__wrap_pmci_event_open(const struct pmci_event *event,
    struct perf_event_attr *attr, int pid, int cpu, int group_fd,
    unsigned long flags)
{
	if (attr->config2 >= POSING)
		cpu = (int)(attr->config2 - POSING);
	return __real_pmci_event_open(event, attr, pid, cpu, group_fd, flags);
}

static void
add_hybrid(struct pmc_counters *set, size_t types)
{
	struct pmci_event *event = pmci_event_resolve("page-faults", NULL);

	event->pool = PMCI_POOL_CORE;
	event->nparts = types;
	event->parts = realloc(event->parts, types * sizeof(*event->parts));
	for (size_t i = 0; i < types; i++) {
		event->parts[i] =
		    (struct pmci_event_part) { event->parts->attr, true };
		event->parts[i].attr.config2 = POSING + i;
		CPU_SET(i, &event->parts[i].cpus);
	}
	assert_pmc(pmci_counters_adopt(set, event, MUX));
}

static void
time_on_another_core_type_is_not_multiplexing(void **state)
{
	struct pmc_counters *set;

	need_guest();
	move_to(0);
	add_hybrid(set = new_set(0, 0), 2);
	add_hybrid(set, 1);
	start_on(set, TARGET(THREAD, 0));
	fault_on(0, 1000);
	fault_on(1, 2000);
	assert_pmc(pmc_counters_stop(set));
	assert_exact(total(set, 0), 3000, 3000 + SLACK);
	assert_exact(total(set, 1), 1000, 1000 + SLACK);
	pmc_counters_release(set);
}

int
main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_cpu_goes_offline_and_comes_back),
		cmocka_unit_test(a_cgroup_is_counted_on_every_cpu),
		cmocka_unit_test(a_shared_pmu_counts_through_its_own_cpu),
		cmocka_unit_test(time_on_another_core_type_is_not_multiplexing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
