/*
 * One table of targets, run against counters, samplers and pmc(3). The event is
 * a watchpoint, so the right count is known exactly.
 */
#include <mntent.h>
#include <pmc.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "pmc/kernel/cpu.h"
#include "pmc/sample/sink.h"

enum api { COUNTERS, SAMPLER, FREEBSD, APIS };

static const char *const api_names[] = { "counters", "sampler", "pmc(3)" };

/* One event through one of the interfaces. */
struct meter {
	enum api api;
	const char *spec;
	bool descendants;
	struct pmc_counters *set;
	struct sink sink;
	pmc_id_t id;
	bool allocated;
};

static int
allocate(struct meter *m, enum pmc_mode mode, int cpu)
{
	const int rc = pmc_allocate(m->spec, mode,
	    m->descendants ? PMC_F_DESCENDANTS : 0, cpu, &m->id, 0);

	m->allocated = rc == 0;
	return rc;
}

static void
meter_open(struct meter *m, bool system)
{
	const struct pmc_event_opts opts = { .size = sizeof(opts),
		.flags = m->descendants ? PMC_EVENT_DESCENDANTS : 0 };

	if (m->api == COUNTERS) {
		assert_non_null(m->set = pmc_counters_create(NULL));
		assert_pmc(pmc_counters_add(m->set, m->spec, &opts));
	} else if (m->api == SAMPLER) {
		add(sink_open(&m->sink, 0, 0), m->spec, opts.flags, 1);
	} else {
		assert_pmc(pmc_init());
		if (!system)
			assert_pmc(allocate(m, PMC_MODE_TC, PMC_CPU_ANY));
	}
}

/* Returns 0 or the errno. */
static int
meter_attach(struct meter *m, const struct pmc_target *target)
{
	int rc;

	if (m->api == COUNTERS)
		rc = pmc_counters_attach(m->set, target);
	else if (m->api == SAMPLER)
		rc = pmc_sampler_attach(m->sink.sampler, -1, target);
	else if (target->kind == PMC_TARGET_CPU)
		rc = allocate(m, PMC_MODE_SC, target->id);
	else
		rc = pmc_attach(m->id, target->id);
	return rc < 0 ? errno : 0;
}

static void
meter_start(struct meter *m)
{
	assert_pmc(m->api == COUNTERS ? pmc_counters_start(m->set) :
		m->api == SAMPLER     ? pmc_sampler_start(m->sink.sampler) :
					pmc_start(m->id));
}

/* A sampler must have one sample for each count. */
static struct pmc_reading
meter_read(struct meter *m)
{
	struct pmc_reading reading = { .status = PMC_STATUS_EXACT };

	if (m->api == COUNTERS) {
		assert_pmc(
		    pmc_counters_read(m->set, &reading, 1, sizeof(reading)));
	} else if (m->api == SAMPLER) {
		assert_pmc(pmc_sampler_stop(m->sink.sampler));
		reading = reading_of(m->sink.sampler, 0);
		assert_int_equal(
		    count_of(&m->sink, PMC_RECORD_SAMPLE), reading.value);
	} else {
		assert_pmc(pmc_read(m->id, &reading.value));
	}
	return reading;
}

static void
meter_close(struct meter *m)
{
	if (m->api == COUNTERS)
		pmc_counters_release(m->set);
	else if (m->api == SAMPLER)
		sink_close(&m->sink);
	else if (m->allocated)
		assert_pmc(pmc_release(m->id));
}

/* Writes by each of the subject's tasks. No two sums of them are equal. */
enum {
	BY_MAIN = 1,
	BY_THREAD = 3,
	BY_LATE_THREAD = 9,
	BY_CHILD = 27,
	BY_LATE_CHILD = 81,
	BY_PROCESS = BY_MAIN + BY_THREAD + BY_LATE_THREAD,
	BY_ALL = BY_PROCESS + BY_CHILD + BY_LATE_CHILD
};

static volatile long watched;

/* A process with a second thread and a child, all on one CPU, that wait. */
static struct subject {
	pid_t pid, thread, child;
	int cpu, go[2], ready[2];
} subject;

static void
write_times(int n)
{
	while (n-- > 0)
		watched = n;
}

