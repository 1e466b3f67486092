/* Refusals by the real kernel, each with its own cause and remedy. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "resolve.h"

static void
refuse_open(
    const char *spec, int pid, int cpu, enum pmc_cause cause, const char *text)
{
	struct pmci_event *event = resolve(spec, USE(.system = pid == -1));
	struct perf_event_attr attr = event->parts[0].attr;

	assert_int_equal(pmci_event_open(event, &attr, pid, cpu, -1, 0), -1);
	check_failure(spec, cause, text);
	pmci_event_free(event);
}

static void
at_level_two(void)
{
	struct pmci_event *event = resolve("page-faults", NULL);

	assert_int_equal(event->info.scope, PMC_SCOPE_USER);
	assert_non_null(strstr(event->info.notice, "user mode only"));
	pmci_event_free(event);
	event = resolve("context-switches", NULL);
	assert_int_equal(event->source, PMCI_SOURCE_SWITCH_RECORDS);
	pmci_event_free(event);
	refuse("page-faults,os", NULL, PMC_CAUSE_PRIVILEGE, "paranoid=1");
	refuse("cpu-migrations", NULL, PMC_CAUSE_PRIVILEGE, "paranoid is 2");
	refuse("cs", USE(.sampling = true), PMC_CAUSE_PRIVILEGE, "paranoid=1");
	refuse_open("cpu-clock", -1, 0, PMC_CAUSE_PRIVILEGE, "paranoid=0");
}

static void
paranoid_level(void **state)
{
	if (pmci_perf_paranoid() != 2)
		skip_because("perf_event_paranoid is not 2");
	test_as_user(at_level_two);
}

static void
count_the_parent(void)
{
	refuse_open(
	    "task-clock", getppid(), -1, PMC_CAUSE_PRIVILEGE, "another user's");
}

static void
another_users_process(void **state)
{
	if (geteuid() != 0 || pmci_perf_paranoid() > 2)
		skip_because("it takes root to be two users");
	test_as_user(count_the_parent);
}

static void
block_perf_event_open(int code)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
		    offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog program = { nitems(rules), rules };

	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	assert_int_equal(
	    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

static void
in_sandboxes(void)
{
	block_perf_event_open(EPERM);
	refuse_open(
	    "task-clock", 0, -1, PMC_CAUSE_SANDBOX, "--cap-add PERFMON");
	refuse("page-faults:k", NULL, PMC_CAUSE_SANDBOX, "seccomp");
	block_perf_event_open(ENOSYS);
	refuse_open("page-faults", 0, -1, PMC_CAUSE_SANDBOX, "seccomp");
	block_perf_event_open(EACCES);
	if (pmci_perf_paranoid() <= 2)
		refuse_open("task-clock", 0, -1, PMC_CAUSE_SANDBOX, "policy");
}

static void
sandbox(void **state)
{
	test_as_user(in_sandboxes);
}

/* A file that cannot be opened must not read as hardware that is not there. */
static void
descriptor_limit(void **state)
{
	struct rlimit before;

	assert_int_equal(getrlimit(RLIMIT_NOFILE, &before), 0);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit) { 0, before.rlim_max });
	refuse_open("task-clock", 0, -1, PMC_CAUSE_DESCRIPTORS, "ulimit -n");
	refuse("instructions", NULL, PMC_CAUSE_DESCRIPTORS, "ulimit -n");
	refuse("msr/tsc/", NULL, PMC_CAUSE_DESCRIPTORS, "ulimit -n");
	if (geteuid() == 0)
		refuse("sched:sched_switch", NULL, PMC_CAUSE_DESCRIPTORS,
		    "ulimit");
	setrlimit(RLIMIT_NOFILE, &before);
}

static void
absent_targets(void **state)
{
	refuse_open("task-clock", 1 << 30, -1, PMC_CAUSE_TARGET, "no process");
	refuse_open("task-clock", 0, 1023, PMC_CAUSE_TARGET, "CPU 1023");
}

static void
too_high_a_rate(void **state)
{
	struct pmci_event *event = resolve("cpu-clock", USE(.sampling = true));
	struct perf_event_attr attr = event->parts[0].attr;

	attr.freq = 1;
	attr.sample_freq = 1ULL << 40;
	assert_int_equal(pmci_event_open(event, &attr, 0, -1, -1, 0), -1);
	check_failure("rate", PMC_CAUSE_USAGE, "perf_event_max_sample_rate");
	pmci_event_free(event);
}

int
main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(paranoid_level),
		cmocka_unit_test(another_users_process),
		cmocka_unit_test(sandbox), cmocka_unit_test(descriptor_limit),
		cmocka_unit_test(absent_targets),
		cmocka_unit_test(too_high_a_rate) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