static void
report_and_wait(void)
{
	const pid_t tid = gettid();
	char byte;

	if (write(subject.ready[1], &tid, sizeof(tid)) < 0 ||
	    read(subject.go[0], &byte, 1) < 0)
		_exit(1);
}

static void *
run_thread(void *early)
{
	if (early != NULL)
		report_and_wait();
	write_times(early != NULL ? BY_THREAD : BY_LATE_THREAD);
	return NULL;
}

static void
fork_writer(bool early)
{
	if (fork() != 0)
		return;
	if (early)
		report_and_wait();
	write_times(early ? BY_CHILD : BY_LATE_CHILD);
	_exit(0);
}

static void
run_subject(bool forbidden)
{
	pthread_t early, late;
	char byte;

	close(subject.go[1]);
	pin(subject.cpu);
	prctl(PR_SET_DUMPABLE, !forbidden);
	fork_writer(true);
	pthread_create(&early, NULL, run_thread, &subject);
	if (read(subject.go[0], &byte, 1) < 0)
		_exit(1);
	write_times(BY_MAIN);
	pthread_create(&late, NULL, run_thread, NULL);
	pthread_join(early, NULL);
	pthread_join(late, NULL);
	fork_writer(false);
	while (wait(NULL) > 0)
		continue;
	_exit(0);
}

static void
subject_start(bool forbidden)
{
	subject.cpu = sched_getcpu();
	assert_int_equal(pipe(subject.go) | pipe(subject.ready), 0);
	assert_true((subject.pid = fork()) >= 0);
	if (subject.pid == 0)
		run_subject(forbidden);
	for (int i = 0; i < 2; i++) {
		pid_t tid;

		assert_int_equal(
		    read(subject.ready[0], &tid, sizeof(tid)), sizeof(tid));
		if (tgkill(subject.pid, tid, 0) == 0)
			subject.thread = tid;
		else
			subject.child = tid;
	}
	close(subject.go[0]);
	close(subject.ready[0]);
	close(subject.ready[1]);
}

/* It is a zombie afterwards. */
static void
subject_run(void)
{
	siginfo_t info;

	if (subject.go[1] >= 0)
		close(subject.go[1]);
	subject.go[1] = -1;
	(void)waitid(P_PID, (id_t)subject.pid, &info, WEXITED | WNOWAIT);
}

enum aim {
	NONE,
	PROCESS,
	CHILD,
	CHILD_AS_THREAD,
	THREAD,
	THREAD_AS_PROCESS,
	NEGATIVE,
	CPU,
	ABSENT_CPU,
	OFFLINE_CPU,
	CGROUP,
	CGROUP_RESPELT,
	PLAIN_FOLDER,
	NO_FOLDER
};

enum setting { USUAL, DESCENDANTS, ZOMBIE, DEAD, FORBIDDEN, NO_DESCRIPTORS };

/* The interface has no way to ask for it. */
enum { NA = -1 };

static const struct target_case {
	const char *name;
	enum setting setting;
	enum aim first, last; /* `first', if any, must be accepted */
	int errors[APIS];     /* of attaching to `last' */
	uint64_t writes; /* the count afterwards, if anything is attached */
} cases[] = {
	{ "a process", USUAL, NONE, PROCESS, { 0, 0, 0 }, BY_PROCESS },
	{ "a thread", USUAL, NONE, THREAD, { 0, 0, NA }, BY_THREAD },
	{ "a thread given as a process", USUAL, NONE, THREAD_AS_PROCESS,
	    { ESRCH, 0, ESRCH }, BY_PROCESS },
	{ "a negative id", USUAL, NONE, NEGATIVE, { EINVAL, EINVAL, EINVAL } },
	{ "a dead process", DEAD, NONE, PROCESS, { ESRCH, ESRCH, ESRCH } },
	{ "a dead thread", DEAD, NONE, THREAD, { ESRCH, ESRCH, NA } },
	{ "a zombie", ZOMBIE, NONE, PROCESS, { ESRCH, ESRCH, ESRCH } },
	{ "a forbidden process", FORBIDDEN, NONE, PROCESS,
	    { EACCES, EACCES, EPERM } },
	{ "a forbidden thread", FORBIDDEN, NONE, THREAD,
	    { EACCES, EACCES, NA } },
	{ "a process twice", USUAL, PROCESS, PROCESS,
	    { EEXIST, EEXIST, EEXIST }, BY_PROCESS },
	{ "a thread twice", USUAL, THREAD, THREAD, { EEXIST, EEXIST, NA },
	    BY_THREAD },
	{ "a process, then its thread", USUAL, PROCESS, THREAD, { 0, 0, NA },
	    BY_PROCESS },
	{ "a thread, then its process", USUAL, THREAD, PROCESS,
	    { EBUSY, EEXIST, NA }, BY_THREAD },
	{ "a process, then its child", USUAL, PROCESS, CHILD, { 0, 0, 0 },
	    BY_PROCESS + BY_CHILD },
	{ "descendants", DESCENDANTS, NONE, PROCESS, { 0, 0, 0 }, BY_ALL },
	{ "descendants, then one of them", DESCENDANTS, PROCESS, CHILD,
	    { 0, 0, 0 }, BY_ALL },
	{ "a child, then its parent's descendants", DESCENDANTS, CHILD, PROCESS,
	    { 0, 0, 0 }, BY_ALL },
	{ "a child's thread, then its parent's descendants", DESCENDANTS,
	    CHILD_AS_THREAD, PROCESS, { 0, 0, NA }, BY_ALL },
	{ "a process, with no descriptor", NO_DESCRIPTORS, NONE, PROCESS,
	    { EMFILE, EMFILE, EMFILE } },
	{ "a second process, with no descriptor", NO_DESCRIPTORS, CHILD,
	    PROCESS, { EMFILE, EMFILE, EMFILE }, BY_CHILD },
	{ "a CPU", USUAL, NONE, CPU, { 0, 0, 0 }, BY_ALL },
	{ "a CPU twice", USUAL, CPU, CPU, { EEXIST, EEXIST, NA }, BY_ALL },
	{ "a CPU that cannot exist", USUAL, NONE, ABSENT_CPU,
	    { EINVAL, EINVAL, EINVAL } },
	{ "an offline CPU", USUAL, NONE, OFFLINE_CPU,
	    { ENODEV, ENODEV, ENXIO } },
	{ "a cgroup", USUAL, NONE, CGROUP, { 0, 0, NA }, BY_ALL },
	{ "a cgroup by two names", USUAL, CGROUP, CGROUP_RESPELT,
	    { EEXIST, EEXIST, NA }, BY_ALL },
	{ "a cgroup, with no descriptor", NO_DESCRIPTORS, NONE, CGROUP,
	    { EMFILE, EMFILE, NA } },
	{ "a folder that is no cgroup", USUAL, NONE, PLAIN_FOLDER,
	    { EINVAL, EINVAL, NA } },
	{ "a cgroup that does not exist", USUAL, NONE, NO_FOLDER,
	    { ENOENT, ENOENT, NA } },
};

/* The top cgroup, which holds every process, with a suffix; or NULL. */
static const char *
top_cgroup(const char *suffix)
{
	static char path[4096];
	FILE *const mounts = setmntent("/proc/mounts", "r");
	const struct mntent *m;

	path[0] = '\0';
	while ((m = getmntent(mounts)) != NULL)
		if (strcmp(m->mnt_type, "cgroup") == 0 ?
			hasmntopt(m, "perf_event") != NULL :
			strcmp(m->mnt_type, "cgroup2") == 0 && path[0] == '\0')
			snprintf(
			    path, sizeof(path), "%s%s", m->mnt_dir, suffix);
	endmntent(mounts);
	return path[0] != '\0' ? path : NULL;
}

static int
offline_cpu(void)
{
	cpu_set_t online;

	assert_pmc(pmci_cpu_online(&online));
	for (int cpu = 0; cpu < pmci_cpu_count(); cpu++)
		if (!CPU_ISSET(cpu, &online))
			return cpu;
	return -1;
}

static struct pmc_target
target_of(enum aim aim)
{
	switch (aim) {
	case CHILD:
		return *TARGET(PROCESS, .id = subject.child);
	case CHILD_AS_THREAD:
		return *TARGET(THREAD, .id = subject.child);
	case THREAD:
		return *TARGET(THREAD, .id = subject.thread);
	case THREAD_AS_PROCESS:
		return *TARGET(PROCESS, .id = subject.thread);
	case NEGATIVE:
		return *TARGET(PROCESS, .id = -2);
	case CPU:
		return *TARGET(CPU, .id = subject.cpu);
	case ABSENT_CPU:
		return *TARGET(CPU, .id = pmci_cpu_count());
	case OFFLINE_CPU:
		return *TARGET(CPU, .id = offline_cpu());
	case CGROUP:
		return *TARGET(CGROUP, .path = top_cgroup(""));
	case CGROUP_RESPELT:
		return *TARGET(CGROUP, .path = top_cgroup("/."));
	case PLAIN_FOLDER:
		return *TARGET(CGROUP, .path = "/");
	case NO_FOLDER:
		return *TARGET(CGROUP, .path = test_scratch("absent"));
	default:
		return *TARGET(PROCESS, .id = subject.pid);
	}
}

static int
attach_last(struct meter *m, const struct target_case *c)
{
	const struct pmc_target target = target_of(c->last);
	struct rlimit saved;
	int error;

	getrlimit(RLIMIT_NOFILE, &saved);
	if (c->setting == NO_DESCRIPTORS)
		setrlimit(
		    RLIMIT_NOFILE, &(struct rlimit) { 0, saved.rlim_max });
	error = meter_attach(m, &target);
	setrlimit(RLIMIT_NOFILE, &saved);
	return error;
}

static bool
passes(const struct target_case *c, enum api api)
{
	char spec[64];
	struct meter m = { api, spec, c->setting == DESCENDANTS };
	struct pmc_reading reading = { .value = c->writes };
	struct pmc_target first;
	int error;
	bool right;

	snprintf(spec, sizeof(spec), "mem:%p/8:w:u", (void *)&watched);
	subject_start(c->setting == FORBIDDEN);
	if (c->setting == ZOMBIE || c->setting == DEAD)
		subject_run();
	if (c->setting == DEAD)
		waitpid(subject.pid, NULL, 0);
	meter_open(&m, c->last >= CPU);
	first = target_of(c->first);
	if (c->first != NONE)
		assert_int_equal(meter_attach(&m, &first), 0);
	error = attach_last(&m, c);
	right = error == c->errors[api] &&
	    (error != EMFILE ||
		pmc_last_error()->cause == PMC_CAUSE_DESCRIPTORS);
	if (!right)
		print_error("%s: %s (%s)\n", api_names[api], strerror(error),
		    test_last_pmc_error());
	if (error == 0 || c->first != NONE) {
		meter_start(&m);
		subject_run();
		reading = meter_read(&m);
	}
	subject_run();
	waitpid(subject.pid, NULL, 0);
	meter_close(&m);
	if (reading.status == PMC_STATUS_EXACT && reading.value == c->writes)
		return right;
	print_error("%s: %ju writes, with status %u\n", api_names[api],
	    (uintmax_t)reading.value, reading.status);
	return false;
}

static const struct target_case *current;

static void
run_in_every_api(void)
{
	bool passed = true;

	for (enum api api = 0; api < APIS; api++)
		if (current->errors[api] != NA)
			passed &= passes(current, api);
	assert_true(passed);
}

static void
run_case(void **state)
{
	current = *state;
	if (current->last >= CPU)
		need_system_access();
	if (current->last == OFFLINE_CPU && offline_cpu() < 0)
		skip_because("no CPU is offline");
	if ((current->last == CGROUP || current->last == CGROUP_RESPELT) &&
	    top_cgroup("") == NULL)
		skip_because("no cgroups are mounted");
	if (current->setting != FORBIDDEN)
		run_in_every_api();
	if (current->last < CPU)
		test_as_user(run_in_every_api);
}

static FILE *
start_breeder(const char *arguments, int *go)
{
	char command[4200];
	int ends[2];
	FILE *out;

	assert_int_equal(pipe(ends), 0);
	snprintf(command, sizeof(command), "echo $$; exec '%s' %s <&%d",
	    test_workload("breed"), arguments, ends[0]);
	assert_non_null(out = popen(command, "r"));
	close(ends[0]);
	*go = ends[1];
	return out;
}

/* The count is right, or known to fall short; pmc(3) can only refuse. */
static void
attach_to_breeder(enum api api, const char *arguments, bool may_fall_short)
{
	char spec[64];
	struct meter m = { api, spec, arguments[0] == 'p' };
	struct pmc_reading reading;
	unsigned long writes;
	int go, pid, error;
	FILE *const out = start_breeder(arguments, &go);
	void *address;

	assert_int_equal(fscanf(out, "%d mem:%p/8:w:u", &pid, &address), 2);
	snprintf(spec, sizeof(spec), "mem:%p/8:w:u", address);
	meter_open(&m, false);
	if ((error = meter_attach(&m, TARGET(PROCESS, .id = pid))) == 0)
		meter_start(&m);
	assert_int_equal(write(go, "", 1), 1);
	assert_int_equal(fscanf(out, "%lu", &writes), 1);
	assert_int_equal(pclose(out), 0);
	close(go);
	if (error != 0) {
		assert_true(may_fall_short && api == FREEBSD);
		assert_int_equal(error, EAGAIN);
	} else if ((reading = meter_read(&m)).status == PMC_STATUS_EXACT) {
		assert_int_equal(reading.value, writes);
	} else {
		assert_true(may_fall_short);
		assert_true((reading.flags & PMC_READING_INCOMPLETE) != 0);
		assert_true(reading.value <= writes);
		assert_true(api != SAMPLER ||
		    find_text(&m.sink, PMC_RECORD_NOTICE, "may be missed"));
	}
	meter_close(&m);
}

static void
threads_and_processes_being_born(void **state)
{
	for (enum api api = 0; api < APIS; api++) {
		attach_to_breeder(api, "threads 2 0", false);
		attach_to_breeder(api, "relay 3 0", false);
		attach_to_breeder(api, "processes 2 0", false);
	}
}

static void
threads_being_born_among_a_thousand(void **state)
{
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	if (limit.rlim_cur < 2000 * (rlim_t)(pmci_cpu_count() + 1) ||
	    setrlimit(RLIMIT_NOFILE, &limit) < 0)
		skip_because("the limit on descriptors is too low");
	for (enum api api = 0; api < APIS; api++)
		attach_to_breeder(api, "relay 8 1000", true);
}

/* How many of some short counts of a software event were not exact. */
static int
inexact_cgroup_counts(void)
{
	int inexact = 0;
	char spec[64];

	snprintf(spec, sizeof(spec), "mem:%p/8:w:u", (void *)&watched);
	for (int i = 0; i < 150; i++) {
		struct pmc_counters *set = pmc_counters_create(NULL);
		struct pmc_reading reading;

		inexact += pmc_counters_add(set, spec, NULL) < 0 ||
		    pmc_counters_attach(
			set, TARGET(CGROUP, .path = top_cgroup(""))) < 0 ||
		    usleep((useconds_t)(i % 3 * 1000)) < 0 ||
		    pmc_counters_start(set) < 0;
		write_times(100);
		inexact += usleep(1000) < 0 ||
		    pmc_counters_read(set, &reading, 1, sizeof(reading)) < 0 ||
		    reading.status != PMC_STATUS_EXACT;
		pmc_counters_release(set);
		usleep((useconds_t)(i % 5 * 1000));
	}
	return inexact;
}

static void
a_cgroup_is_exact_while_others_count_it(void **state)
{
	int status;

	need_system_access();
	if (top_cgroup("") == NULL)
		skip_because("no cgroups are mounted");
	for (int i = 0; i < 3; i++)
		if (fork() == 0)
			_exit(inexact_cgroup_counts() > 0);
	for (int i = 0; i < 3; i++) {
		assert_true(wait(&status) > 0);
		assert_int_equal(status, 0);
	}
}

int
main(void)
{
	struct CMUnitTest tests[nitems(cases) + 3] = {
		cmocka_unit_test(a_cgroup_is_exact_while_others_count_it),
		cmocka_unit_test(threads_and_processes_being_born),
		cmocka_unit_test(threads_being_born_among_a_thousand),
	};

	for (size_t i = 0; i < nitems(cases); i++)
		tests[3 + i] = (struct CMUnitTest) { .name = cases[i].name,
			.test_func = run_case,
			.initial_state = (void *)&cases[i] };
	return cmocka_run_group_tests(tests, NULL, NULL);
}
